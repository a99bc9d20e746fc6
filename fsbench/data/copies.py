"""Rows that are copies of one another, which must not be split between training and testing."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fsbench.core.arrays import Floats, Ints, Matrix, is_sparse

EXPECTED_BY_CHANCE = 0.25
"""Equal rows are chance if a table of independent columns would hold this many such rows on average."""
FEW_PATTERNS = 20
MAX_SHARE_OF_ROWS = 0.2
"""A row that is more common than this is a default, such as all zeros, and would not fit in a fold."""


def originals(X: Matrix) -> Ints | None:
    """Return the first row that each row copies, or the row itself. Return None if there are no copies.

    In a coarse table, such as one of a few yes-or-no columns, equal rows are different cases, not copies.
    """
    first_seen: dict[bytes, int] = {}
    first = np.array([first_seen.setdefault(mark, row) for row, mark in enumerate(_row_digests(X))])
    counts = np.bincount(first, minlength=len(first))
    repeated = np.flatnonzero(counts > 1)
    if not repeated.size:
        return None
    log_shares, most_values = _log_shares(X, repeated, counts[repeated])
    by_chance = len(first) * np.exp(log_shares) >= EXPECTED_BY_CHANCE
    by_chance |= counts[repeated] > MAX_SHARE_OF_ROWS * len(first)
    # Columns that depend on one another make a handful of patterns look unlikely.
    has_few_patterns = most_values < len(first_seen) <= FEW_PATTERNS
    if has_few_patterns or by_chance.mean() > 0.5:
        return None
    return np.where(np.isin(first, repeated[by_chance]), np.arange(len(first)), first)


def joined(groups: Ints, other: Ints) -> Ints:
    """Return the smallest groups that keep together all that either grouping does."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = groups.max() + other.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + other)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], dtype=np.int64)


def _row_digests(X: Matrix) -> Iterator[bytes]:
    if is_sparse(X):
        rows = (X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in pairwise(X.indptr))
    else:
        rows = (row.tobytes() for row in X)
    return (hashlib.sha256(row).digest() for row in rows)


def _log_shares(X: Matrix, rows: Ints, copies: Ints) -> tuple[Floats, int]:
    """Return each row's log probability under independent columns, and the most values that a column has.

    A row's own copies are no evidence that its values are common, so they are not counted.
    """
    if is_sparse(X):
        # Stored values are taken to be equally likely, which spares a pass over each column.
        stored = np.clip(np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0], 1e-12, 1 - 1e-12)
        values = max(1, len(np.unique(X.data)))
        log_odds = np.log(stored / values) - np.log1p(-stored)
        return np.log1p(-stored).sum() + (X[rows] != 0) @ log_odds, values + 1
    log_shares, most_values = np.zeros(len(rows)), 0
    for column in X.T:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        log_shares += np.log(np.maximum(counts[codes[rows]] - copies, 1e-9) / len(X))
        most_values = max(most_values, len(counts))
        if log_shares.max() < -60 and most_values > FEW_PATTERNS:
            break  # No further column can make any of these rows likely.
    return log_shares, most_values
