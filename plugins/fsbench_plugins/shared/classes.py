"""How much of each column's scatter the target explains, from one pass over X."""

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.arrays import Matrix
from fsbench.core.scaling import centred, squared_norms
from fsbench_plugins.shared.scores import rounded
from fsbench_plugins.shared.sparse import sparse_class_moments, sparse_variances, without_offsets
from fsbench_plugins.shared.target import TargetValues, standardized_target

LEAST_UNEXPLAINED = 1e-12
"""The share of the scatter that is always left, so that a perfect column has a finite score, and the best."""


def class_moments(X: Floats, y: Ints) -> tuple[Floats, Floats]:
    """Return the means by (class, column) less the first row of X, and the sums of squares within classes."""
    sizes = np.bincount(y)
    means, within = np.zeros((len(sizes), X.shape[1])), np.zeros(X.shape[1])
    _accumulate(X, np.argsort(y, kind="stable"), sizes, means, within)
    return means, within


def scatter(X: Matrix, y: Ints) -> tuple[Floats, Floats]:
    """Return the sums of squares between and within classes. Both are exactly 0 for a constant column."""
    if isinstance(X, np.ndarray):
        means, within = class_moments(X, y)
    else:
        means, within = sparse_class_moments(without_offsets(X), y)
    sizes = np.bincount(y).astype(np.float64)
    means -= sizes @ means / len(y)
    between = sizes @ np.square(means, out=means)
    return between, np.maximum(within, LEAST_UNEXPLAINED * (between + within))


def linear_scatter(X: Matrix, y: Floats) -> tuple[Floats, Floats]:
    """Return the sums of squares that a line in a numeric target explains and leaves, for each column."""
    target = standardized_target(y)
    if isinstance(X, np.ndarray):
        columns = centred(X)
        total = squared_norms(columns)
    else:
        columns, total = without_offsets(X), sparse_variances(X) * len(y)
    explained = np.square(target @ columns) / len(y)
    return explained, np.maximum(total - explained, LEAST_UNEXPLAINED * total)


def scatter_ratio(explained: Floats, unexplained: Floats) -> Floats:
    """Return the one over the other, and 0 where the target explains no more than rounding does."""
    ratio = np.divide(explained, unexplained, out=np.zeros(len(explained)), where=unexplained > 0)
    return rounded(np.where(ratio > 1e-24, ratio, 0))


def fisher_scores(X: Matrix, y: TargetValues, task: str) -> Floats:
    """Return each column's F statistic without its degrees of freedom, which all columns share."""
    if task == "regression":
        return scatter_ratio(*linear_scatter(X, y))
    return scatter_ratio(*scatter(X, y))


def by_importance(
    scores: Floats, X: Floats, y: TargetValues, task: str, notes: tuple[str, ...] = ()
) -> Ranking:
    """Rank by a model's importances. Equal ones, as of the columns that it never used, go by Fisher score."""
    return Ranking(np.lexsort((-fisher_scores(X, y, task), -scores)), scores, notes)


@fsbench.compiled
def _accumulate(X: Floats, rows: Ints, sizes: Ints, means: Floats, within: Floats) -> None:
    start = 0
    for label in range(len(sizes)):
        # Measured from one of the class's own rows, the sums of squares do not cancel.
        origin, sums = X[rows[start]], means[label]
        for place in range(start + 1, start + sizes[label]):
            row = X[rows[place]]
            for j in range(len(row)):
                step = row[j] - origin[j]
                sums[j] += step
                within[j] += step * step
        for j in range(len(origin)):
            shift = sums[j] / sizes[label]
            within[j] -= shift * sums[j]
            sums[j] = shift
        for j in range(len(origin)):
            offset = origin[j] - X[0, j]
            if offset != 0:
                sums[j] += offset
        start += sizes[label]
