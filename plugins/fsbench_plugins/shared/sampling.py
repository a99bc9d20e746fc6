"""Samples of the rows, for methods whose cost grows faster than their number."""

from typing import Any

import numpy as np

import fsbench
from fsbench import Ints
from fsbench.core.arrays import Flags

MAX_PAIRS = 10**8
LEAST_ANCHORS = 4000
MAX_OPERATIONS = 1e13
ANCHORS = (
    "Above 10,000 rows, only a seeded sample of at least 4,000 rows look for their neighbours, "
    "among all the rows."
)


def even_sample(y: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Return up to `size` rows, ascending. Classes take turns, so a small class keeps all its rows."""
    shuffled = rng.permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    turns = np.arange(len(y)) - np.searchsorted(y[by_class], y[by_class])
    return np.sort(by_class[np.argsort(turns, kind="stable")[:size]])


def uniform_sample(n: int, size: int, rng: np.random.Generator) -> Ints:
    """Return up to `size` of n rows, ascending."""
    return np.arange(n) if n <= size else np.sort(rng.choice(n, size, replace=False))


def sample_anchors(
    name: str, n: int, pair_cost: int, rng: np.random.Generator
) -> tuple[Flags, tuple[str, ...]]:
    """Mark the rows that look for neighbours, and return the notes that the ranking must carry.

    `pair_cost` is the number of operations that the selector spends on a pair of rows.
    """
    count = min(n, max(MAX_PAIRS // n, LEAST_ANCHORS))
    if count * n * pair_cost > MAX_OPERATIONS:
        raise fsbench.Skip(
            f"{name} compares {count:,} rows with all the others, which is too slow for a table this large. "
            "Run it on a sample of the rows."
        )
    is_anchor = np.zeros(n, dtype=bool)
    is_anchor[uniform_sample(n, count, rng)] = True
    return is_anchor, () if count == n else (ANCHORS,)


def limit_rows(
    X: Any, y: Any, task: str, size: int, rng: np.random.Generator
) -> tuple[Any, Any, tuple[str, ...]]:
    """Return X and y with at most `size` rows, and the notes that a ranking of them must carry."""
    if len(y) <= size:
        return X, y, ()
    note = f"It ran on a seeded sample of {size:,} training rows"
    if task == "regression":
        rows = uniform_sample(len(y), size, rng)
        return X[rows], y[rows], (f"{note}.",)
    rows = even_sample(y, size, rng)
    return X[rows], y[rows], (f"{note}, spread evenly over the classes.",)
