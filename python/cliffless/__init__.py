"""Products, solves, transpositions and modular powers near the hardware's limit at odd shapes.

The functions take the arrays of NumPy, PyTorch, CuPy and JAX, and any other DLPack array.
"""

import importlib
from types import ModuleType

from . import _core
from ._conjugate import conj
from ._core import Error
from ._devices import cuda_device_count
from ._limbs import from_limbs, to_limbs
from ._matrices import matmul, transpose
from ._measure import Timing, measure
from ._modular import mulmod, powmod

__all__ = [
    "Error",
    "Timing",
    "conj",
    "cuda_device_count",
    "from_limbs",
    "matmul",
    "measure",
    "mulmod",
    "powmod",
    "to_limbs",
    "transpose",
]

__version__: str = _core.version()


def __getattr__(name: str) -> ModuleType:
    if name == "linalg":  # on first use, since it imports NumPy
        return importlib.import_module(".linalg", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
