"""Finding the table in a sheet or text file, below any title or export details."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from fsbench.tables.names import loose, tidy
from fsbench.tables.numerals import PLAIN, is_number, stands_for_missing

Row = Sequence[str]
# A wide table shows its layout in its outer columns.
_EDGE = 40


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """Empty names where the table has no header."""
    first: int
    """The index of the first row of data."""
    notes: tuple[str, ...] = ()


def find_layout(
    head: Sequence[Row], wanted: Sequence[str], *, has_header: bool | None = None
) -> Layout | None:
    """Find the header among a file's first rows, given column names that it should hold."""
    filled = [0 if row and row[0].startswith("!") else sum(map(bool, map(str.strip, row))) for row in head]
    counts = list(filter(None, filled))
    # From the lower rows, as a title may hold more commas than the table does.
    most = max(counts[len(counts) // 2 :], default=0)
    full = [index for index, count in enumerate(filled) if 2 * count > most]
    if not full:
        return None
    keys = {loose(name) for name in wanted if not is_number(name)}
    # The header is not below the first two rows of numbers in a row.
    pairs = itertools.pairwise(full)
    end = next((b for a, b in pairs if _is_data(head[a]) and _is_data(head[b]) and b == a + 1), full[-1])
    candidates = [i for i, count in enumerate(filled[: end + 1] if keys else ()) if count > 1 or most == 1]

    def names_it(index: int) -> bool:
        return any(cell in keys for cell in head[index]) or not keys.isdisjoint(map(loose, head[index]))

    if (at := next(filter(names_it, candidates), None)) is not None:
        # Export details or a row of group names may hold a column's name too.
        below = next((i for i in full if i > at and not _numbers(head[i]) and names_it(i)), at)
        at = max(at, below, key=lambda i: len(set(head[i]) - {""}))
    else:
        at = full[0]
        if has_header is None:
            has_header = len(full) == 1 or _heads(head[at], [head[index] for index in full[1:]])
        if not has_header:
            notes = (*_above(filled, at), "The table has no header, so its columns are numbered from 1.")
            return Layout([""] * len(head[at]), at, notes)
    names = [tidy(name).removeprefix('"').removesuffix('"') for name in head[at]]
    names[0] = names[0].removeprefix("# ")
    return Layout(names, at + 1, _above(filled, at))


def _above(filled: list[int], at: int) -> tuple[str, ...]:
    return (f"The table starts in row {at + 1}; the text above it is not used.",) if any(filled[:at]) else ()


def _edges(row: Row) -> list[str]:
    return [cell.strip() for cell in (row if len(row) <= 2 * _EDGE else [*row[:_EDGE], *row[-_EDGE:]])]


def _numbers(row: Row) -> int:
    return sum(map(is_number, _edges(row)))


def _is_data(row: Row) -> bool:
    return _numbers(row) > 1


def _heads(row: Row, rest: list[Row]) -> bool:
    """Say whether a row names the columns: with words above numbers, or by counting up as wavelengths do."""
    below = rest[0]
    if not _numbers(row):
        # In a table of categories alone, a row of data is known by words that come again below it.
        columns = zip(_edges(row), *(_edges(other) for other in rest if other != row), strict=False)
        return 2 * sum(word in lower for word, *lower in columns if word) <= len(_edges(row))
    if not row[0].strip() and below[0].strip():
        return True
    pairs = zip(_edges(row), _edges(below), strict=False)
    if any(
        is_number(lower) and not (is_number(upper) or stands_for_missing(upper)) for upper, lower in pairs
    ):
        return True
    return _counts(row) and not _counts(below)


def _counts(row: Row) -> bool:
    values = [float(cell) for cell in _edges(row) if PLAIN["."].fullmatch(cell)]
    steps = [b - a for a, b in itertools.pairwise(values)]
    if len(steps) >= 2 and values == list(range(len(values))):
        return True
    return len(steps) >= 7 and (min(steps) > 0 or max(steps) < 0)
