"""The operator cliffless::permute."""

from typing import Any

from ._matrices import checked_axes, permute, permute_in_memory
from ._torch import resolved
from ._torch_calls import Route
from ._torch_library import define


def _setup_context(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.axes = inputs[1]


def _backward(ctx: Any, gradient: Any) -> Any:
    return permute(gradient, [ctx.axes.index(axis) for axis in range(len(ctx.axes))]), None


def _vmap(info: Any, in_dims: Any, a: Any, axes: list[int]) -> Any:
    return _OPERATOR(a.movedim(in_dims[0], 0), [0, *(axis + 1 for axis in axes)]), 0


_OPERATOR = define(
    "permute(Tensor a, int[] axes) -> Tensor",
    kernel=lambda a, axes: permute_in_memory(resolved(a), None, axes),
    fake=lambda a, axes: a.new_empty([a.shape[axis] for axis in axes]),
    setup_context=_setup_context,
    backward=_backward,
    jvp=lambda inputs, tangents: permute(tangents[0], inputs[1]),
    vmap=_vmap,
)

ROUTE = Route(
    ("a",),
    permute,
    permute_in_memory,
    lambda a, out, axes: _OPERATOR(a, checked_axes(axes, a.ndim)),
)
