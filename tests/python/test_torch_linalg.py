import pytest

from cliffless import linalg

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.framework


def hermitian(a):
    return a @ a.mH + torch.eye(a.shape[-1], device=a.device)


def projectors(a):
    """The vectors' phases are arbitrary."""
    values, vectors = linalg.eigh(hermitian(a), "U")
    return values, vectors[..., :, None, :] * vectors.conj()[..., None, :, :]


def by_lu(trans):
    def solve(a, b):
        return linalg.lu_solve((a + 3, torch.tensor([2, 2, 2], device=a.device)), b, trans)

    return solve


def by_triangle(**options):
    return lambda a, b: linalg.solve_triangular(a + 3, b, **options)


FUNCTIONS = {
    "cholesky": lambda a, b: linalg.cholesky(hermitian(a)),
    "upper cholesky": lambda a, b: linalg.cholesky(hermitian(a), upper=True),
    "cholesky_solve": lambda a, b: linalg.cholesky_solve(a + 3, b),
    "upper cholesky_solve": lambda a, b: linalg.cholesky_solve((a + 3, False), b[0]),
    "lu_factor": lambda a, b: linalg.lu_factor(a)[0],
    **{f"lu_solve {trans}": by_lu(trans) for trans in "NTC"},
    "triangle": by_triangle(),
    "adjoint unit triangle": by_triangle(trans="C", lower=True, unit_diagonal=True),
    "transposed triangle on the right": by_triangle(trans="T", right_side=True),
    "triangle on the right": by_triangle(right_side=True),
    "solve": linalg.solve,
    "inv": lambda a, b: linalg.inv(a),
    "det": lambda a, b: linalg.det(a),
    "slogdet": lambda a, b: tuple(linalg.slogdet(a)),
    "eigh": lambda a, b: projectors(a),
    "eigvalsh": lambda a, b: linalg.eigvalsh(hermitian(a)),
}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def inputs(dtype, device="cpu"):
    generator = torch.Generator().manual_seed(1)
    drawn = (torch.randn(shape, dtype=dtype, generator=generator) for shape in [(2, 3, 3), (3, 3)])
    return [x.to(device).requires_grad_() for x in drawn]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_derivatives(name, dtype, device):
    function, (a, b) = FUNCTIONS[name], inputs(dtype, device)
    torch.testing.assert_close(function(a, b), function(a.detach(), b.detach()))
    assert torch.autograd.gradcheck(function, (a, b), check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, (a, b), fast_mode=True)


def test_a_singular_matrix_has_the_gradient_of_its_determinant():
    a = torch.tensor([[1.0, 2.0], [2.0, 4.0]], requires_grad=True)
    linalg.det(a).backward()
    torch.testing.assert_close(a.grad, torch.tensor([[4.0, -2.0], [-2.0, 1.0]]))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_vmap(name):
    a, b = inputs(torch.float64)
    found = torch.func.vmap(FUNCTIONS[name], (1, None))(a.transpose(0, 1), b)
    torch.testing.assert_close(found, FUNCTIONS[name](a, b))


def test_one_compiled_graph_with_its_gradient_and_its_failure():
    def step(a, b):
        return linalg.cholesky_solve(linalg.cholesky(a), b).sum() + linalg.slogdet(a)[1].sum()

    a, b = inputs(torch.float64)
    compiled = torch.compile(step, fullgraph=True, backend="aot_eager")
    found, expected = (torch.autograd.grad(f(hermitian(a), b), (a, b)) for f in (compiled, step))
    torch.testing.assert_close(found, expected)
    with pytest.raises(linalg.LinAlgError, match=r"matrix \[0\]"):
        compiled(-hermitian(a), b)


@pytest.mark.gpu
@pytest.mark.parametrize("side", [3, 20, 200])
def test_a_cuda_graph_solves_with_new_inputs(side):
    a = torch.rand(50, side, side, device="cuda") + side * torch.eye(side, device="cuda")
    b = torch.rand(50, side, 2, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = linalg.solve(a, b, check=False)
    b.normal_()
    graph.replay()
    torch.testing.assert_close(a @ x, b, atol=1e-4, rtol=1e-4)
