"""Sorting records into those that may be compared."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fsbench.core.names import canonical
from fsbench.records.schema import Record, SelectorCard, Setting
from fsbench.report.cells import Cell
from fsbench.report.statistics import Interval

PROTOCOLS = ("fair", "tuned", "paper")
NOT_RUN = "not run"


def alphabetical(name: str) -> tuple[str, str]:
    return name.casefold(), name


class Row:
    """One data set under one setting, with every selector that was run on it."""

    def __init__(self, records: list[Record]) -> None:
        ordered = sorted(records, key=lambda record: alphabetical(record.selector.label))
        self.records = {record.selector.label: record for record in ordered}
        self.cells = {label: Cell(r, r.result) for label, r in self.records.items() if r.result is not None}
        self.data = ordered[0].data
        self.setting = ordered[0].setting
        self.title = self.data.about.title
        self.origin = canonical(self.data.about.variant_of or self.data.about.name)
        self.chance = self._reference("chance")
        self.whole = self._reference("whole")
        self._leads: dict[tuple[str, str], Interval] = {}

    def _reference(self, kind: str) -> Cell | None:
        return next((cell for cell in self.cells.values() if cell.record.selector.reference == kind), None)

    def status(self, label: str) -> str:
        return self.records[label].status if label in self.records else NOT_RUN

    @cached_property
    def best_first(self) -> list[Cell]:
        return sorted(self.cells.values(), key=lambda cell: -cell.score)

    @cached_property
    def contestants(self) -> list[Cell]:
        return [cell for cell in self.best_first if not cell.record.selector.reference]

    def counted_score(self, label: str) -> float:
        """In a mean, a cell without a result counts as guessing, so that failing on hard data never pays."""
        if label in self.cells:
            return self.cells[label].score
        return min([1 / len(self.data.classes), *(cell.score for cell in self.cells.values())])

    def lead(self, label: str, rival: str) -> Interval:
        if label not in self.cells or rival not in self.cells:
            return Interval(self.counted_score(label) - self.counted_score(rival))
        if (label, rival) not in self._leads:
            lead = self._leads[label, rival] = self.cells[label].lead_over(self.cells[rival])
            self._leads[rival, label] = replace(lead, mean=-lead.mean)
        return self._leads[label, rival]

    def gain(self, label: str) -> Interval | None:
        """The lead of a finished cell over random orders."""
        if self.chance is None or label == self.chance.label or label not in self.cells:
            return None
        return self.lead(label, self.chance.label)


def _precedence(row: Row) -> tuple[bool, int, int]:
    """A title grows with each qualification of its extractor, so the shortest is the plainest view."""
    return bool(row.data.about.variant_of), -len(row.records), len(row.title)


@dataclass(frozen=True, eq=False)
class Board:
    """Data sets that may be averaged: all real or all synthetic, and run in the same way."""

    setting: Setting
    """Its sizes are empty unless the user set them, as the default ones follow each data set's width."""
    synthetic: bool
    rows: list[Row]

    @property
    def kind(self) -> str:
        return "synthetic" if self.synthetic else "real"

    @cached_property
    def counted(self) -> list[Row]:
        """One row for each underlying data set, since two views of one are not two pieces of evidence."""
        first: dict[str, Row] = {}
        for row in sorted(self.rows, key=_precedence):
            first.setdefault(row.origin, row)
        return [row for row in self.rows if first[row.origin] is row]

    @cached_property
    def cards(self) -> dict[str, SelectorCard]:
        cards = {label: record.selector for row in self.rows for label, record in row.records.items()}
        return {label: cards[label] for label in sorted(cards, key=alphabetical)}


def describe(rows: Sequence[Row]) -> str:
    """How the rows of one board were run."""
    setting, sizes = rows[0].setting, sorted({size for row in rows for size in row.setting.sizes})
    kept = (
        ", ".join(map(str, sizes))
        if setting.custom_sizes or len(sizes) == 1
        else f"{sizes[0]} to {sizes[-1]:,}"
    )
    return f"subsets of {kept} features; {' and '.join(setting.classifiers)}; seed {setting.seed}"


def comparable(setting: Setting) -> Setting:
    return setting if setting.custom_sizes else replace(setting, sizes=())


def boards_of(records: Iterable[Record]) -> list[Board]:
    """By protocol; within one, real data before synthetic, and larger boards first."""
    by_row: defaultdict[tuple[str, str, Setting], list[Record]] = defaultdict(list)
    for record in records:
        by_row[record.data.about.title, record.data.digest, record.setting].append(record)
    by_board: defaultdict[tuple[Setting, bool], list[Row]] = defaultdict(list)
    for row in sorted(map(Row, by_row.values()), key=lambda row: alphabetical(row.title)):
        by_board[comparable(row.setting), row.data.about.synthetic].append(row)
    boards = [Board(setting, synthetic, rows) for (setting, synthetic), rows in by_board.items()]
    return sorted(boards, key=lambda b: (PROTOCOLS.index(b.setting.protocol), b.synthetic, -len(b.rows)))
