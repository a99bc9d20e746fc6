"""Preparing columns for the compiled learners."""

import numpy as np

from fsbench.core.arrays import Floats


def spaced_rows(X: Floats) -> Floats:
    """Return 27 evenly spaced rows. Some repeat if there are fewer."""
    return X[np.arange(27) * len(X) // 27]


def typical_row(X: Floats) -> Floats:
    """Return a value near each column's median: of the spaced rows, the median of medians of three.

    Inner products lose digits to a column's offset, so the learners subtract this. The mean would not do:
    one huge cell moves it far from all the other rows.
    """
    sample = spaced_rows(X)
    while len(sample) > 1:
        a, b, c = sample.reshape(3, -1, X.shape[1])
        sample = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return np.array(sample[0], dtype=np.float64)


def read_only(X: Floats) -> Floats:
    """Return a C-ordered float64 view, so that one compiled form serves whatever the caller has."""
    view = np.ascontiguousarray(X, dtype=np.float64).view()
    view.flags.writeable = False
    return view
