"""The table that sieve's views share, with nothing in it that is wild."""

from dataclasses import dataclass, replace

import numpy as np

from fsbench import Floats, Ints
from fsbench.core.arrays import Flags
from fsbench.core.scaling import standardized
from fsbench_plugins.shared.sampling import even_sample, uniform_sample
from fsbench_plugins.shared.target import TargetValues

TAIL = 0.025
"""The share of a column's values at each end that have no say in where its fences stand."""
COLUMN_MARGIN = 0.25
"""For a normal column, this puts the fences about three standard deviations from the mean."""
TARGET_MARGIN = 1.0
"""It is wider, since R² rewards getting the tails of a skewed target right."""
CLIP = 3
FULL_CLASS = 4
"""A class of fewer rows than this counts for less, since its mean is mostly noise."""


@dataclass(frozen=True, eq=False)
class Prepared:
    """Prepared columns and their target, with the rows in the order of the target."""

    columns: Floats
    """The float32 values go by (column, row)."""
    y: TargetValues
    """These are class codes, or a standardised quantity."""
    task: str

    @classmethod
    def of(cls, X: Floats, y: TargetValues, task: str) -> "Prepared":
        """Prepare finite columns. One that is constant becomes exactly 0."""
        fenced, is_wild = _fenced(X, COLUMN_MARGIN)
        rows = np.flatnonzero(_usable_rows(is_wild[:, np.ptp(fenced, axis=0) > 0], y, task))
        rows = rows[np.argsort(y[rows], kind="stable")]
        Z = standardized(fenced[rows])
        # Not standardised again, so a column whose variance lies in a few rows stays faint.
        columns = np.clip(Z, -CLIP, CLIP, out=Z).T.astype(np.float32, order="C")
        if task == "regression":
            target = standardized(_fenced(y[rows, None], TARGET_MARGIN)[0])
            return cls(columns, target[:, 0].astype(np.float32), task)
        return cls(columns, np.unique(y[rows], return_inverse=True)[1], task)

    def take(self, columns: Ints) -> "Prepared":
        return replace(self, columns=self.columns[columns])


def sample_rows(y: TargetValues, task: str, size: int, rng: np.random.Generator) -> Ints:
    """Return up to `size` rows, ascending. A rare class keeps all of its rows."""
    if task == "regression" or len(y) <= size:
        return uniform_sample(len(y), size, rng)
    return even_sample(y, size, rng)


def row_shares(y: TargetValues, task: str) -> Floats:
    """Return weights that sum to 1, under which the classes count equally unless they are tiny."""
    weights = np.ones(len(y)) if task == "regression" else 1 / np.maximum(np.bincount(y), FULL_CLASS)[y]
    return np.asarray(weights / weights.sum(), dtype=np.float32)


def _fenced(X: Floats, margin: float) -> tuple[Floats, Flags]:
    """Return X with its wild cells pulled in to their column's fences, and which cells those are."""
    outside = min(max(int(TAIL * len(X)), 1), (len(X) - 1) // 4)
    low, high = np.sort(X, axis=0)[[outside, -1 - outside]]
    span = high - low
    fenced = np.clip(X, low - margin * span, high + margin * span)
    is_wild = fenced != X
    # A column of nearly one value keeps the direction in which it departs from that value.
    flat = span == 0
    fenced[:, flat] = np.sign(X[:, flat] - low[flat])
    return fenced, is_wild


def _usable_rows(is_wild: Flags, y: TargetValues, task: str) -> Flags:
    """Leave out rows that are wild in most columns, and a row that is alone in its class."""
    width = is_wild.shape[1]
    # In a few columns, or in most of a class, extreme values may be the signal.
    wild: Flags = (2 * np.count_nonzero(is_wild, axis=1) > width) & (width >= 10)
    if task == "regression":
        return ~wild if 2 * wild.sum() < len(y) else np.ones(len(y), dtype=bool)
    sizes = np.bincount(y)
    usable: Flags = ~wild | (2 * np.bincount(y, wild) >= sizes)[y]
    if np.count_nonzero(sizes > 1) >= 2:
        usable &= sizes[y] > 1
    return usable
