import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import WRITABLE, only
from numpy.testing import assert_array_equal
from strategies import views

import cliffless

DTYPES = st.sampled_from(["bool", "int8", "float16", "int32", "complex64", "float64", "complex128"])
BATCHES = st.lists(st.integers(0, 3), max_size=2) | st.lists(st.just(2), max_size=6)
SIDES = st.integers(0, 4) | st.integers(1, 70)


@given(st.data(), BATCHES, SIDES, SIDES, DTYPES)
def test_agrees_with_numpy(kind, data, batch, rows, cols, dtype):
    a = data.draw(views(kind, (*batch, rows, cols), dtype))
    result = cliffless.transpose(a)
    assert type(result) is type(a)
    assert kind.numpy(result).flags.c_contiguous
    assert_array_equal(kind.numpy(result), kind.numpy(a).mT, strict=True)


def test_keeps_every_bit(kind):
    bits = np.random.default_rng().integers(0, 2**32, (300, 700), "uint32") | 0x7F800000  # NaNs
    result = cliffless.transpose(kind.array(bits.view("float32")))
    assert_array_equal(kind.numpy(result).view("uint32"), bits.T)


@only(*WRITABLE)
@pytest.mark.parametrize("shift", [0, 1, 5])
def test_out_may_be_the_input_or_overlap_it(kind, shift):
    values = np.arange(100.0).reshape(2, 5, 10)
    x = kind.array(values)
    cliffless.transpose(x[..., :5], x[..., shift : shift + 5])
    values[..., shift : shift + 5] = values[..., :5].mT.copy()
    assert_array_equal(kind.numpy(x), values)


def test_refuses_by_name():
    with pytest.raises(ValueError, match="at least two axes"):
        cliffless.transpose(np.ones(3))
    with pytest.raises(ValueError, match=r"the result has \(3, 2\)"):
        cliffless.transpose(np.ones((2, 3)), np.ones((2, 3)))
    with pytest.raises(TypeError, match="cannot be shared"):
        cliffless.transpose(np.ones((2, 2), object))
