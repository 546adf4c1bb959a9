"""Signals, threads and forks."""

import signal
import subprocess
import sys
import threading
import types

import numpy as np
import pytest

import cliffless
from cliffless import _core, _modular_parts


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def output_of(process):
    try:
        return process.communicate(timeout=120)[0]
    finally:
        process.kill()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_ctrl_c_ends_a_batch_of_many_minutes(device):
    process = python(f"""
import cliffless, os, signal, threading, traceback
signal.signal(signal.SIGINT, signal.default_int_handler)
cliffless.powmod(2, 3, 5, device="{device}")
bases = cliffless.to_limbs(range(3_000_000))
threading.Timer(1, os.kill, [os.getpid(), {int(signal.SIGINT)}]).start()
try:
    cliffless.powmod(bases, 2**16384 - 1, 2**8192 - 1, device="{device}")
except KeyboardInterrupt:
    print(cliffless.powmod(2, 3, 5, device="{device}"))
""")
    assert output_of(process) == "3\n"


LONG = 2**4096 - 1
MIXES = {
    "short exponents first": ([3] * 3000 + [LONG] * 1000, LONG),
    "zero exponents first": ([0] * 3000 + [LONG] * 1000, LONG),
    "short moduli first": (LONG, [3] * 3000 + [LONG] * 1000),
    "runs of each": (([65537] * 700 + [LONG] * 300) * 4, LONG),
    "all long": ([LONG] * 4000, LONG),
}


def seconds_of_parts(monkeypatch, exponents, moduli, device, items_a_second, form=list):
    """Has powmod compute nothing, on a made-up clock. The rate is that of the longest items."""
    count = max(len(x) for x in (exponents, moduli) if isinstance(x, list))
    bits = [
        np.broadcast_to(np.vectorize(int.bit_length, otypes=[float])(np.array(x, object)), count)
        for x in (exponents, moduli)
    ]
    seconds = (bits[0] + 2) * bits[1] ** 2 / 4096**3 / items_a_second
    parts, done = [], []

    def modular(operation, operands, *_):
        _, first, size = operands[-1]
        parts.append(seconds[first : first + size].sum() + 1e-5)
        done.extend(range(first, first + size))
        return -1

    monkeypatch.setattr(_core, "modular", modular)
    monkeypatch.setattr(_core, "cpu_threads", lambda: 2)
    monkeypatch.setattr(
        _modular_parts, "time", types.SimpleNamespace(perf_counter=lambda: sum(parts))
    )
    operands = (form(x) if isinstance(x, list) else x for x in (exponents, moduli))
    cliffless.powmod(2, *operands, device=device)
    assert done == list(range(count))
    return parts


@pytest.mark.parametrize("form", [list, cliffless.to_limbs])
@pytest.mark.parametrize("mix", MIXES)
def test_parts_are_short_and_few_for_any_mix_of_lengths(monkeypatch, mix, form):
    parts = seconds_of_parts(monkeypatch, *MIXES[mix], "cpu", 100, form)
    assert max(parts) < 0.6
    assert len(parts) < sum(parts) / 0.3 + 15


def test_a_gpus_parts_are_short_and_few_too(monkeypatch):
    exponents = [3] * 100_000 + [LONG, LONG, 3] * 40_000
    parts = seconds_of_parts(monkeypatch, exponents, LONG, "cuda:0", 30_000)
    assert max(parts) < 0.6
    assert len(parts) < sum(parts) / 0.3 + 5


def test_a_forked_child_can_use_threads_again():
    process = python("""
import cliffless, numpy, os, signal
a = numpy.ones((100_000, 3, 3))
cliffless.matmul(a, a)
if os.fork() == 0:
    signal.alarm(60)
    print(cliffless.matmul(a, a).sum(), flush=True)
    os._exit(0)
os.wait()
""")
    assert output_of(process) == "2700000.0\n"


@pytest.mark.parametrize(
    "call",
    [
        "cliffless.matmul(a, a)",
        "cliffless.transpose(a)",
        "cliffless.powmod([3] * 50, 2**500 + 1, 2**521 - 1, device='cpu')",
        "cliffless.measure(lambda: time.sleep(0.001))",
        "cliffless.measure(int, check=lambda: wait())",
        "cliffless.measure(int, check=bool, prepare=lambda: wait())",
    ],
)
def test_python_may_end_while_a_daemon_thread_is_in_a_call(call, capfd):
    process = python(f"""
import cliffless, numpy, sys, threading, time
a = numpy.ones((20_000, 3, 3))
def wait():
    while True:
        time.sleep(0.001)
def repeat():
    while True:
        {call}
class SlowToEnd:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)  # in which the thread asks for the GIL
sys.modules["slow"] = SlowToEnd()
thread = threading.Thread(target=repeat, daemon=True)
thread.start()
time.sleep(0.3)
print(thread.is_alive())
""")
    assert (output_of(process), process.returncode) == ("True\n", 0)
    assert capfd.readouterr().err == ""


def test_importing_starts_no_framework():
    code = "import cliffless, sys; print({'numpy', 'torch', 'cupy', 'jax'} & set(sys.modules))"
    assert output_of(python(code)) == "set()\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda a, out: cliffless.matmul(a, a, out),
        lambda a, out: cliffless.transpose(a, out),
        lambda a, out: cliffless.powmod(3, 2**4096 - 1, 2**4096 + 1, device="cpu"),
    ],
)
def test_other_threads_run_during_a_call(call):
    a, out = np.ones((2, 1000, 1000))
    call(a, out)  # what it imports would release the GIL
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so only releasing the GIL lets the other thread in
    try:
        other.start()
        go.set()
        assert any(call(a, out) is not None and ran for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()
