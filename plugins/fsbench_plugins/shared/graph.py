"""Nearest-neighbour graphs over the rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fsbench import Floats


def strips(n: int, anchors: int | None = None) -> list[slice]:
    """Return runs of the first `anchors` rows, or of all n, whose distances to all n take little memory."""
    height = max(2**20 // n, 128)
    stop = anchors or n
    return [slice(start, min(start + height, stop)) for start in range(0, stop, height)]


def squared_distances(X: Floats, anchors: int | None = None) -> Iterable[Floats]:
    """Yield those from each strip of rows to all rows, or only from the first `anchors` rows.

    X should be centred, or the expansion cancels.
    """
    squares = np.vecdot(X, X)
    for rows in strips(len(X), anchors):
        distances = X[rows] @ X.T
        distances *= -2
        distances += squares
        distances += squares[rows, None]
        yield distances


def neighbour_graph(distances: Iterable[Floats], n: int, count: int) -> Any:
    """Return a sparse 0/1 matrix that links two rows where either is among the other's `count` nearest.

    A row counts as its own nearest, and ties go to the lower index. Each strip is overwritten. Rows
    past the last strip look for no neighbours.
    """
    from scipy.sparse import csr_array

    count = min(count, n)
    nearest = []
    start = 0
    for strip in distances:
        height = len(strip)
        np.fill_diagonal(strip[:, start:], -np.inf)
        last = np.partition(strip, count - 1, axis=1)[:, count - 1]
        # Distances that differ by rounding alone are ties.
        slack = 1e-12 * np.abs(strip.max(axis=1))
        rows, columns = np.divmod(np.flatnonzero(strip <= (last + slack)[:, None]), n)
        tied = strip[rows, columns] >= (last - slack)[rows]
        firsts = np.searchsorted(rows, np.arange(height))
        nearest.append(columns[np.lexsort((tied, rows))][firsts[:, None] + np.arange(count)].ravel())
        start += height
    row_starts = np.minimum(np.arange(n + 1), start) * count
    marks = csr_array((np.ones(start * count), np.concatenate(nearest), row_starts), shape=(n, n))
    return marks.maximum(marks.T)
