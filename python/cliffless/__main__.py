"""The `cliffless` command: this process becomes the compiled program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _core


def main() -> NoReturn:
    # Programs under `cliffless run` must not inherit what Python changed when it started: it
    # ignores two signals, and may set LC_CTYPE.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    if not any(entry.startswith(b"LC_CTYPE=") for entry in entries):
        os.environ.pop("LC_CTYPE", None)
    os.execv(Path(_core.__file__).parent / "bin" / "cliffless", ["cliffless", *sys.argv[1:]])


if __name__ == "__main__":
    main()
