#!/usr/bin/env python3
"""Fits the weights in src/gemm/staged/costs.hpp to the output of plan_sweep. Needs NumPy and SciPy.

Usage: fit_costs.py SWEEP.csv...
"""

import csv
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

Floats: TypeAlias = NDArray[np.float64]

H100_CYCLES_PER_SECOND = 132 * 1.755e9  # of all its multiprocessors together
FIRST_COUNT = 5  # the column


@dataclass
class Sweep:
    names: list[str]
    cases: NDArray[np.intp]  # the first row of each case is the planner's own choice
    work: Floats  # the counts, over the floor's cycles
    slowdown: Floats  # the time over the floor


def read(paths: list[str]) -> Sweep:
    names: list[str] = []
    rows: list[list[str]] = []
    for path in paths:
        with Path(path).open(newline="") as file:
            for row in csv.reader(file):
                if row[0] == "case":
                    names = row[FIRST_COUNT:]
                else:
                    rows.append(row)
    numbers = np.array([row[2:] for row in rows], dtype=float)
    batch, floor, seconds = numbers[:, :3].T
    floor_cycles = floor * H100_CYCLES_PER_SECOND / batch
    cases = np.unique([row[0] for row in rows], return_inverse=True)[1]
    return Sweep(names, cases, numbers[:, 3:] / floor_cycles[:, None], seconds / floor)


def load(sweep: Sweep, weights: Floats) -> Floats:
    """The sixth power of Costs::cycles(), over the floor. The last weight is the wavefronts'."""
    return np.asarray(
        (sweep.work[:, :-1] @ weights[:-1]) ** 6 + (sweep.work[:, -1] * weights[-1]) ** 6
    )


def fit(sweep: Sweep) -> Floats:
    """The time is a soft maximum of the floor and the cycles. Only errors within a case count."""
    sizes = np.bincount(sweep.cases)

    def errors(weights: Floats) -> Floats:
        error = np.log1p(load(sweep, weights)) / 6 - np.log(sweep.slowdown)
        common = np.bincount(sweep.cases, error) / sizes
        return np.asarray(error - 0.7 * common[sweep.cases])

    start = np.ones(len(sweep.names))
    return np.asarray(
        least_squares(
            errors, start, bounds=(0, np.inf), loss="soft_l1", f_scale=0.03, x_scale="jac"
        ).x
    )


def report(sweep: Sweep, name: str, score: Floats) -> None:
    """The efficiency that comes of choosing, in each case, the plan with the least score."""
    rows = (np.flatnonzero(sweep.cases == case) for case in range(sweep.cases.max() + 1))
    efficiency = 1 / sweep.slowdown[[own[score[own].argmin()] for own in rows]]
    mean = np.exp(np.log(efficiency).mean())
    print(f"{name}: geometric mean {mean:.3f}, worst {efficiency.min():.3f}")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sweep = read(sys.argv[1:])
    weights = fit(sweep)
    for name, weight in zip(sweep.names, weights, strict=True):
        print(f'    {{"{name}", {round(weight, 3):.3g}}},')
    report(sweep, "as planned", np.arange(len(sweep.cases), dtype=float))
    report(sweep, "with these weights", load(sweep, weights))
    report(sweep, "the best plans", sweep.slowdown)


if __name__ == "__main__":
    main()
