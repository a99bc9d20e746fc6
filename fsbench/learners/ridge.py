"""Ridge regression for every subset size, with the penalty that has the least leave-one-out error.

One reduction of a size's Gram matrix to tridiagonal form gives the leave-one-out errors of all the penalties,
at a third of the cost of its eigenvectors. That matrix is columns by columns for a tall subset, and rows by
rows for a wide one.
"""

import numpy as np
from scipy.linalg.lapack import dorgqr, dsytrd

from fsbench.core.arrays import Floats
from fsbench.core.compiling import compiled
from fsbench.core.scaling import squared_norms
from fsbench.learners.contract import Predictions, Problem

PENALTIES = np.logspace(-4, 6, 21)
MAX_SQUARES = 1e9
"""Past this sum of squared cells, the rounding of a Gram matrix comes near the smallest penalty."""
BLOCK_ROWS = 160
LEAST_FREEDOM = float(np.finfo(float).eps)


def regress(problem: Problem) -> Predictions:
    """Fit an unpenalised intercept, and choose the penalty anew for each size."""
    rows, mean = len(problem.X_train), problem.y_train.mean()
    values = np.full((len(problem.sizes), 1, len(problem.X_test)), mean, dtype=np.float64)
    if rows == 1:
        return Predictions(values)
    centre = problem.X_train.mean(axis=0)
    X, X_test, y = problem.X_train - centre, problem.X_test - centre, problem.y_train - mean
    squares = np.cumsum(squared_norms(X))
    widest_tall = max((size for size in problem.sizes if size < rows - 1), default=0)
    column_gram = X[:, :widest_tall].T @ X[:, :widest_tall]
    row_gram, covered = np.zeros((rows, rows) if problem.sizes[-1] > widest_tall else 0), 0
    for step, size in enumerate(problem.sizes):
        if squares[size - 1] > MAX_SQUARES:
            weights = _unscaled_weights(X[:, :size], y)
        elif size <= widest_tall:
            weights = _tall_weights(X[:, :size], y, column_gram[:size, :size])
        else:
            row_gram += X[:, covered:size] @ X[:, covered:size].T
            covered = size
            weights = _wide_weights(X[:, :size], y, row_gram)
        values[step, 0] += X_test[:, :size] @ weights
    return Predictions(values)


def _unscaled_weights(X: Floats, y: Floats) -> Floats:
    """Decompose X itself, which is slower but keeps twice the digits."""
    from sklearn.linear_model import RidgeCV

    return np.asarray(RidgeCV(PENALTIES, gcv_mode="svd").fit(X, y).coef_)


def _tall_weights(X: Floats, y: Floats, gram: Floats) -> Floats:
    axes, diagonal, beside = _tridiagonal(gram)
    points, ceilings = axes.T @ X.T, np.full(len(PENALTIES), 1 - 1 / len(X))
    return np.asarray(axes @ _best_solution(diagonal, beside, points @ y, points, y, ceilings))


def _wide_weights(X: Floats, y: Floats, gram: Floats) -> Floats:
    # The intercept's direction gets this eigenvalue in place of 0, and the ceilings take its share out again.
    filler = 2 * np.trace(gram) + 1
    axes, diagonal, beside = _tridiagonal(gram + filler / len(X))
    points, ceilings = np.ascontiguousarray(axes.T), 1 / (len(X) * (filler + PENALTIES))
    duals = axes @ _best_solution(diagonal, beside, points @ y, points, np.zeros(len(y)), ceilings)
    return np.asarray(duals @ X)


def _tridiagonal(gram: Floats) -> tuple[Floats, Floats, Floats]:
    """Return orthonormal axes in which the matrix is tridiagonal, with its diagonal and its subdiagonal."""
    axes, room = np.eye(len(gram), order="F"), 32 * len(gram)
    if len(gram) == 1:
        return axes, np.array(gram[0]), np.empty(0)
    reflectors, diagonal, beside, factors, _ = dsytrd(gram, lower=True, lwork=room)
    axes[1:, 1:] = dorgqr(reflectors[1:, :-1], factors, lwork=room)[0]
    return axes, diagonal, beside


@compiled
def _best_solution(
    diagonal: Floats, beside: Floats, moments: Floats, points: Floats, targets: Floats, ceilings: Floats
) -> Floats:
    """Solve (T + penalty) w = moments for the tridiagonal T, with the penalty of least leave-one-out error.

    `points` go by (axis, row). A row p that is left out errs by (target - p'w) / (ceiling - leverage), where
    its leverage is p' (T + penalty)^-1 p. With T + penalty = L D L', both follow from L^-1 p.
    """
    size, count = len(diagonal), len(PENALTIES)
    links, inverses, shares = np.zeros((count, size)), np.empty((count, size)), np.empty((count, size))
    for which in range(count):
        pivot, moment = diagonal[0] + PENALTIES[which], moments[0]
        for j in range(size):
            if j:
                links[which, j] = link = beside[j - 1] / pivot
                pivot, moment = (
                    diagonal[j] + PENALTIES[which] - link * beside[j - 1],
                    moments[j] - link * moment,
                )
            inverses[which, j], shares[which, j] = 1 / pivot, moment / pivot

    errors, work = np.zeros(count), np.empty((3, BLOCK_ROWS))
    solved, fits, leverages = work[0], work[1], work[2]
    for first in range(0, len(targets), BLOCK_ROWS):
        wanted = targets[first : first + BLOCK_ROWS]
        for which in range(count):
            work.fill(0)
            for j in range(size):
                cells = points[j][first : first + BLOCK_ROWS]
                link, inverse, share = links[which, j], inverses[which, j], shares[which, j]
                for row in range(len(cells)):
                    solved[row] = value = cells[row] - link * solved[row]
                    fits[row] += value * share
                    leverages[row] += value * value * inverse
            error, ceiling = 0.0, ceilings[which]
            for row in range(len(wanted)):
                error += ((wanted[row] - fits[row]) / max(abs(ceiling - leverages[row]), LEAST_FREEDOM)) ** 2
            errors[which] += error

    best = errors.argmin()
    solution: Floats = shares[best]
    for j in range(size - 2, -1, -1):
        solution[j] -= links[best, j + 1] * solution[j + 1]
    return solution
