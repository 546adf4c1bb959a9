"""The batched solves of PyTorch, CuPy and JAX, each with a batch of its own, against NumPy."""

import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import cupy
import jax.numpy as jnp
import numpy as np
import torch


def matrices(batch, side, dtype):
    random = np.random.default_rng(side)
    root = random.uniform(-1, 1, (batch, side, side, 2)).view(complex)[..., 0]
    root = root if np.dtype(dtype).kind == "c" else root.real
    positive = root @ root.conj().mT / side + np.eye(side)
    return positive.astype(dtype), (positive[:, ::-1] + root / side).astype(dtype)


def check(module, to_gpu, to_host, batch, types):
    for dtype in types:
        for side in 6, 20:
            positive, general = matrices(batch, side, dtype)
            for name, inputs in [
                ("cholesky", [positive]),
                ("eigvalsh", [positive]),
                ("inv", [general]),
                ("det", [general]),
                ("solve", [general, positive[..., :2]]),
            ]:
                found = to_host(getattr(module, name)(*map(to_gpu, inputs)))
                expected = getattr(np.linalg, name)(*inputs)
                np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4, err_msg=name)


def tensor(x):
    return torch.from_numpy(x.copy()).cuda()


check(torch.linalg, tensor, lambda x: x.cpu().numpy(), 501, ["float32", "complex128"])
for upper in False, True:
    a, b = map(tensor, matrices(501, 6, "complex128"))
    x = torch.cholesky_solve(b, torch.linalg.cholesky(a, upper=upper), upper=upper)
    torch.testing.assert_close(a @ x, b)
a[77] = 0
assert torch.linalg.cholesky_ex(a).info.nonzero().tolist() == [[77]]
assert torch.linalg.lu_factor_ex(a.repeat(1, 4, 4)).info.ne(0).all()
check(cupy.linalg, cupy.asarray, cupy.asnumpy, 502, ["float64", "complex64"])
check(jnp.linalg, jnp.asarray, np.asarray, 503, ["float32"])
