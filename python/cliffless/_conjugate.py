"""A lazy conjugate for the kinds of arrays that have none of their own."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Conjugated:
    """Stands for the complex conjugate of `array`, as an input of a product or permutation."""

    array: Any


def conj(a: Any) -> Any:
    """Returns the complex conjugate of `a` as an input for matmul, transpose or permute.

    It copies nothing. `conj(a.mT)` is the adjoint. For a PyTorch tensor this is `a.conj()`.
    """
    if isinstance(a, Conjugated):
        return a.array
    return a.conj() if hasattr(a, "is_conj") else Conjugated(a)
