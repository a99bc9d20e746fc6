"""Deciding, column by column, what is a feature."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data.validation import Categories
from fsbench.tables import identifiers, labels, numerals, subjects
from fsbench.tables.names import listed, tidy
from fsbench.tables.options import TableOptions
from fsbench.tables.table import Table, distinct

FEW_LEVELS = 20
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NOTES = {
    "identifier": "Left out as identifiers: {}.",
    "date": "Left out as dates or times: {}.",
    "text": "Left out as free text or codes: {}. --keep COLUMN makes a category of one.",
    "empty": "Left out as empty: {}.",
    "truth": "Read as 1 for true or yes and 0 for false or no: {}.",
    "unit": "Read without the unit that stands beside each number: {}.",
    "code": "Used as categories, since their numbers are codes: {}.",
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
        if not table.is_matrix:
            found |= identifiers.judge_numbers([table.names[column] for column in columns], X)
        for column, verdict in ((columns[place], verdict) for place, verdict in found.items()):
            if column not in kept:
                self.verdicts[column] = verdict
                if verdict == "code":
                    self._judge_words(column, is_kept=False)

    def _judge_text(self, column: int, is_kept: bool) -> None:
        table, cells = self.table, self.table.frame[column]
        # A million names need not all be tried as numbers to see that they are none.
        probe = cells.iloc[:: len(cells) // 500 + 1]
        if cells.dtype.kind in "mM" and not is_kept:
            self.verdicts[column] = "date"
        elif labels.is_category(cells) or not _may_be_numbers(numerals.parse(probe, table.decimal)):
            self._judge_words(column, is_kept)
        else:
            parsed = numerals.column_numbers(table, column, forced=bool(self.options.decimal))
            is_identifier = identifiers.names_identifiers(table.names[column])
            is_padded = any(identifiers.is_padded_code(tidy(cell)) for cell in probe.tolist())
            if is_padded and not (is_kept or parsed.faulty.any()):
                self.verdicts[column] = "identifier"
            elif not parsed.faulty.any() and not (parsed.unit and is_identifier):
                self.converted[column] = parsed.values
                if parsed.unit:
                    self.verdicts[column] = "unit"
            elif is_kept or is_identifier or _are_codes(cells, parsed):
                self._judge_words(column, is_kept)
            else:
                row, others = int(parsed.faulty.argmax()), int(parsed.faulty.sum()) - 1
                raise InputError(
                    f"{table.title(column)!r} holds numbers, but {table.where(row)} has "
                    + listed([tidy(cells.iloc[row])])
                    + (f", and {others:,} more cells are no numbers" if others else "")
                    + ". Mend the cell, leave it empty, or leave the column out with --drop."
                )

    def _judge_words(self, column: int, is_kept: bool) -> None:
        cells, name = self.table.column(column), self.table.names[column]
        is_declared = labels.is_category(cells)
        spellings, codes = distinct(cells)
        is_filled = np.array([cell not in numerals.MISSING for cell in spellings])
        words = [cell for cell in spellings if cell not in numerals.MISSING]
        filled = int(is_filled[codes].sum())
        is_many = len(words) > FEW_LEVELS
        is_unique = 2 * len(words) > filled if is_many else len(words) == filled and not is_declared
        is_prose = sum(cell.count(" ") for cell in words[:50]) > (5 if is_many else 25) * len(words[:50])
        if not words:
            self.verdicts[column] = "empty"
        elif not is_declared and all(cell.casefold() in _TRUTH for cell in words):
            self.converted[column] = np.array([_TRUTH.get(cell.casefold(), np.nan) for cell in spellings])[
                codes
            ]
            self.verdicts[column] = "truth"
        elif is_kept:
            self._make_category(column)
        elif identifiers.are_dates(words) and (is_many or not is_declared):
            self.verdicts[column] = "date"
        elif is_prose or (words[0].startswith(("[", "{")) and cells.dtype == object):
            self.verdicts[column] = "text"
        elif is_unique:
            self.verdicts[column] = "identifier" if 2 * filled > len(cells) else "text"
        elif subjects.are_subjects(name, spellings, codes, self.y):
            self.verdicts[column] = "identifier"
        else:
            self._make_category(column)

    def _make_category(self, column: int) -> None:
        cells = self.table.column(column)
        case = self.options.label_case or ("keep" if labels.is_category(cells) else "plainly")
        names, codes = labels.levels(cells, self.table.title(column), case, self.table.notes)
        self.converted[column], self.levels[column] = np.where(codes < 0, np.nan, codes), tuple(names)


def _may_be_numbers(parsed: numerals.Parsed) -> bool:
    """Most cells are numbers, or many different ones stand beside a word such as `<0.05` or `ND`."""
    return parsed.is_numeric or len(np.unique(parsed.values[~parsed.faulty])) > FEW_LEVELS


def _are_codes(cells: pd.Series, parsed: numerals.Parsed) -> bool:
    """Tell codes such as `PC 17599` or a level such as `3+` from mistakes among numbers."""
    odd, share = distinct(cells[parsed.faulty])[0], parsed.faulty.mean()
    lettered = sum(cell[0].isalpha() and any(map(str.isdigit, cell)) for cell in odd)
    if len(odd) > 2 and 2 * lettered > len(odd):
        return bool(share > 0.1 or len(odd) > FEW_LEVELS)
    numbers = np.unique(parsed.values[~np.isnan(parsed.values)])
    is_few = len(numbers) + len(odd) <= FEW_LEVELS // 2 and (numbers == np.round(numbers)).all()
    is_usual = share > 0.05 and parsed.faulty.sum() > 2 * len(odd)
    return bool(is_few and is_usual and not any(cell.startswith("#") for cell in odd)) or len(odd) > len(
        numbers
    )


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
