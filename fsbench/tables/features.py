"""Deciding, column by column, what is a feature."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data.validation import Categories
from fsbench.tables import identifiers, labels, numerals, subjects, vocabulary
from fsbench.tables.names import listed, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, distinct

FEW_LEVELS = 20
MANY_LEVELS = 100
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NOTES = {
    "identifier": "Left out as identifiers: {}.",
    "date": "Left out as dates or times: {}.",
    "text": "Left out as free text or codes: {}. --keep COLUMN makes a category of one.",
    "empty": "Left out as empty: {}.",
    "truth": "Read as 1 for true or yes and 0 for false or no: {}.",
    "unit": "Read without the unit that stands beside each number: {}.",
    "code": "Used as categories, since their numbers are codes: {}.",
    "mixed": "Used as categories, since words or codes stand among their numbers: {}.",
    "serial": "Used as numbers, but in the range of a spreadsheet's dates: {}. If dates, give --drop.",
}
_LEFT_OUT = ("identifier", "date", "text", "empty")


@dataclass(eq=False)
class Features:
    table: Table
    options: TableOptions
    y: Ints
    """The codes of the target's values, by which a subject can be told from a category."""
    verdicts: dict[int, str] = field(default_factory=dict)
    """A key of `_NOTES` for each column that needs a remark."""
    converted: dict[int, Floats] = field(default_factory=dict)
    """The numbers or level codes that stand for a column's cells."""
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)

    def choose(self, excluded: set[int], kept: set[int]) -> list[int]:
        """Return the columns that are features, in the file's order."""
        table = self.table
        excluded = excluded | (table.annotations - kept)
        self.verdicts = dict.fromkeys((table.row_names | self._corner()) - kept - excluded, "identifier")
        text = table.text_columns()
        for column in [column for column in text if column not in excluded and column not in self.verdicts]:
            self._judge_text(column, column in kept)
        numeric = set(table.frame.columns.tolist()) - set(text) | (self.converted.keys() - self.levels.keys())
        self._judge_numbers(sorted(numeric - excluded - self.verdicts.keys()), kept)
        return [
            c for c in range(len(table.names)) if c not in excluded and self.verdicts.get(c) not in _LEFT_OUT
        ]

    def matrix(self, columns: list[int]) -> tuple[Any, Categories]:
        """Return the columns' values, sparse if the table is, and the levels of those that are categories."""
        table = self.table
        categories = {place: self.levels[c] for place, c in enumerate(columns) if c in self.levels}
        if table.sparse_columns is None:
            return self._values(columns), categories
        stored, dense = table.sparse_columns, [column for column in columns if column in table.frame]
        places = {column: stored.shape[1] + place for place, column in enumerate(dense)}
        joined = sparse.hstack([stored, sparse.csr_array(self._values(dense))], format="csr")
        return joined[:, [places.get(column, column) for column in columns]], categories

    def notes(self, unmentioned: set[int]) -> list[str]:
        titles = defaultdict(list)
        for column, verdict in sorted(self.verdicts.items()):
            # A separator at the end of each row makes a column that nobody meant.
            is_unmeant = verdict == "empty" and not self.table.names[column]
            if not is_unmeant and column not in unmentioned:
                titles[verdict].append(self.table.title(column))
        return [note.format(listed(titles[key], 20)) for key, note in _NOTES.items() if titles[key]]

    def _values(self, columns: list[int]) -> Floats:
        converted = {column: self.converted[column] for column in columns if column in self.converted}
        frame = self.table.frame[[column for column in columns if column not in converted]]
        if converted:
            frame = pd.concat([frame, pd.DataFrame(converted, index=frame.index)], axis=1)[columns]
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))

    def _corner(self) -> set[int]:
        """pandas and R leave the header empty above the row names."""
        names = self.table.names
        first_named = next((column for column, name in enumerate(names) if name), 0)
        return set(range(first_named if first_named <= 3 and not self.table.is_matrix else 0))

    def _judge_numbers(self, columns: list[int], kept: set[int]) -> None:
        table, X = self.table, self._values(columns)
        suspects = np.flatnonzero(np.isnan(X[0]))
        found = dict.fromkeys(suspects[np.isnan(X[:, suspects]).all(axis=0)].tolist(), "empty")
        names = [table.names[column] for column in columns]
        if not (table.is_matrix or table.is_prepared):
            found |= identifiers.by_values(names, X)
        if not table.is_matrix:
            found |= identifiers.by_names(names, X)
        for place, verdict in found.items():
            column = columns[place]
            if column in kept:
                continue
            if verdict == "code":
                self._judge_words(column, is_kept=False, remark="code")
            elif verdict != "perhaps subjects":
                self.verdicts[column] = verdict
            elif subjects.are_subjects(names[place], *distinct(table.column(column)), self.y):
                self.verdicts[column] = "identifier"

    def _judge_text(self, column: int, is_kept: bool) -> None:
        table, cells, name = self.table, self.table.frame[column], self.table.names[column]
        if cells.dtype.kind in "mM" and not is_kept:
            self.verdicts[column] = "date"
            return
        # A million names need not all be tried as numbers to see that they are none.
        probe = cells.iloc[:: len(cells) // 500 + 1]
        if labels.is_category(cells) or not _may_be_numbers(numerals.parse(probe, table.decimal)):
            self._judge_words(column, is_kept)
            return
        parsed = numerals.column_numbers(table, column, forced=bool(self.options.decimal))
        if name in vocabulary.IDENTIFIER and (parsed.unit or parsed.faulty.any()):
            self._judge_words(column, is_kept)
        elif parsed.faulty.any():
            if not (is_kept or _are_codes(name, cells, parsed)):
                remedy = "Mend the cell, leave it empty, or leave the column out with --drop."
                raise InputError(f"{numerals.fault(table, column, parsed)} {remedy}")
            self._judge_words(column, is_kept, remark="mixed")
        elif not is_kept and any(identifiers.is_padded_code(tidy(cell)) for cell in probe.tolist()):
            self.verdicts[column] = "identifier"
        else:
            self.converted[column] = parsed.values
            if parsed.unit:
                self.verdicts[column] = "unit"

    def _judge_words(self, column: int, is_kept: bool, remark: str = "") -> None:
        """Make a category of a column, with this remark, unless it is something else."""
        cells = self.table.column(column)
        spellings, codes = distinct(cells)
        words = list(itertools.filterfalse(numerals.MISSING.__contains__, spellings))
        if not words:
            verdict = "empty"
        elif not labels.is_category(cells) and all(cell.casefold() in _TRUTH for cell in words):
            truths = np.array([_TRUTH.get(cell.casefold(), np.nan) for cell in spellings])
            self.converted[column], verdict = truths[codes], "truth"
        elif is_kept or not (verdict := self._unfit_for_category(column, words, spellings, codes)):
            self._make_category(column)
            verdict = remark
        if verdict:
            self.verdicts[column] = verdict

    def _unfit_for_category(self, column: int, words: list[str], spellings: list[str], codes: Ints) -> str:
        cells, name = self.table.column(column), self.table.names[column]
        is_declared, is_many = labels.is_category(cells), len(words) > FEW_LEVELS
        if identifiers.are_dates(words) and (is_many or not is_declared):
            return "date"
        is_prose = sum(cell.count(" ") for cell in words[:50]) > (5 if is_many else 25) * len(words[:50])
        if is_prose or (words[0].startswith(("[", "{")) and cells.dtype == object):
            return "text"
        missing = [spellings.index(cell) for cell in numerals.MISSING.intersection(spellings)]
        filled = len(codes) - int(np.isin(codes, missing).sum())
        rows_per_level = filled / len(words)
        if rows_per_level < 2 if is_many else rows_per_level < 1.3 and not is_declared:
            return "identifier" if 2 * filled > len(cells) else "text"
        if is_many and name in vocabulary.PERSONAL_NAME:
            return "text"
        if subjects.are_subjects(name, spellings, codes, self.y):
            return "identifier"
        return "text" if len(words) > MANY_LEVELS and rows_per_level < 5 and not is_declared else ""

    def _make_category(self, column: int) -> None:
        cells = self.table.column(column)
        case = self.options.label_case or ("keep" if labels.is_category(cells) else "plainly")
        names, codes = labels.levels(cells, self.table.title(column), case, self.table.notes)
        self.converted[column], self.levels[column] = np.where(codes < 0, np.nan, codes), tuple(names)


def _may_be_numbers(parsed: numerals.Parsed) -> bool:
    """Most cells are numbers, or many different ones stand beside a word such as `<0.05` or `ND`."""
    return parsed.is_numeric or len(np.unique(parsed.values[~parsed.faulty])) > FEW_LEVELS


def _are_codes(name: str, cells: pd.Series, parsed: numerals.Parsed) -> bool:
    """Tell codes such as `V45` or a level such as `3+` from mistakes among numbers."""
    odd = distinct(cells[parsed.faulty])[0]
    lettered = sum(cell[0].isalpha() and any(map(str.isdigit, cell)) for cell in odd)
    if 2 * lettered > len(odd) and (len(odd) > 2 or name in vocabulary.CODE):
        return True
    numbers = np.unique(parsed.values[~np.isnan(parsed.values)])
    is_few = len(numbers) <= (FEW_LEVELS if (numbers == np.round(numbers)).all() else FEW_LEVELS // 4)
    is_usual = parsed.faulty.mean() > 0.05 and parsed.faulty.sum() > 2 * len(odd)
    is_error = any(cell.startswith("#") for cell in odd)
    return bool(is_few and is_usual and not is_error) or len(odd) > len(numbers)


def unique_names(names: list[str], notes: list[str]) -> list[str]:
    """Number the names that repeat: TP53, TP53 (2)."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    repeated = listed(name for name, count in seen.items() if count > 1)
    notes.append(f"Names that occur more than once are numbered, from (2): {repeated}.")
    return unique
