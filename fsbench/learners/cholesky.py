"""Small positive definite systems inside compiled loops, where LAPACK's would take long to compile."""

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.compiling import compiled


@compiled
def dot(a: Floats, b: Floats, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += a[j] * b[j]
    return total


@compiled
def factorize(A: Floats) -> None:
    """Factor in place, in the lower triangle. A pivot lost to rounding grows huge, freezing its variable."""
    for i in range(len(A)):
        for j in range(i):
            A[i, j] = (A[i, j] - dot(A[i], A[j], j)) / A[j, j]
        pivot = A[i, i] - dot(A[i], A[i], i)
        A[i, i] = np.sqrt(pivot) if pivot > 1e-15 * A[i, i] else 1e100


@compiled
def solve(L: Floats, x: Floats) -> None:
    """Solve in place, given the factor."""
    for i in range(len(x)):
        x[i] = (x[i] - dot(L[i], x, i)) / L[i, i]
    for i in range(len(x) - 1, -1, -1):
        known = x[i] = x[i] / L[i, i]
        for j in range(i):
            x[j] -= known * L[i, j]
