"""The arguments of the modular operations: checked, and turned into rows of limbs."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from . import _core
from ._devices import CPU
from ._frameworks import concrete, framework_of
from ._limbs import BYTES, LIMB_BITS, LIMB_TYPES, as_ints, limbs_for, listed, on_host, pack, widest

MAX_MODULUS_BITS = _core.MAX_MODULUS_LIMBS * LIMB_BITS
MAX_BITS = _core.MAX_LIMBS * LIMB_BITS


class Operand:
    """Has either `ints` or, if it came as limbs, an `array`."""

    def __init__(self, argument: Any, name: str) -> None:
        argument = concrete(argument, name)
        self.name = name
        self.array: Any = None
        self.ints: list[int] = []
        axes = getattr(argument, "ndim", None)
        self.is_bytes, self.is_signed = isinstance(argument, BYTES), False
        self.is_scalar = self.is_bytes or (not axes and hasattr(argument, "__index__"))
        if self.is_scalar:
            self.ints = as_ints([argument], name)
        elif hasattr(argument, "__dlpack__") and axes not in (0, 1):
            self.array = argument
        elif (
            axes != 0
            and isinstance(argument, Iterable)
            and not isinstance(argument, str | Set | Mapping)
        ):
            numbers = listed(argument, name)
            self.ints = as_ints(numbers, name)
            self.is_bytes = any(issubclass(kind, BYTES) for kind in set(map(type, numbers)))
        else:
            raise TypeError(
                f"{name} is a {type(argument).__name__}, not an integer, a sequence of them or an"
                " array of limbs"
            )
        self.limbs = None if self.array is None else self._limbs_of(self.array)
        self.count = len(self.ints) if self.limbs is None else self.limbs.shape[0]
        self.device = CPU if self.limbs is None else self.limbs.device
        self.is_array = self.array is not None  # as the caller gave it

    @classmethod
    def of_exponents(cls, argument: Any, signed: bool) -> "Operand":
        """An array with one axis becomes rows at once: it may hold millions of weights."""
        import numpy as np

        argument = concrete(argument, "exponents")
        if (
            getattr(argument, "ndim", 0) == 1
            and hasattr(argument, "__dlpack__")
            and len(argument) > 1
        ):
            words = argument = on_host(argument)
            if signed and words.dtype.kind == "u":
                words = words.astype(f"i{words.itemsize}")
            if words.dtype.kind in "iu":
                is_signed = bool(words.min() < 0)
                size = max(int(words.max()), ~int(words.min())).bit_length() + is_signed
                rows = words.astype(np.uint32 if size <= LIMB_BITS else np.uint64)
                operand = cls(rows[:, None], "exponents")
                operand.is_array, operand.is_signed = False, is_signed
                return operand
        operand = cls(argument, "exponents")
        operand.is_signed = bool(signed) if operand.is_array else operand.has_negatives()
        return operand

    def _limbs_of(self, array: Any) -> _core.Array:
        view = framework_of(type(array)).view(array, self.name)
        if len(view.shape) != 2 or view.dtype not in LIMB_TYPES:
            raise TypeError(
                f"{self.name} is {view.dtype} of the shape {view.shape}, and an array of limbs is"
                " uint32 or uint64, with a row for each number: flatten a matrix of numbers"
            )
        return view

    @property
    def is_shared(self) -> bool:
        return self.is_scalar or (self.limbs is not None and self.count == 1)

    def name_of(self, index: int) -> str:
        return self.name if self.is_scalar else f"{self.name}[{index}]"

    def each(self, count: int) -> list[int]:
        return self.ints * count if len(self.ints) == 1 else self.ints

    def has_negatives(self) -> bool:
        return min(self.ints, default=0) < 0

    def is_out_of_range(self) -> bool:
        """Whether it has what Python takes and the library does not."""
        return self.has_negatives() or widest(self.ints, False)[0] > MAX_BITS

    def rows(self, most_bits: int) -> _core.Array:
        """With the strides that the library takes."""
        if self.limbs is None:
            bits, largest = widest(self.ints, self.is_signed)
            if bits > most_bits:
                name = self.name_of(self.ints.index(largest))
                raise ValueError(f"{name} has {bits:,} bits, past the limit of {most_bits:,}")
            return self._limbs_of(pack(self.ints, limbs_for(bits), self.is_signed))

        view, width = self.limbs, self.limbs.shape[1]
        if (bits := width * view.itemsize * 8) > most_bits:
            raise ValueError(
                f"{self.name} has rows of {bits:,} bits, past the limit of {most_bits:,}"
            )
        if view.stride(1) == 1 and (view.stride(0) == 0 or view.stride(0) >= width):
            return view
        framework = framework_of(type(self.array))
        dense = framework.view(framework.empty(self.array, view.shape), self.name, True)
        _core.copy(view, dense, framework.stream(view.device))
        return dense


def width_of(rows: _core.Array) -> int:
    """In 32-bit limbs."""
    return rows.shape[1] * rows.itemsize * 8 // LIMB_BITS


def count_of(*operands: Operand) -> int:
    counts = {x.name: x.count for x in operands if not x.is_shared}
    if len(set(counts.values())) > 1:
        lengths = " and ".join(f"{name} has {count}" for name, count in counts.items())
        raise ValueError(f"the lengths differ: {lengths}")
    return next(iter(counts.values()), 1)
