"""Columns of numbers that measure nothing: row numbers, subject codes and dates.

In a file that is sorted by class, or collected one class after the other, they predict perfectly.
"""

import re

import numpy as np

from fsbench.core.arrays import Flags, Floats

_ID_WORD = r"(?i:id|uuid|identifier)"
_CODE = re.compile(
    rf"(?:^|[\W_]){_ID_WORD}$|^{_ID_WORD}[\s_][^\d]|[a-z](?:Id|ID)$"
    r"|(?i:^(?:subject|patient|participant|sample|row|record|case|customer|user)[\W_]?(?:id|no\.?|nr\.?|num|number|#)$)"
    r"|(?i:^(?:subject|patient|participant|mrn)$)"
)
_COUNTER = re.compile(
    r"(?i:index|idx|level_0|row|sample|record|case|no\.?|nr\.?|#|s/?n|serial|key|unnamed: ?\d+.*)"
)
_DATE = re.compile(r"(?i:(?:^|[\W_])(?:date|datum|datetime|timestamp|dob|birthdate)(?:$|[\W_]))|[a-z]Date$")
_OCCASION = re.compile(r"(?i:date|day|time|visit|when|birth|admi|created|updated|start|end$|[\W_](?:at|on)$)")
# Where more columns than this look like counters, they are ranks or counts.
_MOST_BY_VALUE = 3
_SERIAL_DAYS = 36526, 51136  # A spreadsheet's numbers for the years 2000 to 2039.


def has_identifier_name(name: str) -> bool:
    return bool(_CODE.search(name))


def is_padded_code(cell: str) -> bool:
    """Such as the postal code 01234."""
    return len(cell) > 3 and cell[0] == "0" and cell.isdigit() and cell.strip("0") != ""


def hints_at_time(name: str) -> bool:
    return bool(_OCCASION.search(name))


def by_name(name: str, values: Floats, is_corner: bool) -> str | None:
    """`identifier` or `date`, where the column's name says so and its values agree."""
    if is_corner:
        return "identifier"
    is_counter = _COUNTER.fullmatch(name)
    if not (is_counter or _CODE.search(name) or _DATE.search(name)):
        return None
    known = values[~np.isnan(values)]
    if _DATE.search(name):
        return "date" if known.size and known.min() > 10_000 else None
    if (known != np.round(known)).any():
        return None
    # A column that counts the word "subject" in each of many texts is mostly 0.
    most_alike = np.unique(known, return_counts=True)[1].max(initial=0)
    return (
        "identifier" if most_alike <= (max(2, len(known) // 10) if is_counter else len(known) / 2) else None
    )


def by_value(X: Floats) -> tuple[dict[int, str], list[int]]:
    """Columns that count the rows or spell dates, and those that may be a spreadsheet's day numbers."""
    top = X[:32]
    whole = np.flatnonzero((top == np.round(top)).all(axis=0))
    ordered = np.sort(top[:, whole], axis=0)
    is_varied = (np.diff(ordered, axis=0) > 0).all(axis=0)
    counters, dates, serials = [], [], []
    for column in whole[is_varied & (ordered[-1] - ordered[0] <= 2 * len(X))]:
        if _counts_rows(X[:, column], is_first=column == 0):
            counters.append(int(column))
    for column in whole[(ordered[0] >= _SERIAL_DAYS[0]) & (ordered[-1] > ordered[0])]:
        values = X[:, column]
        if _spell_dates(values).all():
            dates.append(int(column))
        elif len(X) >= 10 and _SERIAL_DAYS[0] <= values.min() and values.max() < _SERIAL_DAYS[1]:
            serials.append(int(column))
    found = dict.fromkeys(dates, "date")
    found |= dict.fromkeys(counters if len(counters) <= _MOST_BY_VALUE else (), "identifier")
    return found, serials if len(serials) <= _MOST_BY_VALUE else []


def _counts_rows(values: Floats, is_first: bool) -> bool:
    """All different and close together, so that shuffling or losing some rows does not hide a counter."""
    steps = np.diff(values)
    if (steps == 1).all():
        return len(values) >= (5 if is_first else 10)
    is_rising = bool((steps > 0).all())
    if len(values) < (15 if is_rising else 30) or (values != np.round(values)).any():
        return False
    is_dense = bool(np.ptp(values) <= (2 if is_rising else 1.3) * len(values))
    return is_dense and len(np.unique(values)) == len(values)


def _spell_dates(values: Floats) -> Flags:
    """As in 20240131."""
    with np.errstate(invalid="ignore"):
        year, month, day = values // 10_000, values // 100 % 100, values % 100
    return (year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
