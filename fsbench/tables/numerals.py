"""Numbers as people write them: decimal commas, thousands marks, accountants' minus signs and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from fsbench.core.arrays import Flags, Floats
from fsbench.core.errors import InputError
from fsbench.tables.names import listed, tidy
from fsbench.tables.table import Table, factorized

MISSING = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "?", "#N/A", "<NA>", "NULL", "null"})
"""These stand for a missing value in any column. None and - do not, as they are common names of classes."""
_NO_NUMBER = {word.casefold() for word in MISSING} | {"-nan", "none", ".", "-", "--", "missing"}
NO_NUMBER = frozenset(form for word in _NO_NUMBER for form in (word, word.upper(), word.title())) | MISSING
"""These stand for a missing value among numbers, and the parser is told of them."""
_RARELY_NO_NUMBER = {"unknown", "n.a.", "n.a", "not available", "#null!", "..", "...", "---", "\\n"}
NO_MARK = "\x01"
"""As a decimal mark that occurs nowhere, this admits only whole numbers."""

PLAIN = {
    mark: re.compile(rf"[-+]?(?:\d+(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?", re.ASCII)
    for mark in (".", ",", NO_MARK)
}
_GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}(?:(?:{other}\d\d)*|(?:[{other} ']\d{{3}})*)[{other} ']\d{{3}}(?:\{mark}\d*)?"
    )
    for mark, other in ((".", ","), (",", r"\."))
}
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2014": "-", "\u2019": "'"})
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|INR|JPY|CNY|AUD|CAD|Rs\.?"
_WITH_UNIT = re.compile(rf"([-+]?)({_CURRENCY}|) ?([-+]?[\d.,' ]*\d) ?((?!.*\d\d\d\d)[^\d\s.,:+-]\S{{0,9}})?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_ENOUGH_VOTES = 100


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


def stands_for_missing(cell: str) -> bool:
    word = cell.strip().casefold()
    return word in _NO_NUMBER or word in _RARELY_NO_NUMBER


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark that most cells show beyond doubt, if any does."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if ("." in cell or "," in cell) and len(found := _readings(_bare(cell))) == 1:
            votes.update(found.keys())
            if votes.total() == _ENOUGH_VOTES:
                break
    return votes.most_common(1)[0][0] if votes else None


def column_numbers(table: Table, column: int, *, forced: bool = False) -> Parsed:
    """Read a column as numbers, or stop if its decimal mark is in doubt."""
    parsed = parse(table.column(column), table.decimal, forced=forced, doubts_points=table.doubts_points)
    if parsed.doubt and parsed.is_numeric:
        raise InputError(
            f"In the column {table.title(column)!r}, {parsed.doubt} may be a fraction or a whole number with "
            "a thousands mark, and the file does not show which. Give --decimal . or --decimal ,"
        )
    return parsed


def fault(table: Table, column: int, parsed: Parsed) -> str:
    """Say where a column of numbers has something else."""
    row, others = int(parsed.faulty.argmax()), int(parsed.faulty.sum()) - 1
    cell = listed([tidy(table.column(column).iloc[row])])
    more = f", and {others:,} more cells are no numbers" if others else ""
    return f"{table.title(column)!r} holds numbers, but {table.where(row)} has {cell}{more}."


def parse(cells: pd.Series, mark: str | None, *, forced: bool = False, doubts_points: bool = False) -> Parsed:
    """Read a column. Its own cells say which the decimal mark is; failing that, `mark` does."""
    if cells.dtype.kind in "iuf":
        return Parsed(cells.to_numpy(np.float64, na_value=np.nan), np.zeros(len(cells), dtype=bool))
    if pd.api.types.infer_dtype(cells) == "string":
        values = _plain(cells, mark or (NO_MARK if doubts_points else "."))
        if values is not None:
            return Parsed(values, np.zeros(len(cells), dtype=bool))
    spellings, codes = factorized(cells)
    # A spreadsheet's column may mix typed text with true numbers, about which there is no doubt.
    stored = {code: float(cell) for code, cell in enumerate(spellings) if type(cell) in (int, float, Decimal)}
    bare, unit = _without_unit(["" if code in stored else _bare(cell) for code, cell in enumerate(spellings)])
    readings = [_readings(cell) for cell in bare]
    shown = {next(iter(found)) for found in readings if len(found) == 1}
    if not forced and shown:
        mark = shown.pop() if len(shown) == 1 else None
        doubts_points = True
    if unit in ("$", "£", "¥", "₹"):  # Whoever writes these means thousands by 12,500.
        mark = mark or "."
    either = [cell for cell in bare if _EITHER.fullmatch(cell) and (doubts_points or "," in cell)]
    values = np.array([found.get(mark or ".", next(iter(found.values()), np.nan)) for found in readings])
    faulty = np.isnan(values) & ~np.array(list(map(stands_for_missing, bare)), dtype=bool)
    values[list(stored)] = list(stored.values())
    if unit and stored:  # Some cells have the unit and some do not, so it may be another quantity.
        faulty, unit = np.array([not stands_for_missing(cell) for cell in bare]), ""
        values[faulty] = np.nan
    return Parsed(values[codes], faulty[codes], either[0] if either and mark is None else "", unit)


def _plain(cells: pd.Series, mark: str) -> Floats | None:
    """Take the quick way, for a column of nothing but plain numbers and missing values."""
    text = compute.ascii_trim_whitespace(pa.array(cells, pa.string()))
    is_missing = compute.is_in(text, pa.array(NO_NUMBER))
    text = compute.if_else(is_missing, "nan", text)
    if mark != "." and compute.any(compute.match_substring(text, ".")).as_py():
        return None
    try:
        return np.array(compute.replace_substring(text, mark, ".").cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _bare(value: Any) -> str:
    cell = tidy(value)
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
    """Return the cell's value under each decimal mark with which it is a number."""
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
        if stands_for_missing(cell):
            stripped.append(cell)
        elif (match := _WITH_UNIT.fullmatch(cell)) and (match[2] or match[4]) and _readings(match[3]):
            units.add(re.sub(r"(?<=[a-z]{3})s$", "", match[2] + (match[4] or "")))  # 1 year, 2 years
            stripped.append(match[1] + match[3])
        else:
            return cells, ""
    # 12_a is a sample's name, and 3-Mar a date.
    if len(units) == 1 and not (unit := units.pop()).startswith(("_", "/")):
        return stripped, unit
    return cells, ""
