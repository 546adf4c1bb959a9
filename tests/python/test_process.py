"""Signals, threads and forks."""

import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import cliffless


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
