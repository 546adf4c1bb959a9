#!/usr/bin/env python3
"""Times unchanged PyTorch and CuPy code with and without `cliffless run`, and a forwarded call.

clients.py BIN RESULTS.json

BIN is the directory with the built cliffless and forwarding_cost.
"""

import json
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

# A name, and a function that does the work and returns an array that depends on all of it.
Workload = tuple[str, Callable[[], Any]]

# Processes that are alike differ by a few percent, so each side has several.
PROCESSES = 3
ROUNDS = 7
ROUND_SECONDS = 0.02


def training_step(width: int, heads: int, tokens: int, batch: int) -> Workload:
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

    return f"A transformer's training step, width {width}, {batch} × {tokens} tokens", step


def large_products() -> Iterator[Workload]:
    import torch

    torch.manual_seed(1)
    for side in (2048, 4097, 8192):
        a, b = torch.randn(2, side, side, device="cuda")
        yield f"`torch.mm`, {side:,}² f32, `--precision split`", partial(torch.mm, a, b)


def workloads() -> Iterator[Workload]:
    import cupy
    import torch

    torch.manual_seed(1)
    a, b = torch.randn(2, 4_000_000, 3, 3, device="cuda")
    yield "`torch.bmm`, 4 million 3×3 f32", lambda: torch.bmm(a, b)
    x, y = cupy.from_dlpack(a), cupy.from_dlpack(b)
    yield "`cupy.matmul`, the same", lambda: cupy.matmul(x, y)
    tall = torch.randn(20_000_000, 3, device="cuda")
    yield "`x.T @ x` in PyTorch, 20 million × 3 f32", lambda: tall.T @ tall
    yield training_step(width=64, heads=8, tokens=16, batch=2048)
    yield training_step(width=256, heads=4, tokens=128, batch=16)


def seconds_a_call(work: Callable[[], Any], calls: int) -> float:
    import torch

    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def serve(precision: str) -> None:
    """Answers each line of input with a round's time, and an empty one with the next workload."""
    for name, work in large_products() if precision == "split" else workloads():
        norm = math.sqrt(float((work() ** 2).sum()))
        print(json.dumps([name, norm]), flush=True)
        calls = 0
        while input():
            calls = calls or math.ceil(ROUND_SECONDS / seconds_a_call(work, 3))
            print(seconds_a_call(work, calls), flush=True)
    print("null", flush=True)


class Worker:
    def __init__(self, precision: str, *launcher: str) -> None:
        command = [*launcher, sys.executable, __file__, "--serve", precision]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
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
        times = [median(of_one) for of_one in zip(*rounds, strict=True)]
        yield result(name, ok, times[::2], times[1::2])
        for worker in workers:
            worker.tell("")


def main() -> None:
    if sys.argv[1:2] == ["--serve"]:
        return serve(sys.argv[2])
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    directory, output = map(Path, sys.argv[1:])
    launcher = [str(directory / "cliffless"), "run", "--"]
    results = [*compare(launcher[0], "plain", PROCESSES), *compare(launcher[0], "split", 1)]
    forwarded, direct = subprocess.check_output([*launcher, directory / "forwarding_cost"]).split()
    results.append(
        result("A forwarded call, on the host", True, [float(forwarded)], [float(direct)])
    )
    run = {"command": f"benchmarks/clients.py build/bin {output.name}", "results": results}
    output.write_text(json.dumps(run, indent=1) + "\n")
    return None


if __name__ == "__main__":
    main()
