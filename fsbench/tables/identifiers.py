"""Columns that measure nothing: row numbers, subject codes and dates.

In a file that is sorted by class, or collected one class after the other, they predict perfectly.
"""

import re

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.tables import vocabulary

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_TEXT = re.compile(
    rf"""(?ix) ^(?!\d.\d\d?.\d$) \d{{1,4}} ([-/.\ ]) (?:\d\d?|[a-z]{{3,9}}) \1 \d{{1,4}}  # 31.01.2024
    | \b\d\d?:[0-5]\d(?!\d) | ^\d{{8}}T\d\d  # 10:30 or 20240131T1030
    | ^(?:19|20)\d\d[-/][01]\d$ | ^\d{{4}}年  # 2024-01
    | \b(?:{_DAY}\.?\ )? {_MONTH} [-\ ] (?:{_DAY},?\ )? \d{{4}}$  # March 3, 2024"""
)
_SERIAL_DAYS = 36526, 51136  # These are a spreadsheet's numbers for the years 2000 to 2039.
# Where more columns than this look like counters or day numbers, they are ranks or counts.
_MOST_BY_VALUE = 3
_TOP_ROWS = 32


def is_padded_code(cell: str) -> bool:
    """The postal code 01234 is one."""
    return len(cell) > 3 and cell[0] == "0" and cell.isdigit() and cell.strip("0") != ""


def are_dates(spellings: list[str]) -> bool:
    return sum(bool(_DATE_TEXT.search(cell)) for cell in spellings[:50]) > 0.7 * len(spellings[:50])


def by_names(names: list[str], X: Floats) -> dict[int, str]:
    """Judge the columns whose names are suspect and whose values bear that out."""
    is_possible = _is_whole(X[:_TOP_ROWS]) | (X[0] > 10_000)
    suspects = [c for c in np.flatnonzero(is_possible).tolist() if vocabulary.SUSPECT.search(names[c])]
    return {c: verdict for c in suspects if (verdict := _by_name(names[c], _known(X[:, c])))}


def by_values(names: list[str], X: Floats) -> dict[int, str]:
    """Judge the columns that count rows, number runs of rows or hold dates, whatever they are called."""
    # The top rows rule out nearly all columns at once.
    whole = np.flatnonzero(_is_whole(X[:_TOP_ROWS]))
    top = X[:_TOP_ROWS, whole]
    ordered = np.sort(top, axis=0)
    is_varied = (np.diff(ordered, axis=0) > 0).all(axis=0) & (ordered[-1] - ordered[0] <= 2 * len(X))
    is_stepped = np.isin(np.diff(top, axis=0), (0, 1)).all(axis=0) & (X[-1, whole] - top[0] >= 9)
    large = whole[ordered[0] >= _SERIAL_DAYS[0]].tolist()

    def unmeasured(columns: np.ndarray) -> list[int]:
        return [column for column in columns.tolist() if names[column] not in vocabulary.QUANTITY]

    counters = [c for c in unmeasured(whole[is_varied]) if _counts_rows(X[:, c], is_first=c == 0)]
    runs = [c for c in unmeasured(whole[is_stepped]) if set(np.unique(np.diff(X[:, c]))) == {0, 1}]
    serials = [c for c in large if _are_day_numbers(_known(X[:, c]))]
    verdicts = {c: "date" for c in large if _spell_dates(_known(X[:, c]))}
    for columns, verdict in (counters, "identifier"), (runs, "perhaps subjects"):
        if len(columns) <= _MOST_BY_VALUE:
            verdicts |= dict.fromkeys(columns, verdict)
    if len(serials) <= _MOST_BY_VALUE:
        verdicts |= {c: "date" if names[c] in vocabulary.OCCASION else "serial" for c in serials}
    return verdicts


def _is_whole(X: Floats) -> np.ndarray:
    return np.asarray(((np.round(X) == X) | np.isnan(X)).all(axis=0))


def _known(values: Floats) -> Floats:
    return np.asarray(values[~np.isnan(values)])


def _by_name(name: str, values: Floats) -> str:
    if not values.size or values.min() < 0:
        return ""
    lowest, highest = values.min(), values.max()
    if name in vocabulary.DATE:
        return "date" if (lowest > 10_000 and highest < _SERIAL_DAYS[1]) or lowest > 1e7 else ""
    counts = np.unique(values, return_counts=True)[1]
    if not _is_whole(values) or len(counts) <= 2:
        return ""
    if name in vocabulary.IDENTIFIER:
        # A column that counts the word "subject" in each of many texts is mostly 0.
        if counts.max() > len(values) / 2 and " " not in vocabulary.words(name):
            return ""
        return "identifier" if counts.max() == 1 else "code"
    if len(counts) < max(5, 0.98 * len(values)):
        return "perhaps subjects" if name in vocabulary.PERHAPS_SUBJECT else ""
    is_running = (np.diff(values) > 0).all() and highest - lowest <= 2 * len(values)
    is_long = (lowest >= 100_000 and highest < 2 * lowest) or lowest >= 1e7
    is_counter = name in vocabulary.COUNTER or (
        name in vocabulary.PERHAPS_COUNTER and (is_running or is_long)
    )
    return "identifier" if is_counter else ""


def _counts_rows(values: Floats, is_first: bool) -> bool:
    """A counter starts at 0, 1 or a number such as 101. Shuffling or losing some rows does not hide it."""
    if (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    steps, start, rows = np.diff(values), values.min(), len(values)
    if (steps == 1).all() and start % 100 <= 1:
        return rows >= (5 if is_first else 10)
    widest, latest_start, fewest_rows = (2 * rows, 3, 15) if (steps > 0).all() else (1.3 * rows, 1, 30)
    # So many different whole numbers in so short a range are no measurement, wherever they start.
    is_counter = rows >= 150 or (0 <= start <= latest_start and rows >= fewest_rows)
    return bool(np.ptp(values) <= widest and is_counter)


def _are_day_numbers(values: Floats) -> bool:
    return len(values) >= 10 and bool(_SERIAL_DAYS[0] <= values.min() < values.max() < _SERIAL_DAYS[1])


def _spell_dates(values: Floats) -> bool:
    """They do so as 20240131 does."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    is_date = (year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return len(values) >= 5 and bool(np.ptp(values) and is_date.all())
