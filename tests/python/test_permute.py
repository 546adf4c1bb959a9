import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import WRITABLE, only
from numpy.testing import assert_array_equal
from strategies import views
from test_transpose import DTYPES

import cliffless

SHAPES = st.lists(st.integers(0, 6), max_size=4) | st.lists(st.integers(1, 2), max_size=10)


@given(st.data(), SHAPES, DTYPES)
def test_agrees_with_numpy(kind, data, shape, dtype):
    a = data.draw(views(kind, tuple(shape), dtype))
    axes = [
        axis - len(shape) * (axis % 2) for axis in data.draw(st.permutations(range(len(shape))))
    ]
    result = cliffless.permute(a, axes)
    assert type(result) is type(a)
    assert kind.numpy(result).flags.c_contiguous
    assert_array_equal(kind.numpy(result), kind.numpy(a).transpose(axes), strict=True)


@only(*WRITABLE)
def test_out_may_be_the_input(kind):
    values = np.arange(27.0).reshape(3, 3, 3)
    x = kind.array(values.copy())
    assert cliffless.permute(x, (1, 2, 0), x) is x
    assert_array_equal(kind.numpy(x), values.transpose(1, 2, 0))


def test_conjugates():
    values = np.arange(24).reshape(2, 3, 4) * (1 + 2j)
    assert_array_equal(
        cliffless.permute(cliffless.conj(values), (2, 0, 1)), values.conj().transpose(2, 0, 1)
    )


def test_is_recorded_in_a_fused_function():
    values = np.arange(24.0).reshape(4, 2, 3)
    assert_array_equal(cliffless.fuse(lambda x: cliffless.permute(x, (0, 2, 1)))(values), values.mT)


def test_refuses_by_name():
    a = np.ones((2, 3))
    for axes in ([0], [0, 0], [0, 2], [-3, 0]):
        with pytest.raises(ValueError, match="each of the 2 axes once"):
            cliffless.permute(a, axes)
    with pytest.raises(ValueError, match=r"the result has \(3, 2\)"):
        cliffless.permute(a, (1, 0), np.ones((2, 3)))
    with pytest.raises(ValueError, match="33 axes"):
        cliffless.permute(np.ones([1] * 33), range(33))


@pytest.mark.framework
def test_pytorch_follows_it():
    torch = pytest.importorskip("torch")
    a = torch.randn(2, 3, 4, dtype=torch.complex128, requires_grad=True)

    def moved(x):
        return cliffless.permute(x, (-1, 0, 1))

    assert torch.autograd.gradcheck(moved, a, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(moved, a)
    assert torch.equal(moved(a.detach().conj()), a.conj().permute(2, 0, 1))
    for source in (a.detach(), a.detach().conj()):
        out = torch.zeros(4, 2, 3, dtype=a.dtype).conj()
        assert torch.equal(cliffless.permute(source, (2, 0, 1), out), source.permute(2, 0, 1))
    assert torch.equal(torch.vmap(moved, 1)(torch.stack([a, a], 1))[1], a.permute(2, 0, 1))
    assert torch.equal(
        torch.compile(moved, fullgraph=True, backend="aot_eager")(a), a.permute(2, 0, 1)
    )
    torch.library.opcheck(torch.ops.cliffless.permute, (a, [1, 2, 0]))
