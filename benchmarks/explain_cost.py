#!/usr/bin/env python3
"""What `cliffless explain` costs a program, in time and in memory. Prints JSON.

explain_cost.py [BIN_DIR]   by default build/bin, which must have the tests' explain_specimens
"""

import contextlib
import json
import mmap
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 3


def median_seconds(command: list[str]) -> tuple[float, float]:
    """Of the specimen's loop, which it prints, and of the whole command."""
    loops, wholes = [], []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        loops.append(float(subprocess.run(command, capture_output=True, check=True).stdout))
        wholes.append(time.perf_counter() - start)
    return statistics.median(loops), statistics.median(wholes)


def memory_of(pid: int) -> int:
    """What is resident, of a process and its children."""
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        fields = stat.read_text().rpartition(")")[2].split()
        parent, resident = int(fields[1]), int(fields[21])
        if pid in (int(stat.parent.name), parent):
            pages += resident
    return pages * mmap.PAGESIZE


def recording_of(pid: int) -> int:
    files = Path(f"/proc/{pid}/fd").iterdir()
    return sum(file.stat().st_size for file in files if "CLIFFLESS_TRACE" in str(file.readlink()))


def peak_bytes(command: list[str]) -> int:
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError):  # a process or a file has just gone
                peak = max(peak, memory_of(process.pid) + recording_of(process.pid))
            time.sleep(0.005)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed")
    return peak


def main() -> None:
    directory = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bin")
    specimens = str(directory / "explain_specimens")
    explain = [str(directory / "cliffless"), "explain", "--"]
    results: list[dict[str, str | float]] = []
    for case in ("long-kernels", "short-kernels"):
        loop, whole = median_seconds([specimens, case])
        traced_loop, traced_whole = median_seconds([*explain, specimens, case])
        results.append(
            {
                "case": case,
                "loop_seconds": loop,
                "traced_loop_seconds": traced_loop,
                "whole_seconds": whole,
                "traced_whole_seconds": traced_whole,
            }
        )
    million = [specimens, "million-launches"]
    results.append(
        {
            "case": million[1],
            "peak_bytes": peak_bytes(million),
            "traced_peak_bytes": peak_bytes([*explain, *million]),
        }
    )
    command = "benchmarks/explain_cost.py > cuda-explain-cost.json"
    print(json.dumps({"command": command, "results": results}, indent=1))


if __name__ == "__main__":
    main()
