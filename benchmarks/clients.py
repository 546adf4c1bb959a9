#!/usr/bin/env python3
"""Times unchanged PyTorch and CuPy code with and without `cliffless run`, and single calls.

clients.py BIN RESULTS.json

BIN is the directory with the built cliffless and forwarding_cost.
"""

import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple


class Workload(NamedTuple):
    name: str
    work: Callable[[], Any]  # returns an array that depends on all of it
    on_device: bool = False  # the host's time does not count


# Processes that are alike differ by a few percent, so each side has several. Each counts with its
# best round, since whatever else the host does can only add time.
PROCESSES = 3
ROUNDS = 20
ROUND_SECONDS = 0.005
SPIN_CYCLES = 30_000_000


def training_step(width: int, heads: int, tokens: int, batch: int) -> Iterator[Workload]:
    import torch

    layer = torch.nn.TransformerEncoderLayer(width, heads, 4 * width, 0.0, "gelu", batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2).cuda()
    x, target = torch.randn(2, batch, tokens, width, device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.0)  # so that every step is the same

    def step() -> Any:
        optimizer.zero_grad()
        # PyTorch's fused attention never calls cuBLAS.
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            (model(x) - target).square().mean().backward()
        optimizer.step()
        return model.layers[0].self_attn.in_proj_weight.grad

    yield Workload(f"A transformer's training step, width {width}, {batch} × {tokens} tokens", step)
    yield Workload("The same, the device's time alone", step, on_device=True)


def large_products() -> Iterator[Workload]:
    import torch

    torch.manual_seed(1)
    for side in (2048, 4097, 8192):
        a, b = torch.randn(2, side, side, device="cuda")
        yield Workload(f"`torch.mm`, {side:,}² f32, `--precision split`", partial(torch.mm, a, b))


def workloads() -> Iterator[Workload]:
    import cupy
    import torch

    torch.manual_seed(1)
    a, b = torch.randn(2, 4_000_000, 3, 3, device="cuda")
    yield Workload("`torch.bmm`, 4 million 3×3 f32", lambda: torch.bmm(a, b))
    x, y = cupy.from_dlpack(a), cupy.from_dlpack(b)
    yield Workload("`cupy.matmul`, the same", lambda: cupy.matmul(x, y))
    tall = torch.randn(20_000_000, 3, device="cuda")
    yield Workload("`x.T @ x` in PyTorch, 20 million × 3 f32", lambda: tall.T @ tall)
    states, words = (torch.randn(n, 768, device="cuda").bfloat16() for n in (4096, 50257))
    yield Workload("Logits in PyTorch, 4,096 × 50,257 × 768 bf16", lambda: states @ words.T)
    yield from training_step(width=64, heads=8, tokens=16, batch=2048)
    yield from training_step(width=256, heads=4, tokens=128, batch=16)


def seconds_a_call(work: Callable[[], Any], calls: int) -> float:
    import torch

    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def device_seconds(work: Callable[[], Any]) -> float:
    """The call is queued behind a kernel that spins for longer than that takes."""
    import torch

    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(SPIN_CYCLES)
    start.record()
    work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1000


def serve(precision: str) -> None:
    """Answers each line of input with a round's time, and an empty one with the next workload."""
    import torch

    # A small model's step is the host's work. One thread on one core does it at a steady pace.
    torch.autograd.set_multithreading_enabled(False)
    core = max(os.sched_getaffinity(0))
    for name, work, on_device in large_products() if precision == "split" else workloads():
        norm = math.sqrt(float((work() ** 2).sum()))
        os.sched_setaffinity(0, {core})
        print(json.dumps([name, norm]), flush=True)
        calls = 0
        while input():
            calls = calls or math.ceil(ROUND_SECONDS / seconds_a_call(work, 3))
            print(device_seconds(work) if on_device else seconds_a_call(work, calls), flush=True)
    print("null", flush=True)


class Worker:
    def __init__(self, precision: str, *launcher: str) -> None:
        command = [*launcher, sys.executable, __file__, "--serve", precision]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONHASHSEED": "0"},
        )

    def tell(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def answer(self) -> Any:
        assert self.process.stdout is not None
        return json.loads(self.process.stdout.readline() or sys.exit("a workload failed"))

    def time_round(self) -> float:
        self.tell("time")
        return float(self.answer())


def result(name: str, ok: bool, ours: list[float], plain: list[float]) -> dict[str, Any]:
    """The lists have a time for each process."""

    def timing(times: list[float]) -> dict[str, float]:
        return {"seconds": median(times), "spread": (max(times) - min(times)) / median(times)}

    return {"case": name, "ok": ok, **timing(ours), "peer": {"name": "cuBLAS", **timing(plain)}}


def compare(command: str, precision: str, processes: int) -> Iterator[dict[str, Any]]:
    """The processes take turns, so that a drift of the machine's speed reaches all."""
    launcher = [command, "run", "--precision", precision, "--"]
    workers = [Worker(precision, *prefix) for _ in range(processes) for prefix in (launcher, [])]
    while all(ready := [worker.answer() for worker in workers]):
        name, plain_norm = ready[1]
        ok = all(math.isclose(norm, plain_norm, rel_tol=1e-3) for _, norm in ready)
        rounds = [[worker.time_round() for worker in workers] for _ in range(ROUNDS)]
        times = [min(of_one) for of_one in zip(*rounds, strict=True)]
        yield result(name, ok, times[::2], times[1::2])
        for worker in workers:
            worker.tell("")
    # They take seconds to end, on the core that the next workers need.
    for worker in workers:
        worker.process.wait()


def single_calls(command: str, program: Path) -> Iterator[dict[str, Any]]:
    # The planner decides which calls are served. Counting them takes time, so it has its own run.
    report = subprocess.check_output(
        [command, "run", "--stats", "--", program], stderr=subprocess.STDOUT, text=True
    )
    counts = re.search(r"served (\d+) of (\d+)", report)
    if not counts or 2 * int(counts[1]) != int(counts[2]):
        sys.exit(f"one kind of call should be served and one forwarded, but:\n{report}")
    costs = subprocess.check_output([command, "run", "--", program]).splitlines()
    for kind, line in zip(("forwarded", "served"), costs, strict=True):
        ours, direct = map(float, line.split())
        yield result(f"A {kind} call, on the host", True, [ours], [direct])


def main() -> None:
    if sys.argv[1:2] == ["--serve"]:
        return serve(sys.argv[2])
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    directory, output = map(Path, sys.argv[1:])
    command = str(directory / "cliffless")
    results = [*compare(command, "plain", PROCESSES), *compare(command, "split", 1)]
    results += single_calls(command, directory / "forwarding_cost")
    run = {"command": f"benchmarks/clients.py build/bin {output.name}", "results": results}
    output.write_text(json.dumps(run, indent=1) + "\n")
    return None


if __name__ == "__main__":
    main()
