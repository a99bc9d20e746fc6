"""Sorting the tidy frame into the data sets that may be compared."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from fsbench.analysis.contests import KINDS, Contest, alphabetical
from fsbench.analysis.results import FrameRows
from fsbench.data.target import Task
from fsbench.records.schema import PROTOCOLS, SelectorCard

if TYPE_CHECKING:
    import pandas as pd

Key = TypeVar("Key")


@dataclass(frozen=True)
class Conditions:
    """What the data sets of one board have in common. The task is not among it."""

    protocol: str
    evaluation: int
    synthetic: bool
    seeds: tuple[int, ...]
    custom_sizes: tuple[int, ...]
    """It is empty for the default sizes, which follow each data set's width."""
    learners: tuple[str, ...]
    """The learners' families, which pair a classifier with a regressor. A plugin stands for itself."""


def conditions_of(contest: Contest) -> Conditions:
    setting = contest.setting
    return Conditions(
        protocol=setting.protocol,
        evaluation=setting.evaluation,
        synthetic=contest.data.about.synthetic,
        seeds=contest.seeds,
        custom_sizes=setting.sizes if setting.custom_sizes else (),
        learners=tuple(one.family or f"{one.name} {one.code}" for one in contest.learners),
    )


@dataclass(frozen=True, eq=False)
class Board:
    """Data sets that may stand in one table: all real or all synthetic, and run in the same way."""

    conditions: Conditions
    contests: list[Contest]

    @property
    def protocol(self) -> str:
        return self.conditions.protocol

    @property
    def nature(self) -> str:
        return "synthetic" if self.conditions.synthetic else "real"

    @property
    def is_search(self) -> bool:
        return any(contest.is_search for contest in self.contests)

    @property
    def is_optimistic(self) -> bool:
        return any(contest.is_optimistic for contest in self.contests)

    @cached_property
    def counted(self) -> list[Contest]:
        """One view of each data set, since two views of one are not two pieces of evidence."""
        chosen = {_plainest(views) for views in grouped(self.contests, lambda one: one.origin).values()}
        return [contest for contest in self.contests if contest in chosen]

    @cached_property
    def cards(self) -> dict[str, SelectorCard]:
        """A card for each selector. One that has a display name is preferred."""
        cards = [card for contest in self.contests for card in contest.tried.values()]
        by_label = {card.label: card for card in sorted(cards, key=lambda card: bool(card.display_name))}
        return {label: by_label[label] for label in sorted(by_label, key=alphabetical)}

    @cached_property
    def learner_titles(self) -> list[str]:
        """A title for each learner, such as `svm / ridge` where the tasks have different ones."""
        by_place = zip(*(group[0].learners for group in by_task(self.contests).values()), strict=True)
        return [" / ".join(dict.fromkeys(learner.name for learner in pair)) for pair in by_place]


def _plainest(views: list[Contest]) -> Contest:
    """Of the views that most selectors were run on, take the one whose extractor has the shortest title."""
    methods = {view: len({card.name for card in view.cards.values()}) for view in views}
    most = max(methods.values())
    return min(
        views, key=lambda view: (bool(view.data.about.variant_of), 2 * methods[view] <= most, len(view.title))
    )


def grouped(contests: Iterable[Contest], key: Callable[[Contest], Key]) -> dict[Key, list[Contest]]:
    groups: defaultdict[Key, list[Contest]] = defaultdict(list)
    for contest in contests:
        groups[key(contest)].append(contest)
    return dict(groups)


def by_task(contests: Iterable[Contest]) -> dict[Task, list[Contest]]:
    """Group the data sets whose scores may be averaged. Classification comes first."""
    return dict(sorted(grouped(contests, lambda contest: contest.data.task).items()))


def by_kind(contests: Iterable[Contest]) -> dict[str, list[Contest]]:
    groups = grouped(contests, lambda contest: contest.kind)
    return {kind: groups[kind] for kind in (*KINDS, *sorted(groups)) if kind in groups}


def boards_of(frame: "pd.DataFrame") -> list[Board]:
    """Order the boards by protocol, newest evaluation, real before synthetic, and size.

    Stale rows are left out, so their cells count as not run.
    """
    frame = frame[frame["status"] != "stale"].sort_values("seed", kind="stable")
    rows = np.asarray(frame.to_records(index=False))
    places = frame.groupby(["title", "data_digest", "protocol", "evaluation", "selector"]).indices
    by_contest: defaultdict[tuple[object, ...], dict[str, FrameRows]] = defaultdict(dict)
    for (*contest, selector), indices in places.items():
        by_contest[tuple(contest)][selector] = rows[indices]
    contests = sorted(map(Contest, by_contest.values()), key=lambda contest: alphabetical(contest.title))
    boards = [Board(*pair) for pair in grouped(contests, conditions_of).items()]
    return sorted(boards, key=_precedence)


def _precedence(board: Board) -> tuple[int, int, bool, int]:
    conditions = board.conditions
    return PROTOCOLS.index(board.protocol), -conditions.evaluation, conditions.synthetic, -len(board.contests)
