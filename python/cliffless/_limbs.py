"""Between Python's ints and arrays of limbs."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex

from ._compilation import never_compiled
from ._frameworks import concrete

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LIMB_BITS = 32
LIMB_TYPES = ("uint32", "uint64")


def as_ints(numbers: Iterable[Any], name: str) -> list[int]:
    listed = numbers.tolist() if hasattr(numbers, "tolist") else list(numbers)
    try:
        return list(map(operator.index, listed))
    except TypeError:
        index = next(i for i, x in enumerate(listed) if not hasattr(x, "__index__"))
        kind = type(listed[index]).__name__
        raise TypeError(f"{name}[{index}] is a {kind}, not an integer") from None


def pack(numbers: list[int], limbs: int) -> NDArray[np.uint32]:
    """Read-only."""
    import numpy as np

    size = limbs * LIMB_BITS // 8
    packed = b"".join([number.to_bytes(size, "little") for number in numbers])
    return np.frombuffer(packed, np.uint32).reshape(len(numbers), limbs)


def limbs_for(largest: int) -> int:
    return max(1, -(-largest.bit_length() // LIMB_BITS))


@never_compiled
def to_limbs(numbers: Iterable[SupportsIndex], limbs: int | None = None) -> NDArray[np.uint32]:
    """Returns a NumPy array with a row of 32-bit limbs for each number, the lowest limb first.

    Args:
        numbers: integers that are not negative.
        limbs: the length of a row; by default what the largest number needs.
    """
    ints = as_ints(concrete(numbers, "numbers"), "numbers")
    if (least := min(ints, default=0)) < 0:
        raise ValueError(f"numbers[{ints.index(least)}] is negative")
    needed = limbs_for(max(ints, default=0))
    if limbs is not None and limbs < needed:
        raise ValueError(f"limbs is {limbs}, and the largest number needs {needed}")
    return pack(ints, limbs or needed).copy()


@never_compiled
def from_limbs(array: Any) -> list[int]:
    """Returns the number in each row of a DLPack array of uint32 or uint64, on any device."""
    import numpy as np

    array = concrete(array, "the array")
    if hasattr(array, "cpu"):  # PyTorch
        array = array.cpu().numpy()
    elif hasattr(array, "get"):  # CuPy
        array = array.get()
    rows = np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)
    if rows.ndim != 2 or rows.dtype not in LIMB_TYPES:
        raise TypeError(
            f"the array is {rows.dtype} of the shape {rows.shape}, not rows of uint32 or uint64"
        )
    packed, size = rows.tobytes(), rows.shape[1] * rows.itemsize
    return [int.from_bytes(packed[i * size : (i + 1) * size], "little") for i in range(len(rows))]
