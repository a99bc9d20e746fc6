"""Deciding, column by column, what is a feature."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.tables import identifiers, labels, numerals
from fsbench.tables.options import TableOptions
from fsbench.tables.samples import table_numbers
from fsbench.tables.table import Table, Texts, distinct, listed, tidy

MAX_CATEGORIES = 100
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(numerals.GAPS, np.nan)
_DATE = re.compile(r"\d{1,4}([-/. ])(?:\d\d?|[A-Za-z]{3,9})\1\d{1,4}|\d:\d\d|^(?:date|time|duration)\w*\[")
_NOTES = {
    "identifier": "Left out as identifiers: {}.",
    "repeated": "Left out as identifiers: {}. Their values repeat: if they name subjects, give --group.",
    "date": "Left out as dates or times: {}.",
    "text": "Left out as text: {}. --keep COLUMN makes a feature of each of a column's values.",
    "empty": "Left out as empty: {}.",
    "truth": "Read as 1 for true or yes and 0 for false or no: {}.",
    "unit": "Read without the unit that stands beside each number: {}.",
    "encoded": "Made into a feature of 0 and 1 for each value: {}.",
    "serial": "Used as numbers, but in the range of a spreadsheet's dates: {}. If dates, give --drop.",
}
_LEFT_OUT = ("identifier", "repeated", "date", "text", "empty")


def _has_mistakes(parsed: numerals.Parsed, cells: Texts) -> bool:
    """Numbers with some odd cells, unlike codes such as ticket numbers, of which many hold letters."""
    is_code = parsed.faulty.mean() > 0.1 and len(distinct(cells[parsed.faulty])[0]) > 20
    return parsed.is_numeric and not is_code


@dataclass(eq=False)
class Features:
    table: Table
    options: TableOptions
    verdicts: dict[int, str] = field(default_factory=dict)
    """A key of `_NOTES`, for each column that is more than plain numbers."""
    indicators: dict[int, dict[str, Floats]] = field(default_factory=dict)

    def matrix(self, excluded: set[int]) -> tuple[Floats, list[str]]:
        """The features and their names, in the file's order. What was decided goes into the table's notes."""
        table = self.table
        kept = table.find_all(self.options.keep, "--keep")
        candidates = [column for column in range(len(table.names)) if column not in excluded]
        for column in candidates:
            self._judge(column, column in kept)
        self._judge_by_value(excluded | kept)
        used = [column for column in candidates if self.verdicts.get(column) not in _LEFT_OUT]
        self._add_notes()
        if not used:
            raise InputError(" ".join(["No column of numbers is left to select from.", *table.notes]))
        sources = [column for column in used for _ in self.indicators.get(column, "x")]
        validation.check_size(len(table.rows), len(sources))
        X = np.take(table.numbers, sources, axis=1)
        names = [table.title(column) for column in sources]
        for column, made in self.indicators.items():
            for place, (value, flags) in enumerate(made.items(), start=sources.index(column)):
                X[:, place], names[place] = flags, f"{names[place]}={value}"
        for row, place in np.argwhere(np.isinf(X))[:1] if np.isinf(X).any() else ():
            raise InputError(
                f"The value in {table.where(row)} of {names[place]!r} is infinite. Mend it or leave it empty."
            )
        return X, self._unique(names)

    @property
    def identifiers(self) -> list[int]:
        return [column for column, verdict in self.verdicts.items() if verdict in ("identifier", "repeated")]

    def _is_corner(self, column: int) -> bool:
        """pandas and R leave the header empty above the row names."""
        names = self.table.names
        return column < 3 and not any(names[: column + 1]) and any(names)

    def _judge(self, column: int, is_kept: bool) -> None:
        table = self.table
        if (column in table.index or column == table.samples) and not is_kept:
            self._identifier(column)
        elif column in table.text:
            self._judge_text(column, is_kept)
        if not is_kept and column not in self.verdicts:
            verdict = identifiers.by_name(
                table.names[column], table.numbers[:, column], self._is_corner(column)
            )
            if verdict == "identifier" and not np.isnan(table.numbers[:, column]).all():
                self._identifier(column)
            elif verdict == "date":
                self.verdicts[column] = verdict

    def _judge_text(self, column: int, is_kept: bool) -> None:
        table, cells = self.table, self.table.text[column]
        name = table.names[column]
        is_code = not is_kept and (identifiers.has_identifier_name(name) or self._is_corner(column))
        # A million names need not be tried as numbers to see that they are none.
        probe = cells[:: len(cells) // 500 + 1]
        is_worded = len(cells) > 500 and not numerals.parse(probe, table.decimal).is_numeric
        parsed = None if is_worded else table_numbers(table, column, self.options)
        if parsed and not parsed.faulty.any():
            table.numbers[:, column] = parsed.values
            if parsed.unit:
                self.verdicts[column] = "identifier" if is_code else "unit"
            elif not is_kept and any(map(identifiers.is_padded_code, probe.tolist())):
                self._identifier(column)
        elif is_code:
            self._identifier(column)
        elif parsed and _has_mistakes(parsed, cells) and not (is_kept or column in table.categorical):
            row, others = int(parsed.faulty.argmax()), int(parsed.faulty.sum()) - 1
            raise InputError(
                f"{table.title(column)!r} holds numbers, but {table.where(row)} has {listed([cells[row]])}"
                + (f", and {others:,} more cells are no numbers" if others else "")
                + ". Mend the cell, leave it empty, or leave the column out with --drop."
            )
        else:
            self._judge_words(column, is_kept or column in table.categorical)

    def _judge_words(self, column: int, is_kept: bool) -> None:
        cells = self.table.text[column]
        spellings, codes = distinct(cells)
        if all(tidy(cell).casefold() in _TRUTH for cell in spellings):
            truth = np.array([_TRUTH[tidy(cell).casefold()] for cell in spellings])
            self.table.numbers[:, column], self.verdicts[column] = truth[codes], "truth"
        elif is_kept:
            self._encode(column)
        elif 2 * sum(bool(_DATE.search(cell)) for cell in spellings[:50]) > len(spellings[:50]):
            self.verdicts[column] = "date"
        else:
            self.verdicts[column] = "identifier" if len(spellings) == len(cells) else "text"

    def _encode(self, column: int) -> None:
        table, title = self.table, self.table.title(column)
        case = self.options.label_case or ("keep" if column in table.categorical else None)
        names, codes = labels.categories(table.text[column], title, case, table.notes)
        missing = labels.is_missing(table.text[column])
        cells = np.array(names)[codes]
        values = np.unique(cells[~missing])
        if len(values) > MAX_CATEGORIES:
            raise InputError(
                f"{title!r} has {len(values):,} different values, too many to make a feature of each. "
                f"The limit is {MAX_CATEGORIES}: leave it out with --drop."
            )
        # Of two values, each says all about the other.
        values = values[1:] if len(values) == 2 else values
        self.indicators[column] = {
            value: np.where(missing, np.nan, cells == value) for value in values.tolist()
        }
        self.verdicts[column] = "encoded"

    def _identifier(self, column: int) -> None:
        repeats = self.table.group is None and len(distinct(self.table.cells(column))[0]) < len(
            self.table.rows
        )
        self.verdicts[column] = "repeated" if repeats and self.table.names[column] else "identifier"

    def _judge_by_value(self, exempt: set[int]) -> None:
        numbers = self.table.numbers
        found, serials = identifiers.by_value(numbers)
        for column in serials:
            found[column] = "date" if identifiers.hints_at_time(self.table.names[column]) else "serial"
        suspects = np.flatnonzero(np.isnan(numbers[0]))
        found |= dict.fromkeys(suspects[np.isnan(numbers[:, suspects]).all(axis=0)].tolist(), "empty")
        for column, verdict in found.items():
            if column not in exempt:
                self.verdicts.setdefault(column, verdict)

    def _add_notes(self) -> None:
        titles = defaultdict(list)
        for column, verdict in sorted(self.verdicts.items()):
            # A separator at the end of each row makes a column that nobody meant.
            is_unmeant = verdict == "empty" and not self.table.names[column]
            if not is_unmeant and column != self.table.samples:
                titles[verdict].append(self.table.title(column))
        self.table.notes += [
            note.format(listed(titles[key], 20)) for key, note in _NOTES.items() if titles[key]
        ]

    def _unique(self, names: list[str]) -> list[str]:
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
        self.table.notes.append(f"Names that occur more than once are numbered, from (2): {repeated}.")
        return unique
