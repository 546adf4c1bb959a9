#!/usr/bin/env python3
"""Fits the tables of gemm/model.hpp to the output of time_sweep. Needs NumPy and SciPy.

Usage: fit_times.py SWEEP.csv [TABLE...]
"""

import csv
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares, minimize

Floats: TypeAlias = NDArray[np.float64]

FIRST_COUNT = 6  # the column


@dataclass
class Sweep:
    resources: list[str]  # of each count
    cases: NDArray[np.intp]
    times: Floats
    counts: Floats
    stakes: Floats  # of each case: how much its estimate matters

    def least(self, values: Floats) -> Floats:
        """For each row, the least value of its case."""
        of_case = np.full(self.cases.max() + 1, np.inf)
        np.minimum.at(of_case, self.cases, values)
        return of_case[self.cases]

    def mean(self, values: Floats, shares: Floats) -> Floats:
        """Of each case."""
        return np.bincount(self.cases, values * shares) / np.bincount(self.cases, shares)

    def errors(self, log_weights: Floats) -> Floats:
        """Logarithms of Estimate::microseconds() over the measured times."""
        names = ["all", *(set(self.resources) - {"all"})]
        uses = np.equal.outer(self.resources, names) * np.exp(log_weights)[:, None]
        times = self.counts @ uses
        return np.asarray(np.log((times[:, 0] + np.linalg.norm(times[:, 1:], axis=1)) / self.times))


def fit(sweep: Sweep) -> Floats:
    """First the times themselves, and from there the choices that come of them."""
    regret = np.log(sweep.times / sweep.least(sweep.times))
    shares = np.exp(-2 * regret)
    start = np.log(0.1 / (np.mean(sweep.counts / sweep.times[:, None], axis=0) + 1e-9))

    def misfit(log_weights: Floats) -> Floats:
        errors = sweep.errors(log_weights)
        within_case = errors - 0.6 * sweep.mean(errors, shares)[sweep.cases]
        weighed = within_case * np.sqrt(shares * sweep.stakes[sweep.cases])
        return np.concatenate([weighed, 0.03 * (log_weights - start)])

    def loss(log_weights: Floats) -> float:
        errors = sweep.errors(log_weights)
        expected = errors + np.log(sweep.times)
        chances = np.exp((sweep.least(expected) - expected) / 0.015)
        of_case = sweep.mean(regret + 2 * regret**2 + errors**2, chances)
        return float(np.average(of_case, weights=sweep.stakes))

    rough = least_squares(misfit, start, loss="soft_l1", f_scale=0.1, max_nfev=50).x
    best = minimize(lambda x: loss(x) + 2e-4 * np.sum((x - rough) ** 2), rough).x
    expected = sweep.errors(best) + np.log(sweep.times)
    chosen = expected == sweep.least(expected)
    print(
        f"// The chosen plans take {np.exp(regret[chosen].mean()):.3f} times the best's time, and",
        f"the estimates err by {sweep.errors(best)[chosen].std():.0%}.",
    )
    return np.asarray(np.exp(best) * sweep.counts.any(axis=0))


def print_table(rows: list[list[str]], quickest: dict[str, float]) -> None:
    terms = [name.split(": ") for name in rows[0][FIRST_COUNT:]]
    columns = []
    for family in map(str, range(int(rows[0][3].removeprefix("families: ")))):
        own = [row for row in rows if row[3] == family]
        if not own:
            sys.exit(f"the sweep is too short: {rows[0][0]} has no case of family {family}")
        numbers = np.array([row[FIRST_COUNT - 1 :] for row in own], dtype=float)
        labels, cases = np.unique([row[1] for row in own], return_inverse=True)
        least = np.full(len(labels), np.inf)
        np.minimum.at(least, cases, numbers[:, 0])
        # A kernel of ours that is far behind need only be known to be so. cuBLAS's cliffs are too
        # sudden to foresee, so they count in full.
        least_stake = 1 if rows[0][0] == "cublas" else 0.1
        stakes = np.maximum(([quickest[label] for label in labels] / least) ** 2, least_stake)
        resources = [term[0] for term in terms]
        columns.append(fit(Sweep(resources, cases, numbers[:, 0], numbers[:, 1:], stakes)))
    for (resource, name), *weights in zip(terms, *columns, strict=True):
        listed = ", ".join(f"{weight:.3g}" for weight in weights)
        print(f'    {{{resource}, "{name}", {{{listed}}}}},')


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    rows = list(csv.reader(Path(sys.argv[1]).read_text().splitlines()))
    quickest: dict[str, float] = {}
    for _, case, _, family, _, microseconds, *_ in rows:
        if family.isdigit():
            quickest[case] = min(quickest.get(case, np.inf), float(microseconds))
    for table in sys.argv[2:] or sorted({row[0] for row in rows}):
        print(f"// {table}")
        print_table([row for row in rows if row[0] == table], quickest)


if __name__ == "__main__":
    main()
