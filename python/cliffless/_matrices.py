"""matmul and transpose."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from . import _core
from ._devices import CPU
from ._frameworks import framework_of, require_one_framework

Array = TypeVar("Array")


def matmul(
    a: Array,
    b: Any,
    out: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 0.0,
    precision: Literal["plain", "split"] = "plain",
) -> Array:
    """Returns alpha·a@b + beta·out, with the shapes and broadcasting of numpy.matmul.

    Args:
        a, b: DLPack arrays with any strides, on one device and of one type: float32, float64,
            float16 or bfloat16.
        out: where the result goes; by default a new array of a's kind. It may overlap a or b.
        alpha: the product's factor.
        beta: the factor of what `out` held, which is not read if this is 0.
        precision: "split" lets large float32 products run on a Hopper GPU's tensor cores.

    On a GPU the work is queued on the framework's current stream. PyTorch's tensors get gradients
    if there is no `out`.
    """
    if precision not in ("plain", "split"):
        raise ValueError(f"precision is {precision!r}, not 'plain' or 'split'")
    alpha, beta = _constant(alpha, "alpha"), _constant(beta, "beta")
    of_a, of_b = framework_of(type(a)), framework_of(type(b))
    if out is None:
        if beta != 0:
            raise ValueError(f"beta is {beta}, but there is no out to multiply by it")
        if of_a is of_b and (of_a.needs_gradient(a) or of_a.needs_gradient(b)):
            from ._gradients import product

            return cast(Array, product(a, b, alpha=alpha, precision=precision))

    left, right = of_a.view(a, "a"), of_b.view(b, "b")
    if out is None:
        out = of_a.empty(a, _core.product_shape(left, right))
        of_out = framework_of(type(out))
        result = of_out.view(out, "out")
    else:
        of_out = framework_of(type(out))
        result = of_out.output(out)
    device = left.device
    if not (of_a is of_b is of_out) and device == right.device == result.device != CPU:
        require_one_framework(a, b, out)

    options = alpha, beta, precision == "split", of_a.stream(device)
    if not _core.multiply(left, right, result, *options):
        _by_way_of_a_copy(out, result, lambda copy: _core.multiply(left, right, copy, *options))
    of_a.finish(device)
    return out  # type: ignore[no-any-return]


def transpose(a: Array, out: Any = None) -> Array:
    """Returns a with its last two axes swapped, contiguous and bit for bit.

    Args:
        a: a DLPack array with any strides, and elements of 1, 2, 4, 8 or 16 bytes.
        out: where the result goes; by default a new array of a's kind. It may be `a` itself, if
            the matrices are square.

    Streams and gradients are as for `matmul`.
    """
    of_a = framework_of(type(a))
    if out is None and of_a.needs_gradient(a):
        from ._gradients import transposition

        return cast(Array, transposition(a))

    source = of_a.view(a, "a")
    if out is None:
        out = of_a.empty(a, _core.transposed_shape(source))
        result = framework_of(type(out)).view(out, "out")
    else:
        result = framework_of(type(out)).output(out)
    if source.device == result.device != CPU:
        require_one_framework(a, out)

    stream = of_a.stream(source.device)
    if not _core.transpose(source, result, stream):
        _by_way_of_a_copy(out, result, lambda copy: _core.transpose(source, copy, stream))
    of_a.finish(source.device)
    return cast(Array, out)


def _constant(scalar: Any, name: str) -> float:
    if type(scalar) is float:
        return scalar
    if getattr(scalar, "requires_grad", False):
        raise RuntimeError(
            f"{name} needs gradients, which cliffless does not give: multiply the result by it."
            " Or keep to PyTorch's operations, under `cliffless run`"
        )
    if not hasattr(scalar, "__float__") or getattr(scalar, "imag", 0) != 0:
        raise TypeError(f"{name} is {scalar!r}, not a real number")
    return float(scalar)


def _by_way_of_a_copy(out: Any, result: _core.Array, write: Callable[[_core.Array], bool]) -> None:
    """For an `out` that overlaps an input."""
    framework = framework_of(type(out))
    stream = framework.stream(result.device)
    copy = framework.view(framework.empty(out, result.shape), "a copy of out")
    _core.copy(result, copy, stream)
    write(copy)
    _core.copy(copy, result, stream)
    framework.finish(result.device)
