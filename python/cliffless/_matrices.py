"""matmul, transpose and permute."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeVar, cast

from . import _core
from ._compilation import RECORDING, is_compiling
from ._devices import CPU
from ._frameworks import NotInMemoryError, framework_of, require_one_framework
from ._options import (
    ACTIVATIONS,
    as_out_dtype,
    as_scalar,
    require_out_dtype,
    require_result_type,
)

Array = TypeVar("Array")


def matmul(
    a: Array,
    b: Any,
    out: Any = None,
    *,
    alpha: complex = 1.0,
    beta: complex = 0.0,
    bias: Any = None,
    activation: Literal["relu", "gelu"] | None = None,
    out_dtype: Any = None,
    precision: Literal["plain", "split"] = "plain",
) -> Array:
    """Returns activation(alpha·a@b + beta·out + bias), with the shapes of numpy.matmul.

    Args:
        a, b: DLPack arrays with any strides, on one device and of one type: float32, float64,
            float16, bfloat16, complex64 or complex128. `conj` conjugates one at no cost.
        out: where the result goes; by default a new array of a's kind. It may overlap an input.
        alpha: the product's factor.
        beta: the factor of what `out` held, which is not read if this is 0.
        bias: an array of the result's type, which broadcasts to it as one row, of the shape (n,),
            or as one column, of the shape (m, 1).
        activation: for real types. "gelu" is the approximation by tanh.
        out_dtype: float32 keeps the sums of 16-bit factors unrounded, as a float32 `out` does.
        precision: "split" lets large float32 products run on a Hopper GPU's tensor cores.

    On a GPU the work is queued on the framework's current stream. PyTorch differentiates, traces,
    compiles and autocasts the call as it does torch.matmul.
    """
    if precision not in ("plain", "split"):
        raise ValueError(f"precision is {precision!r}, not 'plain' or 'split'")
    if activation is not None and activation not in ("relu", "gelu"):
        raise ValueError(f"activation is {activation!r}, not 'relu', 'gelu' or None")
    if type(alpha) is not float or type(beta) is not float:
        alpha, beta = as_scalar(alpha, "alpha"), as_scalar(beta, "beta")
    if out is None and beta != 0:
        raise ValueError(f"beta is {beta}, but there is no out to multiply by it")
    if out_dtype is not None:
        out_dtype = as_out_dtype(out_dtype)
    arrays = (a, b, out) if bias is None else (a, b, bias, out)
    if not is_compiling():
        if RECORDING.get() is not None:
            from ._fusion.own_calls import record_matmul

            return cast(Array, record_matmul(a, b, out, alpha, bias, activation))
        try:
            if not framework_of(type(a)).is_watched(arrays):
                return matmul_in_memory(
                    a, b, out, alpha, beta, precision, bias, activation, out_dtype
                )
        except NotInMemoryError:
            pass
    from ._torch_matmul import ROUTE

    options = {"bias": bias, "activation": activation, "out_dtype": out_dtype}
    result = ROUTE.call(a, b, out, alpha=alpha, beta=beta, precision=precision, **options)
    return cast(Array, result)


def matmul_in_memory(
    a: Array,
    b: Any,
    out: Any,
    alpha: complex,
    beta: complex,
    precision: str,
    bias: Any,
    activation: str | None,
    out_dtype: str | None,
) -> Array:
    of_a, of_b = framework_of(type(a)), framework_of(type(b))
    left, right = of_a.view(a, "a"), of_b.view(b, "b")
    vector = None if bias is None else framework_of(type(bias)).view(bias, "bias")
    if out is None:
        shape = _core.product_shape(left, right)
        if out_dtype is not None:
            require_result_type("out_dtype", out_dtype, left.dtype)
        out = of_a.empty(a, shape, out_dtype)
        of_out = framework_of(type(out))
        result = of_out.view(out, "the result", True)
    else:
        of_out = framework_of(type(out))
        result = of_out.output(out)
        if out_dtype is not None:
            require_out_dtype(out_dtype, result.dtype)
    device = result.device
    if not (of_a is of_b is of_out) and device == left.device == right.device != CPU:
        require_one_framework(a, b, out)
    if vector is not None and device == vector.device != CPU:
        require_one_framework(bias, out)

    options = alpha, beta, vector, ACTIVATIONS[activation], precision == "split"
    stream = of_out.stream(device)
    if not _core.multiply(left, right, result, options, stream, of_out):
        with _copy_of(out, result) as copy:
            _core.multiply(left, right, copy, options, stream, of_out)
    of_out.finish(device)
    return out  # type: ignore[no-any-return]


def transpose(a: Array, out: Any = None) -> Array:
    """Returns a with its last two axes swapped, contiguous and bit for bit.

    Args:
        a: a DLPack array with any strides, and elements of 1, 2, 4, 8 or 16 bytes. With
            `conj(a)` the result is the adjoint.
        out: where the result goes; by default a new array of a's kind. It may be `a` itself, if
            the matrices are square.

    Streams, gradients and tracing are as for `matmul`.
    """
    if not is_compiling():
        if RECORDING.get() is not None:
            from ._fusion.own_calls import record_transpose

            return cast(Array, record_transpose(a, out))
        try:
            if not framework_of(type(a)).is_watched((a, out)):
                return transpose_in_memory(a, out)
        except NotInMemoryError:
            pass
    from ._torch_transpose import ROUTE

    return cast(Array, ROUTE.call(a, out))


def transpose_in_memory(a: Array, out: Any) -> Array:
    source = framework_of(type(a)).view(a, "a")
    return _move(a, source, _core.transposed_shape(source), out, _core.transpose)


def permute(a: Array, axes: Sequence[int], out: Any = None) -> Array:
    """Returns numpy.transpose(a, axes), contiguous and bit for bit.

    Args:
        a: a DLPack array with up to 32 axes, any strides, and elements of 1, 2, 4, 8 or 16 bytes.
        axes: the axis of `a` for each of the result's. Negative ones count from the end.
        out: where the result goes; by default a new array of a's kind. It may overlap `a`.

    Streams, gradients and tracing are as for `matmul`.
    """
    given = [operator.index(axis) for axis in axes]
    if not is_compiling():
        if RECORDING.get() is not None:
            from ._fusion.own_calls import record_permute

            return cast(Array, record_permute(a, given, out))
        try:
            if not framework_of(type(a)).is_watched((a, out)):
                return permute_in_memory(a, out, given)
        except NotInMemoryError:
            pass
    from ._torch_permute import ROUTE

    return cast(Array, ROUTE.call(a, out, axes=given))


def checked_axes(axes: Sequence[int], rank: int) -> list[int]:
    """With none negative."""
    order = [axis + rank if axis < 0 else axis for axis in axes]
    if sorted(order) != list(range(rank)):
        raise ValueError(f"axes is {tuple(axes)}, but must name each of the {rank} axes once")
    return order


def permute_in_memory(a: Array, out: Any, axes: Sequence[int]) -> Array:
    framework = framework_of(type(a))
    source = framework.view(a, "a")
    shape = source.shape
    order = checked_axes(axes, len(shape))
    if source.is_conjugated:  # which only a transposition does on the way
        a = _move(a, source, shape, None, _copy_apart)
        source = framework_of(type(a)).view(a, "a")

    def move(source: _core.Array, target: _core.Array, stream: int) -> bool:
        return _core.permute(source, order, target, stream)

    return _move(a, source, [shape[axis] for axis in order], out, move)


def _copy_apart(source: _core.Array, target: _core.Array, stream: int) -> bool:
    _core.copy(source, target, stream)
    return True


def _move(
    a: Array,
    source: _core.Array,
    shape: Sequence[int],
    out: Any,
    move: Callable[[_core.Array, _core.Array, int], bool],
) -> Array:
    """`move` does nothing, and says so, if it cannot write straight into its target."""
    of_a = framework_of(type(a))
    if out is None:
        out = of_a.empty(a, shape)
        of_out = framework_of(type(out))
        result = of_out.view(out, "the result", True)
    else:
        of_out = framework_of(type(out))
        result = of_out.output(out)
    device = result.device
    if of_a is not of_out and device == source.device != CPU:
        require_one_framework(a, out)

    stream = of_out.stream(device)
    if not move(source, result, stream):
        with _copy_of(out, result) as copy:
            move(source, copy, stream)
    of_out.finish(device)
    return out  # type: ignore[no-any-return]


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
