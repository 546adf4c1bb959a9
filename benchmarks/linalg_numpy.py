"""Times cliffless.linalg beside numpy.linalg on the CPU, and prints the speed-ups as a table.

Run it with OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1 for one thread each.
"""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

import cliffless

SIDES = 2, 3, 4, 5, 6, 7, 8
BATCH = 10_000


def seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=5))


def speed_up(name: str, side: int, dtype: str) -> float:
    random = np.random.default_rng(side)
    a = random.standard_normal((BATCH, side, side)).astype(dtype)
    if name in ("cholesky", "eigh"):
        a = a @ a.mT + np.eye(side, dtype=dtype)
    inputs = (a, a[..., :1].copy()) if name == "solve" else (a,)
    theirs, ours = (
        seconds(partial(getattr(module, name), *inputs)) for module in (np.linalg, cliffless.linalg)
    )
    return theirs / ours


def main() -> None:
    print("| Function | Type |", " | ".join(f"Side {side}" for side in SIDES), "|")
    print("|---" * (2 + len(SIDES)) + "|")
    for name in "cholesky", "solve", "inv", "det", "eigh":
        for dtype in "float32", "float64":
            cells = (f"{speed_up(name, side, dtype):.1f}\N{MULTIPLICATION SIGN}" for side in SIDES)
            print(f"| `{name}` | {dtype} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
