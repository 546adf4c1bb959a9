"""The derivatives of cliffless::linalg, in its own functions, so that they have derivatives too.

As in torch.linalg, cholesky and eigh take their input and its changes to be Hermitian.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from . import linalg
from ._linalg_calls import ADJOINT, PLAIN, Options
from ._matrices import matmul


class Point(NamedTuple):
    """A call at which a derivative is taken."""

    a: Any
    pivots: Any
    result: Any
    reals: Any
    options: Options


class Rules(NamedTuple):
    backward: Callable[..., Any]  # from the gradients of result and reals to those of a and b
    jvp: Callable[..., Any]  # from the tangents of a and b to those of result and reals


def _left(triangle: Any, b: Any, lower: bool, unit: bool = False) -> Any:
    return linalg.solve_triangular(triangle, b, lower=lower, unit_diagonal=unit, check=False)


def _right(b: Any, triangle: Any, lower: bool) -> Any:
    return linalg.solve_triangular(triangle, b, lower=lower, right_side=True, check=False)


def _diagonal(x: Any) -> Any:
    return x.diagonal(dim1=-2, dim2=-1)


def _identity(like: Any) -> Any:
    return torch.eye(like.shape[-1], dtype=like.dtype, device=like.device)


def _lower(x: Any, share_of_diagonal: float = 1) -> Any:
    """With a real diagonal."""
    return x.tril(-1) + torch.diag_embed(share_of_diagonal * _diagonal(x).real)


def _cholesky_backward(p: Point, gradient: Any, _: Any) -> Any:
    inner = _lower(matmul(p.result.mH, gradient), 0.5)
    of_a = _right(_left(p.result.mH, inner, False), p.result, True)
    return (of_a + of_a.mH) / 2, None


def _cholesky_jvp(p: Point, of_a: Any, _: Any) -> Any:
    inner = _right(_left(p.result, of_a, True), p.result.mH, False)
    return matmul(p.result, _lower(inner, 0.5)), None


def _solving(
    solve: Callable[..., Any], pull: Callable[..., Any], push: Callable[..., Any]
) -> Rules:
    """For m·x = b, where m is made from a.

    `solve(point, b, is_adjoint)` solves with m or mᴴ, `pull` takes m's gradient to a's, and `push`
    a's tangent to m's.
    """

    def backward(p: Point, gradient: Any, _: Any) -> Any:
        of_b = solve(p, gradient, True)
        return pull(p, matmul(of_b, p.result.mH, alpha=-1.0)), of_b

    def jvp(p: Point, of_a: Any, of_b: Any) -> Any:
        return solve(p, of_b - matmul(push(p, of_a), p.result), False), None

    return Rules(backward, jvp)


def _push_to_square(p: Point, tangent: Any) -> Any:
    half = matmul(_lower(tangent), _lower(p.a).mH)
    return half + half.mH


def _triangle(p: Point, x: Any) -> Any:
    skipped = int(p.options.unit_diagonal)
    return x.triu(skipped) if p.options.upper else x.tril(-skipped)


def _solve_with_triangle(p: Point, b: Any, is_adjoint: bool) -> Any:
    a = p.a.mH if is_adjoint else p.a
    return _left(a, b, p.options.upper == is_adjoint, p.options.unit_diagonal)


def _unpacked(lu: Any, pivots: Any) -> Any:
    """P, L and U, whose product is the matrix."""
    permutation = torch.lu_unpack(lu.detach(), pivots, unpack_data=False)[0]
    return permutation, lu.tril(-1) + _identity(lu), lu.triu()


def _solve_with_lu(p: Point, b: Any, is_adjoint: bool) -> Any:
    trans: Any = PLAIN if (p.options.system == ADJOINT) == is_adjoint else ADJOINT
    return linalg.lu_solve((p.a, p.pivots - 1), b, trans, check=False)


def _pull_to_lu(p: Point, gradient: Any) -> Any:
    permutation, lower, upper = _unpacked(p.a, p.pivots)
    turned = matmul(permutation.mT, gradient.mH if p.options.system == ADJOINT else gradient)
    return matmul(turned, upper.mH).tril(-1) + matmul(lower.mH, turned).triu()


def _push_from_lu(p: Point, tangent: Any) -> Any:
    permutation, lower, upper = _unpacked(p.a, p.pivots)
    of_m = matmul(permutation, matmul(tangent.tril(-1), upper) + matmul(lower, tangent.triu()))
    return of_m.mH if p.options.system == ADJOINT else of_m


def _lu_backward(p: Point, gradient: Any, _: Any) -> Any:
    permutation, lower, upper = _unpacked(p.result, p.pivots)
    inner = matmul(lower.mH, gradient.tril(-1)).tril(-1) + matmul(gradient.triu(), upper.mH).triu()
    return matmul(permutation, _right(_left(lower.mH, inner, False), upper.mH, True)), None


def _lu_jvp(p: Point, of_a: Any, _: Any) -> Any:
    permutation, lower, upper = _unpacked(p.result, p.pivots)
    inner = _right(_left(lower, matmul(permutation.mT, of_a), True), upper, False)
    return matmul(lower, inner.tril(-1)) + matmul(inner.triu(), upper), None


def _adjugate(a: Any) -> Any:
    """A singular matrix has one too, which a tiny pivot in place of each zero finds."""
    lu, pivots = linalg.lu_factor(a, check=False)
    magnitudes = _diagonal(lu).detach().abs()
    size = magnitudes.sum(-1, keepdim=True)
    tiny = torch.finfo(a.dtype).eps * torch.where(size > 0, size, 1)
    lu = lu + torch.diag_embed(torch.where(magnitudes == 0, tiny, 0))
    swaps = (pivots != torch.arange(a.shape[-1], device=a.device)).sum(-1)
    determinant = _diagonal(lu).prod(-1) * (1 - 2 * (swaps % 2))
    return determinant[..., None, None] * linalg.lu_solve((lu, pivots), _identity(a), check=False)


def _trace_of_product(x: Any, y: Any) -> Any:
    return (x * y.mT).sum((-2, -1))


def _slogdet_backward(p: Point, of_sign: Any, of_logarithm: Any) -> Any:
    factor = torch.zeros_like(p.reals) if of_logarithm is None else of_logarithm
    if of_sign is not None and p.a.is_complex():
        factor = factor - 1j * (of_sign.conj() * p.result).imag
    return factor[..., None, None] * linalg.inv(p.a, check=False).mH, None


def _slogdet_jvp(p: Point, of_a: Any, _: Any) -> Any:
    trace = _trace_of_product(linalg.inv(p.a, check=False), of_a)
    return (trace - trace.real) * p.result, trace.real.clone()


def _vectors(p: Point) -> Any:
    return linalg.eigh(p.a, check=False).eigenvectors if p.options.values_only else p.result


def _over_gaps(p: Point, x: Any) -> Any:
    """Zero on the diagonal."""
    one = _identity(p.reals)
    return x * (1 - one) / (p.reals[..., None, :] - p.reals[..., :, None] + one)


def _eigh_backward(p: Point, of_vectors: Any, of_values: Any) -> Any:
    vectors = _vectors(p)
    inner = torch.zeros_like(vectors)
    if of_values is not None:
        inner = inner + torch.diag_embed(of_values)
    if of_vectors is not None and not p.options.values_only:
        turned = matmul(vectors.mH, of_vectors)
        inner = inner + _over_gaps(p, turned - turned.mH) / 2
    return matmul(matmul(vectors, inner), vectors.mH), None


def _eigh_jvp(p: Point, of_a: Any, _: Any) -> Any:
    vectors = _vectors(p)
    turned = matmul(matmul(vectors.mH, of_a), vectors)
    of_vectors = None if p.options.values_only else matmul(vectors, _over_gaps(p, turned))
    return of_vectors, _diagonal(turned).real.clone()


RULES = {
    "cholesky": Rules(_cholesky_backward, _cholesky_jvp),
    "cholesky_solve": _solving(
        lambda p, b, _: linalg.cholesky_solve(p.a, b, check=False),
        lambda p, gradient: _lower(matmul(gradient + gradient.mH, _lower(p.a))),
        _push_to_square,
    ),
    "lu_factor": Rules(_lu_backward, _lu_jvp),
    "lu_solve": _solving(_solve_with_lu, _pull_to_lu, _push_from_lu),
    "solve_triangular": _solving(_solve_with_triangle, _triangle, _triangle),
    "solve": _solving(
        lambda p, b, is_adjoint: linalg.solve(p.a.mH if is_adjoint else p.a, b, check=False),
        lambda p, gradient: gradient,
        lambda p, tangent: tangent,
    ),
    "inv": Rules(
        lambda p, of_x, _: (matmul(matmul(p.result.mH, of_x), p.result.mH, alpha=-1.0), None),
        lambda p, of_a, _: (matmul(matmul(p.result, of_a), p.result, alpha=-1.0), None),
    ),
    "det": Rules(
        lambda p, gradient, _: (gradient[..., None, None] * _adjugate(p.a).mH, None),
        lambda p, of_a, _: (_trace_of_product(_adjugate(p.a), of_a), None),
    ),
    "slogdet": Rules(_slogdet_backward, _slogdet_jvp),
    "eigh": Rules(_eigh_backward, _eigh_jvp),
}
