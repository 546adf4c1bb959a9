"""powmod and mulmod."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, SupportsIndex, overload

from . import _core
from ._compilation import never_compiled
from ._devices import CPU, cuda_device_count, parse_device, wait_for
from ._frameworks import framework_of, require_one_framework
from ._limbs import LIMB_BITS, from_limbs
from ._operands import MAX_BITS, MAX_MODULUS_BITS, Operand, count_of, width_of

Ints = int | Sequence[SupportsIndex]

# A batch goes in parts of about this long, between which Python sees Ctrl-C.
PART_SECONDS = 0.4
# Until a part has been timed: products of two limbs a second, on a modest GPU and on one core.
GPU_RATE, CORE_RATE = 1e12, 5e8
FEWEST_ON_A_GPU = 2048
# Lengths are read for a stretch of so many items at a time. Longer parts would be no faster.
GPU_STRETCH, CORE_STRETCH = 2**20, 512
# For a GPU they are sampled. The step is a prime, so that it does not follow a batch's pattern.
GPU_STEP = 251
# A mulmod costs at most as much as a powmod with an exponent this long.
MULMOD_BITS = 80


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
    exponent_bits = width_of(rows[1]) * LIMB_BITS if is_power else MULMOD_BITS
    modulus_bits = width_of(rows[2]) * LIMB_BITS

    def products_of(items: slice) -> Any:
        # A GPU works at the full width of the moduli's rows, and of secret exponents'.
        follows_exponents = is_power and (ordinal == CPU or not secret_exponent)
        return _products(
            _lengths(y, items) if follows_exponents else exponent_bits,
            _lengths(moduli, items) if ordinal == CPU else modulus_bits,
        )

    for first, size in _parts(count, _products(exponent_bits, modulus_bits), products_of, ordinal):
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


def _products(exponent_bits: Any, modulus_bits: Any) -> Any:
    """An item's products of two limbs. The added terms are what short numbers still cost."""
    return 2.5 * (exponent_bits + 1) * (modulus_bits / LIMB_BITS + 8) ** 2


def _lengths(operand: Operand, items: slice) -> Any:
    """In bits. An array in host memory gives the bits below each row's highest limb that is set."""
    import numpy as np

    if operand.is_shared or len(operand.ints) == 1:
        items = slice(1)
    if operand.array is not None and operand.device == CPU:
        rows = np.from_dlpack(operand.array)[items]
        is_set = np.ones(
            (len(rows), rows.shape[1] + 1), bool
        )  # the last column ends a row of zeros
        np.not_equal(rows[:, ::-1], 0, out=is_set[:, :-1])
        return np.maximum(rows.shape[1] - 1 - is_set.argmax(axis=1), 0) * 8 * rows.itemsize
    ints = operand.ints[items] if operand.array is None else from_limbs(operand.array[items])
    return np.fromiter(map(int.bit_length, ints), np.int64, len(ints))


def _parts(
    count: int, most_products: float, products_of: Callable[[slice], Any], device: int
) -> Iterator[tuple[int, int]]:
    """Yields each part's first item and size. No item costs more than `most_products`."""
    import numpy as np

    if device == CPU:
        fewest = _core.cpu_threads()
        rate, stretch, step = CORE_RATE * fewest, CORE_STRETCH * fewest, 1
    else:
        fewest, rate, stretch, step = FEWEST_ON_A_GPU, GPU_RATE, GPU_STRETCH, GPU_STEP

    size = min(max(int(rate * PART_SECONDS / most_products), fewest), 2**30)
    if size >= min(count, stretch // 2):  # long enough, and safe whatever the lengths are
        yield from ((first, min(size, count - first)) for first in range(0, count, size))
        return

    # The last part's time says little about items of other lengths, so it limits products too.
    budget = rate * PART_SECONDS
    for start in range(0, count, stretch):
        items = min(stretch, count - start)
        sampled = products_of(slice(start, start + items, step))
        edges = np.append(np.arange(0, items, step), items)
        products_before = np.append(0, np.cumsum(sampled * np.diff(edges)))
        first, spent = 0, 0.0
        while first < items:
            affordable = int(np.interp(spent + budget, products_before, edges)) - first
            taken = min(max(min(size, affordable), fewest), items - first)
            began = time.perf_counter()
            yield start + first, taken
            growth = min(PART_SECONDS / (time.perf_counter() - began), 16)
            first += taken
            products = float(np.interp(first, edges, products_before)) - spent
            spent += products
            size, budget = int(taken * growth), products * growth
