import itertools

import gmpy2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import only
from strategies import integers_of

import cliffless

on_each_device = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
)


def signed(magnitudes):
    return st.builds(lambda x, sign: x * sign, magnitudes, st.sampled_from([1, 1, 1, -1]))


@st.composite
def arguments(draw, *strategies):
    """Each is one int or a list, and then come the items that they stand for."""
    count = draw(st.integers(0, 4))
    drawn = [draw(each | st.lists(each, min_size=count, max_size=count)) for each in strategies]
    if all(isinstance(x, int) for x in drawn):
        count = 1
    return drawn, list(zip(*([x] * count if isinstance(x, int) else x for x in drawn), strict=True))


def as_called(results, drawn):
    return results[0] if all(isinstance(x, int) for x in drawn) else results


MODULI = signed(integers_of(8192).filter(bool))


@on_each_device
@given(arguments(signed(integers_of(17000)), signed(integers_of(100)), MODULI), st.booleans())
def test_powmod_agrees_with_pow(device, case, is_secret):
    drawn, items = case
    try:
        expected = as_called(list(itertools.starmap(pow, items)), drawn)
    except ValueError:
        with pytest.raises(ValueError, match="has no inverse"):
            cliffless.powmod(*drawn, device=device)
    else:
        assert cliffless.powmod(*drawn, device=device, secret_exponent=is_secret) == expected


@on_each_device
@given(arguments(signed(integers_of(17000)), signed(integers_of(17000)), MODULI))
def test_mulmod_agrees_with_python(device, case):
    drawn, items = case
    expected = as_called([a * b % modulus for a, b, modulus in items], drawn)
    assert cliffless.mulmod(*drawn, device=device) == expected


def test_the_longest_numbers():
    base, exponent, modulus = 2**16384 - 3, 2**16384 - 1, 2**8192 - 5
    assert cliffless.powmod(base, exponent, modulus) == gmpy2.powmod(base, exponent, modulus)


def test_takes_whatever_is_an_integer():
    assert cliffless.powmod(np.int64(3), gmpy2.mpz(4), np.array(50)) == 31
    for bases in (range(3), (0, True, np.uint8(2)), np.arange(3), np.arange(3).astype(object)):
        assert cliffless.powmod(bases, 3, 5) == [0, 1, 3]
    assert cliffless.powmod(iter([2]), [3], 5) == [3]


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
@pytest.mark.parametrize("one_modulus", [False, True])
def test_limbs_give_limbs(kind, dtype, one_modulus):
    random = np.random.default_rng()
    bases, moduli = (random.integers(1, 2**32, (30, 6), "uint32").view(dtype) for _ in range(2))
    moduli = moduli[:1] if one_modulus else moduli
    result = cliffless.powmod(kind.array(bases), range(30), kind.array(moduli))
    assert type(result) is type(kind.array(bases))
    assert (kind.numpy(result).dtype, result.shape) == (dtype, bases.shape)
    items = zip(
        cliffless.from_limbs(bases), range(30), itertools.cycle(cliffless.from_limbs(moduli))
    )
    assert cliffless.from_limbs(result) == list(itertools.starmap(pow, items))


@pytest.mark.parametrize("strides", [(5, 1), (1, 4), (0, 1), (1, 1), (-3, 1), (6, -2)])
def test_limbs_may_have_any_strides(kind, strides):
    a = kind.strided(np.arange(1, 60, dtype="uint32"), 20, (4, 3), strides)
    expected = [7 * x % (2**127 - 1) for x in cliffless.from_limbs(a)]
    assert cliffless.from_limbs(cliffless.mulmod(a, 7, 2**127 - 1)) == expected


@only("numpy", "torch-cuda", "cupy", "jax-cuda")
def test_a_batch_in_many_parts(kind, monkeypatch):
    monkeypatch.setattr("cliffless._modular_parts.PART_SECONDS", 1e-9)
    moduli = np.arange(2, 9002, dtype="uint32")[:, None]
    result = cliffless.powmod(3, range(9000), kind.array(moduli))
    assert cliffless.from_limbs(result) == [pow(3, i, i + 2) for i in range(9000)]
    moduli[[7000, 8000]] = 0
    with pytest.raises(ValueError, match=r"moduli\[7000\] is zero"):
        cliffless.powmod(3, 5, kind.array(moduli))


@given(st.lists(integers_of(300)))
def test_limbs_are_little_endian_and_come_back(numbers):
    limbs = cliffless.to_limbs(numbers, 10)
    assert [sum(int(x) << 32 * i for i, x in enumerate(row)) for row in limbs] == numbers
    assert cliffless.from_limbs(limbs) == cliffless.from_limbs(limbs.view("uint64")) == numbers


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cliffless.powmod(2, 3, 0), ValueError, "moduli is zero"),
        (lambda: cliffless.powmod(-2, 3, [5, 0]), ValueError, r"moduli\[1\] is zero"),
        (lambda: cliffless.powmod(2, 3, [5, 2**8192]), ValueError, r"moduli\[1\] has 8,193 bits"),
        (lambda: cliffless.powmod(2, 2**16384, 5), ValueError, "exponents has 16,385 bits"),
        (lambda: cliffless.powmod([1, 2], [1], 5), ValueError, "bases has 2 and exponents has 1"),
        (lambda: cliffless.powmod([1, 2.0], 1, 5), TypeError, r"bases\[1\] is a float"),
        (lambda: cliffless.powmod(2.0, 1, 5), TypeError, "bases is a float"),
        (lambda: cliffless.powmod("12", 1, 5), TypeError, "bases is a str"),
        (lambda: cliffless.powmod({1, 2}, 1, 5), TypeError, "bases is a set"),
        (lambda: cliffless.powmod(np.ones((2, 2), "int64"), 1, 5), TypeError, "uint32 or uint64"),
        (lambda: cliffless.mulmod(1, 1, np.ones((1, 129), "uint64")), ValueError, "8,256 bits"),
        (
            lambda: cliffless.mulmod(np.ones((2, 2), "uint32"), -1, 5),
            ValueError,
            "b may not be neg",
        ),
        (lambda: cliffless.mulmod(1, 1, 5, device="gpu"), ValueError, "device is 'gpu'"),
        (lambda: cliffless.mulmod(1, 1, 5, device="cuda:99"), cliffless.Error, "GPU|CUDA"),
        (lambda: cliffless.to_limbs([1, -1]), ValueError, r"numbers\[1\] is negative"),
        (lambda: cliffless.to_limbs([2**64], 2), ValueError, "needs 3"),
        (lambda: cliffless.from_limbs(np.ones(2, "uint32")), TypeError, "not rows"),
    ],
)
def test_refuses_by_name(call, error, message):
    with pytest.raises(error, match=message):
        call()
