"""Ridge regression in its primal and dual forms, for methods that solve it many times.

With a penalty per column, both forms give W = (Z'Z + penalty diag(1 / weights))^-1 Z'Y.
"""

from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ints

MAX_OPERATIONS = 2.5e11
"""This limits one solve. A hundred of them then take about ten minutes."""
BLOCK_VALUES = 2**16
SPARSE_SLOWDOWN = 50
"""A scattered operation costs this many times as much as one in BLAS."""


def dual_is_cheaper(name: str, n: int, d: int) -> bool:
    """Say whether to solve in the n rows and not the d columns. If both are too slow, skip the input."""
    dual, primal = n * n * d + n**3 / 3, d**3 / 3
    if min(dual, primal) > MAX_OPERATIONS:
        raise fsbench.Skip(
            f"{name} solves up to 100 linear systems in the rows or the columns, "
            f"which is too slow for {d:,} columns and this many rows."
        )
    return dual < primal


def solve_ridge(Z: Floats, target: Floats, penalty: float) -> Floats:
    """Return the weights under one penalty for all columns, by whichever system is smaller."""
    if len(Z) < Z.shape[1]:
        return _solve((Z @ Z.T).T, penalty, target) @ Z
    return _solve((Z.T @ Z).T, penalty, target @ Z)


def solve_primal(gram: Floats, moments: Floats, weights: Floats, penalty: float) -> Floats:
    """Return W, given Z'Z and Z'Y."""
    roots = np.sqrt(weights)[:, None]
    system = gram * roots
    system *= roots.T
    return roots * _solve(system.T, penalty, roots * moments)


class Dual:
    """This finds W from an n x n system: W = diag(weights) Z' (Z diag(weights) Z' + penalty I)^-1 Y."""

    def __init__(self, Z: Floats, *, is_centred: bool = False, noise: Floats | None = None) -> None:
        """`noise` is a positive definite matrix to stand in the place of I."""
        from scipy.sparse import csc_array

        self.Z, self.noise, self.is_centred = Z, noise, is_centred
        self.sparse: Any = None
        # Counts and indicators are mostly 0, or mostly at their minimum once centred. The intercept in
        # `solve` undoes that shift.
        background = Z.min(axis=0) if is_centred else 0
        filled = np.count_nonzero(background != Z, axis=0)
        if SPARSE_SLOWDOWN * np.square(filled).sum() < len(Z) * Z.size:
            self.Z = self.sparse = csc_array(Z - background)

    def solve(self, Y: Floats, weights: Floats, penalty: float) -> Floats:
        system = self._weighted_gram(weights)
        if self.noise is not None:
            system += penalty * self.noise.T
            penalty = 0
        if self.is_centred:
            solved = _solve(system, penalty, np.column_stack([Y, np.ones(len(Y))]))
            shares = solved[:, :-1] - solved[:, -1:] * (solved[:, :-1].sum(axis=0) / solved[:, -1].sum())
        else:
            shares = _solve(system, penalty, Y)
        W: Floats = weights[:, None] * (shares.T @ self.Z).T
        return W

    def _weighted_gram(self, weights: Floats) -> Floats:
        """Return the lower triangle of Z diag(weights) Z'."""
        from scipy.linalg.blas import dsyrk

        n, d = self.Z.shape
        system: Floats = np.zeros((n, n), order="F")
        if self.sparse is not None:
            _add_outer_products(self.sparse.indptr, self.sparse.indices, self.sparse.data, weights, system.T)
            return system
        roots = np.sqrt(weights)
        width = max(BLOCK_VALUES // n, 512)
        for start in range(0, d, width):
            block = self.Z[:, start : start + width] * roots[start : start + width]
            system = dsyrk(1.0, block.T, beta=1.0, c=system, trans=1, lower=1, overwrite_c=1)
        return system


@fsbench.compiled
def _add_outer_products(starts: Ints, rows: Ints, values: Floats, weights: Floats, upper: Floats) -> None:
    for column in range(len(weights)):
        for p in range(starts[column], starts[column + 1]):
            line, factor = upper[rows[p]], weights[column] * values[p]
            for q in range(p, starts[column + 1]):
                line[rows[q]] += factor * values[q]


def _solve(system: Floats, penalty: float, targets: Floats) -> Floats:
    """Solve with the penalty added to the diagonal. The lower triangle is read, and overwritten."""
    from scipy.linalg import cho_factor, cho_solve

    # On huge values the penalty would be lost to rounding, and a singular system would have no factor.
    diagonal = system.diagonal()
    np.fill_diagonal(system, diagonal + np.maximum(penalty, 1e-14 * len(system) * diagonal))
    factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
    solution: Floats = cho_solve(factor, targets, check_finite=False)
    return solution
