"""Registers the operators in torch.ops.cliffless, as loading a saved trace or program needs.

Calls of the package's functions do that by themselves.
"""

from . import _torch_linalg, _torch_matmul, _torch_permute, _torch_transpose  # noqa: F401
from ._fusion import torch_operator  # noqa: F401
