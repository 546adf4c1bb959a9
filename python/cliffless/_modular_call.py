"""What the modular operations share: from their operands to the library, and back."""

from collections.abc import Sequence
from typing import Any

from . import _core
from ._devices import CPU, cuda_device_count, parse_device, wait_for
from ._frameworks import framework_of, require_one_framework
from ._limbs import from_limbs
from ._operands import MAX_BITS, MAX_MODULUS_BITS, Operand

Rows = tuple[_core.Array, int, int]  # the first of them, and their count


class NoInverseError(ValueError):
    """A number has a factor in common with its modulus.

    Attributes:
        index: of the first item, or segment, that has no result.
        results: what the call would have returned, with 0 for each of those.
    """

    def __init__(self, message: str, index: int = -1, results: Any = None) -> None:
        super().__init__(message)
        self.index, self.results = index, results


class Call:
    """`residues` are the operands that count only modulo the moduli."""

    def __init__(
        self,
        operation: str,
        residues: Sequence[Operand],
        exponents: Operand | None,
        moduli: Operand,
        device: object,
    ) -> None:
        self.operation, self.moduli = operation, moduli
        self.operands = [*residues, *([exponents] if exponents else []), moduli]
        self.arrays = [x for x in self.operands if x.is_array]
        self.arrays.sort(key=lambda x: x.device == CPU)
        self.device = _device_for(self.arrays, device)
        self.is_signed = exponents is not None and exponents.is_signed
        self.first_failure = -1
        if operation != "is_probable_prime":
            _refuse_zero_on_the_host(moduli)
        if self.arrays:
            for operand in filter(Operand.has_negatives, [*residues, moduli]):
                raise ValueError(f"{operand.name} may not be negative beside an array of limbs")
        self.given_moduli = moduli.ints
        if moduli.has_negatives():
            moduli.ints = list(map(abs, moduli.ints))

    def inputs(self) -> list[_core.Array]:
        return [x.rows(MAX_MODULUS_BITS if x is self.moduli else MAX_BITS) for x in self.operands]

    def new_rows(self, count: int, limbs: int, dtype: str | None = None) -> tuple[Any, _core.Array]:
        """An array like the first of the operands' arrays, if there is one, and a view of it."""
        import numpy as np

        if self.arrays and (like := self.arrays[0]).limbs is not None:
            width = limbs if dtype else -(-4 * limbs // like.limbs.itemsize)
            array = framework_of(type(like.array)).empty(like.array, [count, width], dtype)
        else:
            array = np.empty((count, limbs), np.uint32)
        self.framework = framework_of(type(array))
        return array, self.framework.view(array, "the result", is_written=True)

    def run(
        self,
        operands: Sequence[Rows],
        offsets: _core.Array | None = None,
        is_secret: bool = False,
    ) -> None:
        """The last two are the moduli and the results."""
        place = operands[-1][0].device
        stream = self.framework.stream(place)
        may_fail = self.is_signed or self.operation == "invmod" or self.moduli.device != CPU
        status = _core.modular(
            self.operation,
            operands,
            offsets,
            is_secret,
            self.is_signed,
            may_fail,
            self.device,
            stream,
        )
        wait_for(place, stream)
        if status < 0:
            return
        index = operands[-2][1] + status
        if self.moduli.device != CPU:
            row = 0 if self.moduli.is_shared else index
            if from_limbs(self.moduli.array[row : row + 1]) == [0]:
                raise ValueError(f"{self.moduli.name_of(index)} is zero")
        if self.first_failure < 0:
            self.first_failure = index

    def answer(self, results: Any, is_scalar: bool) -> Any:
        """In the form of the operands."""
        if self.arrays:
            return results
        numbers: list[Any] = from_limbs(results)
        moduli = self.given_moduli * (len(numbers) if len(self.given_moduli) == 1 else 1)
        if any(x.is_bytes for x in self.operands):
            if self.given_moduli is not self.moduli.ints:
                raise ValueError(f"{self.moduli.name} may not be negative beside byte strings")
            pairs = zip(numbers, moduli, strict=True)
            numbers = [x.to_bytes((modulus.bit_length() + 7) // 8, "big") for x, modulus in pairs]
        elif self.given_moduli is not self.moduli.ints:
            numbers = [x % modulus for x, modulus in zip(numbers, moduli, strict=True)]
        return numbers[0] if is_scalar else numbers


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
