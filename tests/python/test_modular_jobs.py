"""Inverses, products, primality and byte strings."""

import itertools
import math
import pickle

import gmpy2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import only
from strategies import integers_of
from test_modular import MODULI, arguments, as_called, on_each_device, signed

import cliffless

PRIME = 2**521 - 1


def power_or_zero(base, exponent, modulus):
    return pow(base, exponent, modulus) if exponent >= 0 or math.gcd(base, modulus) == 1 else 0


@on_each_device
@given(arguments(signed(integers_of(17000)), MODULI))
def test_invmod_agrees_with_pow(device, case):
    drawn, items = case
    expected = as_called([power_or_zero(x, -1, modulus) for x, modulus in items], drawn)
    failing = [i for i, item in enumerate(items) if math.gcd(*item) != 1]
    if not failing:
        assert cliffless.invmod(*drawn, device=device) == expected
        return
    with pytest.raises(cliffless.NoInverseError) as raised:
        cliffless.invmod(*drawn, device=device)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.index, error.results) == (failing[0], expected)


@on_each_device
@given(arguments(signed(integers_of(17000)), signed(integers_of(17000)), MODULI))
def test_addmod_agrees_with_python(device, case):
    drawn, items = case
    expected = as_called([(a + b) % modulus for a, b, modulus in items], drawn)
    assert cliffless.addmod(*drawn, device=device) == expected


@pytest.mark.parametrize("most", [100, 2**31, 2**63])
def test_limbs_take_negative_exponents_in_any_form(kind, most):
    exponents = [-most, most - 1, -1, 0]
    bases = kind.array(cliffless.to_limbs([3, 5, 7, 9]))
    expected = list(map(pow, [3, 5, 7, 9], exponents, itertools.repeat(PRIME)))
    for given_as in (
        exponents,
        np.array(exponents),
        np.array(exponents).astype("uint64"),
        kind.array(cliffless.to_limbs(exponents, signed=True)),
    ):
        assert (
            cliffless.from_limbs(cliffless.powmod(bases, given_as, PRIME, signed=True)) == expected
        )
    assert cliffless.powmod([3, 5, 7, 9], np.array(exponents), PRIME) == expected


@only("numpy", "torch-cuda", "cupy")
def test_a_missing_inverse_leaves_the_other_parts_right(kind, monkeypatch):
    monkeypatch.setattr("cliffless._modular_parts.PART_SECONDS", 1e-9)
    values = np.full((9000, 1), 3, "uint32")
    values[[7000, 8999]] = 4
    with pytest.raises(ValueError, match=r"values\[7000\] has no inverse") as raised:
        cliffless.invmod(kind.array(values), kind.array(cliffless.to_limbs([10])))
    assert cliffless.from_limbs(raised.value.results) == [7 if x == 3 else 0 for x in values[:, 0]]


@st.composite
def segments(draw):
    term = st.tuples(signed(integers_of(700)), signed(integers_of(70)))
    terms = draw(st.lists(st.lists(term, max_size=6), max_size=5))
    moduli = st.just(PRIME) | signed(integers_of(600).filter(bool))
    return terms, draw(moduli | st.lists(moduli, min_size=len(terms), max_size=len(terms)))


