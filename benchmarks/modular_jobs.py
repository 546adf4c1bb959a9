"""Times the modular operations through Python, beside GMP, and prints the results as JSON.

pip install gmpy2 phe && python modular_jobs.py [cuda|cpu]

On a GPU the limbs are CuPy's, and GMP has a process on each core. On the CPU they are NumPy's, and
both have as many threads as OMP_NUM_THREADS says. A sample of every result is compared with GMP's.
"""

import json
import multiprocessing
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import gmpy2
import numpy as np
from phe import generate_paillier_keypair

import cliffless

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "python"))
import paillier

IS_GPU = sys.argv[1:] != ["cpu"]
CORES = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
TERMS = 1000


def seconds_of(work: Callable[[], Any]) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.05:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def gmp_sum(a: Any, b: Any, modulus: Any) -> Any:
    return (a + b) % modulus


def gmp_product(values: list[Any], modulus: Any) -> Any:
    return reduce(lambda x, y: x * y % modulus, values)


def gmp_dot_product(values: list[Any], weights: list[int], modulus: Any) -> Any:
    return gmp_product(
        [gmpy2.powmod(*term, modulus) for term in zip(values, weights, strict=True)], modulus
    )


def gmp_is_prime(candidate: Any) -> bool:
    """Since GMP 6.2, up to 24 repetitions are Baillie-PSW alone."""
    return bool(gmpy2.is_prime(candidate, 24))


def time_gmp(function: Callable[..., Any], items: list[tuple[Any, ...]]) -> float:
    """Items a second, on one core."""
    began, rounds = time.perf_counter(), 0
    while time.perf_counter() - began < 0.3:
        for item in items:
            function(*item)
        rounds += 1
    return rounds * len(items) / (time.perf_counter() - began)


class Benchmark:
    def __init__(self) -> None:
        self.pool = multiprocessing.Pool(CORES)  # before CUDA starts
        self.device = "cuda" if IS_GPU else "cpu"
        self.random = np.random.default_rng(1)
        self.results: list[dict[str, Any]] = []

    def odd_numbers(self, count: int, bits: int) -> Any:
        limbs = self.random.integers(0, 2**32, (count, bits // 32), np.uint32)
        limbs[:, 0] |= 1
        limbs[:, -1] |= 1 << 31
        return limbs

    def placed(self, limbs: Any) -> Any:
        return __import__("cupy").asarray(limbs) if IS_GPU else limbs

    def add(
        self,
        job: str,
        bits: int,
        count: int,
        ours: Callable[[], Any],
        gmp: Callable[..., Any],
        sample: list[tuple[Any, ...]],
        each: int = 1,
        **more: float,
    ) -> None:
        """The sample has GMP's arguments for the first results, which count as `each` items."""
        head = ours()[: len(sample)]
        found = head.tolist() if head.ndim == 1 else cliffless.from_limbs(head)
        if found != self.pool.starmap(gmp, sample):
            sys.exit(f"{job}: the results are wrong")
        peer = sum(self.pool.starmap(time_gmp, [(gmp, sample)] * CORES, 1))
        rates = {"rate": count / seconds_of(ours), "gmp_rate": each * peer}
        self.results.append({"job": job, "bits": bits, "count": count, **rates, **more})

    def inverses(self, bits: int, count: int) -> None:
        values, moduli = (cliffless.from_limbs(self.odd_numbers(500, bits)) for _ in range(2))
        for job, own in (("invmod", moduli), ("invmod, one modulus", moduli[:1] * 500)):
            pairs = [
                (gmpy2.mpz(x), gmpy2.mpz(n))
                for x, n in zip(values, own, strict=True)
                if gmpy2.gcd(x, n) == 1
            ]
            x, n = (
                self.placed(np.resize(cliffless.to_limbs(side), (count, bits // 32)))
                for side in zip(*pairs, strict=True)
            )
            ours = partial(cliffless.invmod, x, n if own is moduli else n[:1], device=self.device)
            self.add(job, bits, count, ours, gmpy2.invert, pairs)

    def primes(self, bits: int, count: int) -> None:
        candidates = self.odd_numbers(count, bits)
        sample = [(gmpy2.mpz(x),) for x in cliffless.from_limbs(candidates[:2000])]
        ours = partial(cliffless.is_probable_prime, self.placed(candidates), device=self.device)
        self.add("is_probable_prime", bits, count, ours, gmp_is_prime, sample)

    def products(self, bits: int, segments: int) -> None:
        n = gmpy2.next_prime(random.Random(1).getrandbits(bits - 1) | 1 << bits - 1)
        count = segments * TERMS
        limbs = self.odd_numbers(count, bits)
        first = list(map(gmpy2.mpz, cliffless.from_limbs(limbs[:TERMS])))
        values, offsets = self.placed(limbs), np.arange(0, count + 1, TERMS)
        ours = partial(cliffless.prodmod, values, n, offsets=offsets, device=self.device)
        self.add("prodmod", bits, count, ours, gmp_product, [(first, n)], TERMS)

        pairs = [(x, x, n) for x in (value % n for value in first)]
        residues = cliffless.mulmod(values, 1, n, device=self.device)
        sums = partial(cliffless.addmod, residues, residues, n, device=self.device)
        self.add("addmod", bits, count, sums, gmp_sum, pairs)

        def in_steps(exponents: Any, signed: bool) -> None:
            terms = cliffless.powmod(values, exponents, n, device=self.device, signed=signed)
            while len(terms) > segments:  # a term of each segment, then the next of each
                half = len(terms) // segments // 2 * segments
                terms[:half] = cliffless.mulmod(terms[:half], terms[-half:], n, device=self.device)
                terms = terms[:-half]

        for job, least in (("dot product", 0), ("signed dot product", -(2**31))):
            weights = self.random.integers(least, least + 2**32, count)
            exponents = self.placed(weights.astype(np.uint32)[:, None])
            steps = count / seconds_of(partial(in_steps, exponents, least < 0))
            sample = [(first, weights[:TERMS].tolist(), n)]
            weighted = partial(ours, exponents=exponents, signed=least < 0)
            self.add(
                job, bits, count, weighted, gmp_dot_product, sample, TERMS, rate_in_steps=steps
            )

    def decryptions(self, count: int) -> None:
        public, private = generate_paillier_keypair(n_length=2048)
        ciphertexts = paillier.encrypt(public, range(1000))[np.arange(count) % 1000]
        sample = [(x,) for x in cliffless.from_limbs(ciphertexts[:50])]
        self.add(
            "Paillier decryption",
            2048,
            count,
            partial(paillier.decrypt, private, ciphertexts),
            private.raw_decrypt,
            sample,
        )


def main() -> None:
    benchmark = Benchmark()
    for bits in (256, 2048) if IS_GPU else (64, 256, 512, 1024, 2048, 4096):
        benchmark.inverses(bits, 500_000 if IS_GPU else 5000)
        benchmark.primes(bits, 500_000 if IS_GPU else 2000)
        for segments in (1, 1000) if IS_GPU else (4,):
            benchmark.products(bits, segments)
    if IS_GPU:
        benchmark.decryptions(200_000)
    card = (
        __import__("cupy").cuda.runtime.getDeviceProperties(0)["name"].decode() if IS_GPU else "CPU"
    )
    report = {
        "command": f"benchmarks/modular_jobs.py {benchmark.device}",
        "device": card,
        "cores": CORES,
        "gmp": gmpy2.mp_version(),
        "results": benchmark.results,
    }
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
