"""Samples of the rows, for methods whose cost grows faster than their number."""

import numpy as np

from fsbench import Ints


def even_sample(y: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Up to `size` rows, ascending. Classes take turns, so a small class keeps all its rows."""
    shuffled = rng.permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    turns = np.arange(len(y)) - np.searchsorted(y[by_class], y[by_class])
    return np.sort(by_class[np.argsort(turns, kind="stable")[:size]])
