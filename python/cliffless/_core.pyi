"""The compiled module. A device is a GPU's ordinal, or -1 for the CPU; a stream is its handle."""

from collections.abc import Callable, Sequence
from typing import overload

MAX_MODULUS_LIMBS: int
MAX_LIMBS: int

class Error(RuntimeError): ...

class Array:
    @overload
    def __init__(self, capsule: object, name: str, /) -> None: ...
    @overload
    def __init__(self, array: object, exchange: object, name: str, /) -> None: ...
    @property
    def device(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def is_read_only(self) -> bool: ...
    @property
    def is_copy(self) -> bool: ...
    @property
    def is_complex(self) -> bool: ...
    @property
    def address(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def conjugate(self) -> None: ...
    def stride(self, axis: int, /) -> int: ...

class Timing:
    seconds: float
    spread: float
    samples: int
    unchecked: bool
    launch_bound: bool
    noisy: bool
    from_cache: bool
    host_time: bool
    def warnings(self) -> list[str]: ...

def product_shape(a: Array, b: Array, /) -> list[int]: ...
def multiply(
    a: Array,
    b: Array,
    out: Array,
    options: tuple[complex, complex, Array | None, int, bool],
    stream: int,
    framework: object,
    /,
) -> bool: ...
def transposed_shape(a: Array, /) -> list[int]: ...
def transpose(a: Array, out: Array, stream: int, /) -> bool: ...
def copy(source: Array, target: Array, stream: int, /) -> None: ...
def require_one_device(x: Array, y: Array) -> None: ...
def linalg(
    operation: int,
    arrays: tuple[Array | None, ...],
    options: tuple[bool, bool, bool, int],
    stream: int,
) -> None: ...
def reduce(
    is_power: bool,
    secret_exponent: bool,
    operands: Sequence[Array],
    first: int,
    count: int,
    status: Array | None,
    device: int,
    stream: int,
) -> None: ...
def time_calls(
    run: Callable[[int], object],
    prepare: Callable[[], object],
    check: Callable[[], object] | None,
    nbytes: int,
    copies: int,
    hot: bool,
    wait: bool,
    seconds: float,
    device: int,
    stream: int,
) -> Timing | None: ...
def version() -> str: ...
def cuda_device_count() -> int: ...
def current_device() -> int: ...
def cpu_threads() -> int: ...
