"""How the pages put a protocol, a setting and a group of data sets into words."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fsbench.analysis.boards import by_task
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import counted
from fsbench.analysis.standings import Standings
from fsbench.report.document import data_set_link
from fsbench.report.markup import Text, bold, listed, plain


@dataclass(frozen=True)
class ProtocolWords:
    summary: str
    """Half a line, with a place for the metrics."""
    method: str
    warning: str = ""
    details: Mapping[int, str] = field(default_factory=dict)
    """What a paper should add, by the version of the evaluation."""

    @property
    def explanation(self) -> Text:
        return [bold(self.warning), " ", self.method] if self.warning else self.method


PROTOCOL_WORDS = {
    "fair": ProtocolWords(
        "{} over sizes and learners, with 95% intervals",
        "Features are selected on the training rows only, and nothing is tuned. A score is that of the "
        "test rows, as the mean over subset sizes and learners.",
        details={
            2: "The built-in classifiers weight the classes equally, and features with equal scores are "
            "ordered by the seed."
        },
    ),
    "tuned": ProtocolWords(
        "{} with the size and parameters picked on training rows",
        "The subset size, parameters and neighbours are picked on inner folds of the training rows, and the "
        "score is that of the untouched test rows.",
    ),
    "paper": ProtocolWords(
        "the best {} found on the test rows, which is optimistic",
        "Each is the best score over subset sizes, parameters and neighbours, picked on the test rows, as "
        "many papers do. The best of several random orders shows what that search alone buys.",
        warning="These figures are optimistic.",
    ),
}


def words_for(contests: Sequence[Contest]) -> ProtocolWords:
    return PROTOCOL_WORDS[contests[0].setting.protocol]


def metrics_of(contests: Sequence[Contest]) -> str:
    """Name what the scores are, with their units."""
    quantities = dict.fromkeys(group[0].quantity for group in by_task(contests).values())
    return " or ".join(quantity.title + quantity.unit for quantity in quantities)


def summary_of(contests: Sequence[Contest]) -> str:
    return words_for(contests).summary.format(metrics_of(contests))


def in_words(items: Sequence[object]) -> str:
    return plain(listed(map(str, items)))


def sizes_of(contests: Sequence[Contest]) -> str:
    sizes = sorted({size for contest in contests for size in contest.sizes})
    if contests[0].setting.custom_sizes or len(sizes) < 2:
        narrow = any(len(contest.sizes) < len(sizes) for contest in contests)
        return f"{', '.join(map(str, sizes))} features{', where a data set has as many' if narrow else ''}"
    return f"{sizes[0]} to {sizes[-1]:,} features"


def learners_of(contests: Sequence[Contest]) -> str:
    names = {
        task: in_words([one.name for one in group[0].learners]) for task, group in by_task(contests).items()
    }
    if len(set(names.values())) == 1:
        return next(iter(names.values()))
    return ", ".join(f"{learners} for {task}" for task, learners in names.items())


def seeds_of(contests: Sequence[Contest]) -> str:
    seeds = contests[0].seeds
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {in_words(seeds)}, pooled"


def describe(contests: Sequence[Contest]) -> str:
    """Say how the data sets of one board were run."""
    return f"subsets of {sizes_of(contests)}; {learners_of(contests)}; {seeds_of(contests)}"


def scope(standings: Standings) -> Text:
    """Name the data sets of a table."""
    if len(standings.contests) > 1:
        return counted(len(standings.contests), f"{standings.board.nature} data set")
    link = data_set_link(standings.contests[0].title)
    return ["the synthetic data set ", link] if standings.board.conditions.synthetic else link


def earlier_evaluation(version: int, newest: int) -> str:
    return (
        f"Version {version} of the evaluation made these figures, and version {newest} made the main table. "
        "The two are never compared. Run these data sets again to bring them together."
    )


def search_key(contests: Sequence[Contest]) -> str:
    return (
        f"The figures are {metrics_of(contests)}, with the share of the features that was kept. "
        f"Run with {describe(contests)}."
    )


def value_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
