"""What the standings say, in sentences."""

from collections.abc import Sequence

from fsbench.core.names import canonical
from fsbench.records.schema import SelectorCard
from fsbench.report.boards import Row
from fsbench.report.document import data_set_link, selector_link
from fsbench.report.markup import Text, bold, listed
from fsbench.report.numbers import counted, fixed, percent, probability, seconds, settled
from fsbench.report.standings import Entry, Margin, Standings, margin
from fsbench.report.statistics import FEWEST_DATA_SETS


def scope(standings: Standings) -> Text:
    if len(standings.rows) == 1:
        return ["the synthetic data set " * standings.board.synthetic, data_set_link(standings.rows[0].title)]
    return counted(len(standings.rows), f"{standings.board.kind} data set")


def shaped(card: SelectorCard, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows that had a part in the selector's design, and the others."""
    names = set(map(canonical, card.shaped_by))
    seen = [row for row in rows if {row.origin, canonical(row.data.about.name)} & names]
    return seen, [row for row in rows if row not in seen]


def headline(standings: Standings) -> list[Text]:
    """Which selector to use, whether it beats a random choice, how sure that is and what it costs."""
    finished = [entry for entry in standings.contestants if entry.cells]
    if not finished:
        return [["No selector has a result on ", scope(standings), "."]]
    first = finished[0]
    name = selector_link(first.card, strong=True)
    equals = [selector_link(e.card) for e in finished[1:] if standings.place(e) == standings.place(first)]
    if len(standings.contestants) == 1:
        which: Text = [name, " is the only selector on ", scope(standings)]
    else:
        beside = [", level with ", listed(equals)] if equals else ""
        which = [name, f" is first of {len(standings.contestants)} selectors on ", scope(standings), beside]
    score = f". Its subsets average {percent(first.score)}% balanced accuracy"
    if first.unfinished:
        score += " with failures counted as guessing"
    for entry in standings.entries:
        if entry.card.reference == "whole" and not entry.unfinished:
            score += f"; all features give {percent(entry.score)}%"
    points: list[Text] = [[which, score, "."]]
    if first.gain:
        points.append(_against_chance(first.gain, len(finished), len(standings.rows)))
    if lead := _lead(standings.rows, first, finished[1:]):
        points.append(lead)
    slowest = max(cell.result.seconds for cell in first.cells)
    extreme = f" on the median data set, and {seconds(slowest)} on the slowest"
    cost = bold(f"It takes {seconds(first.seconds)} CPU seconds")
    return [*points, [cost, " to rank the features", extreme * (len(first.cells) > 1), "."]]


def _against_chance(gain: Margin, selectors: int, data_sets: int) -> Text:
    """The first of many selectors looks good on noise too, so its gain has to survive a wider interval."""
    answer, doubt = "It is not shown to beat a random choice", ""
    if gain.interval.sign < 0:
        answer = "It loses to a random choice"
    elif gain.interval.as_best_of(selectors).sign > 0:
        answer = "It beats a random choice"
    elif gain.interval.sign > 0:
        doubt = f", but the best of {selectors} could gain as much by luck"
    tally = f" It wins on {gain.wins}, ties on {gain.ties} and loses on {gain.losses}."
    return [bold(answer), f": {gain.interval} points (95% interval){doubt}.", tally * (data_sets > 1)]


def _lead(rows: Sequence[Row], first: Entry, others: Sequence[Entry]) -> Text:
    """Clear only if it is so over every other selector, not just over the next in rank."""
    leads = [(lead.interval, other) for other in others if (lead := margin(rows, first.label, other.label))]
    if not leads:
        return ""
    doubts = [(interval, other) for interval, other in leads if interval.sign <= 0]
    interval, second = min(doubts or leads, key=lambda pair: settled(pair[0].mean))
    seen, unseen = shaped(first.card, rows)
    answer = "Its lead is not clear" if doubts else "Its lead is clear"
    if seen and not doubts:
        held_out = [margin(unseen, first.label, other.label) for _, other in leads]
        if not all(lead and lead.interval.sign > 0 for lead in held_out):
            answer = "Its lead is clear only with the data that shaped it"
    text: list[Text] = [
        bold(answer),
        f": {interval} points over its closest rival, ",
        selector_link(second.card),
        ".",
    ]
    if seen and (fresh := margin(unseen, first.label, second.label)):
        text.append(f" It was developed on {len(seen)} of these data sets;")
        text.append(f" on the other {len(unseen)} the lead is {fresh.interval}.")
    elif seen:
        text.append(" It was developed on this data, which favours it.")
    return text


def rank_test(standings: Standings) -> Text:
    if len(standings.ranked) < 2:
        return "There is nothing to test with one selector."
    if not standings.testable:
        return (
            f"Too few data sets for a test of the ranks: that takes {FEWEST_DATA_SETS}, "
            f"and here there {'is' if len(standings.rows) == 1 else 'are'} {len(standings.rows)}."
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
