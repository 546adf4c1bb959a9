#!/usr/bin/env python3
"""Times the Python package on a GPU, and prints JSON. It needs PyTorch, CuPy, phe and gmpy2."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import cupy
import phe
import torch

import cliffless

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "python"))
import paillier

Result = dict[str, Any]
Work = Callable[[], Any]


def result(case: str, ok: object, seconds: float, peer: str, peer_seconds: float | None) -> Result:
    theirs = {"name": peer, "seconds": peer_seconds}
    return {"case": case, "ok": bool(ok), "seconds": seconds, "peer": theirs}


def on_the_host(*works: Work, calls: int, rounds: int) -> list[float]:
    """The median time until a call returns. The works take turns, so that a drift reaches all."""

    def time_round(work: Work) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        return (time.perf_counter() - start) / calls

    times = [list(map(time_round, works)) for _ in range(rounds)]
    return [median(of_one) for of_one in zip(*times, strict=True)]


def small_calls() -> Iterator[Result]:
    tensors = list(torch.randn(4, 8, 3, 3, device="cuda"))
    arrays = list(map(cupy.from_dlpack, tensors))
    for name, peer, (a, b, ours, theirs) in [
        ("torch.bmm", torch.bmm, tensors),
        ("cupy.matmul", cupy.matmul, arrays),
    ]:
        works = partial(cliffless.matmul, a, b, out=ours), partial(peer, a, b, out=theirs)
        seconds, peer_seconds = on_the_host(*works, calls=500, rounds=41)
        ok = abs(ours - theirs).max() < 1e-4
        yield result("`matmul` of eight 3×3, on the host", ok, seconds, f"`{name}`", peer_seconds)


def library_seconds(*arguments: str) -> float:
    command = [sys.executable, "-m", "cliffless", "bench", *arguments, "--json", "-"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    return float(json.loads(printed)["results"][0]["seconds"])


def large_calls() -> Iterator[Result]:
    for side, batch in (3, 4_000_000), (30, 50_000):
        a, b, c = torch.randn(3, batch, side, side, device="cuda")
        seconds = cliffless.measure(partial(cliffless.matmul, a, b, out=c)).seconds
        ok = torch.allclose(c, a @ b, atol=1e-4)
        library = library_seconds("gemm", str(side), "--batch", str(batch), "--type", "f32")
        yield result(f"`matmul` of {batch:,} {side}×{side}", ok, seconds, "The library", library)
    a, c = torch.randn(2, 8191, 8191, device="cuda")
    seconds = cliffless.measure(partial(cliffless.transpose, a, out=c)).seconds
    library = library_seconds("transpose", "8191", "--type", "f32")
    yield result("`transpose` of 8,191²", torch.equal(c, a.T), seconds, "The library", library)


def beside_pytorch(case: str, ours: Work, peer: str, theirs: Work) -> Result:
    ok = torch.allclose(ours(), theirs(), atol=1e-3)
    seconds, peer_seconds = (cliffless.measure(work).seconds for work in (ours, theirs))
    return result(case, ok, seconds, f"`{peer}`", peer_seconds)


def complex_batch() -> Result:
    a, b, c, d = torch.randn(4, 1_000_000, 4, 4, dtype=torch.complex64, device="cuda")
    ours, theirs = partial(cliffless.matmul, a.mH, b, out=c), partial(torch.bmm, a.mH, b, out=d)
    return beside_pytorch(
        "`matmul(a.mH, b)` of 1,000,000 4×4, complex64", ours, "torch.bmm", theirs
    )


def linear_layer() -> Result:
    shapes = (1_000_000, 32), (16, 32), (16,)
    x, w, bias = (torch.randn(shape, device="cuda") for shape in shapes)
    y, z = torch.empty(2, len(x), len(w), device="cuda")
    ours = partial(cliffless.matmul, x, w.T, out=y, bias=bias)
    theirs = partial(torch.addmm, bias, x, w.T, out=z)  # what torch.nn.Linear calls
    case = "`matmul(x, w.T, bias=b)` of 1,000,000 rows, from 32 features to 16"
    return beside_pytorch(case, ours, "torch.addmm", theirs)


def conversion() -> Iterator[Result]:
    numbers = [random.getrandbits(2048) for _ in range(100_000)]

    def round_trip() -> list[int]:
        return cliffless.from_limbs(cliffless.to_limbs(numbers))

    (seconds,) = on_the_host(round_trip, calls=1, rounds=5)
    case = "100,000 ints of 2,048 bits to limbs and back"
    yield result(case, round_trip() == numbers, seconds, "", None)


def paillier_steps(count: int = 10_000, sample: int = 20) -> Iterator[Result]:
    """phe works on a sample, and its time is scaled."""
    if not phe.util.HAVE_GMP:
        sys.exit("phe would be slow without gmpy2")
    public, private = phe.generate_paillier_keypair(n_length=2048)
    amounts = [random.getrandbits(32) for _ in range(count)]

    def encrypt(numbers: list[int]) -> list[int]:
        return cliffless.from_limbs(paillier.encrypt(public, numbers))

    def decrypt(numbers: list[int]) -> list[int]:
        return cliffless.from_limbs(paillier.decrypt(private, paillier.to_device(numbers)))

    ciphertexts = encrypt(amounts)
    ok = decrypt(ciphertexts) == amounts
    ok &= list(map(private.raw_decrypt, ciphertexts[:sample])) == amounts[:sample]
    for step, ours, theirs, inputs in [
        ("encrypt", encrypt, public.raw_encrypt, amounts),
        ("decrypt", decrypt, private.raw_decrypt, ciphertexts),
    ]:
        (seconds,) = on_the_host(partial(ours, inputs), calls=1, rounds=3)
        (each,) = on_the_host(partial(theirs, inputs[0]), calls=sample, rounds=3)
        case = f"Paillier, a key of 2,048 bits: {step} {count:,}"
        yield result(case, ok, seconds, "`phe` with gmpy2, on one core", each * count)


if __name__ == "__main__":
    results = [*small_calls(), *large_calls(), complex_batch(), linear_layer()]
    results += [*conversion(), *paillier_steps()]
    print(json.dumps({"command": "benchmarks/python_package.py", "results": results}, indent=1))
