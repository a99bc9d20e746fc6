"""The tables that more than one page shows."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from fsbench.analysis.boards import Board
from fsbench.analysis.contests import Contest, Fault, alphabetical
from fsbench.analysis.numbers import MISSING, fixed, percent, seconds
from fsbench.analysis.standings import Entry, Margin, Standings
from fsbench.data.target import Task
from fsbench.records.schema import SelectorCard
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import NO_BREAK, Span, Tabular, Text, bold, listed, prose

UNSUPERVISED = "‡"
FAILURE_RULE = (
    "† includes a cell without a result. It ranks last, counts as a loss, and enters the means as guessing."
)


def failure_rule(standings: Standings) -> str:
    """Explain the dagger, if the table has one."""
    if standings.board.is_search or not any(entry.unfinished() for entry in standings.entries):
        return ""
    return FAILURE_RULE


def is_unsupervised(card: SelectorCard) -> bool:
    return not card.supervised and not card.reference


def marked_link(card: SelectorCard, strong: bool = False) -> Text:
    """Link to a selector, with a mark if it does not use the target."""
    return [selector_link(card, strong), f"{NO_BREAK}{UNSUPERVISED}" if is_unsupervised(card) else ""]


def score_text(entry: Entry, task: Task) -> str:
    unfinished = entry.unfinished(task)
    if not unfinished:
        return percent(entry.scores[task])
    if any(result.selection.data.task == task for result in entry.results):
        return f"{percent(entry.scores[task])}†"
    return f"{unfinished[0].fault(entry.label).status}†"


def interval_text(margin: Margin | None, task: Task) -> str:
    return str(margin.intervals.get(task, "")) if margin else ""


def score_headers(standings: Standings) -> list[tuple[str, str]]:
    """Return the titles of each task's score and gain."""
    if len(standings.tasks) == 1:
        return [("Score", "Gain over random")]
    first, second = (group[0].quantity for group in standings.tasks.values())
    return [(first.column, "Gain over random"), (second.column, f"Gain in {second.title}")]


def overall_table(standings: Standings, mark_unsupervised: bool = False) -> Tabular:
    """Return the standings of a board whose scores are means over sizes."""
    measures = ["stability"]
    if standings.board.conditions.synthetic and has_measure(standings, "recovery"):
        measures.append("recovery")
    link = marked_link if mark_unsupervised else selector_link
    lines: list[list[Text]] = []
    for entry in standings.entries:
        place = standings.place(entry)
        line: list[Text] = [
            str(place or ""),
            link(entry.card, place == 1),
            fixed(entry.rank) if place else "",
        ]
        for task in standings.tasks:
            line += [score_text(entry, task), interval_text(entry.gain, task)]
        line.append(entry.gain.counts if entry.gain else "")
        of_selection = [*(fixed(entry.measure(name), 2) for name in measures), seconds(entry.seconds)]
        lines.append([*line, *(text if place else "" for text in of_selection)])
    header = ["", "Selector", "Mean rank", *(title for pair in score_headers(standings) for title in pair)]
    header += ["Wins / ties / losses", *map(str.capitalize, measures), "Seconds"]
    return Tabular(header, lines, left=(1,))


def has_measure(standings: Standings, name: str) -> bool:
    return any(entry.measure(name) is not None for entry in standings.ranked)


def search_table(standings: Standings) -> Tabular:
    """Return the standings of a search: each learner's score, and the share of the features it took."""
    columns = [
        (task, group, place, learner)
        for task, group in standings.tasks.items()
        for place, learner in enumerate(group[0].learners)
    ]
    lines = []
    for entry in standings.entries:
        line: list[Text] = [selector_link(entry.card), "" if entry.rank is None else fixed(entry.rank)]
        for task, group, place, _ in columns:
            if unfinished := entry.unfinished(task):
                line += [unfinished[0].fault(entry.label).status, ""]
            else:
                results = [contest.results[entry.label] for contest in group]
                line.append(percent(fmean(result.score_with(place) for result in results), 2))
                line.append(f"{percent(fmean(result.share(place) for result in results), 0)}%")
        lines.append([*line, "" if entry.rank is None else seconds(entry.seconds)])
    header = ["Selector", "Mean rank"]
    for _, group, _, learner in columns:
        header += [f"{group[0].quantity.column}, {learner.name}", "Features"]
    return Tabular([*header, "Seconds"], lines)


def searched(contest: Contest, label: str, learner: int) -> Text:
    """Return the score and, in brackets, the share of the features. The data set's best is bold."""
    if label not in contest.results:
        return contest.fault(label).status
    result = contest.results[label]
    score, best = result.score_with(learner), max(one.score_with(learner) for one in contest.results.values())
    return [bold(percent(score, 2), score == best), f"{NO_BREAK}({percent(result.share(learner), 0)}%)"]


def gain_text(contest: Contest, label: str) -> str:
    if contest.chance is None:
        return MISSING
    return str(contest.gain(label) or "")


def add_faults(
    page: Page, contests: Iterable[tuple[Board, Contest]], level: int = 2, only_run: bool = False
) -> None:
    """List each cell without a result, and why. `only_run` leaves out those that were never tried."""
    places: defaultdict[tuple[Span, Fault], list[Span]] = defaultdict(list)
    for board, contest in contests:
        for label, card in board.cards.items():
            if label not in contest.results and (label in contest.tried or not only_run):
                places[selector_link(card), contest.fault(label)].append(data_set_link(contest.title))
    alike: defaultdict[tuple[tuple[Span, ...], Fault], list[Span]] = defaultdict(list)
    for selector, fault in sorted(places, key=lambda key: alphabetical(key[0].text)):
        alike[tuple(places[selector, fault]), fault].append(selector)
    lines: list[list[Text]] = [
        [listed(selectors, ", "), listed(where, ", "), fault.status, prose(fault.reason)]
        for (where, fault), selectors in alike.items()
    ]
    if lines:
        page.heading("Cells without a result", level)
        page.table(Tabular(["Selector", "Data sets", "Status", "Reason"], lines, left=range(4)))
