"""Finding the selectors, data sets and metric that a report is about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from fsbench.analysis.boards import Board, boards_of
from fsbench.analysis.contests import Contest
from fsbench.analysis.quantities import QUANTITIES
from fsbench.analysis.standings import Standings, main_standings
from fsbench.analysis.tidy import with_metric
from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion
from fsbench.records.schema import PROTOCOLS, SelectorCard
from fsbench.registry.parameters import format_spec, parse_spec
from fsbench.report.wording import describe, in_words


@dataclass(frozen=True)
class Scope:
    standings: Standings
    """They follow the metric that was asked for."""
    by_headline: Standings
    """The same selectors under the protocol's own metric."""
    with_variants: Sequence[Contest]
    """The same data sets under the protocol's own metric, with every variant of those selectors."""
    highlight: str
    """The label of the highlighted selector, or nothing."""
    notes: list[str]
    """What the folder holds that the report leaves out."""


def scope_of(
    frame: pd.DataFrame,
    selectors: Sequence[str],
    datasets: Sequence[str],
    highlight: str | None,
    metric: str | None,
    protocol: str | None,
) -> Scope:
    frame = _of_protocol(frame, protocol)
    is_stale = frame["status"] == "stale"
    frame, stale = frame[~is_stale], set(frame["selector"][is_stale])
    cards = {selection.selector.label: selection.selector for selection in frame["selection"]}
    focus = _highlighted(highlight, frame, cards) if highlight else ""
    required = {label for name in selectors for label in _labels(name, frame, cards)} | ({focus} - {""})
    wanted = required if selectors else required | _usual_labels(frame, cards)
    titles = {title for name in datasets for title in _titles(name, frame)}
    if titles:
        frame = frame[frame["title"].isin(titles)]
    references = {label for label, card in cards.items() if card.reference}
    boards = boards_of(frame[frame["selector"].isin(wanted | references)])
    table = _table_of_named_data(boards, required) if titles else _best_table(boards, required)

    frame = frame[frame["title"].isin({contest.title for contest in table.contests})]
    shown = frame[frame["selector"].isin({entry.label for entry in table.entries})]
    by_headline = _standings_of(shown)
    standings = _standings_of(with_metric(shown, _metric_name(metric))) if metric else by_headline
    if lacking := sorted(label for label in required - references if not standings.entry(label)):
        raise InputError(f"{in_words(lacking)} has no {metric} on some of these data sets.")
    names = {entry.card.name for entry in table.contestants}
    variants = frame[frame["selector"].isin({label for label in cards if cards[label].name in names})]
    with_variants = [contest for board in boards_of(variants) for contest in board.contests]
    return Scope(standings, by_headline, with_variants, focus, _notes(boards, standings, stale))


def _of_protocol(frame: pd.DataFrame, protocol: str | None) -> pd.DataFrame:
    present = [name for name in PROTOCOLS if name in set(frame["protocol"][frame["status"] != "stale"])]
    if not present:
        raise InputError("The folder holds no current results. Make some with `fsbench run`.")
    if protocol and protocol not in present:
        raise InputError(f"The folder holds no results under {protocol!r}, only under {in_words(present)}.")
    return frame[frame["protocol"] == (protocol or present[0])]


def _labels(name: str, frame: pd.DataFrame, cards: dict[str, SelectorCard]) -> list[str]:
    """Find a selector by display name or label. A bare name that was only run as variants gives them all."""
    shown = dict(zip(frame["display_name"], frame["selector"], strict=True))
    if found := [label for text, label in shown.items() if text and canonical(text) == canonical(name)]:
        return found
    if name in cards:
        return [name]
    plugin, given = parse_spec(name)
    own = {label: card for label, card in cards.items() if canonical(card.name) == canonical(plugin)}
    exact = [label for label, card in own.items() if label == format_spec(card.name, given)]
    alike = [label for label, card in own.items() if given.items() <= card.parameters.items()]
    if not alike:
        hint = suggestion(name, filter(None, [*cards, *shown]))
        raise InputError(f"The folder holds no current results of a selector called {name!r}.{hint}")
    return exact or alike


def _highlighted(name: str, frame: pd.DataFrame, cards: dict[str, SelectorCard]) -> str:
    labels = _labels(name, frame, cards)
    if len(labels) > 1:
        raise InputError(f"{name!r} could be any of {in_words(sorted(labels))}. Highlight one of them.")
    return labels[0]


def _usual_labels(frame: pd.DataFrame, cards: dict[str, SelectorCard]) -> set[str]:
    """Leave out unnamed variants beside their default, so that a sweep does not crowd the ranks."""
    named = set(frame["selector"][frame["display_name"] != ""])
    return {label for label, card in cards.items() if label == card.name or card.name not in cards} | named


def _titles(name: str, frame: pd.DataFrame) -> set[str]:
    for column in "title", "dataset":
        if found := set(frame["title"][frame[column].map(canonical) == canonical(name)]):
            return found
    hint = suggestion(name, set(frame["title"]))
    raise InputError(f"The folder holds no current results on a data set called {name!r}.{hint}")


def _metric_name(name: str) -> str:
    for known in QUANTITIES:
        if canonical(known) == canonical(name):
            return known
    hint = suggestion(name, QUANTITIES)
    raise InputError(f"No metric is called {name!r}.{hint} There are {in_words(list(QUANTITIES))}.")


def _best_table(boards: Sequence[Board], required: set[str]) -> Standings:
    """Take the first board on which the required selectors meet, and there the data sets that they share."""
    for board in boards:
        for candidates in main_standings(board).contests, board.counted:
            if shared := [contest for contest in candidates if required <= contest.cards.keys()]:
                return Standings(board, shared)
    raise InputError(f"No data set has the results of all of {in_words(sorted(required))}.")


def _table_of_named_data(boards: Sequence[Board], required: set[str]) -> Standings:
    board = _joined(boards)
    for contest in board.counted:
        if lacking := sorted(required - contest.cards.keys()):
            raise InputError(f"{contest.title} has no results of {in_words(lacking)}. Run them there first.")
    return Standings(board, board.counted)


def _joined(boards: Sequence[Board]) -> Board:
    """Real and synthetic data may share a table if the user names both. Other settings may not."""
    for other in boards[1:]:
        if replace(other.conditions, synthetic=boards[0].conditions.synthetic) != boards[0].conditions:
            settings = [
                f"{one.contests[0].title} has {describe(one.contests[:1])}, "
                f"under version {one.conditions.evaluation} of the evaluation"
                for one in (boards[0], other)
            ]
            raise InputError(f"These data sets were not run alike: {'. '.join(settings)}.")
    return Board(boards[0].conditions, [contest for board in boards for contest in board.contests])


def _standings_of(frame: pd.DataFrame) -> Standings:
    board = _joined(boards_of(frame))
    standings = Standings(board, board.contests)
    if not any(entry.results for entry in standings.contestants):
        raise InputError("No selector has a result on all of these data sets. Name some with -s and -d.")
    return standings


def _notes(boards: Sequence[Board], standings: Standings, stale: set[str]) -> list[str]:
    titles = {contest.title for board in boards for contest in board.contests}
    labels = {label for board in boards for label, card in board.cards.items() if not card.reference}
    left_out = {
        "Data sets left out, as they cannot share this table": titles
        - {one.title for one in standings.contests},
        "Selectors left out, as they lack some of its figures": labels
        - {one.label for one in standings.entries},
        "Selectors with stale results, which count as not run": stale,
    }
    return [f"{reason}: {in_words(sorted(names))}." for reason, names in left_out.items() if names]
