"""Which training rows a tree draws, and what they weigh."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsbench.core.arrays import Floats, Ints

NO_LIMIT = 2**31
MIN_CLASS_DRAW = 10
REGRESSION_SHARE = 0.7
"""A tree of a numeric target draws this share of the rows, since trees of all the rows repeat their noise."""


@dataclass(frozen=True)
class Sample:
    """The training rows, in the order of their targets."""

    order: Ints
    target: Floats
    """It holds the sorted class codes, or the sorted numbers less `centre` and divided by `spread`."""
    starts: Ints
    """Stratum s has the rows from starts[s] to starts[s + 1]. A stratum is a class, or all the rows."""
    drawn: Ints
    """A tree draws this many rows from each stratum."""
    weights: Floats
    """A drawn row of each class has this weight. It is empty for regression."""
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of_classes(cls, y: Ints | Floats, balanced: bool, max_rows: int = NO_LIMIT) -> Self:
        order, counts = np.argsort(y, kind="stable"), np.bincount(y.astype(np.int64))
        drawn = counts
        if balanced and len(counts) > 1:
            # Weights alone do little for a rare class, since the leaves of a full tree are pure.
            second_largest = np.sort(counts)[-2]
            drawn = np.minimum(counts, max(second_largest, MIN_CLASS_DRAW))
        drawn = np.ceil(drawn * min(1, max_rows / drawn.sum())).astype(np.int64)
        class_totals = drawn.mean() if balanced else counts * drawn.sum() / len(y)
        starts = np.concatenate([[0], np.cumsum(counts)])
        return cls(
            order, y[order].astype(np.float64), starts, drawn, (class_totals / drawn).astype(np.float32)
        )

    @classmethod
    def of_numbers(cls, y: Ints | Floats, max_rows: int = NO_LIMIT) -> Self:
        order = np.argsort(y, kind="stable")
        centre = float(y[order[len(y) // 2]])
        deviations = y[order].astype(np.float64) - centre
        spread = float(np.abs(deviations).mean()) or 1.0
        starts, drawn = np.array([0, len(y)]), np.array([min(math.ceil(REGRESSION_SHARE * len(y)), max_rows)])
        return cls(order, deviations / spread, starts, drawn, np.zeros(0, dtype=np.float32), centre, spread)
