"""Between Python's ints and arrays of limbs."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from ._compilation import never_compiled
from ._frameworks import concrete

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LIMB_BITS = 32
LIMB_TYPES = ("uint32", "uint64")
BYTES = (bytes, bytearray)


def listed(numbers: Iterable[Any], name: str) -> list[Any]:
    if getattr(getattr(numbers, "dtype", None), "kind", "") == "S":
        raise TypeError(f"{name} is an array of strings, which drops the last zero bytes")
    if isinstance(numbers, memoryview) and numbers.itemsize == 1:
        raise TypeError(f"{name} is a memoryview: pass bytes for one number, or a list for many")
    return list(numbers.tolist() if hasattr(numbers, "tolist") else numbers)


def as_ints(numbers: list[Any], name: str) -> list[int]:
    """A byte string is big-endian."""
    try:
        return list(map(operator.index, numbers))
    except TypeError:
        for index, x in enumerate(numbers):
            if not isinstance(x, BYTES) and not hasattr(x, "__index__"):
                raise TypeError(
                    f"{name}[{index}] is a {type(x).__name__}, not an integer"
                ) from None
    return [
        int.from_bytes(x, "big") if isinstance(x, BYTES) else operator.index(x) for x in numbers
    ]


def on_host(array: Any) -> NDArray[Any]:
    import numpy as np

    if hasattr(array, "cpu"):  # PyTorch
        array = array.detach().cpu().numpy()
    elif hasattr(array, "get"):  # CuPy
        array = array.get()
    return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)


def as_words(numbers: Any, name: str) -> NDArray[np.int64]:
    import numpy as np

    words = on_host(numbers) if hasattr(numbers, "__dlpack__") else np.array(list(numbers))
    if words.ndim != 1 or (words.size > 0 and words.dtype.kind not in "iu"):
        raise TypeError(
            f"{name} is {words.dtype} of the shape {words.shape}, not a sequence of integers"
        )
    return words.astype(np.int64)


def pack(numbers: list[int], limbs: int, signed: bool = False) -> NDArray[np.uint32]:
    """Read-only."""
    import numpy as np

    size = limbs * LIMB_BITS // 8
    if signed:
        packed = b"".join([number.to_bytes(size, "little", signed=True) for number in numbers])
    else:
        packed = b"".join([number.to_bytes(size, "little") for number in numbers])
    return np.frombuffer(packed, np.uint32).reshape(len(numbers), limbs)


def widest(numbers: list[int], signed: bool) -> tuple[int, int]:
    """The bits that the numbers take, and one that takes them all."""
    largest = max(numbers, default=0)
    if not signed:
        return largest.bit_length(), largest
    return max(
        ((~x if x < 0 else x).bit_length() + 1, x) for x in (largest, min(numbers, default=0))
    )


def limbs_for(bits: int) -> int:
    return max(1, -(-bits // LIMB_BITS))


@never_compiled
def to_limbs(
    numbers: Iterable[SupportsIndex | bytes], limbs: int | None = None, *, signed: bool = False
) -> NDArray[np.uint32]:
    """Returns a NumPy array with a row of 32-bit limbs for each number, the lowest limb first.

    Args:
        numbers: integers, or big-endian byte strings.
        limbs: the length of a row; by default what the largest number needs.
        signed: writes two's complement. Otherwise no number may be negative.
    """
    if isinstance(numbers, BYTES):
        raise TypeError("numbers is one byte string, not a sequence of them")
    ints = as_ints(listed(concrete(numbers, "numbers"), "numbers"), "numbers")
    if not signed and (least := min(ints, default=0)) < 0:
        raise ValueError(f"numbers[{ints.index(least)}] is negative")
    needed = limbs_for(widest(ints, signed)[0])
    if limbs is not None and limbs < needed:
        raise ValueError(f"limbs is {limbs}, and the largest number needs {needed}")
    return pack(ints, limbs or needed, signed).copy()


@overload
def from_limbs(array: Any) -> list[int]: ...
@overload
def from_limbs(array: Any, nbytes: int) -> list[bytes]: ...
@never_compiled
def from_limbs(array: Any, nbytes: int | None = None) -> list[int] | list[bytes]:
    """Returns the number in each row of a DLPack array of uint32 or uint64, on any device.

    Args:
        array: has the lowest limb of each number first.
        nbytes: makes each number a big-endian byte string of this length, and not an int.
    """
    rows = on_host(concrete(array, "the array"))
    if rows.ndim != 2 or rows.dtype not in LIMB_TYPES:
        raise TypeError(
            f"the array is {rows.dtype} of the shape {rows.shape}, not rows of uint32 or uint64"
        )
    packed, size = rows.tobytes(), rows.shape[1] * rows.itemsize
    ints = [int.from_bytes(packed[i * size : (i + 1) * size], "little") for i in range(len(rows))]
    if nbytes is None:
        return ints
    if (needed := (widest(ints, False)[0] + 7) // 8) > nbytes:
        raise ValueError(f"nbytes is {nbytes}, and the largest number needs {needed}")
    return [number.to_bytes(nbytes, "big") for number in ints]
