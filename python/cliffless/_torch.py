"""PyTorch's tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version

from . import _core
from ._devices import CPU
from ._frameworks import Framework

# Tensor.__dlpack__ alone takes longer than a small product.
EXCHANGE = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)


class Torch(Framework):
    def capsule(self, array: Any, **options: int) -> object:
        return torch.utils.dlpack.to_dlpack(array)

    def view(self, array: Any, name: str) -> _core.Array:
        if self.needs_gradient(array):
            raise RuntimeError(
                f"{name} needs gradients, which cliffless gives only for calls on tensors alone,"
                " without out=. Or keep to PyTorch's operations, under `cliffless run`"
            )
        # DLPack would show the memory, without the sign that is still to be applied.
        if array.is_neg() or array.is_conj():
            array = array.resolve_neg().resolve_conj()
        try:
            if EXCHANGE is None:
                return _core.Array(self.capsule(array), name)
            return _core.Array(array, EXCHANGE, name)
        except (RuntimeError, BufferError) as error:
            reason = str(error).partition("\n")[0]
            raise TypeError(f"{name} is no dense tensor in memory: {reason}") from None

    def output(self, array: Any) -> _core.Array:
        if array.is_neg() or array.is_conj():
            raise ValueError("out is read-only: it is a negated or conjugated view")
        view = self.view(array, "out")
        increment_version(array)  # so that a backward pass that needs the old values fails
        return view

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        return like.new_empty(shape, dtype=dtype and getattr(torch, dtype))

    def stream(self, device: int) -> int:
        return 0 if device == CPU else int(torch._C._cuda_getCurrentRawStream(device))

    def finish(self, device: int) -> None:
        pass

    def needs_gradient(self, array: Any) -> bool:
        return bool(
            (array.requires_grad and torch.is_grad_enabled())
            or (
                forward_ad._current_level >= 0 and forward_ad.unpack_dual(array).tangent is not None
            )
        )


TORCH = Torch()