@on_each_device
@pytest.mark.parametrize("part_seconds", [0.4, 1e-12])
@given(segments())
def test_prodmod_agrees_with_python(device, part_seconds, case):
    terms, moduli = case
    each = moduli if isinstance(moduli, list) else [moduli] * len(terms)
    offsets = list(itertools.accumulate(map(len, terms), initial=0))
    values, exponents = ([term[i] for segment in terms for term in segment] for i in range(2))
    pairs = list(zip(terms, each, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cliffless._modular_parts.PART_SECONDS", part_seconds)
        found = cliffless.prodmod(values, moduli, offsets=offsets, device=device)
        assert found == [math.prod(x for x, _ in segment) % n for segment, n in pairs]
        failure = None
        try:
            found = cliffless.prodmod(values, moduli, exponents, offsets, device=device)
        except cliffless.NoInverseError as error:
            found, failure = error.results, error.index
    assert found == [
        math.prod(power_or_zero(*term, n) for term in segment) % n for segment, n in pairs
    ]
    failing = (
        i
        for i, (segment, n) in enumerate(pairs)
        if any(e < 0 and math.gcd(x, n) > 1 for x, e in segment)
    )
    assert failure == next(failing, None)


def test_one_segment_gives_one_number():
    assert cliffless.prodmod([2, 3, 4], 1000) == 24
    assert cliffless.prodmod([], 7) == 1
    assert cliffless.prodmod([2, 3], 1000, exponents=2) == 36
    assert cliffless.prodmod(2, 1000, exponents=[2, 3]) == 32


@pytest.mark.parametrize("part_seconds", [0.4, 1e-4, 1e-12])
def test_a_matrix_times_a_vector(kind, monkeypatch, part_seconds):
    monkeypatch.setattr("cliffless._modular_parts.PART_SECONDS", part_seconds)
    weights = np.random.default_rng().integers(-9, 9, (7, 5))
    values, offsets = range(2, 7), range(0, 36, 5)
    found = cliffless.prodmod(
        kind.array(cliffless.to_limbs(values)), PRIME, weights.ravel(), offsets
    )
    assert type(found) is type(kind.array(weights))
    expected = [
        math.prod(map(pow, values, row, itertools.repeat(PRIME))) % PRIME
        for row in weights.tolist()
    ]
    assert cliffless.from_limbs(found) == expected
    assert cliffless.prodmod([*values] * 7, PRIME, weights[0], offsets) == expected[:1] * 7


@on_each_device
@given(st.lists(signed(integers_of(300)) | integers_of(300).map(gmpy2.next_prime)))
def test_primality_agrees_with_gmp(device, numbers):
    expected = [x > 0 and gmpy2.is_prime(x) for x in numbers]
    assert cliffless.is_probable_prime(numbers, device=device) == expected


def test_verdicts_have_the_form_of_the_candidates(kind):
    assert cliffless.is_probable_prime(PRIME) is True
    assert cliffless.is_probable_prime(b"\x02\x31") is False  # 561
    verdicts = kind.numpy(
        cliffless.is_probable_prime(kind.array(cliffless.to_limbs([0, PRIME, 2047])))
    )
    assert (verdicts.dtype, verdicts.tolist()) == (bool, [False, True, False])


def test_byte_strings_give_byte_strings_as_long_as_the_modulus():
    assert cliffless.powmod(b"\x01\x00", 2, 2**24 - 3) == b"\x01\x00\x00"
    assert cliffless.mulmod([b"", bytearray(b"\x02"), 3], 2, b"\x00\x01\x01") == [
        b"\0\0",
        b"\0\4",
        b"\0\6",
    ]
    assert cliffless.invmod(b"\x03", [7, 2**16]) == [b"\x05", b"\x00\xaa\xab"]
    assert cliffless.prodmod([b"\x02", b"\x03"], 5) == b"\x01"
    assert cliffless.from_limbs(cliffless.to_limbs([b"\x01\x02\x03\x04\x05"]), 6) == [
        bytes(range(6))
    ]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cliffless.invmod(3, [5, 0]), ValueError, r"moduli\[1\] is zero"),
        (
            lambda: cliffless.powmod([3, 2], -1, 4),
            ValueError,
            r"exponents is negative, and bases\[1\]",
        ),
        (
            lambda: cliffless.prodmod([1, 2], 5, offsets=[0, 1]),
            ValueError,
            "end with the number of terms, 2",
        ),
        (
            lambda: cliffless.prodmod([1, 2], 5, offsets=[0, 3, 2]),
            ValueError,
            r"offsets\[2\] is less",
        ),
        (lambda: cliffless.prodmod([1, 2], 5, offsets=[0, 2.0]), TypeError, "offsets is float64"),
        (
            lambda: cliffless.prodmod([1, 2], 5, [1, 2, 3, 4]),
            ValueError,
            "values has 2 and exponents has 4",
        ),
        (lambda: cliffless.prodmod([1, 2], [5, 7]), ValueError, "modulus has 2, for 1 segments"),
        (lambda: cliffless.is_probable_prime(2**8192), ValueError, "candidates has 8,193 bits"),
        (lambda: cliffless.mulmod(b"1", 1, -5), ValueError, "negative beside byte strings"),
        (
            lambda: cliffless.mulmod(np.array([b"1\0"]), 1, 5),
            TypeError,
            "drops the last zero bytes",
        ),
        (lambda: cliffless.to_limbs(np.array([b"1\0"])), TypeError, "drops the last zero bytes"),
        (lambda: cliffless.mulmod(memoryview(b"12"), 1, 5), TypeError, "a is a memoryview"),
        (lambda: cliffless.to_limbs(b"12"), TypeError, "one byte string"),
        (lambda: cliffless.from_limbs(cliffless.to_limbs([256]), 1), ValueError, "needs 2"),
    ],
)
def test_refuses_by_name(call, error, message):
    with pytest.raises(error, match=message):
        call()
