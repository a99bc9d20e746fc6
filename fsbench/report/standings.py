"""Ranking selectors across data sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

import numpy as np

from fsbench.records.schema import SelectorCard
from fsbench.report import statistics
from fsbench.report.boards import Board, Row
from fsbench.report.cells import Cell, mean_of_known
from fsbench.report.numbers import settled
from fsbench.report.statistics import Interval


@dataclass(frozen=True)
class Margin:
    """One selector against another over several data sets."""

    interval: Interval
    wins: int
    ties: int
    losses: int

    @property
    def tally(self) -> str:
        return f"{self.wins} / {self.ties} / {self.losses}"


def margin(rows: Sequence[Row], label: str, rival: str) -> Margin | None:
    """Over the rows on which the rival finished, so that its failures flatter nobody. Our own are losses."""
    shared = [row for row in rows if label in row.records and rival in row.cells]
    if label == rival or not any(label in row.cells for row in shared):
        return None
    leads = [row.lead(label, rival) for row in shared]
    signs = [lead.sign if label in row.cells else -1 for row, lead in zip(shared, leads, strict=True)]
    return Margin(statistics.across(leads), signs.count(1), signs.count(0), signs.count(-1))


@dataclass(frozen=True, eq=False)
class Entry:
    """One selector's line in the standings."""

    card: SelectorCard
    rows: Sequence[Row]
    rank: float | None
    """The mean rank. All features have none: they are not a selection."""

    @property
    def label(self) -> str:
        return self.card.label

    @cached_property
    def cells(self) -> list[Cell]:
        return [row.cells[self.label] for row in self.rows if self.label in row.cells]

    @property
    def unfinished(self) -> int:
        return len(self.rows) - len(self.cells)

    @cached_property
    def score(self) -> float:
        return settled(fmean(row.counted_score(self.label) for row in self.rows))

    @cached_property
    def gain(self) -> Margin | None:
        chance = next((row.chance for row in self.rows if row.chance), None)
        return margin(self.rows, self.label, chance.label) if chance else None

    def measure(self, name: str) -> float | None:
        return mean_of_known(cell.measure(name) for cell in self.cells)

    @property
    def seconds(self) -> float | None:
        return median(cell.result.seconds for cell in self.cells) if self.cells else None


class Standings:
    """The selectors that were run on every one of `rows`, best first."""

    def __init__(self, board: Board, rows: Sequence[Row]) -> None:
        self.board = board
        self.rows = rows
        present = [card for label, card in board.cards.items() if all(label in row.records for row in rows)]
        cards = [card for card in present if card.reference != "whole"]
        scores = [[r.cells[c.label].score if c.label in r.cells else -1 for c in cards] for r in rows]
        self._ranks = statistics.ranks(np.array(scores, dtype=float))
        means = self._ranks.mean(axis=0)
        entries = [Entry(card, rows, settled(rank)) for card, rank in zip(cards, means, strict=True)]
        self.ranked = sorted(entries, key=self._merit)
        self.entries = self.ranked + [Entry(c, rows, None) for c in present if c.reference == "whole"]
        self.contestants = [entry for entry in self.ranked if not entry.card.reference]

    @staticmethod
    def _merit(entry: Entry) -> tuple[float, float]:
        return entry.rank or 0, -entry.score

    def place(self, entry: Entry) -> int | None:
        """Equals share a place."""
        if entry.rank is None:
            return None
        return 1 + sum(self._merit(other) < self._merit(entry) for other in self.ranked)

    def entry(self, label: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.label == label), None)

    @property
    def testable(self) -> bool:
        return len(self.rows) >= statistics.FEWEST_DATA_SETS and len(self.ranked) > 1

    @property
    def friedman(self) -> float:
        return statistics.friedman(self._ranks)

    @property
    def differ(self) -> bool:
        return self.testable and self.friedman < statistics.LEVEL

    @property
    def critical_difference(self) -> float:
        return statistics.critical_difference(len(self.ranked), len(self.rows))


def common_rows(board: Board) -> list[Row]:
    """The data sets on which every selector was run."""
    labels = [label for label, card in board.cards.items() if card.reference != "whole"]
    return [row for row in board.counted if all(label in row.records for label in labels)]


def standings_of(board: Board) -> list[Standings]:
    """All selectors on the data sets that they share and, if it differs, the largest complete table.

    The first leads the page unless it has under half of the other's data sets: trying a plugin on one data
    set should not overturn the headline.
    """
    coverages = dict.fromkeys(
        tuple(row for row in board.counted if label in row.records) for label in board.cards
    )
    tables = [Standings(board, rows) for rows in coverages if rows]
    largest = max(tables, key=lambda table: (len(table.rows) * len(table.contestants), len(table.rows)))
    common = common_rows(board)
    if not common or len(common) == len(largest.rows):
        return [largest]
    shared = Standings(board, common)
    return [shared, largest] if 2 * len(common) >= len(largest.rows) else [largest, shared]
