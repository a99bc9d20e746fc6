"""A page for each selector."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from fsbench.analysis.boards import Board, by_task
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import MISSING, denoised, fixed, percent, seconds
from fsbench.analysis.standings import Standings, margin, standings_with
from fsbench.records.schema import SelectorCard
from fsbench.report import wording
from fsbench.report.document import Page, data_set_link, selector_link, shown_name
from fsbench.report.markup import Tabular, Text, bold, listed, prose
from fsbench.report.tables import failure_rule, gain_text, overall_table, score_text, searched
from fsbench.report.wording import value_text

VERDICTS = {1: "win", 0: "tie", -1: "loss"}


def selector_page(label: str, standings: Sequence[Standings]) -> Page:
    """`standings` are the main ones of every board."""
    tables = [table for table in standings if label in table.board.cards]
    contests = [contest for table in tables for contest in table.board.contests if label in contest.tried]
    card = tables[0].board.cards[label]
    page = Page(selector_link(card).link, shown_name(card))
    _add_facts(page, card)
    usual = Counter(contest.tried[label].code for contest in contests).most_common(1)[0][0]
    if others := [contest for contest in contests if contest.tried[label].code != usual]:
        page.say(bold("Another version of its code"), " made the results on ", _places(others, contests), ".")
    newest = max(table.board.conditions.evaluation for table in tables)
    for table in tables:
        board = table.board
        earlier = ", under an earlier evaluation" if board.conditions.evaluation < newest else ""
        page.heading(f"The {board.protocol} protocol on {board.nature} data{earlier}")
        if board.is_search:
            _add_search(page, board, label)
        else:
            _add_place(page, table, label)
            _add_data_sets(page, board, card)
            if not card.reference:
                _add_margins(page, table, card)
    _add_notes(page, contests, label)
    return page


def _places(some: Sequence[Contest], contests: Sequence[Contest]) -> Text:
    """List data sets, with the protocol where it is not the first one of `contests`."""
    usual = contests[0].setting.protocol
    places = dict.fromkeys((contest.title, contest.setting.protocol) for contest in some)
    return listed([data_set_link(title), "" if name == usual else f" ({name})"] for title, name in places)


def _add_facts(page: Page, card: SelectorCard) -> None:
    page.say(prose(card.summary))
    facts: list[Text] = [[bold("Uses the labels:"), " yes" if card.supervised else " no"]]
    if card.display_name:
        facts.append([bold("Run as:"), " ", card.label])
    if card.citation:
        facts.append([bold("Citation:"), " ", prose(card.citation)])
    if card.shaped_by:
        facts.append(
            [bold("Developed on:"), " ", listed(card.shaped_by), ". Its figures there are favoured."]
        )
    page.bullets(facts)
    lines = [
        [name, value_text(card.parameters.get(name)), ", ".join(map(value_text, card.grid.get(name, ())))]
        for name in sorted({*card.parameters, *card.grid})
    ]
    page.table(Tabular(["Parameter", "Value", "Grid in a search"], lines, left=range(3)))
    if card.departures:
        page.heading("Departures from its paper")
        page.bullets(map(prose, card.departures))


def _add_notes(page: Page, contests: Sequence[Contest], label: str) -> None:
    remarks: defaultdict[str, list[Contest]] = defaultdict(list)
    for contest in contests:
        if label not in contest.results:
            fault = contest.fault(label)
            remarks[f"{fault.status.capitalize()}: {fault.reason}"].append(contest)
        for note in contest.notes.get(label, ()):
            remarks[note].append(contest)
    if remarks:
        page.heading("Notes from its runs")
        page.bullets([_places(where, contests), ": ", prose(remark)] for remark, where in remarks.items())


def _add_place(page: Page, main: Standings, label: str) -> None:
    standings = standings_with(main, label)
    entry = standings.entry(label) if standings else None
    if standings is None or entry is None:
        return
    facts = [
        f"{wording.metrics_of(group)} {score_text(entry, task)}" for task, group in standings.tasks.items()
    ]
    if entry.rank is not None:
        facts[:0] = [
            f"place {standings.place(entry)} of {len(standings.ranked)}",
            f"mean rank {fixed(entry.rank)}",
        ]
    page.say("On ", wording.scope(standings), f": {', '.join(facts)}.")
    if standings is not main:
        page.table(overall_table(standings))
    if standings is not main or entry.unfinished():
        page.say(failure_rule(standings))


def _add_data_sets(page: Page, board: Board, card: SelectorCard) -> None:
    def order(contest: Contest) -> tuple[str, bool, float]:
        gain = contest.gain(card.label)
        return contest.data.task, gain is None, -denoised(gain.mean) if gain else 0

    contests = sorted((contest for contest in board.contests if card.label in contest.tried), key=order)
    page.heading("Where it wins and loses", level=3)
    header = ["Data set", "Score", "Gain over random", "", "Best other selector", "Margin over it", "Seconds"]
    page.table(Tabular(header, [_line(board, contest, card) for contest in contests], left=(0, 3, 4)))
    is_shaped = any(contest.has_shaped(card) for contest in contests)
    page.say(
        f"Scores are {wording.summary_of(contests)}. Run with {wording.describe(contests)}.",
        " A star marks the data sets on which it was developed." if is_shaped else "",
    )


def _line(board: Board, contest: Contest, card: SelectorCard) -> list[Text]:
    label = card.label
    name: list[Text] = [data_set_link(contest.title)]
    if contest.has_shaped(card):
        name.append("*")
    if contest.data.task == "regression":
        name.append(" (regression)")
    if contest not in board.counted:
        name.append(" (not counted)")
    if label not in contest.results:
        return [name, contest.fault(label).status, "", "loss" if label in contest.cards else "", "", "", ""]
    result, gain = contest.results[label], contest.gain(label)
    rival = next((other for other in contest.contestants if other is not result), None)
    return [
        name,
        percent(result.score),
        gain_text(contest, label),
        VERDICTS[gain.sign] if gain else "",
        selector_link(rival.card) if rival else "",
        str(contest.lead(label, rival.label)) if rival else "",
        seconds(result.seconds),
    ]


def _add_margins(page: Page, standings: Standings, card: SelectorCard) -> None:
    tasks = by_task(contest for contest in standings.board.counted if card.label in contest.cards)
    rivals = sorted(standings.all_cards, key=lambda rival: rival.reference != "chance")
    for task, contests in tasks.items():
        seen = [contest for contest in contests if contest.has_shaped(card)]
        unseen = [contest for contest in contests if contest not in seen]
        groups = {f"All {len(contests)}" if len(contests) > 1 else "Margin": contests}
        if seen and unseen:
            groups |= {f"The {len(seen)} that shaped it": seen, f"The other {len(unseen)}": unseen}
        lines = []
        for rival in rivals:
            margins = [margin(group, card.label, rival.label) for group in groups.values()]
            line: list[Text] = [selector_link(rival)]
            for found in margins:
                lead = found.intervals[task] if found else None
                line += [bold(str(lead), lead.sign != 0), found.counts] if found and lead else [MISSING, ""]
            if margins[0]:
                lines.append(line)
        if lines:
            page.heading(
                f"Its margin over each of the others{f' on {task}' if len(tasks) > 1 else ''}", level=3
            )
            page.table(Tabular(["Over", *(title for name in groups for title in (name, "W / T / L"))], lines))
            page.say(
                "Mean points over the data sets where the other finished, then wins, ties and losses. Bold "
                "intervals leave out zero; they are not widened for the number of comparisons.",
                "" if unseen else " All of these data sets shaped it.",
            )


def _add_search(page: Page, board: Board, label: str) -> None:
    contests = [contest for contest in board.contests if label in contest.tried]
    page.say(wording.words_for(contests).explanation)
    lines = []
    for contest in contests:
        line: list[Text] = [data_set_link(contest.title)]
        for place in range(len(board.learner_titles)):
            line.append(searched(contest, label, place))
            line.append(searched(contest, contest.chance.label, place) if contest.chance else MISSING)
        lines.append(line)
    titles = (title for name in board.learner_titles for title in (name, f"Random, {name}"))
    page.table(Tabular(["Data set", *titles], lines))
    page.say(wording.search_key(contests))
