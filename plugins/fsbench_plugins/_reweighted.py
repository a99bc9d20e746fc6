"""Ridge regression with a penalty per column, which RLSR and LRLMR solve a hundred times.

Both forms give W = (Z'Z + penalty diag(1 / weights))^-1 Z'Y.
"""

import numpy as np

import fsbench
from fsbench import Floats

MAX_OPERATIONS = 2.5e11
"""For one solve. A hundred of them then take about ten minutes."""
BLOCK_VALUES = 2**20


def dual_is_cheaper(name: str, n: int, d: int) -> bool:
    """Whether to solve in the n rows and not the d columns. Where both are too slow, the input is skipped."""
    dual, primal = n * n * d + n**3 / 3, d**3 / 3
    if min(dual, primal) > MAX_OPERATIONS:
        raise fsbench.Skip(
            f"{name} solves up to 100 linear systems in the rows or the columns, "
            f"which is too slow for {d:,} columns and this many rows."
        )
    return dual < primal


def solve_primal(gram: Floats, moments: Floats, weights: Floats, penalty: float) -> Floats:
    """From Z'Z and Z'Y."""
    roots = np.sqrt(weights)[:, None]
    system = gram * roots
    system *= roots.T
    return roots * _solve(system.T, penalty, roots * moments)


def solve_dual(Z: Floats, Y: Floats, weights: Floats, penalty: float) -> Floats:
    from scipy.linalg.blas import dsyrk

    n, d = Z.shape
    roots = np.sqrt(weights)
    system = np.zeros((n, n), order="F")
    width = max(BLOCK_VALUES // n, 512)
    for start in range(0, d, width):
        block = Z[:, start : start + width] * roots[start : start + width]
        system = dsyrk(1.0, block.T, beta=1.0, c=system, trans=1, lower=1, overwrite_c=1)
    return weights[:, None] * (_solve(system, penalty, Y).T @ Z).T


def _solve(system: Floats, penalty: float, targets: Floats) -> Floats:
    """Reads the lower triangle, and overwrites it."""
    from scipy.linalg import cho_factor, cho_solve

    # On huge values the penalty would be lost to rounding, and a singular system would have no factor.
    diagonal = system.diagonal()
    np.fill_diagonal(system, diagonal + np.maximum(penalty, 1e-14 * len(system) * diagonal))
    factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
    solution: Floats = cho_solve(factor, targets, check_finite=False)
    return solution
