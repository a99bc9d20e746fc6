"""Columns that measure nothing: row numbers, subject codes and dates.

In a file that is sorted by class, or collected one class after the other, they predict perfectly.
A name alone is never enough to leave numbers out, and neither is their range: both must agree.
"""

import re

import numpy as np

from fsbench.core.arrays import Floats

# These name a subject even without a word such as `id` after them.
_SUBJECTS = "u?subj(?:ect)?|patient|participant|volunteer|speaker|donor|animal|mouse|rat|molecule|mrn"
_OWNERS = "pat|pt|person|individual|writer|cust(?:omer)?|client|user|member|employee|student|household|child"
_RECORDS = "sample|specimen|row|record|case|account|serial|order|invoice|ticket|policy|encounter|passenger"
_NUMBER = "(?:id|no|nr|nbr|num|number|code|key|name|#)"
_SUBJECT = re.compile(rf"(?:{_SUBJECTS})|(?:.* )?(?:{_SUBJECTS}|{_OWNERS}) ?{_NUMBER}")
_IDENTIFIER = re.compile(rf"(?:.* )?(?:id|uuid|guid|identifier|name|(?:{_RECORDS}) ?{_NUMBER})|id \D.*")
_COUNTER = re.compile(r"index|idx|level 0|row(?: ?names?)?|sample|record|case|#|serial|key|unnamed \d+.*")
_PERHAPS_COUNTER = re.compile(rf"s ?n|[a-z]{{1,8}}id|{_RECORDS}|(?:.* )?(?:no|nr|nbr|num|number|code)")
_QUANTITY = re.compile(r"\b(?:rank|age|score|dose|count|level|size)")
_DATE = re.compile(r"(?<!to )\b(?:date|datum|datetime|timestamp|dob|birthdate)\b")
_OCCASION = re.compile(
    r"(?:(?:first|last) )?(?:visit|when|birth|admi\w+|discharged?|created|updated|day|(?:start|end)(?=.))"
    r"(?: ?(?:day|time|at|on))?"
)
_SUSPECT = re.compile(
    rf"(?i)dat|stamp|dob|id|#|name|n[obru]|code|key|index|level|s.?n$|{_SUBJECTS}|{_RECORDS}"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_TEXT = re.compile(
    rf"(?i)^\d{{1,4}}([-/. ])(?:\d\d?|[a-z]{{3,9}})\1\d{{1,4}}|\b\d\d?:[0-5]\d(?!\d)"
    rf"|^(?:19|20)\d\d[-/][01]\d$|\b(?:{_DAY}\.? )?{_MONTH}[- ](?:{_DAY},? )?\d{{4}}$|^\d{{4}}年"
)
_SERIAL_DAYS = 36526, 51136  # These are a spreadsheet's numbers for the years 2000 to 2039.
# Where more columns than this look like counters or day numbers, they are ranks or counts.
_MOST_BY_VALUE = 3


def words(name: str) -> str:
    """Spell `PatientID` as `patient id`. A gene such as `Igh-Id` stays one word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"-I(?=d$)", "i", name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def names_subjects(name: str) -> bool:
    return bool(_SUBJECT.fullmatch(words(name)))


def names_identifiers(name: str) -> bool:
    return names_subjects(name) or bool(_IDENTIFIER.fullmatch(words(name)))


def is_padded_code(cell: str) -> bool:
    """The postal code 01234 is one."""
    return len(cell) > 3 and cell[0] == "0" and cell.isdigit() and cell.strip("0") != ""


def are_dates(spellings: list[str]) -> bool:
    return sum(bool(_DATE_TEXT.search(cell)) for cell in spellings[:50]) > 0.7 * len(spellings[:50])


def judge_numbers(names: list[str], X: Floats) -> dict[int, str]:
    """Give the verdict `identifier`, `code`, `date` or `serial` on those columns of X that may be one."""
    top = X[:32]
    is_whole = ((top == np.round(top)) | np.isnan(top)).all(axis=0)
    verdicts = {}
    for column, name in enumerate(names):
        is_large = top[0, column] > 10_000
        if (is_whole[column] or is_large) and _SUSPECT.search(name):
            verdicts[column] = _by_name(words(name), X[:, column])
    whole = np.flatnonzero(is_whole)
    ordered = np.sort(top[:, whole], axis=0)
    is_varied = (np.diff(ordered, axis=0) > 0).all(axis=0) & (ordered[-1] - ordered[0] <= 2 * len(X))
    counters = [
        c for c in whole[is_varied].tolist() if _counts_rows(X[:, c], words(names[c]), is_first=c == 0)
    ]
    found = dict.fromkeys(counters if len(counters) <= _MOST_BY_VALUE else (), "identifier")
    serials = []
    for column in whole[ordered[0] >= _SERIAL_DAYS[0]].tolist():
        known = X[:, column][~np.isnan(X[:, column])]
        if len(known) >= 5 and np.ptp(known) and _spell_dates(known):
            found[column] = "date"
        elif len(known) >= 10 and _SERIAL_DAYS[0] <= known.min() < known.max() < _SERIAL_DAYS[1]:
            serials.append(column)
    for column in serials if len(serials) <= _MOST_BY_VALUE else ():
        found[column] = "date" if _OCCASION.fullmatch(words(names[column])) else "serial"
    return found | {column: verdict for column, verdict in verdicts.items() if verdict}


def _by_name(name: str, values: Floats) -> str:
    known = values[~np.isnan(values)]
    if not known.size or known.min() < 0:
        return ""
    if _DATE.search(name):
        is_day_number = known.min() > 10_000 and known.max() < _SERIAL_DAYS[1]
        return "date" if is_day_number or known.min() > 1e7 else ""
    if (known != np.round(known)).any():
        return ""
    counts = np.unique(known, return_counts=True)[1]
    if names_identifiers(name):
        # A column that counts the word "subject" in each of many texts is mostly 0.
        if len(counts) <= 2 or counts.max() > len(known) / 2:
            return ""
        return "identifier" if counts.max() == 1 else "code"
    is_unique = len(counts) >= max(5, 0.98 * len(known))
    if is_unique and _COUNTER.fullmatch(name):
        return "identifier"
    is_running = (np.diff(known) > 0).all() and np.ptp(known) <= 2 * len(known)
    has_one_length = known.min() >= 100_000 and known.max() < 2 * known.min()
    is_long = known.min() >= 1e7
    return (
        "identifier"
        if is_unique and _PERHAPS_COUNTER.fullmatch(name) and (is_running or has_one_length or is_long)
        else ""
    )


def _counts_rows(values: Floats, name: str, is_first: bool) -> bool:
    """A counter starts at 0, 1 or a number such as 101. Shuffling or losing some rows does not hide it."""
    if _QUANTITY.search(name) or (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    steps, start, rows = np.diff(values), values.min(), len(values)
    if (steps == 1).all() and start % 100 <= 1:
        return rows >= (5 if is_first else 10)
    is_rising = bool((steps > 0).all())
    is_dense = np.ptp(values) <= (2 if is_rising else 1.3) * rows
    # So many different whole numbers in so short a range are no measurement, wherever they start.
    is_counter = rows >= 150 or (0 <= start <= (3 if is_rising else 1) and rows >= (15 if is_rising else 30))
    return bool(is_dense and is_counter)


def _spell_dates(values: Floats) -> bool:
    """They do so as 20240131 does."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    return bool(
        ((year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all()
    )
