import importlib
import re
from pathlib import Path

import gmpy2
import pytest

import cliffless


def test_phe_and_the_paillier_example_read_each_other(capsys):
    phe = pytest.importorskip("phe")
    import paillier

    public, private = phe.generate_paillier_keypair(n_length=1024)
    amounts = [0, 1, -5, 10**30]
    ours = paillier.encrypt(public, amounts)
    assert [
        private.decrypt(phe.EncryptedNumber(public, x)) for x in cliffless.from_limbs(ours)
    ] == amounts
    theirs = paillier.to_device([public.encrypt(amount).ciphertext() for amount in amounts])
    sums = paillier.decrypt(private, paillier.add(public, ours, theirs))
    assert cliffless.from_limbs(sums) == [2 * amount % public.n for amount in amounts]
    paillier.main(3, 10, 1024)
    assert "phe decrypts the product" in capsys.readouterr().out


def test_a_dask_cluster_finds_the_primes():
    distributed = pytest.importorskip("dask.distributed")
    import primes_with_dask as example

    candidates = range(example.FIRST, example.FIRST + 6000, 2)
    with example.local_cluster() as cluster, distributed.Client(cluster) as client:
        assert example.search(client, candidates) == list(filter(gmpy2.is_prime, candidates))
        assert client.submit(cliffless.powmod, [2, 3], 10, 1000).result() == [24, 49]
        gpus = list(client.run(cliffless.cuda_device_count).values())
    assert gpus == ([1] * cliffless.cuda_device_count() or [0, 0])


@pytest.mark.parametrize(
    "name", ["kalman_scan", "stiffness", pytest.param("splats", marks=pytest.mark.framework)]
)
def test_a_fused_example_passes_its_own_check(name):
    if name == "splats":
        pytest.importorskip("torch")
    importlib.import_module(name).main()


def test_the_manual_runs():
    root = Path(__file__).parents[2]
    manual = "".join(
        (root / x).read_text() for x in ("docs/python.md", "docs/fuse.md", "README.md")
    )
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) >= 3
    exec("\n".join(blocks), {})
