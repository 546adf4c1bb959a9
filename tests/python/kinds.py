"""The kinds of arrays under test, each made from NumPy's and read back as NumPy's."""

import numpy as np
import pytest


def only(*names):
    def restrict(test):
        test.kinds = names
        return test

    return restrict


class Kind:
    package = "numpy"
    is_writable = True

    def __init__(self, on_gpu=False):
        self.on_gpu = on_gpu
        self.marks = [pytest.mark.gpu] * on_gpu + [pytest.mark.framework] * (
            self.package != "numpy"
        )

    def load(self):
        self.module = pytest.importorskip(self.package)
        return self

    def array(self, values):
        return np.array(values)

    def numpy(self, array):
        return np.asarray(array)

    def strided(self, memory, offset, shape, strides):
        """A view into the one axis of `memory`. Where a kind lacks such views, an equal array."""
        byte_strides = [stride * memory.itemsize for stride in strides]
        return np.ndarray(shape, memory.dtype, memory, offset * memory.itemsize, byte_strides)


class Torch(Kind):
    package = "torch"

    def array(self, values):
        return self.module.from_numpy(np.array(values)).to("cuda" if self.on_gpu else "cpu")

    def numpy(self, array):
        return array.detach().cpu().numpy()

    def strided(self, memory, offset, shape, strides):
        if min(strides, default=0) < 0:
            return self.array(super().strided(memory, offset, shape, strides))
        return self.array(memory).as_strided(shape, strides, offset)


class CuPy(Kind):
    package = "cupy"

    def array(self, values):
        return self.module.array(values)

    def numpy(self, array):
        return array.get()

    def strided(self, memory, offset, shape, strides):
        byte_strides = [stride * memory.itemsize for stride in strides]
        data = self.array(memory).data + offset * memory.itemsize
        return self.module.ndarray(shape, memory.dtype, data, byte_strides)


class Jax(Kind):
    package = "jax"
    is_writable = False

    def load(self):
        super().load().module.config.update("jax_enable_x64", True)
        return self

    def array(self, values):
        device = self.module.devices("gpu" if self.on_gpu else "cpu")[0]
        return self.module.device_put(np.array(values), device)

    def strided(self, memory, offset, shape, strides):
        return self.array(super().strided(memory, offset, shape, strides))


KINDS = {
    "numpy": Kind(),
    "torch": Torch(),
    "jax": Jax(),
    "torch-cuda": Torch(on_gpu=True),
    "cupy": CuPy(on_gpu=True),
    "jax-cuda": Jax(on_gpu=True),
}
WRITABLE = [name for name, kind in KINDS.items() if kind.is_writable]
