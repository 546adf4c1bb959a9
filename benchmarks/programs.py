#!/usr/bin/env python3
"""Times the programs in programs/ as they are and under `cliffless run`, and compares outputs.

It fails if a program does, or if its outputs differ by more than its tolerance.
"""

import argparse
import contextlib
import json
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

Result = dict[str, Any]


class Program(NamedTuple):
    name: str
    group: str  # imports take seconds, so a group shares its processes
    tolerance: float  # of the largest difference, over the largest element
    title: str


PROGRAMS = [
    Program("qubits", "torch", 1e-5, "Gates on 24 qubits by `tensordot`, complex64"),
    Program("mimo", "torch", 3e-5, "A 16×4 MIMO equaliser, complex64"),
    Program("splatting", "torch", 1e-5, "Projecting a million Gaussian splats"),
    Program("skinning", "torch", 1e-5, "Skinning 256 meshes"),
    Program("finite_elements", "cupy", 1e-13, "Finite-element assembly in CuPy, f64"),
    Program("kalman", "torch", 1e-5, "100,000 Kalman filters and smoothers"),
    Program("kalman_jax", "jax", 1e-2, "A vmapped Kalman update in JAX"),  # TF32 by default
    Program("gaussian_processes", "science", 1e-4, "1,024 Gaussian processes in GPyTorch"),
    Program("neural_field", "torch", 1e-5, "A narrow MLP on a million points"),
    Program("equivariant", "science", 1e-5, "An equivariant convolution in e3nn"),
    Program("vision", "timm", 1e-2, "Swin-T inference in timm, f16"),
    Program("training", "torch", 1e-4, "A small transformer's forward and backward passes"),
    Program("decoding", "transformers", 5e-2, "Decoding with a 1B Llama in transformers, bf16"),
]

SIDES = ("bare", "cliffless")
WARM_UP_STEPS = 4  # TorchScript compiles anew once it has watched the first few
ROUNDS = 9  # all but the least and the greatest of 9 span the true median with 96% confidence
ROUND_SECONDS = 0.015
WORKER = Path(__file__).with_suffix("") / "_worker.py"
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "TEARDOWN_CUPTI": "0",  # or each round would pay for starting it
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # or JAX takes three quarters of the card
}


class WorkerError(Exception):
    pass


