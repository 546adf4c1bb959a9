"""Calls work on the framework's current stream, or they would read their inputs too early."""

import numpy as np
import pytest
from kinds import only
from numpy.testing import assert_array_equal

import cliffless

pytestmark = pytest.mark.gpu

VALUES = np.arange(9000, dtype="float32").reshape(1000, 3, 3) % 7
LIMBS = np.arange(1, 1001, dtype="uint32")[:, None]


def side_stream(kind):
    if kind.package == "torch":
        return kind.module.cuda.stream(kind.module.cuda.Stream())
    return kind.module.cuda.Stream(non_blocking=True)


def arrives_late(kind, values):
    """Holds zeros until the current stream has done a long product."""
    ready, late = kind.array(values), kind.array(np.zeros_like(values))
    ballast = kind.array(np.zeros((6000, 6000), "float32"))
    for _ in range(10):
        ballast = ballast @ ballast
    late[...] = ready
    return late


@only("torch-cuda", "cupy")
def test_calls_follow_the_current_stream(kind):
    with side_stream(kind):
        for _ in range(2):  # the first calls load kernels, which waits for the device
            a = arrives_late(kind, VALUES)
            assert_array_equal(kind.numpy(cliffless.matmul(a, a)), VALUES @ VALUES)
            transposed = cliffless.transpose(arrives_late(kind, VALUES))
            assert_array_equal(kind.numpy(transposed), VALUES.mT)
            squares = cliffless.powmod(arrives_late(kind, LIMBS), 2, 2**31)
            assert_array_equal(kind.numpy(squares), LIMBS**2)


@only("torch-cuda")
def test_calls_are_captured_in_a_graph(kind):
    a, graph = kind.array(np.zeros_like(VALUES)), kind.module.cuda.CUDAGraph()
    with kind.module.cuda.graph(graph):
        result = cliffless.transpose(cliffless.matmul(a, a))
    a.copy_(kind.array(VALUES))
    graph.replay()
    assert_array_equal(kind.numpy(result), (VALUES @ VALUES).mT)


@only("cupy")
def test_a_cupy_graph_keeps_no_memory_of_the_pool(kind):
    cupy, pool = kind.module, kind.module.get_default_memory_pool()
    with side_stream(kind) as stream:
        a = kind.array(np.ones((6001, 6001), "float16"))
        out = cliffless.matmul(a, a)  # which loads the kernels, and leaves its loan in the pool
        stream.begin_capture()
        try:
            cliffless.matmul(a, a, out)
        finally:
            graph = stream.end_capture()

        # These take all that the pool has free on this stream, and so any loan of the capture.
        others = [cupy.ones(1 << 18, "uint8") for _ in range(pool.free_bytes() >> 18)]
        a.fill(2)
        graph.launch(stream)
        stream.synchronize()
        assert_array_equal(kind.numpy(out[-1]), np.float16(4 * 6001))
        assert all((kind.numpy(other) == 1).all() for other in others)


@only("cupy")
def test_a_cupy_capture_refuses_an_out_that_needs_a_copy(kind):
    with side_stream(kind) as stream:
        a = kind.array(VALUES)
        stream.begin_capture()
        try:
            with pytest.raises(ValueError, match="CuPy graph"):
                cliffless.matmul(a, a, a)
        finally:
            stream.end_capture()
        assert_array_equal(kind.numpy(cliffless.matmul(a, a, a)), VALUES @ VALUES)


@only("jax-cuda")
def test_calls_are_ordered_with_the_work_of_jax(kind):
    for _ in range(3):
        late = kind.array(np.eye(6000, dtype="float32"))
        for _ in range(10):
            late = late @ late
        assert float(cliffless.matmul(late, late * 2).sum()) == 12000


@only("torch-cuda", "cupy")
def test_much_scratch_memory_comes_from_the_framework_and_goes_back(kind):
    torch = pytest.importorskip("torch")

    def free_bytes():
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
        if kind.package == "cupy":
            kind.module.get_default_memory_pool().free_all_blocks()
        return torch.cuda.mem_get_info()[0]

    a = kind.array(np.ones((6001, 6001), "float16"))
    cliffless.matmul(a, a)
    before = free_bytes()
    torch.cuda.reset_peak_memory_stats()
    assert_array_equal(kind.numpy(cliffless.matmul(a, a)[-1]), np.float16(6001))
    if kind.package == "torch":
        taken = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    else:
        taken = kind.module.get_default_memory_pool().free_bytes()
    if torch.cuda.get_device_capability()[0] >= 9:  # where odd sizes get aligned copies
        assert taken > 2 * a.nbytes
    assert before - free_bytes() < 32 << 20
