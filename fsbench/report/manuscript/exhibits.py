"""The tables and figures of a paper, each with its caption."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from fsbench.analysis import rank_tests
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import fixed, seconds
from fsbench.analysis.quantities import MEASURES
from fsbench.analysis.standings import Entry, Standings
from fsbench.analysis.statistics import LEVEL
from fsbench.core.names import slug
from fsbench.report import charts, verdict, wording
from fsbench.report.document import shown_name
from fsbench.report.figures.chart import Chart
from fsbench.report.figures.curves import MOST_COLOURED
from fsbench.report.manuscript.scope import Scope
from fsbench.report.markup import NO_BREAK, Span, Tabular, Text, bold
from fsbench.report.tables import FAILURE_RULE, has_measure, is_unsupervised

BEATEN, AHEAD = "•", "◦"
MARKS = {1: Span(NO_BREAK + BEATEN), 0: Span(NO_BREAK + AHEAD, "phantom"), -1: Span(NO_BREAK + AHEAD)}


@dataclass(frozen=True)
class Exhibit:
    name: str
    content: Tabular | Chart
    caption: str


def tables(scope: Scope) -> Iterator[Exhibit]:
    standings = scope.standings
    yield _data_sets(standings.contests)
    yield _scores(scope, None)
    if len(standings.board.learner_titles) > 1 and standings.contests[0].quantity.name not in MEASURES:
        yield from (_scores(scope, learner) for learner in range(len(standings.board.learner_titles)))
    for task, contests in standings.tasks.items():
        # The test weighs differences across data sets, so it cannot take them in the targets' own units.
        source = standings if contests[0].quantity.unit else scope.by_headline
        if len(contests) > 1 and len(source.ranked) > 1:
            name = f"wilcoxon-{task}" if len(standings.tasks) > 1 else "wilcoxon"
            yield _wilcoxon(name, Standings(source.board, source.tasks[task]), scope.highlight)
    yield _costs(standings, scope.highlight)


def figures(scope: Scope) -> Iterator[Exhibit]:
    standings, highlight = scope.standings, scope.highlight
    if len(standings.contests) > 1 and len(standings.ranked) > 1:
        caption = f"Mean ranks. {verdict.rank_test(standings)} A bar joins those that are not told apart."
        yield Exhibit("critical-difference", charts.critical_differences(standings, highlight), caption)
    if chart := charts.rank_against_time(standings, highlight):
        yield Exhibit("rank-against-time", chart, "Mean rank against the time to rank the features.")
    # A selector has the same colour and marker in every figure.
    ranked = sorted(standings.contestants, key=lambda entry: entry.label != highlight)
    coloured = [entry.label for entry in ranked[:MOST_COLOURED]]
    for contest in (scope.by_headline if standings.board.is_search else standings).contests:
        name, subject = f"curves-{slug(contest.title)}", f"{contest.quantity.heading} on {contest.title}"
        if contest.is_optimistic:
            caption = f"{subject}, with the parameters that are best on the test rows at each size."
            yield Exhibit(name, charts.share_curves(contest, coloured, highlight), caption)
        elif contest.results and not contest.is_search:
            curves = charts.size_curves(contest, coloured, highlight, bands=True)
            caption = f"{subject} against the number of features."
            if any(curve.spread is not None for curve in curves.curves):
                caption += f" Bands are one standard deviation over {_replicates([contest])}."
            yield Exhibit(name, curves, caption)


def _name(entry: Entry, highlight: str) -> Span:
    if entry.card.reference:
        return Span(shown_name(entry.card), "italic")
    return bold(shown_name(entry.card), entry.label == highlight)


def _replicates(contests: Sequence[Contest]) -> str:
    if contests[0].quantity.name in MEASURES:
        return "seeds"
    return "the folds of all seeds" if len(contests[0].seeds) > 1 else "folds"


def _data_sets(contests: Sequence[Contest]) -> Exhibit:
    lines = [
        [
            contest.title,
            f"{contest.kind}, synthetic" if contest.data.about.synthetic else contest.kind,
            f"{contest.data.rows:,}",
            f"{contest.data.features:,}",
            str(len(contest.data.classes) or ""),
            contest.data.splits,
        ]
        for contest in contests
    ]
    table = Tabular(["Data set", "Kind", "Rows", "Features", "Classes", "Splits"], lines, left=(0, 1, 5))
    return Exhibit("data-sets", table, "The data sets.")


def _scores(scope: Scope, learner: int | None) -> Exhibit:
    """Tabulate data sets by selectors, with one learner or the mean of all."""
    board, contests = scope.standings.board, scope.standings.contests
    standings = Standings(board, contests, learner)
    focus = scope.standings.entry(scope.highlight) or scope.standings.contestants[0]
    entries = sorted(scope.standings.entries, key=lambda one: (one is not focus, bool(one.card.reference)))
    lines: list[list[Text]] = []
    rules = []
    for task, group in standings.tasks.items():
        lines += [[one.title, *(_score(one, entry, focus, learner) for entry in entries)] for one in group]
        if len(group) > 1 and group[0].quantity.unit:
            title = f"Mean, {task}" if len(standings.tasks) > 1 else "Mean"
            rules.append(len(lines))
            lines.append([title, *(_mean(group, entry, learner) for entry in entries)])
        rules.append(len(lines))
    ranks = {entry.label: fixed(entry.rank, 2) for entry in standings.ranked}
    lines.append(["Mean rank", *(ranks.get(entry.label, "") for entry in entries)])

    caption = f"The {wording.metrics_of(contests)}"
    if learner is not None:
        caption += f" with {board.learner_titles[learner]}"
    caption += f": the mean ± the standard deviation over {_replicates(contests)}, where there are several. "
    caption += "The best selector on each data set is bold."
    if _is_tested(contests[0]):
        lines.append(
            ["Wins / ties / losses", *(_counts(contests, entry, focus, learner) for entry in entries)]
        )
        caption += (
            f" {shown_name(focus.card)} is significantly better ({BEATEN}) or worse ({AHEAD}) than a "
            "marked entry, and the last line counts its wins, ties and losses."
        )
    if any(entry.unfinished() for entry in entries):
        caption += f" {FAILURE_RULE}"
    caption += f" {wording.words_for(contests).warning}"
    table = Tabular(["Data set", *(_name(entry, scope.highlight) for entry in entries)], lines, rules=rules)
    name = "scores" if learner is None else f"scores-{slug(contests[0].learners[learner].name)}"
    return Exhibit(name, table, caption.strip())


def _is_tested(contest: Contest) -> bool:
    """A measure has no value for each fold, and a score picked on the test rows has no honest interval."""
    return contest.quantity.name not in MEASURES and not contest.is_optimistic


def _sign(contest: Contest, entry: Entry, focus: Entry, learner: int | None) -> int:
    """Return 1 if the selector in focus is significantly better, and -1 if it is worse or has no result."""
    own, other = contest.results.get(focus.label), contest.results[entry.label]
    return int(contest.merit(own.lead_over(other, learner).sign)) if own else -1


def _score(contest: Contest, entry: Entry, focus: Entry, learner: int | None) -> Text:
    if entry.label not in contest.results:
        return contest.fault(entry.label).status
    result, quantity = contest.results[entry.label], contest.quantity
    score, spread = result.score_with(learner), result.spread(learner)
    subsets = [one for one in contest.results.values() if one is not contest.whole]
    is_best = result in subsets and score == max(
        (one.score_with(learner) for one in subsets), key=contest.merit
    )
    text: list[Text] = [bold(quantity.text(score), is_best)]
    if spread is not None:
        text.append(f" ± {quantity.text(spread)}")
    if _is_tested(contest):
        text.append(MARKS[_sign(contest, entry, focus, learner)])
    return text


def _mean(contests: Sequence[Contest], entry: Entry, learner: int | None) -> str:
    mean = contests[0].quantity.text(
        fmean(contest.counted_score(entry.label, learner) for contest in contests)
    )
    return mean if all(entry.label in contest.results for contest in contests) else f"{mean}†"


def _counts(contests: Sequence[Contest], entry: Entry, focus: Entry, learner: int | None) -> str:
    if entry is focus:
        return ""
    signs = [_sign(contest, entry, focus, learner) for contest in contests if entry.label in contest.results]
    return " / ".join(str(signs.count(sign)) for sign in (1, 0, -1))


def _wilcoxon(name: str, standings: Standings, highlight: str) -> Exhibit:
    entries, contests = standings.ranked, standings.contests
    scores = np.array([[contest.counted_score(entry.label) for entry in entries] for contest in contests])
    p_values = rank_tests.pairwise_wilcoxon(scores)
    lines: list[list[Text]] = []
    for row, entry in enumerate(entries[1:], 1):
        tests = [bold("<0.001" if p < 0.001 else fixed(p, 3), p < LEVEL) for p in p_values[row, :row]]
        lines.append([_name(entry, highlight), *tests, *("" for _ in entries[row + 1 :])])
    caption = (
        f"Two-sided Wilcoxon signed-rank tests of {contests[0].quantity.title} over {len(contests)} data "
        f"sets: p-values with Holm's correction for all pairs, bold below {LEVEL}. Selectors are in the "
        "order of their mean rank."
    )
    if len(contests) < rank_tests.FEWEST_FOR_WILCOXON:
        caption += f" No pair can be significant on fewer than {rank_tests.FEWEST_FOR_WILCOXON} data sets."
    return Exhibit(name, Tabular(["", *(_name(entry, highlight) for entry in entries[:-1])], lines), caption)


def _costs(standings: Standings, highlight: str) -> Exhibit:
    names = [name for name in ("stability", "redundancy", "validity") if has_measure(standings, name)]
    lines: list[list[Text]] = [
        [
            _name(entry, highlight),
            "no" if is_unsupervised(entry.card) or entry.card.reference else "yes",
            fixed(entry.rank, 2),
            seconds(entry.seconds),
            seconds(max(entry.times, default=None)),
            *(fixed(entry.measure(name), 2) for name in names),
        ]
        for entry in standings.ranked
    ]
    header = ["Selector", "Supervised", "Mean rank", "Median seconds", "Most seconds"]
    table = Tabular([*header, *(MEASURES[name].heading for name in names)], lines, left=(0, 1))
    caption = "CPU seconds for one ranking over the data sets, on whichever machine computed each result."
    caption += "".join(f" {MEASURES[name].heading} is {MEASURES[name].meaning}." for name in names)
    return Exhibit("time-and-stability", table, caption)
