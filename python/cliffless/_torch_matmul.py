"""The operator cliffless::matmul, which returns alpha·a@b + beta·c."""

import math
from typing import Any

import torch

from ._matrices import matmul, matmul_in_memory
from ._torch_calls import Route, require_alike, require_fit
from ._torch_library import define

TYPES = torch.float32, torch.float64, torch.float16, torch.bfloat16


def _kernel(a: Any, b: Any, c: Any, alpha: float, beta: float, precision: str) -> Any:
    if c is None:
        return matmul_in_memory(a, b, None, alpha, 0.0, precision)
    out = c.new_empty(c.shape)
    return matmul_in_memory(a, b, out.copy_(c) if beta != 0 else out, alpha, beta, precision)


def _fake(a: Any, b: Any, c: Any, *_: Any) -> Any:
    require_alike(a, b, "b")
    if a.dtype not in TYPES:
        raise TypeError(f"a is {a.dtype}, and products take float32, float64, float16 and bfloat16")
    _require_axes(a.ndim, b.ndim)
    torch._check_value(
        a.shape[-1] == b.shape[-min(b.ndim, 2)],
        lambda: f"a has the shape {tuple(a.shape)} and b has {tuple(b.shape)}, which do not match",
    )
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    result = a.new_empty((*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ())))
    if c is not None:
        require_fit(c, result)
    return result


def _require_axes(of_a: int, of_b: int) -> None:
    if of_a == 0 or of_b == 0:
        raise ValueError(f"{'b' if of_a else 'a'} has the shape (), and needs at least one axis")


def _setup_context(ctx: Any, inputs: Any, output: Any) -> None:
    a, b, _, ctx.alpha, ctx.beta, ctx.precision = inputs
    ctx.shapes = a.shape, b.shape
    needs_a, needs_b = ctx.needs_input_grad[:2]
    ctx.save_for_backward(a if needs_b else None, b if needs_a else None)


def _backward(ctx: Any, gradient: Any) -> Any:
    a, b = ctx.saved_tensors
    shape_a, shape_b = ctx.shapes
    needs_a, needs_b, needs_c = ctx.needs_input_grad[:3]
    of_a = of_b = of_c = None
    if needs_c:
        of_c = _times_beta(gradient, ctx.beta)

    is_row, is_column = len(shape_a) == 1, len(shape_b) == 1
    gradient = _as_matrices(gradient, is_row, is_column)

    def product(left: Any, right: Any, is_shared: bool) -> Any:
        if is_shared:  # one long sum, rather than a batch of products to be added up
            left, right = _side_by_side(left), _side_by_side(right.mT).mT
        return matmul(left, right, alpha=ctx.alpha, precision=ctx.precision)

    if needs_a:
        of_a = product(gradient, b.unsqueeze(0) if is_column else b.mT, len(shape_a) <= 2)
        of_a = of_a.squeeze(0) if is_row else of_a.sum_to_size(shape_a)
    if needs_b:
        of_b = product(a.unsqueeze(1) if is_row else a.mT, gradient, len(shape_b) <= 2)
        of_b = of_b.squeeze(1) if is_column else of_b.sum_to_size(shape_b)
    return of_a, of_b, of_c, None, None, None


def _times_beta(x: Any, beta: float) -> Any:
    """A beta of zero hides a NaN too."""
    return beta * x if beta != 0 else torch.zeros_like(x)


def _side_by_side(matrices: Any) -> Any:
    rows = matrices.movedim(-2, 0)
    return rows.reshape(rows.shape[0], math.prod(rows.shape[1:]))


def _jvp(inputs: Any, tangents: Any) -> Any:
    a, b, _, alpha, beta, precision = inputs
    of_a, of_b, total = tangents[:3]
    if total is not None:
        total = _times_beta(total, beta)
    for left, right in (of_a, b), (a, of_b):
        if left is not None and right is not None:
            term = matmul(left, right, alpha=alpha, precision=precision)
            total = term if total is None else total + term
    return total


def _vmap(info: Any, in_dims: Any, a: Any, b: Any, c: Any, *options: Any) -> Any:
    dim_a, dim_b, dim_c = in_dims[:3]
    if c is not None:  # the product has to be as large as c, and c as the product
        a, c = (_mapped_first(x, dim, info.batch_size) for x, dim in ((a, dim_a), (c, dim_c)))
        dim_a = 0
    axes_a, axes_b = a.ndim - (dim_a is not None), b.ndim - (dim_b is not None)
    _require_axes(axes_a, axes_b)

    def aligned(x: Any, dim: int | None, is_column: bool) -> Any:
        x = x if dim is None else x.movedim(dim, 0)
        x = x.unsqueeze(-1) if is_column else x
        while dim is not None and x.ndim <= max(axes_a, axes_b, 2):
            x = x.unsqueeze(1)
        return x

    is_row, is_column = axes_a == 1, axes_b == 1
    a, b = aligned(a, dim_a, False), aligned(b, dim_b, is_column)
    c = None if c is None else _as_matrices(c, is_row, is_column)
    result = _OPERATOR(a.unsqueeze(0) if a.ndim == 1 else a, b, c, *options)
    result = result.squeeze(-2) if is_row else result
    return result.squeeze(-1) if is_column else result, 0


def _mapped_first(x: Any, dim: int | None, count: int) -> Any:
    return x.expand(count, *x.shape) if dim is None else x.movedim(dim, 0)


def _as_matrices(product: Any, is_row: bool, is_column: bool) -> Any:
    """With the axes that a product lacks if its left or its right factor is a vector."""
    product = product.unsqueeze(-1) if is_column else product
    return product.unsqueeze(-2) if is_row else product


_OPERATOR = define(
    "matmul(Tensor a, Tensor b, Tensor? c, Scalar alpha, Scalar beta, str precision) -> Tensor",
    kernel=_kernel,
    fake=_fake,
    setup_context=_setup_context,
    backward=_backward,
    jvp=_jvp,
    vmap=_vmap,
    is_autocast=lambda a, b, c, *_: c is None,  # torch.matmul is not autocast with `out` either
)


def _by_operator(a: Any, b: Any, out: Any, alpha: float, beta: float, precision: str) -> Any:
    return _OPERATOR(a, b, out, alpha, beta, precision)


ROUTE = Route(("a", "b"), matmul, matmul_in_memory, _by_operator)
