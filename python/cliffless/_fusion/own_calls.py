"""cliffless.matmul, transpose and permute, inside a fused function."""

import math
from typing import Any

from . import arithmetic as each
from .errors import untraceable
from .products import matmul
from .shaping import copy, swapaxes, transpose
from .tracer import Tracer


def _refuse_out(out: Any) -> None:
    if out is not None:
        raise untraceable("a fused function cannot write to `out`")


def relu(x: Any) -> Tracer:
    return each.where(each.less_equal(x, 0), 0, x)


def gelu(x: Tracer) -> Tracer:
    """By the formula with tanh."""
    inner = each.multiply(
        math.sqrt(2 / math.pi), each.add(x, each.multiply(0.044715, each.power(x, 3)))
    )
    return each.multiply(each.multiply(0.5, x), each.add(1, each.mapped("tanh", inner)))


def record_matmul(
    a: Any, b: Any, out: Any, alpha: Any, bias: Any, activation: str | None
) -> Tracer:
    _refuse_out(out)
    result = matmul(a, b)
    if alpha != 1:
        result = each.multiply(alpha, result)
    if bias is not None:
        result = each.add(result, bias)
    if activation is None:
        return result
    return relu(result) if activation == "relu" else gelu(result)


def record_transpose(a: Any, out: Any) -> Tracer:
    _refuse_out(out)
    return copy(swapaxes(a, -1, -2))


def record_permute(a: Any, axes: list[int], out: Any) -> Tracer:
    _refuse_out(out)
    return copy(transpose(a, axes))
