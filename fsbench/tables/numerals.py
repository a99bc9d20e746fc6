"""Numbers as people write them: decimal commas, thousands marks, accountants' minus signs and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fsbench.core.arrays import Flags, Floats
from fsbench.tables.table import Texts, distinct, tidy

_GAPS = ("", "na", "n/a", "nan", "-nan", "null", "none", "?", ".", "-", "--", "#n/a", "<na>", "missing")
GAPS = sorted({form for gap in _GAPS for form in (gap, gap.upper(), gap.title())} | {"NaN"})
"""What stands for an empty cell among numbers."""

_AS_NAN = dict.fromkeys(GAPS, "nan")
_EXPONENT = r"(?:[eE][-+]?\d+)?"
PLAIN = {mark: re.compile(rf"[-+]?(?:\d+(?:\{mark}\d*)?|\{mark}\d+){_EXPONENT}", re.ASCII) for mark in ".,"}
_GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}(?:(?:{other}\d\d)*|(?:[{other} ']\d{{3}})*)[{other} ']\d{{3}}(?:\{mark}\d*)?"
    )
    for mark, other in ((".", ","), (",", r"\."))
}
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2014": "-", "\u2019": "'"})
_WITH_UNIT = re.compile(r"([-+]?)([$€£¥₹]?) ?([-+]?[\d.,' ]*\d) ?([^\d\s.,:+-][^\s]{0,9})?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, eq=False)
class Parsed:
    values: Floats
    """NaN where a cell is empty or faulty."""
    faulty: Flags
    """The cells that are neither numbers nor empty."""
    doubt: str = ""
    """A cell such as 1,234, if nothing shows which of its two readings is meant."""
    unit: str = ""

    @property
    def is_numeric(self) -> bool:
        """Most of the filled cells are numbers, so the others are mistakes."""
        return bool(np.count_nonzero(~np.isnan(self.values)) >= np.count_nonzero(self.faulty))


def is_number(cell: str) -> bool:
    return bool(PLAIN["."].fullmatch(cell) or _readings(_bare(cell)))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells show beyond doubt, if any does."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if ("." in cell or "," in cell) and len(found := _readings(_bare(cell))) == 1:
            votes.update(found.keys())
            if votes.total() == 500:
                break
    return votes.most_common(1)[0][0] if votes else None


def parse(cells: Texts, mark: str | None, *, forced: bool = False, doubts_points: bool = False) -> Parsed:
    """Read a column. Its own cells say which the decimal mark is; failing that, `mark` does."""
    if mark is not None or not doubts_points:
        values = _plain(cells, mark or ".")
        if values is not None:
            return Parsed(values, np.zeros(len(cells), dtype=bool))
    spellings, codes = distinct(cells)
    bare, unit = _without_unit([_bare(cell) for cell in spellings])
    readings = [_readings(cell) for cell in bare]
    shown = {next(iter(found)) for found in readings if len(found) == 1}
    if not forced and shown:
        mark = shown.pop() if len(shown) == 1 else None
        doubts_points = True
    either = [cell for cell in bare if _EITHER.fullmatch(cell) and (doubts_points or "," in cell)]
    values = np.array([found.get(mark or ".", next(iter(found.values()), np.nan)) for found in readings])
    faulty = np.isnan(values) & np.array([cell.casefold() not in _GAPS for cell in bare], dtype=bool)
    return Parsed(values[codes], faulty[codes], either[0] if either and mark is None else "", unit)


def _plain(cells: Texts, mark: str) -> Floats | None:
    """The quick way, for a column of nothing but plain numbers and gaps."""
    joined = "\0".join(cells.tolist())
    # Python would read 2024_01 as a number.
    if "_" in joined or (mark == "," and "." in joined):
        return None
    words = joined.replace(mark, ".").split("\0")
    try:
        values = np.array(list(map(float, map(_AS_NAN.get, words, words))))
    except ValueError:
        return None
    return values if len(values) == len(cells) else None


def _bare(cell: str) -> str:
    cell = tidy(cell)
    if not cell.isascii():
        # Full-width digits become plain ones, but 10² must not become 102.
        cell = "".join(
            unicodedata.normalize("NFKC", c) if "\uff00" <= c <= "\uffef" else c
            for c in cell.translate(_SIGNS)
        )
    if cell.startswith("(") and cell.endswith(")"):
        return f"-{cell[1:-1]}"
    return f"-{cell[:-1]}" if cell.endswith("-") and cell[0] != "-" else cell


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    found = {}
    for mark, other in ".,", ",.":
        if PLAIN[mark].fullmatch(cell):
            found[mark] = float(cell.replace(",", "."))
        elif _GROUPED[mark].fullmatch(cell):
            found[mark] = float(re.sub(f"[{other} ']", "", cell).replace(",", "."))
    if not found and cell.casefold().lstrip("+-") in ("inf", "infinity"):
        return dict.fromkeys(".,", float(cell))
    return found


def _without_unit(cells: list[str]) -> tuple[list[str], str]:
    """Take off a unit or currency that every filled cell has."""
    units, stripped = set(), []
    for cell in cells:
        if cell.casefold() in _GAPS:
            stripped.append(cell)
        elif (match := _WITH_UNIT.fullmatch(cell)) and (match[2] or match[4]) and _readings(match[3]):
            units.add(match[2] + (match[4] or ""))
            stripped.append(match[1] + match[3])
        else:
            return cells, ""
    # 12_a is a sample's name, and 3-Mar a date.
    if len(units) == 1 and not (unit := units.pop()).startswith(("_", "/")):
        return stripped, unit
    return cells, ""
