"""matmul and transpose for PyTorch's autograd, backwards and forwards."""

from typing import Any

import torch

from . import _matrices


def _gradient_of_left(gradient: Any, right: Any, shape: Any, **options: Any) -> Any:
    """Of the left factor of a product, which has `shape`."""
    if len(shape) == 2:  # one long sum, rather than a batch of products to be added up
        gradient, right = (x.movedim(-2, 0).flatten(1) for x in (gradient, right))
    return _matrices.matmul(gradient, right.mT, **options).sum_to_size(shape)


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(a: Any, b: Any, options: dict[str, Any]) -> Any:
        return _matrices.matmul(a, b, **options)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        *factors, ctx.options = inputs
        ctx.save_for_backward(*factors)
        ctx.save_for_forward(*factors)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        a, b = ctx.saved_tensors
        of_a = of_b = None
        if ctx.needs_input_grad[0]:
            of_a = _gradient_of_left(gradient, b, a.shape, **ctx.options)
        if ctx.needs_input_grad[1]:
            of_b = _gradient_of_left(gradient.mT, a.mT, b.mT.shape, **ctx.options).mT
        return of_a, of_b, None

    @staticmethod
    def jvp(ctx: Any, of_a: Any, of_b: Any, _: None) -> Any:
        a, b = ctx.saved_tensors
        return _Product.apply(of_a, b, ctx.options) + _Product.apply(a, of_b, ctx.options)


class _Transposition(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(a: Any) -> Any:
        return _matrices.transpose(a)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        return _Transposition.apply(gradient)

    jvp = backward


def product(a: Any, b: Any, **options: Any) -> Any:
    c = _Product.apply(a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b, options)
    if a.ndim == 1:
        c = c.squeeze(-2)
    return c.squeeze(-1) if b.ndim == 1 else c


def transposition(a: Any) -> Any:
    return _Transposition.apply(a)
