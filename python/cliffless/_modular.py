"""The modular operations that have a result for each item."""

import math
from collections.abc import Sequence
from typing import Any, SupportsIndex, overload

from . import _core
from ._compilation import never_compiled
from ._devices import CPU
from ._limbs import LIMB_BITS
from ._modular_call import Call, NoInverseError
from ._modular_parts import lengths_of, parts_of, products_for
from ._operands import Operand, count_of, width_of

Ints = int | Sequence[SupportsIndex]

# What has no exponent costs at most as much as a powmod with one this long.
SHORT_BITS = 80


@overload
def powmod(
    bases: int,
    exponents: int,
    moduli: int,
    *,
    device: object = ...,
    secret_exponent: bool = ...,
    signed: bool = ...,
) -> int: ...
@overload
def powmod(
    bases: Sequence[SupportsIndex],
    exponents: Ints,
    moduli: Ints,
    *,
    device: object = ...,
    secret_exponent: bool = ...,
    signed: bool = ...,
) -> list[int]: ...
@overload
def powmod(
    bases: Any,
    exponents: Any,
    moduli: Any,
    *,
    device: object = ...,
    secret_exponent: bool = ...,
    signed: bool = ...,
) -> Any: ...
@never_compiled
def powmod(
    bases: Any,
    exponents: Any,
    moduli: Any,
    *,
    device: object = None,
    secret_exponent: bool = False,
    signed: bool = False,
) -> Any:
    """Returns pow(base, exponent, modulus) for each item.

    Args:
        bases, exponents, moduli: each a number, which all items share, a sequence of numbers, or a
            DLPack array of uint32 or uint64 with a row of limbs for each number, the lowest limb
            first. A single row is shared. A number is an integer or a big-endian byte string.
            Moduli have up to 8,192 bits and exponents up to 16,384.
        device: "cpu", "cuda" or "cuda:N". By default it is the arrays' GPU, else the current GPU if
            there is one, else the CPU.
        secret_exponent: keeps branches and addresses independent of the exponents. It is
            unaudited, and does not cover their signs or Python's handling of integers.
        signed: rows of exponents are in two's complement. Integers may be negative anyway.

    Returns:
        A number for three numbers, else a list. If an argument is an array of limbs, so is the
        result. Otherwise, if one has byte strings, each result is a byte string as long as its
        modulus. The work is done when this returns, and Ctrl-C interrupts it.

    Raises:
        NoInverseError: if an exponent is negative and its base has no inverse.
    """
    x, y = Operand(bases, "bases"), Operand.of_exponents(exponents, signed)
    call = Call("powmod", [x], y, Operand(moduli, "moduli"), device)
    results = _for_each_item(call, [x], y, bool(secret_exponent))
    if (index := call.first_failure) >= 0:
        message = f"{y.name_of(index)} is negative, and {x.name_of(index)} has no inverse"
        raise NoInverseError(message, index, results)
    return results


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
    pair = Operand(a, "a"), Operand(b, "b")
    return _for_each_item(Call("mulmod", pair, None, Operand(moduli, "moduli"), device), pair)


@overload
def addmod(a: int, b: int, moduli: int, *, device: object = ...) -> int: ...
@overload
def addmod(
    a: Sequence[SupportsIndex], b: Ints, moduli: Ints, *, device: object = ...
) -> list[int]: ...
@overload
def addmod(a: Any, b: Any, moduli: Any, *, device: object = ...) -> Any: ...
@never_compiled
def addmod(a: Any, b: Any, moduli: Any, *, device: object = None) -> Any:
    """Returns (a + b) % modulus for each item. Arguments and result are as for `powmod`."""
    pair = Operand(a, "a"), Operand(b, "b")
    return _for_each_item(Call("addmod", pair, None, Operand(moduli, "moduli"), device), pair)


@overload
def invmod(values: int, moduli: int, *, device: object = ...) -> int: ...
@overload
def invmod(values: Sequence[SupportsIndex], moduli: Ints, *, device: object = ...) -> list[int]: ...
@overload
def invmod(values: Any, moduli: Any, *, device: object = ...) -> Any: ...
@never_compiled
def invmod(values: Any, moduli: Any, *, device: object = None) -> Any:
    """Returns pow(value, -1, modulus) for each item. Arguments and result are as for `powmod`.

    Raises:
        NoInverseError: if a value has none. It has the first such index, and all the other results.
    """
    x = Operand(values, "values")
    call = Call("invmod", [x], None, Operand(moduli, "moduli"), device)
    results = _for_each_item(call, [x])
    if (index := call.first_failure) >= 0:
        raise NoInverseError(
            f"{'the value' if x.is_scalar else x.name_of(index)} has no inverse", index, results
        )
    return results


@never_compiled
def is_probable_prime(candidates: Any, *, device: object = None) -> Any:
    """Returns whether each number, of up to 8,192 bits, passes the Baillie-PSW test.

    Every prime does. No composite below 2**64 does, and none at all is known to.

    Returns:
        A bool for one number, a list for a sequence, and an array of bools for an array of limbs.
    """
    x = Operand(candidates, "candidates")
    if x.has_negatives():
        x.ints = [max(number, 0) for number in x.ints]
    call = Call("is_probable_prime", [], None, x, device)
    inputs = call.inputs()
    verdicts, view = call.new_rows(x.count, 1, "int32")
    _run_in_parts(call, [*inputs, view], x, False)
    found = verdicts[:, 0] != 0
    if x.is_array:
        return found
    return bool(found[0]) if x.is_scalar else found.tolist()


def _for_each_item(
    call: Call,
    residues: Sequence[Operand],
    exponents: Operand | None = None,
    is_secret: bool = False,
) -> Any:
    count = count_of(*call.operands)
    for operand in residues:
        if not call.arrays and operand.is_out_of_range():
            pairs = zip(operand.each(count), call.moduli.each(count), strict=True)
            operand.ints = [number % modulus for number, modulus in pairs]
    inputs = call.inputs()
    results, view = call.new_rows(count, width_of(inputs[-1]))
    _run_in_parts(call, [*inputs, view], exponents, is_secret)
    return call.answer(results, all(x.is_scalar for x in call.operands))


def _run_in_parts(
    call: Call, rows: list[_core.Array], exponents: Operand | None, is_secret: bool
) -> None:
    """A candidate for a prime counts as its own exponent."""
    exponent_bits = SHORT_BITS
    if exponents is not None:
        exponent_bits = width_of(rows[call.operands.index(exponents)]) * LIMB_BITS
    modulus_bits = width_of(rows[-2]) * LIMB_BITS

    def products_of(items: slice) -> Any:
        # A GPU works at the full width of the moduli's rows, and of secret exponents'.
        is_followed = call.device == CPU or not is_secret
        return products_for(
            lengths_of(exponents, items) if exponents and is_followed else exponent_bits,
            lengths_of(call.moduli, items) if call.device == CPU else modulus_bits,
        )

    # Trial division makes most candidates cheap, which says nothing of those to come.
    growth = 100 if exponents is call.moduli else math.inf
    most = products_for(exponent_bits, modulus_bits)
    for first, size in parts_of(rows[-1].shape[0], most, products_of, call.device, growth):
        call.run([(array, first, size) for array in rows], is_secret=is_secret)
