"""powmod and mulmod."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex, overload

from . import _core
from ._compilation import never_compiled
from ._devices import CPU, cuda_device_count, parse_device, wait_for
from ._frameworks import framework_of, require_one_framework
from ._limbs import from_limbs
from ._operands import MAX_BITS, MAX_MODULUS_BITS, Operand, count_of, width_of

Ints = int | Sequence[SupportsIndex]

# A batch goes in parts of about this long, between which Python sees Ctrl-C.
PART_SECONDS = 0.4
# For the first part: products of two limbs a second, on a modest GPU and on one core.
GPU_RATE, CORE_RATE = 1e12, 5e8
FEWEST_ON_A_GPU = 2048


@overload
def powmod(
    bases: int, exponents: int, moduli: int, *, device: object = ..., secret_exponent: bool = ...
) -> int: ...
@overload
def powmod(
    bases: Sequence[SupportsIndex],
    exponents: Ints,
    moduli: Ints,
    *,
    device: object = ...,
    secret_exponent: bool = ...,
) -> list[int]: ...
@overload
def powmod(
    bases: Any, exponents: Any, moduli: Any, *, device: object = ..., secret_exponent: bool = ...
) -> Any: ...
@never_compiled
def powmod(
    bases: Any, exponents: Any, moduli: Any, *, device: object = None, secret_exponent: bool = False
) -> Any:
    """Returns pow(base, exponent, modulus) for each item.

    Args:
        bases, exponents, moduli: each an integer, which all items share, a sequence of integers, or
            a DLPack array of uint32 or uint64 with a row of limbs for each number, the lowest limb
            first. A single row is shared. Moduli have up to 8,192 bits and exponents up to 16,384.
        device: "cpu", "cuda" or "cuda:N". By default it is the arrays' GPU, else the current GPU if
            there is one, else the CPU.
        secret_exponent: keeps branches and addresses independent of the exponents. It is
            unaudited, and does not cover Python's handling of integers.

    Returns:
        An int for three ints, else a list. If an argument is an array of limbs, so is the result.
        The work is done when this returns, and Ctrl-C interrupts it.
    """
    operands = Operand(bases, "bases"), Operand(exponents, "exponents"), Operand(moduli, "moduli")
    return _reduce(*operands, device, is_power=True, secret_exponent=bool(secret_exponent))


@overload
def mulmod(a: int, b: int, moduli: int, *, device: object = ...) -> int: ...
@overload
def mulmod(
    a: Sequence[SupportsIndex], b: Ints, moduli: Ints, *, device: object = ...
) -> list[int]: ...
@overload
def mulmod(a: Any, b: Any, moduli: Any, *, device: object = ...) -> Any: ...
@never_compiled
def mulmod(a: Any, b: Any, moduli: Any, *, device: object = None) -> Any:
    """Returns a * b % modulus for each item. Arguments and result are as for `powmod`."""
    operands = Operand(a, "a"), Operand(b, "b"), Operand(moduli, "moduli")
    return _reduce(*operands, device, is_power=False, secret_exponent=False)


def _reduce(
    x: Operand, y: Operand, moduli: Operand, device: object, is_power: bool, secret_exponent: bool
) -> Any:
    operands = x, y, moduli
    count = count_of(*operands)
    arrays = sorted((o for o in operands if o.array is not None), key=lambda o: o.device == CPU)
    ordinal = _device_for(arrays, device)
    _refuse_zero_on_the_host(moduli)
    signed_moduli = moduli.each(count) if moduli.has_negatives() else None
    if arrays:
        for operand in filter(Operand.has_negatives, operands):
            raise ValueError(f"{operand.name} may not be negative beside an array of limbs")
    else:
        _bring_into_range(x, y, moduli, count, is_power)

    rows = [x.rows(MAX_BITS), y.rows(MAX_BITS), moduli.rows(MAX_MODULUS_BITS)]
    result = _new_rows(arrays, count, width_of(rows[2]))
    framework = framework_of(type(result))
    rows.append(framework.view(result, "the result", is_written=True))
    stream = framework.stream(rows[3].device)
    products = width_of(rows[2]) ** 2 * (80 * width_of(rows[1]) if is_power else 200)
    for first, size in _parts(count, products, ordinal):
        # Two halves of an int64, which not every framework has.
        status = None if moduli.device == CPU else framework.empty(result, [2], "int32")
        word = None if status is None else framework.view(status, "the status")
        _core.reduce(is_power, secret_exponent, rows, first, size, word, ordinal, stream)
        wait_for(rows[3].device, stream)
        if status is not None and (index := status.tolist()[0]) >= 0:
            raise ValueError(f"{moduli.name_of(first + index)} is zero")

    if arrays:
        return result
    ints = from_limbs(result)
    if signed_moduli:
        ints = [r % m for r, m in zip(ints, signed_moduli, strict=True)]
    return ints[0] if all(o.is_scalar for o in operands) else ints


def _device_for(arrays: list[Operand], asked: object) -> int:
    on_gpus = [operand for operand in arrays if operand.device != CPU]
    if not on_gpus:
        return parse_device(
            asked if asked is not None else ("cpu", "cuda")[cuda_device_count() > 0]
        )
    require_one_framework(*(operand.array for operand in on_gpus))
    first = on_gpus[0]
    for other in on_gpus:
        if other.device != first.device:
            raise ValueError(
                f"{first.name} is on cuda:{first.device} and {other.name} is on"
                f" cuda:{other.device}: move them to one device"
            )
    if asked is not None and str(asked) != "cuda" and parse_device(asked) != first.device:
        raise ValueError(f"device is {asked!r}, but {first.name} is on cuda:{first.device}")
    return first.device


def _refuse_zero_on_the_host(moduli: Operand) -> None:
    if moduli.array is None:
        if 0 in moduli.ints:
            raise ValueError(f"{moduli.name_of(moduli.ints.index(0))} is zero")
    elif moduli.device == CPU:
        import numpy as np

        if not (is_set := np.from_dlpack(moduli.array).any(axis=1)).all():
            raise ValueError(f"{moduli.name_of(int(is_set.argmin()))} is zero")


def _bring_into_range(x: Operand, y: Operand, moduli: Operand, count: int, is_power: bool) -> None:
    """Replaces what Python takes and the library does not: signs, and long bases or factors."""
    if moduli.has_negatives():
        moduli.ints = list(map(abs, moduli.ints))
    for operand in [x] if is_power else [x, y]:
        if operand.has_negatives() or operand.is_too_long():
            pairs = zip(operand.each(count), moduli.each(count), strict=True)
            operand.ints = [number % modulus for number, modulus in pairs]
    if y.has_negatives():
        x.ints = x.each(count)
        for index, (exponent, modulus) in enumerate(
            zip(y.each(count), moduli.each(count), strict=True)
        ):
            if exponent < 0:
                try:
                    x.ints[index] = pow(x.ints[index], -1, modulus)
                except ValueError:
                    raise ValueError(
                        f"{y.name_of(index)} is negative, and {x.name_of(index)} has no inverse"
                    ) from None
        y.ints = list(map(abs, y.ints))


def _new_rows(arrays: list[Operand], count: int, limbs: int) -> Any:
    """Like the first of the arrays, if there is one."""
    if arrays and (like := arrays[0]).limbs is not None:
        width = -(-4 * limbs // like.limbs.itemsize)
        return framework_of(type(like.array)).empty(like.array, [count, width])
    import numpy as np

    return np.empty((count, limbs), np.uint32)


def _parts(count: int, products_each: int, device: int) -> Iterator[tuple[int, int]]:
    """Yields each part's first item and size, which follows the time that the last part took."""
    fewest = _core.cpu_threads() if device == CPU else FEWEST_ON_A_GPU
    rate = CORE_RATE * fewest if device == CPU else GPU_RATE
    size, first = rate * PART_SECONDS / max(products_each, 1), 0
    while first < count:
        size = min(max(int(size), fewest), count - first, 2**30)
        start = time.perf_counter()
        yield first, size
        first += size
        size *= min(PART_SECONDS / (time.perf_counter() - start), 16)
