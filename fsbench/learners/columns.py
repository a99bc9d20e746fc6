"""Preparing columns for the compiled learners."""

import numpy as np

from fsbench.core.arrays import Floats

SAMPLE_ROWS = 15


def typical_row(X: Floats) -> Floats:
    """Return each column's median over a few evenly spaced rows.

    Inner products lose digits to a column's offset, so the learners subtract this. The mean would not do:
    one huge cell moves it far from all the other rows.
    """
    sample = X[:: max(1, len(X) // SAMPLE_ROWS)]
    return np.sort(sample.T, axis=1)[:, len(sample) // 2].copy()


def read_only(X: Floats) -> Floats:
    """Return a C-ordered float64 view, so that one compiled form serves whatever the caller has."""
    view = np.ascontiguousarray(X, dtype=np.float64).view()
    view.flags.writeable = False
    return view
