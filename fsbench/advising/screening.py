"""Keeping slips of the pen from deciding a choice: wild values, rows of error codes and mistyped labels.

Features are judged without the target, so nothing here can leak it.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints, is_sparse
from fsbench.data.dataset import Dataset

GAP_OVER_RANGE = 5
"""A value is wild if its gap to the others is this many times their whole range."""
COARSE_GAP_OVER_RANGE = 20
"""This holds instead for a column with fewer than ten values, whose range says less."""
MOST_NAMED = 5
BLOCK_VALUES = 2**21

RowName = Callable[[int], str]


def screened(data: Dataset, row_name: RowName) -> tuple[Dataset, list[str]]:
    """Return the table without its slips, and sentences that name them."""
    X, notes = (data.X, []) if is_sparse(data.X) else _tamed(data, row_name)
    doubtful, reasons = _doubtful_labels(data) if data.classes else _wild_targets(data.y)
    if doubtful.any():
        named = [f"{row_name(row)} {reasons(row)}" for row in np.flatnonzero(doubtful).tolist()]
        notes.append(f"Left out for a target that looks like a slip: {_listed(named)}.")
    if notes:
        data = replace(data, X=X)
    return data.take(np.flatnonzero(~doubtful)) if doubtful.any() else data, notes


def usual_range(column: Floats) -> tuple[float, float]:
    """Return the least and the greatest value that is not wild."""
    values = np.unique(column[~np.isnan(column)])
    if len(values) < 3:
        return -np.inf, np.inf
    low, high = -_last_usual(-values[::-1]), _last_usual(values)
    # What most rows hold is no slip, even if it is a code such as 999 for "never".
    if 2 * np.count_nonzero((column < low) | (column > high)) >= len(column):
        return values[0], values[-1]
    return low, high


def _last_usual(values: Floats) -> float:
    """Walk up the last of the sorted distinct values, and stop before a gap that dwarfs all below it."""
    suspects = max(min(3, len(values) // 4), len(values) // 100, 1)
    first = len(values) - suspects
    floor = values[min(suspects, first - 2)]  # The other end may be wild too.
    factor = GAP_OVER_RANGE if len(values) >= 10 else COARSE_GAP_OVER_RANGE
    below = values[first - 1 : -1]
    jumps = np.flatnonzero(values[first:] - below > factor * (below - floor))
    return float(below[jumps[0]] if jumps.size else values[-1])


def _suspect_columns(data: Dataset) -> Iterator[int]:
    """Yield the numeric columns in which one gap is a large part of the range, but not all of it."""
    width = max(1, BLOCK_VALUES // len(data.y))
    for start in range(0, data.n_features, width):
        ordered = data.X[:, start : start + width].T.copy()
        ordered.sort()
        gaps = np.fmax(np.diff(ordered), 0)  # A gap to a missing value counts as none.
        widest, whole = gaps.max(axis=1, initial=0), gaps.sum(axis=1)
        suspects = start + np.flatnonzero((widest > whole / 5) & (widest < whole))
        yield from (column for column in suspects.tolist() if column not in data.categories)


def _tamed(data: Dataset, row_name: RowName) -> tuple[Floats, list[str]]:
    ranges = {column: usual_range(data.X[:, column]) for column in _suspect_columns(data)}
    wild = {
        c: np.flatnonzero((data.X[:, c] < low) | (data.X[:, c] > high)) for c, (low, high) in ranges.items()
    }
    wild = {column: rows for column, rows in wild.items() if rows.size}
    if not wild:
        return data.X, []
    X, notes = data.X.copy(), []
    if codes := _rows_of_codes(data, wild):
        for row, code in codes.items():
            X[row, X[row] == code] = np.nan
        named = [f"{row_name(row)} holds {code:g} throughout" for row, code in codes.items()]
        notes.append(f"Taken as missing values: {_listed(named)}.")
    alone, several = [], []
    for column, found in wild.items():
        rows, (low, high) = found[~np.isnan(X[found, column])], ranges[column]
        if not rows.size:
            continue
        place = f"{X[rows[0], column]:g} in {row_name(int(rows[0]))} of {data.feature_name(column)!r}"
        if rows.size == 1:
            alone.append(place)
            X[rows, column] = np.nan
        else:  # Several may mark a rare class, so they stay apart from the others.
            several.append(f"{place} and {rows.size - 1:,} more there")
            X[rows, column] = np.clip(X[rows, column], low - (high - low) / 4, high + (high - low) / 4)
    if alone:
        notes.append(f"Wild values, taken as missing: {_listed(alone)}.")
    if several:
        notes.append(f"Wild values, moved to just outside the others' range: {_listed(several)}.")
    return X, notes


def _rows_of_codes(data: Dataset, wild: Mapping[int, Ints]) -> dict[int, float]:
    """Find the rows in which most numbers are one value that is wild in several columns, such as -9999."""
    rows, times = np.unique(np.concatenate(list(wild.values())), return_counts=True)
    numbers = np.delete(np.arange(data.n_features), list(data.categories))
    codes = {}
    for row in rows[times > 1].tolist():
        values, counts = np.unique(data.X[row, numbers], return_counts=True)
        code = values[counts.argmax()]
        holders = (column for column in np.flatnonzero(data.X[row] == code).tolist() if column in wild)
        if 2 * counts.max() > len(numbers) and any(row in wild[column] for column in holders):
            codes[row] = float(code)
    return codes


def _wild_targets(y: Floats) -> tuple[Flags, RowName]:
    low, high = usual_range(y)
    wild = (y < low) | (y > high)
    is_slip = wild.sum() <= max(1, len(y) // 100)
    return wild & is_slip, lambda row: f"has {y[row]:g}, far from all the others"


def _doubtful_labels(data: Dataset) -> tuple[Flags, RowName]:
    """Mark a class of one row, which cannot be both learnt and tested, and a misspelling of a large class."""
    counts = dict(zip(data.classes, np.bincount(data.y).tolist(), strict=True))
    reasons = {}
    for name, count in counts.items():
        larger = [other for other, rows in counts.items() if rows >= 10 * count] if count < 5 else []
        meant = difflib.get_close_matches(name, larger, n=1, cutoff=0.7)
        # Stage 1 and Stage 4, or Type A and Type B, are spelt alike and are two classes.
        if meant and _without_marks(meant[0]) != _without_marks(name):
            reasons[name] = f"has {name!r}, perhaps for {meant[0]!r}"
        elif count == 1:
            reasons[name] = f"is the only one with {name!r}"
    if len(counts) - len(reasons) < 2:
        reasons = {}
    is_doubtful = np.array([name in reasons for name in data.classes])
    return is_doubtful[data.y], lambda row: reasons[data.classes[data.y[row]]]


def _without_marks(label: str) -> str:
    return re.sub(r"\d+|\b(?:[A-Za-z]|[IVX]+)\b|[+-]$", "", label)


def _listed(items: Sequence[str]) -> str:
    more = f"; and {len(items) - MOST_NAMED:,} more" if len(items) > MOST_NAMED else ""
    return "; ".join(items[:MOST_NAMED]) + more
