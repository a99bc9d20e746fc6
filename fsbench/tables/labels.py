"""From a column's cells to a target, to groups, or to the levels of a category."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsbench.core.arrays import Flags, Ints
from fsbench.core.errors import InputError
from fsbench.data.target import FEW_VALUES
from fsbench.tables import numerals, vocabulary
from fsbench.tables.names import listed
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, distinct


def is_category(cells: pd.Series) -> bool:
    """Say whether the file itself declares the column to be nominal."""
    return isinstance(cells.dtype, pd.CategoricalDtype)


def is_missing(cells: pd.Series) -> Flags:
    """Mark the cells with no value. Among numbers a dash is none either, and among many nor is `None`."""
    if cells.dtype.kind in "biuf":
        return np.asarray(cells.isna())
    spellings, codes = distinct(cells)
    numbers = np.isfinite(numerals.parse(pd.Series(spellings[:100]), None).values).sum()

    def is_absent(cell: str) -> bool:
        is_no_class = numbers > (FEW_VALUES if cell.isalpha() else 1)
        return cell in numerals.MISSING or (is_no_class and numerals.stands_for_missing(cell))

    return np.array(list(map(is_absent, spellings)), dtype=bool)[codes]


def target(table: Table, column: int, options: TableOptions) -> tuple[Any, str | None]:
    """Return the target and its task. Numbers stay numbers, and unless the task is given it stays open."""
    cells = table.column(column)
    parsed = numerals.column_numbers(table, column, forced=bool(options.decimal))
    numbers = parsed.values
    count = len(np.unique(numbers))
    is_quantity = options.task == "regression" or count > 2 * FEW_VALUES
    if is_quantity and parsed.is_numeric and parsed.faulty.any() and not is_category(cells):
        raise InputError(f"The target {numerals.fault(table, column, parsed)} Mend it or leave it empty.")
    task = options.task or ("classification" if is_category(cells) else None)
    is_dose = bool(parsed.unit) and not is_quantity and count <= FEW_VALUES
    if np.isnan(numbers).any() or is_dose or (task != "regression" and _merges_codes(cells, numbers)):
        case = options.label_case or ("keep" if is_category(cells) else None)
        names, codes = levels(cells, table.title(column), case, table.notes)
        return np.array(names)[codes], task
    if count > FEW_VALUES and (parsed.unit or table.names[column] in vocabulary.QUANTITY):
        task = task or "regression"
    is_whole = (numbers == np.round(numbers)).all() and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if is_whole else numbers, task


def _merges_codes(cells: pd.Series, numbers: Any) -> bool:
    """Say whether reading them as numbers would make one class of codes such as 250.1 and 250.10."""
    fractional = numbers != np.round(numbers)
    count = len(np.unique(numbers[fractional]))
    return count < 20 and count < len(distinct(cells[fractional])[0]) <= 20


def levels(cells: pd.Series, title: str, case: str | None, notes: list[str]) -> tuple[list[str], Ints]:
    """Return the sorted values, with one name for all spellings of each, and each cell's index (or -1).

    `case` says what to do with values that differ only in letter case: `keep` or `ignore` it, merge those
    that are `plainly` one word, or merge those and stop at any others (None).
    """
    spellings, codes = distinct(cells)
    counts = dict(zip(spellings, np.bincount(codes).tolist(), strict=True))
    alike = defaultdict(list)
    for name in sorted(counts.keys() - numerals.MISSING, key=lambda name: (-counts[name], name)):
        alike[_plain(name) if case == "keep" else _plain(name).casefold()].append(name)
    usual = {}
    for forms in (forms for forms in alike.values() if len(forms) > 1):
        if case in ("keep", "ignore") or _is_one_word(forms):
            usual.update(dict.fromkeys(forms[1:], forms[0]))
        elif case is None:
            raise InputError(
                f"In {title!r}, {listed(forms)} differ only in letter case. Give --label-case keep "
                "if they mean different things, or --label-case ignore if they mean the same."
            )
    if usual:
        pairs = ", ".join(f"{odd!r} as {name!r}" for odd, name in list(usual.items())[:5])
        notes.append(f"In {title!r}, other spellings of a value are counted with the usual one: {pairs}.")
    names = sorted(counts.keys() - numerals.MISSING - usual.keys())
    return names, pd.Index(names).get_indexer([usual.get(name, name) for name in spellings])[codes]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).removesuffix(".")


def _is_one_word(forms: list[str]) -> bool:
    """This is not so for genotypes such as Aa and AA, or for single letters."""
    plain = {_plain(form) for form in forms}
    word = min(plain).lower()
    is_long = len(set(filter(str.isalpha, word))) > 2 or word in ("no", "ok", "ill", "off")
    return len(plain) == 1 or (is_long and plain <= {word, word.upper(), word.title(), word.capitalize()})


def groups(table: Table, column: int) -> Ints:
    """Number the groups that the user named. Every row needs one."""
    if (missing := is_missing(table.column(column))).any():
        raise InputError(
            f"--group: {table.title(column)!r} is empty in {missing.sum():,} rows, "
            f"first in {table.where(int(missing.argmax()))}. Every row needs a group."
        )
    return numbered(*distinct(table.column(column)))


def numbered(names: Sequence[str], codes: Ints) -> Ints:
    """Number subjects by first appearance, so that folds do not depend on how a format spells the names.

    Spellings are merged freely, since a subject that is split in two would leak into the test rows.
    A row without a name is a subject of its own.
    """
    places, spellings = pd.factorize(np.array(names, dtype=object))
    keys = np.array(
        [None if name in numerals.MISSING else sample_key(name) for name in spellings], dtype=object
    )
    subjects = pd.factorize(keys)[0][places][codes]
    return np.asarray(pd.factorize(np.where(subjects < 0, -1 - np.arange(len(codes)), subjects))[0])


def sample_key(name: str) -> str:
    """Give the same key to P01 and p01, and to 7, 007 and 7.0."""
    key = _plain(name).casefold()
    number = re.fullmatch(r"0*([0-9]+)(?:\.0+)?", key)
    return number[1] if number else key
