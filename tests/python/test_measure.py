"""What is timed here takes a known least time. Nothing has to be quick."""

import time

import numpy as np
import pytest
from kinds import WRITABLE, only

import cliffless


def test_times_a_callable():
    timing = cliffless.measure(lambda: time.sleep(0.003), seconds=0.01)
    assert timing.seconds >= 0.003
    assert (timing.clock, timing.samples >= 5) == ("host", True)
    assert timing.unchecked
    assert "the result was not checked" in timing.warnings


@only(*WRITABLE)
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_an_old_result_does_not_pass(kind, dtype):
    a, out = (kind.array(np.eye(4, dtype=dtype)) for _ in range(2))
    options = {"check": lambda: (out == a).all(), "outputs": [out], "seconds": 0.01, "hot": True}
    timing = cliffless.measure(lambda: cliffless.transpose(a, out), **options)
    assert not timing.unchecked
    with pytest.raises(cliffless.Error, match="the result is wrong"):
        cliffless.measure(lambda: cliffless.transpose(a), **options)


def test_outputs_are_spoilt_only_for_a_check():
    out = np.ones(2, "complex64")
    cliffless.measure(int, outputs=[out], seconds=0.01)
    assert (out == 1).all()
    cliffless.measure(int, outputs=[out], check=lambda: np.isnan(out).all(), seconds=0.01)


def test_a_check_must_give_a_verdict():
    with pytest.raises(TypeError, match="check returned None"):
        cliffless.measure(int, check=lambda: None)


@pytest.mark.parametrize("copies", [1, 3])
def test_copies_take_turns(copies):
    seen = set()
    cliffless.measure(seen.add, copies=copies, seconds=0.01)
    assert seen == set(range(copies))


def test_an_exception_comes_through():
    calls = iter(range(4))
    with pytest.raises(ZeroDivisionError):
        cliffless.measure(lambda: 1 / (3 - next(calls)))


@pytest.mark.parametrize("options", [{"copies": 0}, {"seconds": -1}, {"device": "tpu"}])
def test_refuses_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        cliffless.measure(int, **options)


# No card multiplies two such matrices in less.
SIDE, LEAST_SECONDS = 8192, 5e-4


@only("torch-cuda", "cupy", "jax-cuda")
def test_work_on_a_gpu_is_included(kind):
    a = kind.array(np.ones((SIDE, SIDE), "float32"))
    timing = cliffless.measure(lambda: a @ a)
    assert timing.seconds > LEAST_SECONDS
    assert timing.clock == ("host" if kind.package == "jax" else "device")


@only("torch-cuda")
def test_work_on_other_streams_is_included(kind):
    a, side = kind.array(np.ones((SIDE, SIDE), "float32")), kind.module.cuda.Stream()

    def elsewhere():
        with kind.module.cuda.stream(side):
            return a @ a

    timing = cliffless.measure(elsewhere)
    assert (timing.seconds > LEAST_SECONDS, timing.clock) == (True, "host")
    with kind.module.cuda.stream(side):
        timing = cliffless.measure(elsewhere)
    assert (timing.seconds > LEAST_SECONDS, timing.clock) == (True, "device")


@only("torch-cuda")
def test_work_on_the_host_is_not_timed_on_an_idle_gpu(kind):
    a = kind.array(np.ones(3, "float32"))
    assert cliffless.measure(lambda: sum(range(1000))).clock == "host"
    assert cliffless.measure(lambda: (time.sleep(0.003), a + a)).seconds >= 0.003
    assert cliffless.measure(lambda: a + a).clock == "device"
