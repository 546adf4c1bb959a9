"""Which GPUs there are, and waiting for them. A device is a GPU's ordinal, or CPU."""

import ctypes
import os
from functools import cache

from . import _core

CPU = -1


def cuda_device_count() -> int:
    """How many GPUs this process sees: 0 without a driver, or in a build without CUDA."""
    return _core.cuda_device_count()


def parse_device(device: object) -> int:
    """From "cpu", "cuda" or "cuda:1", or from what prints as one of them."""
    kind, colon, ordinal = str(device).partition(":")
    if kind == "cpu":
        return CPU
    if kind != "cuda" or (colon and not (ordinal.isdecimal() and len(ordinal) < 6)):
        raise ValueError(f"device is {device!r}, not 'cpu', 'cuda' or 'cuda:N'")
    return int(ordinal) if colon else _core.current_device()


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)


def _call(function: str, *arguments: object) -> None:
    if status := getattr(_driver(), function)(*arguments):
        name = ctypes.c_char_p(b"an unknown error")
        _driver().cuGetErrorString(status, ctypes.byref(name))
        raise _core.Error(f"waiting for the GPU failed: {(name.value or b'').decode()}")


def gpus_in_use() -> list[int]:
    """Those on which this process has a context. Asking starts neither the driver nor a context."""
    count, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
    try:
        _driver().cuDeviceGetCount(ctypes.byref(count))
    except OSError:
        return []

    def is_active(device: int) -> bool:
        _call("cuDevicePrimaryCtxGetState", device, ctypes.byref(flags), ctypes.byref(active))
        return bool(active)

    return list(filter(is_active, range(count.value)))


def wait_for(device: int, stream: int | None = None) -> None:
    """For one stream, or by default for all that is queued on the device."""
    if device == CPU:
        return
    context = ctypes.c_void_p()
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    _call("cuCtxPushCurrent_v2", context)
    try:
        if stream is None:
            _call("cuCtxSynchronize")
        else:
            _call("cuStreamSynchronize", ctypes.c_void_p(stream))
    finally:
        _driver().cuCtxPopCurrent_v2(ctypes.byref(context))
        _driver().cuDevicePrimaryCtxRelease_v2(device)
