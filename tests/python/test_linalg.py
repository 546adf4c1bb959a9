import pickle

import numpy as np
import pytest
from kinds import only

import cliffless
from cliffless import linalg

TYPES = ["float32", "float64", "complex64", "complex128"]


def draw(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    values = random.uniform(-1, 1, shape) + 1j * random.uniform(-1, 1, shape)
    return (values if "complex" in dtype else values.real).astype(dtype)


def adjoint(x):
    return x.conj().mT


def positive(shape, dtype):
    root = draw(shape, dtype)
    return root @ adjoint(root) / shape[-1] + np.eye(shape[-1], dtype=dtype)


def assert_near(found, expected):
    assert found.shape == expected.shape
    assert found.dtype == expected.dtype
    limit = 2000 * np.finfo(expected.dtype).eps * max(np.abs(expected).max(initial=0), 1e-30)
    assert np.abs(found - expected).max(initial=0) <= limit


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("side", [1, 3, 12])
def test_results_are_numpys(kind, dtype, side):
    spd = positive((2, 5, side, side), dtype)
    general = spd[..., ::-1, :] + draw(spd.shape, dtype) / (2 * side)
    for name, values, options in [
        ("cholesky", spd, {}),
        ("cholesky", spd, {"upper": True}),
        ("inv", general, {}),
        ("det", general, {}),
        ("eigvalsh", general, {}),
        ("eigvalsh", general, {"UPLO": "U"}),
    ]:
        found = getattr(linalg, name)(kind.array(values), **options)
        assert type(found) is type(kind.array(values))
        assert_near(kind.numpy(found), getattr(np.linalg, name)(values, **options))

    found, expected = linalg.slogdet(kind.array(3 * general)), np.linalg.slogdet(3 * general)
    assert_near(kind.numpy(found.sign), expected.sign)
    assert_near(kind.numpy(found.logabsdet), expected.logabsdet)
    values, vectors = map(kind.numpy, linalg.eigh(kind.array(spd)))
    assert_near(vectors * values[..., None, :] @ adjoint(vectors), spd)


@pytest.mark.parametrize("b_shape", [(4,), (4, 1), (3, 4, 2), (2, 1, 4, 7), (0, 1, 4, 2), (4, 0)])
def test_solves_broadcast_as_numpys(kind, b_shape):
    a, b = positive((3, 4, 4), "complex128"), draw(b_shape, "complex128")
    on_a, on_b = kind.array(a), kind.array(b)
    expected = np.linalg.solve(a, b)
    assert_near(kind.numpy(linalg.solve(on_a, on_b)), expected)
    assert_near(kind.numpy(linalg.cholesky_solve(linalg.cholesky(on_a), on_b)), expected)
    upper = linalg.cholesky(on_a, upper=True)
    assert_near(kind.numpy(linalg.cholesky_solve((upper, False), on_b)), expected)

    a = a[:, ::-1].copy()
    factors = linalg.lu_factor(kind.array(a))
    for trans, turn in (0, np.asarray), (1, np.matrix_transpose), ("C", adjoint):
        found = linalg.lu_solve(factors, on_b, trans)
        assert_near(kind.numpy(found), np.linalg.solve(turn(a), b))
        found = linalg.solve_triangular(on_a, on_b, trans)
        assert_near(kind.numpy(found), np.linalg.solve(turn(np.triu(kind.numpy(on_a))), b))


def test_triangles_on_the_right_and_with_a_unit_diagonal(kind):
    a, b = draw((3, 4, 4), "float64"), draw((5, 4), "float64")
    lower = np.tril(a, -1) + np.eye(4)
    for rows in b, b[0]:
        found = linalg.solve_triangular(
            kind.array(a), kind.array(rows), lower=True, unit_diagonal=True, right_side=True
        )
        assert_near(kind.numpy(found), rows @ np.linalg.inv(lower))


def test_pivots_count_from_zero_in_either_width(kind):
    lu, piv = linalg.lu_factor(kind.array([[1.0, 2.0], [4.0, 4.0]]))
    assert kind.numpy(lu).tolist() == [[4, 4], [0.25, 1]]
    assert kind.numpy(piv).tolist() == [1, 1]
    b = kind.array([5.0, 12.0])
    assert kind.numpy(linalg.lu_solve((lu, kind.array([1, 1])), b)).tolist() == [1, 2]
    with pytest.raises(linalg.LinAlgError, match="names no row"):
        linalg.lu_solve((lu, kind.array([1, 2**32 + 1])), b)


def test_a_failure_is_raised_with_its_index_or_left_as_nan(kind):
    a = positive((2, 3, 4, 4), "float32")
    a[1, 2, :, 1] = a[1, 2, 1, :] = 0
    for function, cause in (linalg.cholesky, "not positive definite"), (linalg.inv, "singular"):
        with pytest.raises(np.linalg.LinAlgError, match=rf"matrix \[1, 2\] is {cause}") as caught:
            function(kind.array(a))
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (copy.index, copy.info) == ((1, 2), 2)
        is_nan = np.isnan(kind.numpy(function(kind.array(a), check=False)))
        assert is_nan[1, 2].all()
        assert is_nan.sum() == 16
    with pytest.raises(linalg.LinAlgError, match="the matrix is singular"):
        linalg.solve(kind.array(a[1, 2]), kind.array(a[0, 0]))
    assert kind.numpy(linalg.det(kind.array(a[1, 2]))) == 0


@only("numpy")
def test_many_batch_axes_and_lazy_conjugates(kind):
    a = positive((3, 3, 3, 3, 3, 3, 2, 2), "complex64")[::2, ::2, ::2, ::2, ::2, ::2]
    assert_near(linalg.inv(cliffless.conj(a)), np.linalg.inv(a.conj()))


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda a: linalg.inv(a[:2]), ValueError, r"shape \(2, 3\), and its last two axes"),
        (lambda a: linalg.inv(a.astype("float16")), TypeError, "a is float16, and must be"),
        (lambda a: linalg.solve(a, a[:2]), ValueError, "the sides differ"),
        (lambda a: linalg.solve(a, a.astype("float32")), TypeError, "convert them to one type"),
        (lambda a: linalg.solve(a, None), TypeError, "b is None"),
        (lambda a: linalg.solve(np.stack([a] * 2), np.stack([a] * 3)), ValueError, "broadcast"),
        (lambda a: linalg.eigh(a, "X"), ValueError, "UPLO is 'X'"),
        (lambda a: linalg.solve_triangular(a, a, 3), ValueError, "trans is 3"),
        (lambda a: linalg.lu_solve(a, a), TypeError, r"the pair \(lu, piv\)"),
        (lambda a: linalg.lu_solve((a, a[0]), a), TypeError, "piv is float64"),
    ],
)
def test_bad_arguments_are_named(call, error, text):
    with pytest.raises(error, match=text):
        call(np.eye(3))


def test_the_determinant_of_one_numpy_matrix_is_a_scalar():
    assert round(linalg.det(2 * np.eye(3)), 2) == 8
    assert all(isinstance(x, float) for x in linalg.slogdet(np.eye(3)))


def test_none_is_no_matrix():
    with pytest.raises(TypeError, match="a is None"):
        linalg.inv(None)
