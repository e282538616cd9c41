"""CuPy's side of cg.rs."""

from collections.abc import Callable

import cupy
from cupyx.scipy import sparse
from cupyx.scipy.sparse import linalg


def cg(
    _device: object, side: int, iterations: int
) -> tuple[str, float, Callable[[], object]]:
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    eye = sparse.identity(side)
    a = (sparse.kron(eye, line, "csr") + sparse.kron(line, eye, "csr")).tocsr()
    b, diagonal = a @ cupy.ones(side * side), a.diagonal()
    jacobi = linalg.LinearOperator(a.shape, lambda r: r / diagonal, dtype=a.dtype)

    def solve() -> cupy.ndarray:
        x, _ = linalg.cg(a, b, rtol=0.0, maxiter=iterations, M=jacobi)
        return x

    # The check is that of cg.rs.
    x = solve()
    ax = a @ x
    error = abs(float(x @ (b - ax)) / float(x @ ax))
    return f"cg of CuPy {cupy.__version__}", error, solve
