"""Ridge regression for every subset size, with the penalty that has the least leave-one-out error.

One eigendecomposition of a size's Gram matrix gives the leave-one-out errors of all the penalties. That
matrix is columns by columns for a tall subset, and rows by rows for a wide one.
"""

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.scaling import squared_norms
from fsbench.learners.contract import Predictions, Problem

PENALTIES = np.logspace(-4, 6, 21)
MAX_SQUARES = 1e9
"""Past this sum of squared cells, the rounding of a Gram matrix comes near the smallest penalty."""
BLOCK_ROWS = 512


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
    eigenvalues, axes = np.linalg.eigh(gram)
    inverses = 1 / (eigenvalues[:, None] + PENALTIES)  # By (axis, penalty), as are the coefficients.
    coefficients = ((y @ X) @ axes)[:, None] * inverses
    errors = np.zeros(len(PENALTIES))
    for first in range(0, len(X), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        components = X[block] @ axes
        residuals = y[block, None] - components @ coefficients
        leverages = 1 / len(X) + np.square(components, out=components) @ inverses
        residuals /= np.maximum(1 - leverages, np.finfo(float).eps)
        errors += squared_norms(residuals)
    return np.asarray(axes @ coefficients[:, errors.argmin()])


def _wide_weights(X: Floats, y: Floats, gram: Floats) -> Floats:
    # The added constant makes the intercept's direction the last eigenvector, which takes no penalty.
    eigenvalues, axes = np.linalg.eigh(gram + (2 * np.trace(gram) + 1) / len(X))
    eigenvalues, axes = eigenvalues[:-1], axes[:, :-1]
    inverses = 1 / (eigenvalues[:, None] + PENALTIES)
    duals = axes @ ((y @ axes)[:, None] * inverses)  # By (row, penalty).
    residuals = duals / (np.square(axes) @ inverses)
    return np.asarray(duals[:, squared_norms(residuals).argmin()] @ X)
