"""Turning what callers hand over into a float64 matrix, or saying why that cannot be done."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Floats, Matrix, is_sparse
from fsbench.core.errors import InputError, Skip

MAX_VALUES = 1_000_000_000
MAX_SPARSE_COLUMNS = 50_000_000
# Squares and their sums must stay finite.
MAX_MAGNITUDE = 1e150
DENSE_COPY_SHARE_OF_MEMORY = 0.25

Categories = dict[int, tuple[str, ...]]
"""The levels of each categorical column, by the column's index. Such a column holds indices into them."""


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows x {columns:,} columns would take {rows * columns * 8 / 1e9:,.1f} GB as a dense "
            f"matrix. The limit is {MAX_VALUES * 8 / 1e9:.0f} GB: sample the rows or drop columns first."
        )


def as_features(X: Any) -> tuple[Matrix, Categories]:
    """Return a matrix with one column per feature. A DataFrame's text and categories become level codes."""
    if not _is_frame(X) or all(dtype.kind in "biuf" for dtype in X.dtypes):
        return as_matrix(X), {}
    import pandas as pd

    check_size(*X.shape)
    frame = X.infer_objects()
    matrix, categories = np.empty(X.shape), {}
    numbers = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    matrix[:, numbers] = frame.loc[:, numbers].to_numpy(dtype=np.float64, na_value=np.nan)
    for place in np.flatnonzero(~numbers).tolist():
        column = frame.iloc[:, place]
        if column.dtype.kind in "mMc":
            raise InputError(_not_numbers(column.name, column.dtype))
        content = pd.api.types.infer_dtype(column)
        if content in ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"):
            matrix[:, place] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            codes, levels = pd.factorize(column.astype("string"), sort=True)
            matrix[:, place], categories[place] = np.where(codes < 0, np.nan, codes), tuple(levels)
    return as_matrix(matrix), categories


def as_matrix(X: Any) -> Matrix:
    """Return X as float64. Sparse input stays sparse, and NaN stays too; see `has_missing`."""
    if _is_frame(X) and X.shape[1] and all(getattr(dtype, "fill_value", None) == 0 for dtype in X.dtypes):
        X = X.sparse.to_coo()
    matrix = _as_sparse(X) if is_sparse(X) else _as_array(X)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"X must have rows and columns, but its shape is {matrix.shape}.")
    return matrix


def dense(X: Matrix, needed_by: str) -> Floats:
    """Return X as an array. If a dense copy would not fit in memory, whatever needs it is skipped."""
    if not is_sparse(X):
        return np.asarray(X)
    import psutil

    rows, columns = X.shape
    refusal = Skip(
        f"{needed_by} needs dense input, and {rows:,} rows x {columns:,} columns would take "
        f"{rows * columns * 8 / 1e9:,.1f} GB."
    )
    if rows * columns > min(MAX_VALUES, DENSE_COPY_SHARE_OF_MEMORY * psutil.virtual_memory().total / 8):
        raise refusal
    try:
        return np.asarray(X.toarray(order="C"))
    except MemoryError:
        raise refusal from None


def has_missing(X: Matrix, names: Sequence[str] | None = None) -> bool:
    """Say whether any value is NaN. An infinite one is an error that names it."""
    values = X.data if is_sparse(X) else X.reshape(-1)
    with np.errstate(all="ignore"):
        if np.vdot(values, values) < MAX_MAGNITUDE**2:
            return False
    too_large = np.abs(values) > MAX_MAGNITUDE
    if too_large.any():
        first = int(too_large.argmax())
        if is_sparse(X):
            row, column = int(np.searchsorted(X.indptr, first, side="right")) - 1, int(X.indices[first])
        else:
            row, column = divmod(first, X.shape[1])
        where = repr(names[column]) if names is not None else column
        fault = "infinite" if np.isinf(values[first]) else f"{values[first]:g}, too large to square"
        raise InputError(
            f"The value in row {row} (counting from 0), column {where} is {fault}. Mend it or leave it empty."
        )
    return bool(np.isnan(values).any())


def count_missing(X: Matrix, categories: Categories) -> int:
    """Count the missing numbers. In a category, being missing is one more level."""
    if is_sparse(X):
        return int(np.isnan(X.data).sum())
    return int(np.delete(np.isnan(X).sum(axis=0), list(categories)).sum())


def constant_columns(X: Matrix) -> Flags:
    """Mark the columns that hold one value only."""
    if is_sparse(X):
        return np.asarray(X.max(axis=0).toarray() == X.min(axis=0).toarray()).ravel()
    # Most columns are ruled out by the first few rows.
    suspects = np.flatnonzero((X[1:4] == X[0]).all(axis=0))
    start = 4
    while suspects.size and start < len(X):
        suspects = suspects[(X[start : 4 * start].take(suspects, axis=1) == X[0, suspects]).all(axis=0)]
        start *= 4
    constant = np.zeros(X.shape[1], dtype=bool)
    constant[suspects] = True
    return constant


def _is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def _not_numbers(name: object, dtype: object) -> str:
    return f"Column {name!r} holds {dtype}, not numbers. Encode it or leave it out."


def _as_sparse(X: Any) -> Matrix:
    from scipy.sparse import csr_array

    if X.dtype.kind not in "biuf":
        raise InputError(f"X must be a table of real numbers: it holds {X.dtype}.")
    if X.nnz > MAX_VALUES or X.shape[-1] > MAX_SPARSE_COLUMNS:
        raise InputError(
            f"X has {X.nnz:,} stored values in {X.shape[-1]:,} columns. The limits are {MAX_VALUES:,} and "
            f"{MAX_SPARSE_COLUMNS:,}: sample the rows or drop columns first."
        )
    # One stored form for equal values, so that digests and copies of rows can be read off it.
    matrix = csr_array(X, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _as_array(X: Any) -> Floats:
    if len(shape := getattr(X, "shape", ())) == 2:
        check_size(*shape)
    if _is_frame(X):
        for name, dtype in X.dtypes.items():
            if dtype.kind not in "biuf":
                raise InputError(_not_numbers(name, dtype))
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
    elif np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        given = np.asarray(X)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"it holds {given.dtype}")
        return np.asarray(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of real numbers: {error}.") from None
