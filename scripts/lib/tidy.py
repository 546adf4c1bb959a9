"""Runs clang-tidy on C, C++ and CUDA files: tidy.py BUILD_DIR FILE...

clang-tidy cannot read nvcc's command lines, so this passes on only the flags that affect parsing.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LANGUAGES = {".c": "c", ".h": "c", ".cpp": "c++", ".hpp": "c++", ".cu": "cuda", ".cuh": "cuda"}


class Build:
    """How a CMake build directory compiles each file."""

    def __init__(self, directory: Path) -> None:
        entries = json.loads((directory / "compile_commands.json").read_text())
        self.commands = {Path(e["file"]).resolve(): shlex.split(e["command"]) for e in entries}
        self.cache = (directory / "CMakeCache.txt").read_text()

    def command_for(self, file: Path) -> list[str]:
        """A header, or a file that this build leaves out, borrows from its nearest neighbour."""

        def likeness(other: Path) -> tuple[bool, bool, int]:
            same_language = LANGUAGES.get(other.suffix) == LANGUAGES[file.suffix]
            return other == file, same_language, len(os.path.commonpath([other, file]))

        return self.commands[max(self.commands, key=likeness)]

    def cuda_flags(self) -> list[str]:
        nvcc = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.+)$", self.cache, re.MULTILINE)
        if nvcc is None:
            sys.exit("CUDA files can be checked only against a build with CUDA")
        toolkit = Path(nvcc[1]).resolve().parents[1]
        return [
            "--cuda-host-only",
            "-nocudalib",
            "-Wno-unknown-cuda-version",
            f"--cuda-path={toolkit}",
            f"-isystem{toolkit}/include",
            f"-isystem{toolkit}/include/cccl",
        ]

    def flags_for(self, file: Path) -> list[str]:
        language = LANGUAGES[file.suffix]
        flags = ["-x", language, "-std=c99" if language == "c" else "-std=c++20"]
        words = iter(self.command_for(file))
        for word in words:
            if word == "-isystem":
                flags.append(word + next(words))
            elif word.startswith(("-I", "-D", "-isystem", "-m", "-fopenmp")):
                flags.append(word.replace("-isystem=", "-isystem"))
        return flags + self.cuda_flags() if language == "cuda" else flags


def main() -> int:
    build = Build(Path(sys.argv[1]))
    files = [Path(name).resolve() for name in sys.argv[2:]]
    # For GCC's omp.h, since clang's own comes in a package that conflicts with others.
    gcc_headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()

    def is_clean(file: Path) -> bool:
        flags = [*build.flags_for(file), "-idirafter", gcc_headers]
        result = subprocess.run(
            ["clang-tidy-22", "--quiet", str(file), "--", *flags],
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
        return result.returncode == 0

    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        verdicts = list(pool.map(is_clean, files))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