class Worker:
    def __init__(self, side: str, launcher: Sequence[str]) -> None:
        self.side = side
        self.process = subprocess.Popen(
            [*launcher, sys.executable, WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
        )

    def tell(self, *call: object) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # the missing answer will show it
            os.write(self.process.stdin.fileno(), pickle.dumps(call))

    def answer(self) -> Any:
        assert self.process.stdout is not None
        try:
            return pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = self.process.wait()
            raise WorkerError(f"the {self.side} process ended with status {status}") from None


def speedup(bare: Sequence[float], ours: Sequence[float]) -> Result:
    """Each round is its own comparison, so a drift of the machine's speed cancels."""
    ratios = sorted(b / o for b, o in zip(bare, ours, strict=True))
    return {
        "bare_seconds": median(bare),
        "cliffless_seconds": median(ours),
        "speedup": median(ratios),
        "interval": [ratios[1], ratios[-2]],
    }


class Trial:
    """A program on its two workers. Each stage adds to the result."""

    def __init__(self, program: Program, workers: Sequence[Worker]) -> None:
        self.program = program
        self.workers = workers
        self.result: Result = {"name": program.name, "case": program.title, "ok": False}
        self.steps = 1  # in a round
        self.kernels: list[dict[str, float]] = []  # of each side

    def ask(self, worker: Worker, *call: object) -> Any:
        worker.tell(self.program.name, *call)
        return worker.answer()

    def begin(self, *call: object) -> None:
        for worker in self.workers:
            worker.tell(self.program.name, *call)

    def wait(self) -> None:
        for worker in self.workers:
            worker.answer()

    def rounds(self, method: str) -> list[list[Any]]:
        """The answers of each side. They take turns, also at going first."""
        answers: dict[Worker, list[Any]] = {worker: [] for worker in self.workers}
        for number in range(ROUNDS):
            for worker in self.workers[:: -1 if number % 2 else 1]:
                answers[worker].append(self.ask(worker, method, self.steps))
        return list(answers.values())

    def begin_warm_up(self) -> None:
        # XLA picks kernels by timing them in the first step, which therefore waits for its turn.
        self.begin("run", 0 if self.program.group == "jax" else WARM_UP_STEPS)

    def compare_outputs(self) -> None:
        bare, ours = (self.ask(worker, "output") for worker in self.workers)
        difference = float(np.abs(ours - bare).max() / np.abs(bare).max())
        self.result["difference"] = difference if math.isfinite(difference) else None
        self.result["tolerance"] = self.program.tolerance
        if not difference <= self.program.tolerance:
            self.result["error"] = f"the outputs differ by {difference:.1e}"

    def time_wall(self) -> None:
        self.steps = math.ceil(ROUND_SECONDS / self.ask(self.workers[0], "wall_seconds", 2))
        self.result["wall"] = speedup(*self.rounds("wall_seconds"))

    def time_device(self) -> None:
        def total(kernels: dict[str, float]) -> float:
            return sum(kernels.values())

        sides = self.rounds("kernel_seconds")
        self.kernels = [sorted(rounds, key=total)[ROUNDS // 2] for rounds in sides]
        ours = sum(seconds for name, seconds in self.kernels[1].items() if "cliffless" in name)
        self.result["device"] = speedup(*(list(map(total, rounds)) for rounds in sides))
        self.result["share"] = ours / total(self.kernels[1])
        self.result["ok"] = "error" not in self.result


# All trials pass a stage before the next starts. What one stage begins runs in all workers at once,
# and is not timed. The wall clock comes first, since CUPTI slows launches once it has started.
STAGES: list[Callable[[Trial], None]] = [
    Trial.begin_warm_up,
    Trial.wait,
    Trial.compare_outputs,
    Trial.time_wall,
    lambda trial: trial.begin("kernel_seconds", 1),
    Trial.wait,
    Trial.time_device,
]


def measure(programs: Sequence[Program], launcher: Sequence[str]) -> Iterator[Trial]:
    """A program that fails takes its workers with it, so the rest of its group start anew."""
    groups = {
        group: list(map(Worker, SIDES, ([], launcher)))
        for group in dict.fromkeys(program.group for program in programs)
    }
    trials = [Trial(program, groups[program.group]) for program in programs]
    culprits: dict[str, Trial] = {}
    for stage in STAGES:
        for trial in trials:
            if trial.program.group not in culprits:
                try:
                    stage(trial)
                except WorkerError as error:
                    trial.result["error"] = str(error)
                    culprits[trial.program.group] = trial
    for group, workers in groups.items():
        if "--stats" in launcher:
            print("\n==", *(x.name for x in programs if x.group == group), file=sys.stderr)
        for worker in workers:
            worker.process.communicate()

    again = []
    for trial in trials:
        if culprits.get(trial.program.group, trial) is trial:
            yield trial
        else:
            again.append(trial.program)
    if again:
        yield from measure(again, launcher)


def print_kernels(trial: Trial, count: int) -> None:
    for side, kernels in zip(SIDES, trial.kernels, strict=False):
        print(f"\n{trial.program.name}, {side}:")
        for name, seconds in sorted(kernels.items(), key=lambda item: -item[1])[:count]:
            share = seconds / sum(kernels.values())
            print(f"{seconds * 1e6:9.1f} µs {share:4.0%}  {name.removeprefix('void '):.110}")


def print_table(results: Sequence[Result]) -> None:
    def times(clock: Result) -> str:
        bare, ours = (clock[f"{side}_seconds"] * 1e3 for side in SIDES)
        low, high = clock["interval"]
        return f"{bare:7.3f} {ours:7.3f} {clock['speedup']:6.3f}× ({low:.3f} to {high:.3f})"

    print(f"\n{'ms a step':19}{'device: bare, cliffless':43}{'wall':43}ours  difference")
    for r in results:
        line = f"{r['name']:19}"
        if "device" in r:
            line += f"{times(r['device']):43}{times(r['wall']):43}{r['share']:4.0%}  "
        print(line + (f"{r['difference']:.1e}" if r["ok"] else f"FAILED: {r['error']}"))


def main() -> None:
    names = [program.name for program in PROGRAMS]
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("bin", type=Path, help="the directory with the built cliffless")
    option("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    option("--json", type=Path, metavar="FILE", help="write the results there")
    option("--kernels", type=int, metavar="N", help="list each side's N longest kernels")
    option("--stats", action="store_true", help="pass it on to `cliffless run`; it costs wall time")
    arguments = parser.parse_args()

    stats = ["--stats"] if arguments.stats else []
    launcher = [str(arguments.bin.resolve() / "cliffless"), "run", *stats, "--"]
    chosen = [program for program in PROGRAMS if program.name in arguments.only]
    trials = sorted(measure(chosen, launcher), key=lambda trial: chosen.index(trial.program))
    results = [trial.result for trial in trials]
    if arguments.json:
        command = f"benchmarks/programs.py build/bin --json {arguments.json.name}"
        run = {"command": command, "results": results}
        arguments.json.write_text(json.dumps(run, indent=1) + "\n")
    if arguments.kernels:
        for trial in trials:
            print_kernels(trial, arguments.kernels)
    print_table(results)
    sys.exit(not all(result["ok"] for result in results))


if __name__ == "__main__":
    main()
