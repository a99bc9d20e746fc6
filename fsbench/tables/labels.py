"""From a column's cells to classes or groups."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Ints
from fsbench.core.errors import InputError
from fsbench.tables import numerals
from fsbench.tables.table import Table, Texts, distinct, listed, tidy

# Fewer than among numbers: None and - are common names of classes.
_NO_LABEL = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "?", "#N/A", "<NA>", "NULL", "null"})


def is_missing(cells: Texts) -> Flags:
    spellings, codes = distinct(cells)
    return np.array([tidy(cell) in _NO_LABEL for cell in spellings], dtype=bool)[codes]


def classes(table: Table, column: int, case: str | None) -> Any:
    """Numbers if all the labels are, so that 10 sorts after 9 and 1.0 is 1. Otherwise text."""
    cells = table.cells(column)
    parsed = numerals.parse(cells, table.decimal)
    if np.isfinite(parsed.values).all() and not parsed.unit and not _merges_codes(cells, parsed.values):
        is_whole = (parsed.values == np.round(parsed.values)).all() and np.abs(parsed.values).max() < 2**53
        return parsed.values.astype(np.int64) if is_whole else parsed.values
    names, codes = categories(cells, table.title(column), case, table.notes)
    if len(names) > 20 and parsed.is_numeric and parsed.faulty.any():
        row = int(parsed.faulty.argmax())
        raise InputError(f"The target looks continuous, with the text {cells[row]!r} in {table.where(row)}.")
    return np.array(names)[codes]


def _merges_codes(cells: Texts, values: Any) -> bool:
    """Whether reading them as numbers would make one class of codes such as 250.1 and 250.10."""
    fractional = values != np.round(values)
    return (
        len(np.unique(values[fractional]))
        < len({tidy(cell) for cell in distinct(cells[fractional])[0]})
        <= 20
    )


def categories(cells: Texts, title: str, case: str | None, notes: list[str]) -> tuple[list[str], Ints]:
    """One name for all spellings of a value, and each cell's index among the names."""
    spellings, codes = distinct(cells)
    names = [tidy(cell) for cell in spellings]
    counts: dict[str, int] = defaultdict(int)
    for name, count in zip(names, np.bincount(codes), strict=True):
        counts[name] += count
    alike = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        alike[_plain(name) if case == "keep" else _plain(name).casefold()].append(name)
    usual = {}
    for forms in (forms for forms in alike.values() if len(forms) > 1):
        if case is None and not _is_one_word(forms):
            raise InputError(
                f"In {title!r}, {listed(forms)} differ only in letter case. Give --label-case keep "
                "if they mean different things, or --label-case ignore if they mean the same."
            )
        usual.update(dict.fromkeys(forms[1:], forms[0]))
    if usual:
        pairs = ", ".join(f"{odd!r} as {name!r}" for odd, name in list(usual.items())[:5])
        notes.append(f"In {title!r}, other spellings of a value are counted with the usual one: {pairs}.")
    return [usual.get(name, name) for name in names], codes


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).removesuffix(".")


def _is_one_word(forms: list[str]) -> bool:
    """Not so for genotypes such as Aa and AA, or for single letters."""
    plain = {_plain(form) for form in forms}
    word = min(plain).lower()
    is_long = len(set(filter(str.isalpha, word))) > 2 or word in ("no", "ok", "ill", "off")
    return len(plain) == 1 or (is_long and plain <= {word, word.upper(), word.title(), word.capitalize()})


def groups(table: Table, column: int) -> Any:
    """Spellings are merged freely: a subject that is split in two would leak into the test rows."""
    cells = table.cells(column)
    if (missing := is_missing(cells)).any():
        raise InputError(
            f"--group: {table.title(column)!r} is empty in {missing.sum():,} rows, "
            f"first in {table.where(int(missing.argmax()))}. Every row needs a group."
        )
    spellings, codes = distinct(cells)
    keys = [sample_key(cell) for cell in spellings]
    # Numbered by first appearance, so that the folds do not depend on how a format spells the names.
    number = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    return np.array([number[key] for key in keys])[codes]


def sample_key(name: str) -> str:
    """The same for P01 and p01, and for 7, 007 and 7.0."""
    key = _plain(tidy(name)).casefold()
    number = re.fullmatch(r"0*([0-9]+)(?:\.0+)?", key)
    return number[1] if number else key
