"""Turning what callers hand over into a float64 matrix and class codes, or saying why not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.errors import InputError

MAX_VALUES = 1_000_000_000
MAX_CLASSES = 1000
# Squares and their sums must stay finite.
MAX_MAGNITUDE = 1e150


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{rows:,} rows x {columns:,} columns would take {rows * columns * 8 / 1e9:,.1f} GB as a dense "
            f"matrix. The limit is {MAX_VALUES * 8 / 1e9:.0f} GB: sample the rows or drop columns first."
        )


def as_matrix(X: Any) -> Floats:
    """Rows by columns, as C-ordered float64. It may hold NaN; see `has_gaps`."""
    if len(shape := getattr(X, "shape", ())) == 2:
        check_size(*shape)
    if hasattr(X, "toarray"):
        X = X.toarray()
    elif hasattr(X, "iloc") and len(shape) == 2:
        for name, dtype in X.dtypes.items():
            if dtype.kind not in "biuf":
                raise InputError(f"Column {name!r} holds {dtype}, not numbers. Encode it or leave it out.")
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
    elif np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        given = np.asarray(X)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"it holds {given.dtype}")
        matrix = np.asarray(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of real numbers: {error}.") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"X must have rows and columns, but its shape is {matrix.shape}.")
    return matrix


def has_gaps(X: Floats, names: Sequence[str] | None = None) -> bool:
    """Whether any cell is NaN. An infinite cell is an error that names it."""
    with np.errstate(all="ignore"):
        if np.vdot(X, X) < MAX_MAGNITUDE**2:
            return False
    for row, column in np.argwhere(np.abs(X) > MAX_MAGNITUDE)[:1]:
        where = repr(names[column]) if names is not None else column
        fault = "infinite" if np.isinf(X[row, column]) else f"{X[row, column]:g}, too large to square"
        raise InputError(
            f"The value in row {row} (counting from 0), column {where} is {fault}. Mend it or leave it empty."
        )
    return bool(np.isnan(X).any())


def filled(train: Floats, *others: Floats) -> list[Floats]:
    """Each matrix, with its gaps filled by the training rows' column medians; 0 where they have no value."""
    medians = np.zeros(train.shape[1])
    known = ~np.isnan(train).all(axis=0)
    medians[known] = np.nanmedian(train[:, known], axis=0)
    return [np.where(np.isnan(X), medians, X) for X in (train, *others)]


def constant_columns(X: Floats) -> Flags:
    """Where max = min. Most columns are ruled out by the first few rows."""
    suspects = np.flatnonzero((X[1:4] == X[0]).all(axis=0))
    start = 4
    while suspects.size and start < len(X):
        suspects = suspects[(X[start : 4 * start, suspects] == X[0, suspects]).all(axis=0)]
        start *= 4
    constant = np.zeros(X.shape[1], dtype=bool)
    constant[suspects] = True
    return constant


def encode_labels(y: Any, rows: int) -> tuple[Any, Ints]:
    """The sorted classes, and each row's index among them."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (rows,):
        raise InputError(
            f"y must hold one label for each of the {rows} rows, but its shape is {labels.shape}."
        )
    if labels.dtype.kind in "fO":
        import pandas as pd

        if (missing := np.flatnonzero(pd.isna(labels))).size:
            raise InputError(f"{missing.size} rows have no label, first row {missing[0]} (counting from 0).")
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise InputError("The labels mix text and numbers. Use one or the other.") from None
    return classes, codes.astype(np.int64, copy=False)


def class_labels(y: Any, rows: int) -> tuple[Any, Ints]:
    """As `encode_labels`, for a target that must be fit for classification."""
    classes, codes = encode_labels(y, rows)
    count = len(classes)
    if count < 2:
        raise InputError(f"The target has only one class, {str(classes[0])!r}. At least two are needed.")
    fractional = classes.dtype.kind == "f" and bool((classes != np.round(classes)).any())
    mostly_alone = count > 20 and 2 * int((np.bincount(codes) == 1).sum()) > count
    if count == rows or (fractional and count > 10) or (mostly_alone and 5 * count > rows):
        spread = "all different" if count == rows else f"{count:,} different ones in {rows:,} rows"
        raise InputError(
            f"The target looks continuous, or like an identifier: its values are {spread}. "
            "fsbench handles classification only, so choose another target or bin this one into classes."
        )
    if count > MAX_CLASSES:
        raise InputError(
            f"The target has {count:,} classes and may be continuous. The limit is {MAX_CLASSES:,}."
        )
    return classes, codes
