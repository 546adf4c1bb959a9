"""The operator cliffless::linalg, which serves all of cliffless.linalg."""

from typing import Any

import torch

from ._compilation import never_compiled
from ._frameworks import concrete
from ._linalg_calls import (
    ADJOINT,
    PLAIN,
    TRANSPOSED,
    Options,
    Results,
    batch_of,
    outputs_of,
    require_types,
    run_in_memory,
)
from ._options import type_name
from ._torch import resolved
from ._torch_library import define
from ._torch_linalg_derivatives import RULES, Point


def _options(flags: list[int]) -> Options:
    check, upper, unit_diagonal, system, values_only = flags
    return Options(bool(check), bool(upper), bool(unit_diagonal), False, system, bool(values_only))


def _kernel(operation: str, flags: list[int], *inputs: Any) -> Any:
    a, b, pivots = (None if x is None else resolved(x) for x in inputs)
    found = run_in_memory(operation, a, b, pivots, _options(flags))
    return tuple(inputs[0].new_empty(0, dtype=torch.int32) if x is None else x for x in found)


def _fake(operation: str, flags: list[int], a: Any, b: Any, pivots: Any) -> Any:
    b_shape = None if b is None else tuple(b.shape)
    kinds = outputs_of(
        operation, type_name(a.dtype), tuple(a.shape[:-2]), a.shape[-1], b_shape, bool(flags[-1])
    )
    filled = (kind or ((0,), "int32") for kind in kinds)
    return tuple(a.new_empty(shape, dtype=getattr(torch, dtype)) for shape, dtype in filled)


def _vmap(info: Any, in_dims: Any, operation: str, flags: list[int], *inputs: Any) -> Any:
    def leading(x: Any, dim: int | None) -> Any:
        if x is None:
            return None
        return x.expand(info.batch_size, *x.shape) if dim is None else x.movedim(dim, 0)

    outputs = _OPERATOR(operation, flags, *map(leading, inputs, in_dims[2:]))
    kinds = outputs_of(operation, "float32", (), 1, None, bool(flags[-1]))
    return outputs, tuple(None if kind is None else 0 for kind in kinds)


def _setup_context(ctx: Any, inputs: Any, outputs: Any) -> None:
    ctx.operation, ctx.flags = inputs[:2]
    ctx.save_for_backward(inputs[2], inputs[4], *outputs)


def _backward(ctx: Any, *gradients: Any) -> Any:
    a, given_pivots, result, reals, pivots = ctx.saved_tensors
    pivots = pivots if given_pivots is None else given_pivots
    point = Point(a, pivots, result, reals, _options(ctx.flags))
    of_a, of_b = RULES[ctx.operation].backward(point, *gradients[:2])
    return None, None, of_a, of_b, None


def _jvp(inputs: Any, tangents: Any) -> Any:
    operation, flags, a, b, given_pivots = inputs
    result, reals, pivots = _OPERATOR(*inputs)
    pivots = pivots if given_pivots is None else given_pivots
    of_a, of_b = (
        torch.zeros_like(x) if tangent is None and x is not None else tangent
        for x, tangent in zip((a, b), tangents[2:4], strict=True)
    )
    return *RULES[operation].jvp(Point(a, pivots, result, reals, _options(flags)), of_a, of_b), None


# Its inputs have one batch, b has columns, and no system is on the right or merely transposed.
_OPERATOR = define(
    "linalg(str operation, int[] flags, Tensor a, Tensor? b, Tensor? pivots)"
    " -> (Tensor, Tensor, Tensor)",
    kernel=_kernel,
    fake=_fake,
    setup_context=_setup_context,
    backward=_backward,
    jvp=_jvp,
    vmap=_vmap,
)


@never_compiled
def _run_on_other_arrays(operation: str, inputs: Any, options: Options) -> Results:
    a, b, pivots = map(concrete, inputs, ("a", "b", "piv"))
    return run_in_memory(operation, a, b, pivots, options)


def run_watched(operation: str, a: Any, b: Any, pivots: Any, options: Options) -> Results:
    """Views bring the call to the operator's form, so that its derivatives have few cases."""
    if not all(isinstance(x, torch.Tensor) for x in (a, b, pivots) if x is not None):
        return _run_on_other_arrays(operation, (a, b, pivots), options)
    require_types(type_name(a.dtype), None if b is None else type_name(b.dtype))
    check, upper, unit_diagonal, right_side, system, values_only = options
    b_shape, pivots_shape = (None if x is None else tuple(x.shape) for x in (b, pivots))
    batch = batch_of(tuple(a.shape), b_shape, pivots_shape, right_side)

    if operation == "solve_triangular":
        if (system != PLAIN) != right_side:
            a, upper = a.mT, not upper
        a, system = a.conj() if system == ADJOINT else a, PLAIN
    elif upper:
        a, upper = a.mH, False
    is_vector = b is not None and b.ndim == 1
    if b is not None:
        b = b.conj() if system == TRANSPOSED else b
        if is_vector or right_side:
            b = b.unsqueeze(-1) if is_vector else b.mT
        b = b.expand(*batch, -1, -1)
    flags = [check, upper, unit_diagonal, PLAIN if system == PLAIN else ADJOINT, values_only]
    result, reals, made_pivots = _OPERATOR(
        operation,
        [int(flag) for flag in flags],
        a.expand(*batch, -1, -1),
        b,
        None if pivots is None else pivots.expand(*batch, -1),
    )
    if is_vector or right_side:
        result = result.squeeze(-1) if is_vector else result.mT
    if operation == "cholesky" and options.upper:
        result = result.mH.resolve_conj()
    return Results(result.conj_physical() if system == TRANSPOSED else result, reals, made_pivots)
