"""From features to finite columns: missing numbers are filled, and categories become 0/1 columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fsbench.core.arrays import Floats, Ints, Matrix, is_sparse
from fsbench.data.validation import Categories, check_size, has_missing

MAX_LEVELS = 100
"""The most levels of one category that get a column of their own."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """It learns from training rows alone, and then serves any rows."""

    training: Matrix
    offsets: Mapping[int, Ints]
    """For each category, the column that each level sets, counted from the feature's first; -1 for none.

    The last entry is for a missing value.
    """
    widths: Ints
    """The number of columns of each feature."""

    @classmethod
    def fit(cls, X: Matrix, categories: Categories) -> Self:
        offsets = {place: _offsets(X[:, place], len(levels)) for place, levels in categories.items()}
        widths = np.ones(X.shape[1], dtype=np.int64)
        for place, found in offsets.items():
            widths[place] = max(1, found.max() + 1)
        return cls(X, offsets, widths)

    @cached_property
    def owners(self) -> Ints:
        """The feature that each column belongs to."""
        return np.repeat(np.arange(len(self.widths)), self.widths)

    def transform(self, X: Matrix) -> Matrix:
        """Return the columns of these rows. A table of finite numbers is returned as it is."""
        if self.offsets:
            X = self._expanded(X)
        if has_missing(X):
            X = X if self.offsets else X.copy()
            self._fill(X)
        return X

    def _expanded(self, X: Floats) -> Floats:
        check_size(len(X), len(self.owners))
        pieces, start = [], 0
        for place, offsets in sorted(self.offsets.items()):
            chosen = offsets[_codes(X[:, place], len(offsets) - 1)]
            pieces += [X[:, start:place], chosen[:, None] == np.arange(self.widths[place])]
            start = place + 1
        return np.concatenate([*pieces, X[:, start:]], axis=1, out=np.empty((len(X), len(self.owners))))

    def _fill(self, X: Matrix) -> None:
        if is_sparse(X):
            missing = np.isnan(X.data)
            columns, places = np.unique(X.indices[missing], return_inverse=True)
            X.data[missing] = self._medians(columns)[places]
        else:
            columns = np.flatnonzero(np.isnan(X).any(axis=0))
            X[:, columns] = np.where(
                np.isnan(X[:, columns]), self._medians(self.owners[columns]), X[:, columns]
            )

    def _medians(self, features: Ints) -> Floats:
        """Return the training rows' median of each numeric feature, or 0 where they have no value."""
        medians = np.zeros(len(features))
        for start in range(0, len(features), 256):
            block = self.training[:, features[start : start + 256]]
            block = block.toarray() if is_sparse(block) else block
            known = np.flatnonzero(~np.isnan(block).all(axis=0))
            medians[start + known] = np.nanmedian(block[:, known], axis=0)
        return medians


def _codes(column: Floats, levels: int) -> Ints:
    return np.where(np.isnan(column), levels, column).astype(np.int64)


def _offsets(column: Floats, levels: int) -> Ints:
    """Give each common level a column, and let the rare and unseen ones share one."""
    counts = np.bincount(_codes(column, levels), minlength=levels + 1)
    fewest_rows = np.clip(len(column) // 100, 2, 10)
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    common = np.sort(commonest[counts[commonest] >= fewest_rows])
    has_rare = counts[common].sum() < len(column)
    offsets = np.full(levels + 1, len(common) if has_rare else -1)
    offsets[common] = np.arange(len(common))
    # Of two columns, one says all.
    return np.maximum(offsets - 1, -1) if offsets.max() == 1 else offsets
