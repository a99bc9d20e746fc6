"""What the standings say, in sentences."""

from collections.abc import Sequence

from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import counted, denoised, fixed, percent, probability, seconds
from fsbench.analysis.rank_tests import FEWEST_DATA_SETS
from fsbench.analysis.standings import Entry, Standings, margin
from fsbench.analysis.statistics import Interval
from fsbench.data.target import Task
from fsbench.report.document import selector_link
from fsbench.report.markup import Text, bold, listed
from fsbench.report.wording import scope


def headline(standings: Standings) -> list[Text]:
    """Say which selector leads, whether it beats a random choice, how sure that is and what it costs."""
    finished = [entry for entry in standings.contestants if entry.results]
    if not finished:
        return [["No selector has a result on ", scope(standings), "."]]
    first, *others = finished
    points: list[Text] = [[_which(standings, first, others), ". ", _scores(standings, first)]]
    # With both tasks, each has its own sentences, since their points are never averaged together.
    where = {task: f" on {task}" if len(standings.tasks) > 1 else "" for task in standings.tasks}
    for task, contests in standings.tasks.items():
        points.append(_against_chance(contests, first, len(finished), where[task]))
    for task, contests in standings.tasks.items():
        points.append(_lead(contests, first, others, where[task]))
    return [point for point in (*points, _cost(first)) if point]


def _which(standings: Standings, first: Entry, others: Sequence[Entry]) -> Text:
    name = selector_link(first.card, strong=True)
    if len(standings.contestants) == 1:
        return [name, " is the only selector on ", scope(standings)]
    equals = [selector_link(one.card) for one in others if standings.place(one) == standings.place(first)]
    level = [", level with ", listed(equals)] if equals else ""
    return [name, f" is first of {len(standings.contestants)} selectors on ", scope(standings), level]


def _scores(standings: Standings, first: Entry) -> str:
    def text(entry: Entry, task: Task) -> str:
        score = entry.scores[task]
        return f"{percent(score)}%" if task == "classification" else fixed(score, 3)

    own = [f"{text(first, task)} {group[0].quantity.title}" for task, group in standings.tasks.items()]
    sentence = f"Its subsets average {' and '.join(own)}"
    if first.unfinished():
        sentence += " with failures counted as guessing"
    for entry in standings.entries:
        if entry.card.reference == "whole" and not entry.unfinished():
            sentence += f"; all features give {' and '.join(text(entry, task) for task in standings.tasks)}"
    return f"{sentence}."


def _against_chance(contests: Sequence[Contest], first: Entry, selectors: int, where: str) -> Text:
    """The first of many selectors looks good on noise too, so its gain has to survive a wider interval."""
    gain = Entry(first.card, contests, None).gain
    if gain is None:
        return ""
    (interval,) = gain.intervals.values()
    answer, doubt = "It is not shown to beat a random choice", ""
    if interval.sign < 0:
        answer = "It loses to a random choice"
    elif interval.as_best_of(selectors).sign > 0:
        answer = "It beats a random choice"
    elif interval.sign > 0:
        doubt = f", but the best of {selectors} could gain as much by luck"
    text: list[Text] = [bold(answer + where), f": {interval} points (95% interval){doubt}."]
    if len(contests) > 1:
        text.append(f" It wins on {gain.wins}, ties on {gain.ties} and loses on {gain.losses}.")
    return text


def _leads(
    contests: Sequence[Contest], first: Entry, others: Sequence[Entry]
) -> list[tuple[Interval, Entry]]:
    """Return the lead over each rival on data sets of one task, the smallest first."""
    margins = ((margin(contests, first.label, other.label), other) for other in others)
    leads = [(lead, other) for found, other in margins if found for lead in found.intervals.values()]
    return sorted(leads, key=lambda pair: denoised(pair[0].mean))


def _lead(contests: Sequence[Contest], first: Entry, others: Sequence[Entry], where: str) -> Text:
    """A lead is clear only if it is so over every rival, on the data that did not shape the leader."""
    unseen = [contest for contest in contests if not contest.has_shaped(first.card)]
    on_all, on_unseen = _leads(contests, first, others), _leads(unseen, first, others)
    leads = on_unseen or on_all
    if not leads:
        return ""
    doubts = [pair for pair in leads if pair[0].sign <= 0]
    answer = f"Its lead{where} is {'not clear' if doubts else 'clear'}"
    if all(lead.sign > 0 for lead, _ in on_all) and (doubts or not on_unseen):
        answer = f"Its lead{where} is clear only with the data that shaped it"
    lead, closest = leads[0]
    text: list[Text] = [
        bold(answer),
        f": {lead} points over its closest rival, ",
        selector_link(closest.card),
    ]
    if doubts and doubts[0] is not leads[0]:
        text += [f", and {doubts[0][0]} over ", selector_link(doubts[0][1].card)]
    if not on_unseen:
        text.append(". It was developed on this data, which favours it")
    elif len(unseen) < len(contests):
        text.append(f", on the {counted(len(unseen), 'data set')} that did not shape it")
    return [*text, "."]


def _cost(first: Entry) -> Text:
    if not first.times:
        return ""
    text: list[Text] = [bold(f"It takes {seconds(first.seconds)} CPU seconds"), " to rank the features"]
    if len(first.times) > 1:
        text.append(f" on the median data set, and {seconds(max(first.times))} on the slowest")
    return [*text, "."]


def rank_test(standings: Standings) -> str:
    if len(standings.ranked) < 2:
        return "There is nothing to test with one selector."
    if not standings.testable:
        count = len(standings.contests)
        return (
            f"Too few data sets for a test of the ranks: that takes {FEWEST_DATA_SETS}, "
            f"and here there {'is' if count == 1 else 'are'} {count}."
        )
    p = probability(standings.friedman)
    if not standings.differ:
        return (
            f"Friedman's test finds no difference between the selectors ({p}), so their order may be chance."
        )
    return (
        f"Friedman's test finds that the selectors differ ({p}). Nemenyi's test separates two whose mean "
        f"ranks are more than {fixed(standings.critical_difference)} apart. It sees only ranks and allows "
        "for comparing every pair, so it is more cautious than the intervals."
    )
