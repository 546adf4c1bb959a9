"""Honest times of Python callables."""

import math
import sys
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import _core
from ._devices import CPU, gpus_in_use, parse_device, wait_for
from ._frameworks import LEGACY_DEFAULT_STREAM

LAUNCH_SECONDS, LONG_ON_THE_HOST = 10e-6, 500e-6


@dataclass(frozen=True)
class Timing:
    """What `measure` found.

    Attributes:
        seconds: the median time of one call.
        spread: the interquartile range over the median.
        samples: how many were taken.
        clock: "device" if events on a GPU's stream timed the work alone, or "host" if the time runs
            from the call until its work was done.
        unchecked: there was no `check`.
        launch_bound: an empty kernel takes over half as long.
        noisy: the spread is over 5%.
        from_cache: `hot` was set, and the data may fit in cache.
        warnings: a sentence for each reason to doubt the time.
    """

    seconds: float
    spread: float
    samples: int
    clock: str
    unchecked: bool
    launch_bound: bool
    noisy: bool
    from_cache: bool
    warnings: tuple[str, ...]


def measure(
    fn: Callable[..., object],
    *,
    check: Callable[[], object] | None = None,
    outputs: Sequence[Any] = (),
    prepare: Callable[[], object] | None = None,
    nbytes: int = 0,
    copies: int | None = None,
    hot: bool = False,
    wait: bool = False,
    seconds: float = 0.1,
    device: object = None,
) -> Timing:
    """Times `fn()`, warmed up, with a cold cache, and with its work on a GPU included.

    Work on PyTorch's or CuPy's current stream is timed there, without the host's share. Any other
    is timed on the host's clock, until the GPU and the JAX arrays that `fn` returns are ready.

    Args:
        fn: is called many times. With `copies`, it gets the index of a set of buffers.
        check: says whether a call's result is right. If not, Error is raised and there is no time.
        outputs: arrays that are spoilt before the checked call, so that no old result can pass.
        prepare: runs after that, for work that also reads its output.
        nbytes: the memory that one call touches, if known.
        copies: how many sets of buffers the calls take in turn.
        hot: lets the data stay in cache.
        wait: times each call and the wait for it, on the host's clock.
        seconds: how long to take samples for.
        device: "cpu", "cuda" or "cuda:N". By default it is the GPU that this process uses, if any.
    """
    if (copies is not None and copies < 1) or nbytes < 0:
        raise ValueError(f"copies is {copies} and nbytes is {nbytes}: the least are 1 and 0")
    if _has_jax_arrays(list(outputs)):
        raise TypeError("outputs cannot be JAX's arrays, which never change")
    ordinal = None if device is None else parse_device(device)

    def call(copy: int) -> object:
        return fn() if copies is None else fn(copy)

    def spoil_and_prepare() -> None:
        for output in outputs if check is not None else ():
            is_whole = not any(word in str(output.dtype) for word in ("float", "complex"))
            output[...] = ~output if is_whole else math.nan
        if prepare is not None:
            prepare()

    is_lazy = _has_jax_arrays(call(0))  # the first call also starts whatever GPU it uses
    gpus = gpus_in_use()
    streams = [(gpu, stream) for gpu, stream in _current_streams(gpus) if ordinal in (None, gpu)]
    if ordinal is None:
        ordinal = streams[0][0] if streams else CPU

    def call_and_wait(copy: int) -> None:
        result = call(copy)
        if is_lazy:
            sys.modules["jax"].block_until_ready(result)
        for gpu in gpus:
            wait_for(gpu)

    def is_mostly_host(timing: _core.Timing) -> bool:
        """Long work on the host must not pass for the few microseconds that the GPU saw."""
        return timing.seconds < LAUNCH_SECONDS and (
            min(timeit.repeat(partial(call, 0), number=1, repeat=3)) > LONG_ON_THE_HOST
        )

    time_calls = partial(
        _core.time_calls,
        prepare=spoil_and_prepare,
        check=check,
        nbytes=nbytes,
        copies=copies or 1,
        hot=hot,
        seconds=seconds,
    )
    for gpu, stream in [] if wait or is_lazy else streams:
        timing = time_calls(run=call, wait=False, device=gpu, stream=stream)
        if timing is not None and not timing.host_time and not is_mostly_host(timing):
            return _reported(timing, "device")
    timing = time_calls(
        run=call_and_wait, wait=wait or ordinal != CPU, device=ordinal, stream=LEGACY_DEFAULT_STREAM
    )
    assert timing is not None
    return _reported(timing, "host")


def _reported(timing: _core.Timing, clock: str) -> Timing:
    doubts = timing.unchecked, timing.launch_bound, timing.noisy, timing.from_cache
    sentences = tuple(timing.warnings())
    return Timing(timing.seconds, timing.spread, timing.samples, clock, *doubts, sentences)


def _has_jax_arrays(result: object) -> bool:
    jax = sys.modules.get("jax")
    return jax is not None and any(isinstance(x, jax.Array) for x in jax.tree.leaves(result))


def _current_streams(gpus: list[int]) -> list[tuple[int, int]]:
    """Where work may be queued, the likeliest first: a GPU and one of its streams."""
    streams = []
    if gpus and (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        streams.append((torch.cuda.current_device(), torch.cuda.current_stream().cuda_stream))
    if gpus and (cupy := sys.modules.get("cupy")):
        streams.append((cupy.cuda.Device().id, cupy.cuda.get_current_stream().ptr))
    streams += [(gpu, LEGACY_DEFAULT_STREAM) for gpu in gpus]
    return list(dict.fromkeys(streams))
