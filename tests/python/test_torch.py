"""Gradients, and tensors that are not just their memory."""

from functools import partial

import numpy as np
import pytest
from kinds import only

import cliffless

on_torch = only("torch", "torch-cuda")


def leaf(kind, *shape):
    return kind.array(np.random.default_rng().standard_normal(shape)).requires_grad_()


@on_torch
@pytest.mark.parametrize(
    "shapes",
    [
        ((3, 4), (4, 2)),
        ((2, 3, 4), (4, 2)),
        ((3, 4), (2, 2, 4, 1)),
        ((2, 1, 3, 4), (3, 4, 2)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((4,), (4,)),
    ],
)
def test_products_have_gradients_of_every_mode(kind, shapes):
    factors = [leaf(kind, *shape) for shape in shapes]
    product = partial(cliffless.matmul, alpha=-1.5)
    assert kind.module.allclose(product(*factors), -1.5 * factors[0] @ factors[1])
    assert kind.module.autograd.gradcheck(product, factors, check_forward_ad=True)
    assert kind.module.autograd.gradgradcheck(product, factors)


@on_torch
def test_transpositions_have_gradients(kind):
    a = leaf(kind, 2, 3, 4)
    assert kind.module.autograd.gradcheck(cliffless.transpose, [a], check_forward_ad=True)


@on_torch
def test_gradients_are_never_dropped(kind):
    a, plain, out = leaf(kind, 2, 2), kind.array(np.eye(2)), kind.array(np.eye(2))
    for call in (
        lambda: cliffless.matmul(a, plain, out),
        lambda: cliffless.matmul(plain, plain, a),
        lambda: cliffless.matmul(a, np.eye(2)),
        lambda: cliffless.matmul(np.eye(2), a),
        lambda: cliffless.matmul(plain, plain, alpha=leaf(kind)),
        lambda: cliffless.transpose(a, out),
    ):
        with pytest.raises(RuntimeError, match="cliffless run"):
            call()
    with kind.module.no_grad():
        assert cliffless.matmul(a, plain, out).equal(a)
    with kind.module.inference_mode():
        assert cliffless.matmul(a, plain, plain * 2).equal(a)


@on_torch
def test_autograd_notices_that_out_was_written(kind):
    saved = kind.array(np.eye(2))
    loss = (leaf(kind, 2, 2) * saved).sum()
    cliffless.matmul(saved + 1, saved + 2, saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@on_torch
def test_a_pending_sign_is_applied(kind):
    conjugate = kind.array([[1 + 2j, 3 + 4j]]).conj()
    assert cliffless.transpose(conjugate).tolist() == [[1 - 2j], [3 - 4j]]
    assert cliffless.matmul(conjugate.imag, conjugate.real.T).item() == -14
    with pytest.raises(ValueError, match="read-only"):
        cliffless.transpose(kind.array([[1j], [2j]]), conjugate)


@on_torch
def test_refuses_tensors_without_plain_memory(kind):
    a = kind.array(np.eye(2))
    for other in (a.to_sparse(), a.to("meta")):
        with pytest.raises((TypeError, ValueError), match=r"^b is"):
            cliffless.matmul(a, other)


@on_torch
def test_without_the_exchange_api(kind, monkeypatch):
    a = leaf(kind, 3, 2)
    monkeypatch.setattr("cliffless._torch.EXCHANGE", None)
    assert kind.module.autograd.gradcheck(cliffless.matmul, [a, leaf(kind, 2, 3).T.T])
