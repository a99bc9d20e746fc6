"""Ranking selectors across data sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

import numpy as np

from fsbench.analysis import rank_tests, statistics
from fsbench.analysis.boards import Board, by_task
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import denoised
from fsbench.analysis.results import Result, mean_of_known
from fsbench.analysis.statistics import Interval
from fsbench.data.target import Task
from fsbench.records.schema import SelectorCard


@dataclass(frozen=True)
class Margin:
    """One selector against another over several data sets."""

    intervals: dict[Task, Interval]
    """The points of the two tasks are never averaged together."""
    wins: int
    ties: int
    losses: int

    @property
    def counts(self) -> str:
        return f"{self.wins} / {self.ties} / {self.losses}"


def margin(contests: Sequence[Contest], label: str, rival: str) -> Margin | None:
    """Compare where the rival finished, so that its failures flatter nobody. Our own failures are losses."""
    shared = [contest for contest in contests if label in contest.cards and rival in contest.results]
    if label == rival or not any(label in contest.results for contest in shared):
        return None
    intervals = {
        task: statistics.across([contest.lead(label, rival) for contest in group])
        for task, group in by_task(shared).items()
    }
    signs = [one.merit(one.lead(label, rival).sign) if label in one.results else -1 for one in shared]
    return Margin(intervals, signs.count(1), signs.count(0), signs.count(-1))


@dataclass(frozen=True, eq=False)
class Entry:
    """One selector's line in the standings."""

    card: SelectorCard
    contests: Sequence[Contest]
    rank: float | None
    """The mean rank. All features have none: they are not a selection."""

    @property
    def label(self) -> str:
        return self.card.label

    @cached_property
    def results(self) -> list[Result]:
        return [contest.results[self.label] for contest in self.contests if self.label in contest.results]

    def unfinished(self, task: Task | None = None) -> list[Contest]:
        """Return the data sets, of one task or of both, on which it has no result."""
        return [
            contest
            for contest in self.contests
            if self.label not in contest.results and task in (None, contest.data.task)
        ]

    @cached_property
    def scores(self) -> dict[Task, float]:
        return {
            task: denoised(fmean(contest.counted_score(self.label) for contest in group))
            for task, group in by_task(self.contests).items()
        }

    @cached_property
    def gain(self) -> Margin | None:
        chance = next((contest.chance for contest in self.contests if contest.chance), None)
        return margin(self.contests, self.label, chance.label) if chance else None

    def measure(self, name: str) -> float | None:
        return mean_of_known(result.mean(name) for result in self.results)

    @property
    def times(self) -> list[float]:
        """The CPU seconds of one ranking on each data set."""
        return [result.seconds for result in self.results if result.seconds is not None]

    @property
    def seconds(self) -> float | None:
        return median(self.times) if self.times else None


class Standings:
    """The selectors that were run on every one of `contests`, best first."""

    def __init__(self, board: Board, contests: Sequence[Contest], learner: int | None = None) -> None:
        """With `learner`, the ranks follow the scores of the learner at that place alone."""
        self.board = board
        self.contests = contests
        self.tasks = by_task(contests)
        present = [card for card in board.cards.values() if all(card.label in one.cards for one in contests)]
        cards = [card for card in present if card.reference != "whole"]
        merits = [[_merit(contest, card.label, learner) for card in cards] for contest in contests]
        self._ranks = rank_tests.ranks(np.array(merits, dtype=float))
        means = self._ranks.mean(axis=0)
        entries = [Entry(card, contests, denoised(rank)) for card, rank in zip(cards, means, strict=True)]
        self.ranked = sorted(entries, key=self._order)
        self.entries = self.ranked + [Entry(card, contests, None) for card in present if card not in cards]
        self.contestants = [entry for entry in self.ranked if not entry.card.reference]

    def _order(self, entry: Entry) -> tuple[float, ...]:
        return entry.rank or 0, *(-group[0].merit(entry.scores[task]) for task, group in self.tasks.items())

    def place(self, entry: Entry) -> int | None:
        """Equals share a place."""
        if entry.rank is None:
            return None
        return 1 + sum(self._order(other) < self._order(entry) for other in self.ranked)

    def entry(self, label: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.label == label), None)

    @property
    def all_cards(self) -> list[SelectorCard]:
        """Every selector of the board: those of this table in its order, and then the others."""
        labels = dict.fromkeys([*(entry.label for entry in self.entries), *self.board.cards])
        return [self.board.cards[label] for label in labels]

    @property
    def testable(self) -> bool:
        return len(self.contests) >= rank_tests.FEWEST_DATA_SETS and len(self.ranked) > 1

    @cached_property
    def friedman(self) -> float:
        return rank_tests.friedman(self._ranks)

    @property
    def differ(self) -> bool:
        return self.testable and self.friedman < statistics.LEVEL

    @property
    def critical_difference(self) -> float:
        return rank_tests.critical_difference(len(self.ranked), len(self.contests))


def _merit(contest: Contest, label: str, learner: int | None) -> float:
    """A cell without a result ranks last."""
    result = contest.results.get(label)
    return contest.merit(result.score_with(learner)) if result else -np.inf


def main_standings(board: Board) -> Standings:
    """Return the table that leads a page, which a submission on some of the data sets does not change.

    Each selector's data sets make a complete table with the others that were run there. The one with the
    most data sets leads, unless it has at most half of the cells of the fullest: one selector on a further
    data set does not displace all the others. The variants of a selector count as one.
    """
    coverages = {
        label: tuple(contest for contest in board.counted if label in contest.cards) for label in board.cards
    }
    contestants = [card for card in board.cards.values() if not card.reference]
    cells = {
        contests: len(contests)
        * len({card.name for card in contestants if set(contests) <= set(coverages[card.label])})
        for contests in coverages.values()
        if contests
    }
    full_enough = [contests for contests in cells if 2 * cells[contests] > max(cells.values())]
    widest = max(full_enough or cells, key=lambda contests: (len(contests), cells[contests]), default=None)
    return Standings(board, widest or board.counted)


def standings_with(main: Standings, label: str) -> Standings | None:
    """Return the main standings if they hold the selector, or else those on its own data sets."""
    if main.entry(label):
        return main
    for candidates in main.contests, main.board.counted:
        if contests := [contest for contest in candidates if label in contest.cards]:
            return Standings(main.board, contests)
    return None
