"""Column statistics of a sparse table, in time and memory that follow the number of stored values."""

from typing import Any, TypeAlias

import numpy as np

from fsbench import Floats, Ints

Sparse: TypeAlias = Any
"""A `scipy.sparse.csr_array` with no duplicate entries. scipy ships no types."""


def without_offsets(X: Sparse) -> Sparse:
    """Return a copy in which each column that is stored in every row has had its first value subtracted.

    Only such a column can lie so far from 0, for its spread, that sums over it lose their digits.
    """
    is_full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
    shifted = X.copy()
    shifted.data -= (X[:1].toarray()[0] * is_full)[X.indices]
    return shifted


def class_cells(X: Sparse, y: Ints) -> Ints:
    """Return the place of each stored value in a flattened table of classes by columns."""
    cells: Ints = np.repeat(y.astype(np.int64), np.diff(X.indptr)) * X.shape[1] + X.indices
    return cells


def sparse_class_moments(X: Sparse, y: Ints) -> tuple[Floats, Floats]:
    """Return the means by (class, column), and each column's sum of squares within classes."""
    sizes = np.bincount(y)[:, None]
    shape = len(sizes), X.shape[1]
    cells = class_cells(X, y)
    means = np.bincount(cells, X.data, shape[0] * shape[1]).reshape(shape) / sizes
    zeros = sizes - np.bincount(cells, minlength=means.size).reshape(shape)
    stored_squares = np.bincount(X.indices, np.square(X.data - means.ravel()[cells]), shape[1])
    return means, stored_squares + (zeros * means**2).sum(axis=0)


def sparse_variances(X: Sparse) -> Floats:
    """Return the variance of each column, which is exactly 0 for a constant one."""
    one_class = np.zeros(X.shape[0], dtype=np.int64)
    return sparse_class_moments(without_offsets(X), one_class)[1] / len(one_class)


def sparse_scaled(X: Sparse) -> Sparse:
    """Return the columns with variance 1 but, to keep the zeros, not with mean 0. A constant column is 0."""
    scaled = without_offsets(X)
    deviations = np.sqrt(sparse_variances(X))[X.indices]
    np.divide(scaled.data, deviations, out=scaled.data, where=deviations > 0)
    return scaled
