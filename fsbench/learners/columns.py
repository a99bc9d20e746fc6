"""Copying out the columns that a ranking chose."""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled


def centred(X: Floats, rows: Ints, columns: Ints, centre: Floats) -> Floats:
    """X[rows, columns] less the centre. Inner products of uncentred columns lose digits to their offset."""
    out = np.empty((len(rows), len(columns)))
    source = X.view()
    source.flags.writeable = False  # One compiled form then serves read-only and writable input.
    _gather(source, rows, columns.astype(np.uint32), centre[columns], out)
    return out


@compiled
def _gather(X: Floats, rows: Ints, columns: Ints, centre: Floats, out: Floats) -> None:
    for place in range(len(rows)):
        source, target = X[rows[place]], out[place]
        for j in range(len(columns)):
            target[j] = source[columns[j]] - centre[j]
