"""What differs between kinds of arrays: how to see one, make one, and which stream it is on.

No framework is imported before one of its arrays is seen.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from . import _core
from ._devices import CPU, wait_for

LEGACY_DEFAULT_STREAM = 0


class Framework:
    """Any DLPack array. Its framework's streams are unknown, so calls wait for their work."""

    def capsule(self, array: Any, **options: int) -> object:
        try:
            return array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # before DLPack 1.0
            return array.__dlpack__(**options)

    def view(self, array: Any, name: str) -> _core.Array:
        if not hasattr(array, "__dlpack__"):
            raise TypeError(f"{name} is a {type(array).__name__}, not an array with __dlpack__")
        try:
            return _core.Array(self.capsule(array), name)
        except BufferError as error:
            raise TypeError(f"{name} cannot be shared by DLPack: {error}") from error

    def output(self, array: Any) -> _core.Array:
        """The view of a caller's array that is about to be written."""
        view = self.view(array, "out")
        if view.is_read_only:
            raise ValueError("out is read-only")
        return view

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        """A new row-major array on the device of `like`, and by default with its type."""
        if hasattr(like, "__array_namespace__"):
            module = like.__array_namespace__()
            element = getattr(module, dtype) if dtype else like.dtype
            return module.empty(tuple(shape), dtype=element, device=like.device)
        view = self.view(like, "the array")
        if view.device != CPU:
            raise TypeError(f"cliffless cannot make a {type(like).__name__} on a GPU: pass out=")
        import numpy as np

        return np.empty(shape, dtype or view.dtype)

    def stream(self, device: int) -> int:
        return LEGACY_DEFAULT_STREAM

    def finish(self, device: int) -> None:
        """Makes the framework's later work, and its freeing of memory, follow the call's."""
        wait_for(device, LEGACY_DEFAULT_STREAM)

    def needs_gradient(self, array: Any) -> bool:
        return False


class Masked(Framework):
    def view(self, array: Any, name: str) -> _core.Array:
        raise TypeError(f"{name} is a masked array, whose mask would be ignored")


class CuPy(Framework):
    def capsule(self, array: Any, **options: int) -> object:
        return super().capsule(array, stream=-1)  # we work on its current stream

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype or like.dtype)

    def stream(self, device: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(device).ptr)

    def finish(self, device: int) -> None:
        pass


class Jax(Framework):
    def view(self, array: Any, name: str) -> _core.Array:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError(
                f"{name} is being traced by jax.grad, jit or vmap, which cannot see into cliffless."
                " Use JAX's own operations there; `cliffless run` serves what they send to cuBLAS"
            )
        return super().view(array, name)

    def output(self, array: Any) -> _core.Array:
        raise ValueError("out is read-only, as every JAX array is")

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        new = super().empty(like, shape, dtype)
        return new if shape else new.copy()  # JAX may share a scalar constant


ANY, MASKED, CUPY, JAX = Framework(), Masked(), CuPy(), Jax()


def _identify(kind: type) -> Framework:
    families = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    if ("torch", "Tensor") in families:
        from ._torch import TORCH

        return TORCH
    if ("cupy", "ndarray") in families:
        return CUPY
    if ("numpy", "MaskedArray") in families:
        return MASKED
    return JAX if any(package in ("jax", "jaxlib") for package, _ in families) else ANY


# By the type of an array.
framework_of: Callable[[type], Framework] = cache(_identify)


def require_one_framework(*arrays: Any) -> None:
    """For arrays on a GPU, where each framework has its own streams and reuses memory by them."""
    kinds = {framework_of(type(array)): type(array) for array in arrays}
    if len(kinds) > 1:
        names = " and ".join(f"{kind.__module__}.{kind.__name__}" for kind in kinds.values())
        raise TypeError(f"{names} cannot be mixed on a GPU: convert with from_dlpack")
