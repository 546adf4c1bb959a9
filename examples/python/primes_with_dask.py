"""Counts the probable primes after 2¹⁰²³, on every worker of a Dask cluster.

pip install 'dask[distributed]' && python primes_with_dask.py [ODD_NUMBERS [SCHEDULER_ADDRESS]]

Without an address it starts a local cluster, with a worker for each GPU, or two that share
the CPU. Elsewhere, start each worker as: CUDA_VISIBLE_DEVICES=N dask worker ADDRESS --nthreads 1
"""

import itertools
import os
import sys

from dask.distributed import Client, Nanny, Scheduler, SpecCluster

import cliffless

FIRST = 2**1023 + 1


def probable_primes(candidates: range) -> list[int]:
    """It runs on the worker's GPU, or else on its CPU."""
    return list(itertools.compress(candidates, cliffless.is_probable_prime(candidates)))


def search(client: Client, candidates: range) -> list[int]:
    """A range travels in a few bytes, and each part is large enough to fill a GPU if it can be."""
    size = min(200_000, max(1, len(candidates) // (4 * len(client.nthreads()))))
    parts = [candidates[i : i + size] for i in range(0, len(candidates), size)]
    return [n for found in client.gather(client.map(probable_primes, parts)) for n in found]


def local_cluster() -> SpecCluster:
    gpus = cliffless.cuda_device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
    half_of_the_cores = str(max(1, len(os.sched_getaffinity(0)) // 2))
    environments = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in visible[:gpus]] or [{}, {}]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    workers = {
        str(number): {
            "cls": Nanny,
            "options": {
                **local,
                "nthreads": 1,
                "env": {**env, "OMP_NUM_THREADS": half_of_the_cores},
            },
        }
        for number, env in enumerate(environments)
    }
    return SpecCluster(workers, {"cls": Scheduler, "options": local})


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    with Client(sys.argv[2] if len(sys.argv) > 2 else local_cluster()) as client:
        primes = search(client, range(FIRST, FIRST + 2 * count, 2))
    print(f"{len(primes)} probable primes among {count:,} odd numbers")


if __name__ == "__main__":
    main()
