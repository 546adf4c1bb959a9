"""Products, solves, transpositions and modular powers near the hardware's limit at odd shapes.

The functions take the arrays of NumPy, PyTorch, CuPy and JAX, and any other DLPack array.
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import _core
from ._conjugate import conj
from ._core import Error
from ._devices import cuda_device_count
from ._limbs import from_limbs, to_limbs
from ._matrices import matmul, permute, transpose
from ._measure import Timing, measure
from ._modular import addmod, invmod, is_probable_prime, mulmod, powmod
from ._modular_call import NoInverseError
from ._prodmod import prodmod

if TYPE_CHECKING:
    from ._fusion import TraceError, fuse, scan

__all__ = [
    "Error",
    "NoInverseError",
    "Timing",
    "TraceError",
    "addmod",
    "conj",
    "cuda_device_count",
    "from_limbs",
    "fuse",
    "invmod",
    "is_probable_prime",
    "matmul",
    "measure",
    "mulmod",
    "permute",
    "powmod",
    "prodmod",
    "scan",
    "to_limbs",
    "transpose",
]

__version__: str = _core.version()


def __getattr__(name: str) -> Any:
    """These are imported on first use, since they import NumPy."""
    if name == "linalg":
        return importlib.import_module(".linalg", __name__)
    if name in ("TraceError", "fuse", "scan"):
        found = getattr(importlib.import_module("._fusion", __name__), name)
        return globals().setdefault(name, found)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
