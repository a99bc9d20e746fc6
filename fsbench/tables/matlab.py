"""The loader that manifests name for MATLAB files."""

from pathlib import Path

import numpy as np

from fsbench.data.dataset import About, Dataset
from fsbench.tables.formats import reading
from fsbench.tables.formats.matlab import load_matlab
from fsbench.tables.formats.variables import features_and_target, vector
from fsbench.tables.options import TableOptions


def read_matlab(path: Path) -> Dataset:
    """Read a matrix and its classes exactly as stored. No column is left out, and pandas is not needed."""
    with reading(path):
        variables = load_matlab(path)
    X, name = features_and_target(variables, TableOptions())
    assert name is not None
    y = vector(variables[name], name, X.shape)
    if y.dtype.kind == "f" and np.isfinite(y).all() and (y == np.round(y)).all():
        y = y.astype(np.int64)
    return Dataset.of(X, y, task="classification", about=About(name=path.name))
