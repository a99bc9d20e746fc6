"""Class means and the scatter between and within classes, from one pass over X."""

import numpy as np

import fsbench
from fsbench import Floats, Ints


def class_moments(X: Floats, y: Ints) -> tuple[Floats, Floats]:
    """Each class's means less the first row of X, and each column's sum of squares within classes."""
    sizes = np.bincount(y)
    means, within = np.zeros((len(sizes), X.shape[1])), np.zeros(X.shape[1])
    _accumulate(X, np.argsort(y, kind="stable"), sizes, means, within)
    return means, within


def scatter(X: Floats, y: Ints) -> tuple[Floats, Floats]:
    """Sums of squares between and within classes. Both are exactly 0 for a constant column."""
    means, within = class_moments(X, y)
    sizes = np.bincount(y).astype(np.float64)
    means -= sizes @ means / len(y)
    between = sizes @ np.square(means, out=means)
    # The floor gives a perfect separator a finite ratio, and the best one.
    return between, np.maximum(within, 1e-12 * (between + within))


def scatter_ratio(between: Floats, within: Floats) -> Floats:
    ratio: Floats = np.divide(between, within, out=np.zeros(len(within)), where=within > 0)
    return ratio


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
