"""The form that every format is read into, before any column has a role."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion

Texts: TypeAlias = NDArray[Any]
TEXT = np.dtypes.StringDType()
_UNSEEN = re.compile("\x1b\\[[0-9;]*m|[\x00\u200b\ufeff]")


@dataclass(eq=False, kw_only=True)
class Table:
    names: list[str]
    """One per column; empty where the file gives none."""
    numbers: Floats
    """Rows by columns, with NaN in empty cells and throughout the columns of `text`."""
    text: dict[int, Texts] = field(default_factory=dict)
    """The columns that are not yet known to be numbers, as the file has them."""
    rows: Ints
    """Each row's number in the file, from 1, for messages."""
    row_word: str = "row"
    target: int | None = None
    """The class column, where the format says which it is."""
    group: int | None = None
    samples: int | None = None
    """The column of sample names, where those came from the header or were matched with a label file."""
    categorical: frozenset[int] = frozenset()
    """Text columns that the file declares to be features."""
    index: frozenset[int] = frozenset()
    """Columns that the file declares to be row names."""
    decimal: str | None = None
    """The decimal mark, where the file as a whole shows it."""
    doubts_points: bool = False
    """The file is of a kind in which 1.234 may well be a whole number."""
    named: bool = True
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, names: list[str], columns: Sequence[Any], rows: Ints | None = None, **fields: Any) -> "Table":
        """From one array per column, of numbers or of `TEXT`."""
        count = len(columns[0]) if len(columns) else 0
        numbers = np.full((count, len(names)), np.nan)
        text = {}
        for place, column in enumerate(columns):
            if column.dtype == TEXT:
                text[place] = column
            else:
                numbers[:, place] = column
        numbered = np.arange(1, count + 1) if rows is None else rows
        return cls(names=names, numbers=numbers, text=text, rows=numbered, **fields)

    def cells(self, column: int) -> Texts:
        """A column as text, whatever it holds."""
        return self.text[column] if column in self.text else as_text(self.numbers[:, column])

    def only(self, rows: Flags) -> "Table":
        if rows.all():
            return self
        text = {place: column[rows] for place, column in self.text.items()}
        return replace(self, numbers=self.numbers[rows], text=text, rows=self.rows[rows])

    def blank_rows(self) -> Flags:
        blank = np.asarray(np.isnan(self.numbers[:, -8:]).all(axis=1))
        for cells in self.text.values():
            if blank.any():
                blank[blank] = np.strings.strip(cells[blank]) == ""
        blank[blank] = np.isnan(self.numbers[blank]).all(axis=1)
        return blank

    def add(self, name: str, cells: Texts) -> int:
        """Append a text column, and return its place."""
        self.names = [*self.names, name]
        self.numbers = np.column_stack([self.numbers, np.full(len(cells), np.nan)])
        self.text[len(self.names) - 1] = cells
        return len(self.names) - 1

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def where(self, row: int) -> str:
        return f"{self.row_word} {self.rows[row]}"

    def find(self, wanted: str, option: str) -> int:
        places = find_columns(self.names, wanted)
        if not places:
            hint = suggestion(wanted, self.names[:5000])
            known = listed(map(self.title, range(len(self.names))), 12)
            raise InputError(f"{option}: no column is called {wanted!r}.{hint} The columns are {known}.")
        if len(places) > 1:
            raise InputError(
                f"{option}: {len(places)} columns are called {wanted!r}. "
                f"Give one by its number: {' or '.join(str(place + 1) for place in places[:5])}."
            )
        return places[0]

    def find_all(self, wanted: Iterable[str], option: str) -> set[int]:
        """Each item is a name, or several with commas between them."""
        places = set()
        for item in wanted:
            for name in [item] if find_columns(self.names, item) else filter(str.strip, item.split(",")):
                places.update(find_columns(self.names, name) or [self.find(name, option)])
        return places


def find_columns(names: Sequence[str], wanted: str) -> list[int]:
    """By exact name, else by loose name, else by position."""
    if exact := [place for place, name in enumerate(names) if name == wanted]:
        return exact
    key = loose(wanted)
    if key and (close := [place for place, name in enumerate(names) if loose(name) == key]):
        return close
    ends = {"first": 1, "last": len(names), "-1": len(names)}
    position = re.fullmatch(r"(?:column\s*)?([0-9]{1,9})", wanted.strip().casefold())
    number = int(position[1]) if position else ends.get(wanted.strip().casefold(), 0)
    return [number - 1] if 1 <= number <= len(names) else []


def tidy(text: str) -> str:
    """On one line, with no padding, one form of each accent, and nothing that cannot be seen."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text))
    return " ".join(text.split())


def loose(name: str) -> str:
    if name.isascii() and name.isalnum():  # Far quicker, and a file may have a million names.
        return name.lower()
    return canonical(unicodedata.normalize("NFKC", tidy(name)).replace(" ", ""))


def as_text(values: Any) -> Texts:
    """Numbers as they would be typed: 3, not 3.0, and nothing for NaN."""
    if values.dtype.kind == "f":
        values = ["" if value != value else str(value).removesuffix(".0") for value in values.tolist()]
    return np.asarray(values).astype(TEXT)


def distinct(cells: Texts) -> tuple[list[str], Ints]:
    """The different cells in order of appearance, and each cell's index among them."""
    words = cells.tolist()
    places = {word: place for place, word in enumerate(dict.fromkeys(words))}
    return list(places), np.fromiter(map(places.__getitem__, words), np.int64, len(words))


def listed(names: Iterable[str], most: int = 8) -> str:
    shown = [repr(name if len(name) <= 60 else f"{name[:57]}...") for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Libraries raise all sorts of errors on a damaged file."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        cause = tidy(str(error))[:300] or type(error).__name__
        raise InputError(f"{path.name} cannot be read as {form}, and may be damaged: {cause}") from None
