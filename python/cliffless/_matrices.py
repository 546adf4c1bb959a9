"""matmul and transpose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar, cast

from . import _core
from ._compilation import is_compiling, never_compiled
from ._devices import CPU
from ._frameworks import NotInMemoryError, concrete, framework_of, require_one_framework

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

    On a GPU the work is queued on the framework's current stream. PyTorch differentiates, traces,
    compiles and autocasts the call as it does torch.matmul.
    """
    if precision not in ("plain", "split"):
        raise ValueError(f"precision is {precision!r}, not 'plain' or 'split'")
    if type(alpha) is not float or type(beta) is not float:
        alpha, beta = _scalar(alpha, "alpha"), _scalar(beta, "beta")
    if out is None and beta != 0:
        raise ValueError(f"beta is {beta}, but there is no out to multiply by it")
    if not (is_compiling() or framework_of(type(a)).is_watched(a, b, out)):
        try:
            return matmul_in_memory(a, b, out, alpha, beta, precision)
        except NotInMemoryError:
            pass
    from ._torch_matmul import ROUTE

    return cast(Array, ROUTE.call(a, b, out, alpha=alpha, beta=beta, precision=precision))


def matmul_in_memory(
    a: Array, b: Any, out: Any, alpha: float, beta: float, precision: str
) -> Array:
    of_a, of_b = framework_of(type(a)), framework_of(type(b))
    left, right = of_a.view(a, "a"), of_b.view(b, "b")
    if out is None:
        out = of_a.empty(a, _core.product_shape(left, right))
        of_out = framework_of(type(out))
        result = of_out.view(out, "the result", True)
    else:
        of_out = framework_of(type(out))
        result = of_out.output(out)
    device = left.device
    if not (of_a is of_b is of_out) and device == right.device == result.device != CPU:
        require_one_framework(a, b, out)

    split, stream = precision == "split", of_a.stream(device)
    if not _core.multiply(left, right, result, alpha, beta, split, stream, of_a):
        with _copy_of(out, result) as copy:
            _core.multiply(left, right, copy, alpha, beta, split, stream, of_a)
    of_a.finish(device)
    return out  # type: ignore[no-any-return]


def transpose(a: Array, out: Any = None) -> Array:
    """Returns a with its last two axes swapped, contiguous and bit for bit.

    Args:
        a: a DLPack array with any strides, and elements of 1, 2, 4, 8 or 16 bytes.
        out: where the result goes; by default a new array of a's kind. It may be `a` itself, if
            the matrices are square.

    Streams, gradients and tracing are as for `matmul`.
    """
    if not (is_compiling() or framework_of(type(a)).is_watched(a, out)):
        try:
            return transpose_in_memory(a, out)
        except NotInMemoryError:
            pass
    from ._torch_transpose import ROUTE

    return cast(Array, ROUTE.call(a, out))


def transpose_in_memory(a: Array, out: Any) -> Array:
    of_a = framework_of(type(a))
    source = of_a.view(a, "a")
    if out is None:
        out = of_a.empty(a, _core.transposed_shape(source))
        of_out = framework_of(type(out))
        result = of_out.view(out, "the result", True)
    else:
        of_out = framework_of(type(out))
        result = of_out.output(out)
    device = source.device
    if of_a is not of_out and device == result.device != CPU:
        require_one_framework(a, out)

    stream = of_a.stream(device)
    if not _core.transpose(source, result, stream):
        with _copy_of(out, result) as copy:
            _core.transpose(source, copy, stream)
    of_a.finish(device)
    return out  # type: ignore[no-any-return]


def _scalar(scalar: Any, name: str) -> Any:
    """A float, or PyTorch's symbol for a number that follows a dynamic shape."""
    if isinstance(scalar, (int, float)):
        return float(scalar)
    return scalar if type(scalar).__name__ in ("SymInt", "SymFloat") else _value_of(scalar, name)


@never_compiled
def _value_of(scalar: Any, name: str) -> float:
    scalar = concrete(scalar, name)
    if not hasattr(scalar, "__float__") or "complex" in str(getattr(scalar, "dtype", "")):
        raise TypeError(f"{name} is {scalar!r}, not a real number")
    return float(scalar)


@contextmanager
def _copy_of(out: Any, result: _core.Array) -> Iterator[_core.Array]:
    """To be written in place of an `out` that overlaps an input."""
    framework = framework_of(type(out))
    stream = framework.stream(result.device)
    copy = framework.view(framework.stand_in(out, result), "a copy of out", True)
    _core.copy(result, copy, stream)
    yield copy
    _core.copy(copy, result, stream)
    framework.finish(result.device)
