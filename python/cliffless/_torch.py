"""PyTorch's tensors, and when their memory may be used without its dispatcher."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _dispatch_keys,
    _dispatch_tls_local_include_set,
    _has_torch_function,
    _increment_version,
    _is_any_autocast_enabled,
)
from torch.autograd import forward_ad

from . import _core
from ._devices import CPU
from ._frameworks import Framework, NotInMemoryError

# Tensor.__dlpack__ alone takes longer than a small product.
EXCHANGE = getattr(Tensor, "__dlpack_c_exchange_api__", None)

BARE_TYPES = Tensor, torch.nn.Parameter

LIMIT = (
    "but PyTorch can follow only the arrays of cliffless.matmul, transpose, permute, linalg and"
    " fuse, in calls on tensors alone"
)

# To look a method up on a tensor takes a good part of its time.
_bits_of = torch.DispatchKeySet.raw_repr
_is_neg, _is_zerotensor, _is_inference = Tensor.is_neg, Tensor._is_zerotensor, Tensor.is_inference

# Every tracer, transform and dispatch mode adds a dispatch key to the thread, and every subclass
# with a dispatch of its own has one. The harmless keys are listed, so that an unknown one counts.
SPECIAL_KEYS = 2**64 - 1
for key in (
    *(layer + device for layer in ("", "Autograd", "Autocast") for device in ("CPU", "CUDA")),
    "ADInplaceOrView",
    "BackendSelect",
    "Conjugate",
):
    SPECIAL_KEYS &= ~_bits_of(torch.DispatchKeySet(torch._C._parse_dispatch_key(key)))


def resolved(tensor: Any) -> Any:
    """With its values in memory, but for a conjugation that the library can apply."""
    is_half_conjugate = tensor.is_conj() and tensor.dtype == torch.complex32
    is_lazy = tensor.is_neg() or tensor._is_zerotensor() or is_half_conjugate
    return tensor.clone() if is_lazy else tensor


class Torch(Framework):
    """A view shows memory and its conjugation: it is for unwatched calls and concrete tensors."""

    has_dispatcher = True

    def can_lend(self, device: int) -> bool:
        return True  # in a capture too, as a graph has a pool of its own

    def lend(self, device: int, size: int) -> tuple[object, int] | None:
        try:
            storage = torch.UntypedStorage(size, device=torch.device("cuda", device))
        except torch.cuda.OutOfMemoryError:
            return None
        return storage, storage.data_ptr()

    def view(self, array: Any, name: str, is_written: bool = False) -> _core.Array:
        try:
            if EXCHANGE is None:
                view = _core.Array(torch.utils.dlpack.to_dlpack(array), name)
            else:
                view = _core.Array(array, EXCHANGE, name)
        except (RuntimeError, BufferError) as error:
            reason = str(error).partition("\n")[0]
            raise NotInMemoryError(f"{name} is no dense tensor in memory: {reason}") from None
        if view.is_complex and array.is_conj():
            if array.dtype == torch.complex32:
                raise NotInMemoryError(f"{name} is a conjugated view of complex32")
            view.conjugate()
        return view

    def output(self, array: Any) -> _core.Array:
        if _is_inference(array) and not torch.is_inference_mode_enabled():
            raise RuntimeError("out is an inference tensor, which only inference mode may change")
        view = self.view(array, "out")
        _increment_version((array,))  # so that a backward pass that needs the old values fails
        return view

    def empty(self, like: Any, shape: Sequence[int], dtype: str | None = None) -> Any:
        return like.new_empty(size=shape, dtype=dtype and getattr(torch, dtype))

    def stream(self, device: int) -> int:
        return 0 if device == CPU else int(torch._C._cuda_getCurrentRawStream(device))

    def finish(self, device: int) -> None:
        pass

    def is_watched(self, arrays: tuple[Any, ...]) -> bool:
        if (
            _has_torch_function(arrays)
            or _bits_of(_dispatch_tls_local_include_set()) & SPECIAL_KEYS
            or forward_ad._current_level >= 0
        ):
            return True
        for array in arrays:
            if type(array) in BARE_TYPES:
                # Its keys take as long to get as a small product, and `view` notices the others.
                if _is_neg(array) or _is_zerotensor(array):
                    return True
            elif array is None:  # autocast leaves a call with `out` alone
                return bool(_is_any_autocast_enabled())
            elif not isinstance(array, Tensor):
                continue
            elif _bits_of(_dispatch_keys(array)) & SPECIAL_KEYS:
                return True
            if array.requires_grad and torch.is_grad_enabled():
                return True
        return False

    def concrete(self, array: Any, name: str) -> Any:
        if not isinstance(array, Tensor) or (
            _bits_of(_dispatch_tls_local_include_set()) & SPECIAL_KEYS
        ):
            raise RuntimeError(f"{name} is under a tracer, transform or dispatch mode, {LIMIT}")
        if (array.requires_grad and torch.is_grad_enabled()) or (
            forward_ad.unpack_dual(array).tangent is not None
        ):
            raise RuntimeError(f"{name} needs gradients, {LIMIT}")
        array = resolved(array)
        if _bits_of(_dispatch_keys(array)) & SPECIAL_KEYS:
            raise TypeError(f"{name} is no dense tensor in memory")
        return array


TORCH = Torch()
