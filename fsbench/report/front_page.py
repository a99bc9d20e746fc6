"""The front page: which selector to use, and the way to everything else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fsbench.analysis.boards import Conditions, by_kind
from fsbench.analysis.numbers import counted, fixed
from fsbench.analysis.standings import Standings, standings_with
from fsbench.records.schema import Absence
from fsbench.report import charts, verdict, wording
from fsbench.report.data_set_page import add_size_curves
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.files import FRONT
from fsbench.report.markup import NO_BREAK, Span, Tabular, Text, bold, listed, prose
from fsbench.report.overview_page import OVERVIEW, board_names, breakdown
from fsbench.report.protocol_page import add_searches
from fsbench.report.tables import (
    UNSUPERVISED,
    add_faults,
    failure_rule,
    has_measure,
    is_unsupervised,
    marked_link,
    overall_table,
)

PODIUM = ("First", "Second", "Third")


def front_pages(standings: Sequence[Standings], further: Sequence[Text]) -> list[Page]:
    """Return the front page, and a page for each board of its protocol that does not lead.

    `standings` are those of one protocol's boards. `further` leads to studies and other protocols.
    """
    front = Page(FRONT, "Feature selection leaderboard")
    if not standings:
        front.say("There are no results yet.")
        return [front]
    pages = [front]
    if any(table.board.is_search for table in standings):
        add_searches(front, standings)
    else:
        names = board_names(standings)
        _add_board(front, standings[0], names[0])
        if len(standings) > 1:
            front.heading("Kept out of every figure above")
        for table, name in zip(standings[1:], names[1:], strict=True):
            title, reason = _why_apart(table.board.conditions, standings[0].board.conditions)
            pages.append(page := Page(f"standings-{name}.md", title))
            page.say(reason)
            _add_board(page, table, name)
            front.say(page.link, ". ", reason, " ", verdict.headline(table)[0])
        contests = [(table.board, contest) for table in standings for contest in table.board.contests]
        add_faults(front, contests, only_run=True)
    front.heading("More")
    overview = Span("Each selector on each data set", link=OVERVIEW)
    front.bullets([[overview, ", and all the ranks by kind of data."], *further])
    by_title = {contest.title: contest for table in standings for contest in table.board.contests}
    front.heading("Data sets")
    front.bullets(
        [bold(f"{kind.capitalize()}:"), " ", listed((data_set_link(one.title) for one in contests), ", ")]
        for kind, contests in by_kind(by_title.values()).items()
    )
    return pages


def add_omissions(page: Page, frame: pd.DataFrame, absences: Sequence[Absence], hidden_settings: int) -> None:
    """Say what the folder holds, or was asked for, that no table shows."""
    stale: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for row in frame[frame["status"] == "stale"].itertuples():
        stale[row.selector].add((row.title, row.protocol))
    notes: list[Text] = []
    if stale:
        cells = [f"{label} ({counted(len(stale[label]), 'cell')})" for label in sorted(stale)]
        advice = ". Their selector has since been run with other code, so they count as not run."
        notes.append([bold("Stale results:"), " ", listed(cells), advice])
    if hidden_settings:
        earlier = counted(hidden_settings, "earlier setting")
        advice = (
            f" {earlier}, with other seeds, sizes, data or evaluation. `fsbench export --all` prints them."
        )
        notes.append([bold("Not shown:"), prose(advice)])
    if notes:
        page.heading("Results left out")
        page.bullets(notes)
    if absences:
        page.heading("Data sets not run")
        page.bullets([bold(absence.name), ": ", prose(absence.reason)] for absence in absences)


def _add_board(page: Page, standings: Standings, name: str) -> None:
    page.bullets(verdict.headline(standings))
    _add_podiums(page, standings)
    page.heading("The standings")
    _add_table(page, standings, name)
    page.say(_key(standings))
    _add_partial_selectors(page, standings)
    if len(standings.contests) == 1 and standings.contests[0].results:
        page.heading("By the number of features")
        add_size_curves(page, standings.contests[0])
    elif chart := charts.rank_against_time(standings):
        page.heading("Rank against time")
        page.figure(f"time-{name}", chart, "The mean rank of each selector against its CPU time")
    page.heading("How sure the order is")
    page.say(
        verdict.rank_test(standings),
        " A bar joins those that it cannot separate." if standings.differ else "",
    )
    if standings.differ:
        chart_of_ranks = charts.critical_differences(standings)
        page.figure(f"ranks-{name}", chart_of_ranks, "Critical-difference diagram of the mean ranks")


def _why_apart(own: Conditions, leading: Conditions) -> tuple[str, str]:
    """Return the title of a board that does not lead, and the reason why it has its own table."""
    nature = "Synthetic data" if own.synthetic else "Real data"
    if own.evaluation != leading.evaluation:
        reason = wording.earlier_evaluation(own.evaluation, leading.evaluation)
        return f"{nature} under an earlier evaluation", reason
    if replace(own, synthetic=leading.synthetic) == leading:
        return nature, "Generated data is not averaged with real data."
    return (
        f"{nature}, run in another way",
        "The sizes, learners or seeds differ from those of the main table.",
    )


def _add_podiums(page: Page, standings: Standings) -> None:
    parts = breakdown(standings)
    if not parts or len(standings.contestants) < 2:
        return
    places = PODIUM[: len(standings.contestants)]
    has_unsupervised = any(is_unsupervised(entry.card) for entry in standings.contestants)
    lines = []
    for title, part in parts.items():
        shown = part.contestants[: len(places)]
        shown += [entry for entry in part.contestants if is_unsupervised(entry.card)][:1]
        ranked = ([marked_link(entry.card), f"{NO_BREAK}({fixed(entry.rank)})"] for entry in shown)
        lines.append([title, str(len(part.contests)), *ranked])
    header = ["Data or learner", "Data sets", *places, *(["Best unsupervised"] if has_unsupervised else [])]
    page.heading("Which selector for data like yours")
    page.table(Tabular(header, lines, left=(0, *range(2, len(header)))))
    page.say("Brackets hold the mean rank. On few data sets, the order may be chance.")


def _add_table(page: Page, standings: Standings, name: str) -> None:
    board, table = standings.board, overall_table(standings, mark_unsupervised=True)
    page.table(table)
    link = page.latex(f"{board.protocol}-{name}", table)
    notes: list[Text] = [f"Protocol {board.protocol}: {wording.describe(standings.contests)}. ", link, "."]
    if any(is_unsupervised(entry.card) for entry in standings.entries):
        notes.append(f" {UNSUPERVISED} is unsupervised: it never sees the target.")
    if rule := failure_rule(standings):
        notes.append(f" {rule}")
    if board.conditions.synthetic and has_measure(standings, "recovery"):
        notes += [" ", bold("Recovery"), " is 1 if a subset holds as many of the true features as it can."]
    if unused := [data_set_link(one.title) for one in board.counted if one not in standings.contests]:
        notes += [" Left out, as not all of these selectors were run there: ", listed(unused), "."]
    page.say(notes)


def _key(standings: Standings) -> Text:
    contests = standings.contests
    across = ", and the two tasks meet only in the ranks" if len(standings.tasks) > 1 else ""
    return [
        f"{wording.words_for(contests).method} It is {wording.metrics_of(contests)}{across}. ",
        [bold("Gain"), " is in points, with its 95% interval. "],
        [
            bold("Wins, ties and losses"),
            " count data sets against random; a tie is an interval that holds zero. ",
        ],
        [bold("Stability"), " is 1 if every fold picks the same features, and 0 for a random pick. "],
        [bold("Seconds"), " are CPU time for one ranking, the median over data sets. "],
        "Rows in italics are references.",
    ]


def _add_partial_selectors(page: Page, main: Standings) -> None:
    lines: list[list[Text]] = []
    for label, card in main.board.cards.items():
        own = standings_with(main, label)
        if own and own is not main and not card.reference and (entry := own.entry(label)):
            place = f"{own.place(entry)} of {len(own.ranked)}"
            leader = selector_link(own.contestants[0].card)
            lines.append([marked_link(card), str(len(own.contests)), place, fixed(entry.rank), leader])
    if lines:
        page.say("These were run on only some of the data sets. Their own pages have the standings there.")
        page.table(
            Tabular(["Selector", "Data sets", "Place there", "Rank there", "First there"], lines, (0, 4))
        )
