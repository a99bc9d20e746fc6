"""A page for each selector."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from fsbench.records.schema import Record, SelectorCard
from fsbench.report import search_page, verdict
from fsbench.report.boards import Board, Row, describe
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import Table, Text, bold, listed, prose
from fsbench.report.numbers import MISSING, fixed, percent, seconds, settled
from fsbench.report.standings import Standings, margin
from fsbench.report.tables import FAILURE_RULE, gain_text, score_text, searched

OUTCOMES = {1: "win", 0: "tie", -1: "loss"}


def selector_page(label: str, standings: Mapping[Board, Sequence[Standings]]) -> Page:
    boards = [board for board in standings if label in board.cards]
    records = [row.records[label] for board in boards for row in board.rows if label in row.records]
    usual = Counter(record.selector.code for record in records).most_common(1)[0][0]
    card = next(record.selector for record in records if record.selector.code == usual)
    page = Page(selector_link(card).link, label)
    _facts(page, card)
    if others := [record for record in records if record.selector.code != usual]:
        page.say(bold("Another version of its code"), " made the results on ", _places(others), ".")
    for board in boards:
        page.heading(f"The {board.setting.protocol} protocol on {board.kind} data")
        if board.setting.protocol == "fair":
            _fair(page, board, card, next((table for table in standings[board] if table.entry(label)), None))
        else:
            _searched(page, board, card)
    remarks: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        failure = [] if record.result else [f"{record.status.capitalize()}: {record.reason}"]
        for remark in (*failure, *record.notes):
            remarks[remark].append(record)
    if remarks:
        page.heading("Notes from its runs")
        page.bullets([_places(where), ": ", prose(remark)] for remark, where in remarks.items())
    return page


def _places(records: Sequence[Record]) -> Text:
    places = dict.fromkeys((record.data.about.title, record.setting.protocol) for record in records)
    return listed([data_set_link(title), "" if kind == "fair" else f" ({kind})"] for title, kind in places)


def _facts(page: Page, card: SelectorCard) -> None:
    page.say(prose(card.summary))
    facts: list[Text] = [[bold("Uses the labels:"), " yes" if card.supervised else " no"]]
    if card.citation:
        facts.append([bold("Citation:"), " ", prose(card.citation)])
    if card.shaped_by:
        facts.append(
            [bold("Developed on:"), " ", listed(card.shaped_by), ". Its figures there are favoured."]
        )
    page.bullets(facts)
    lines = [
        [name, _value(card.parameters.get(name)), ", ".join(map(_value, card.grid.get(name, ())))]
        for name in sorted({*card.parameters, *card.grid})
    ]
    page.table(Table(["Parameter", "Value under fair", "Grid under paper and tuned"], lines, left=range(3)))
    if card.departures:
        page.heading("Departures from its paper")
        page.bullets(map(prose, card.departures))


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)


def _fair(page: Page, board: Board, card: SelectorCard, standings: Standings | None) -> None:
    label = card.label
    if standings and (entry := standings.entry(label)):
        place = "" if entry.rank is None else f"place {standings.place(entry)} of {len(standings.ranked)}, "
        rank = "" if entry.rank is None else f"mean rank {fixed(entry.rank)}, "
        score = f"score {score_text(entry)}"
        page.say(
            "On ",
            verdict.scope(standings),
            f": {place}{rank}{score}. ",
            FAILURE_RULE * bool(entry.unfinished),
        )
    rows = [row for row in board.rows if label in row.records]
    page.heading("Where it wins and loses", level=3)
    rows.sort(key=lambda row: -settled(gain.mean) if (gain := row.gain(label)) else 1)
    header = ["Data set", "Score", "Gain over random", "", "Best other selector", "Margin over it", "Seconds"]
    page.table(Table(header, [_line(board, row, card) for row in rows], left=(0, 3, 4)))
    page.say(
        f"Points of balanced accuracy, with 95% intervals. Run with {describe(rows)}.",
        " A star marks the data sets on which it was developed." * bool(verdict.shaped(card, rows)[0]),
    )
    if not card.reference:
        _margins(page, board, card, standings)


def _line(board: Board, row: Row, card: SelectorCard) -> list[Text]:
    label = card.label
    name: list[Text] = [data_set_link(row.title)]
    if verdict.shaped(card, [row])[0]:
        name.append("*")
    if row not in board.counted:
        name.append(" (not counted)")
    if label not in row.cells:
        return [name, row.status(label), "", "loss", "", "", ""]
    cell, gain = row.cells[label], row.gain(label)
    rival = next((other for other in row.contestants if other is not cell), None)
    return [
        name,
        percent(cell.score),
        gain_text(row, label),
        OUTCOMES[gain.sign] if gain else "",
        selector_link(rival.record.selector) if rival else "",
        str(cell.lead_over(rival)) if rival else "",
        seconds(cell.result.seconds),
    ]


def _margins(page: Page, board: Board, card: SelectorCard, standings: Standings | None) -> None:
    rows = [row for row in board.counted if card.label in row.records]
    seen, unseen = verdict.shaped(card, rows)
    groups = {f"All {len(rows)}" if len(rows) > 1 else "Margin": rows}
    if seen and unseen:
        groups |= {f"The {len(seen)} that shaped it": seen, f"The other {len(unseen)}": unseen}
    ranked = [entry.label for entry in standings.entries] if standings else []
    rivals = sorted(
        dict.fromkeys([*ranked, *board.cards]), key=lambda label: board.cards[label].reference != "chance"
    )
    lines = []
    for rival in rivals:
        margins = [margin(group, card.label, rival) for group in groups.values()]
        if margins[0]:
            line: list[Text] = [selector_link(board.cards[rival])]
            for found in margins:
                line += (
                    [bold(str(found.interval), bool(found.interval.sign)), found.tally]
                    if found
                    else [MISSING, ""]
                )
            lines.append(line)
    if lines:
        page.heading("Its margin over each of the others", level=3)
        page.table(Table(["Over", *(title for name in groups for title in (name, "W / T / L"))], lines))
        page.say(
            "Mean points over the data sets on which the other finished, then wins, ties and losses. Bold "
            "intervals leave out zero; they are not widened for the number of comparisons.",
            " All of these data sets shaped it." * bool(seen and not unseen),
        )


def _searched(page: Page, board: Board, card: SelectorCard) -> None:
    classifiers = board.setting.classifiers
    page.say(search_page.MEANING[board.setting.protocol])
    lines = []
    for row in board.rows:
        if card.label in row.records:
            line: list[Text] = [data_set_link(row.title)]
            for index in range(len(classifiers)):
                line.append(searched(row, card.label, index))
                line.append(searched(row, row.chance.label, index) if row.chance else MISSING)
            lines.append(line)
    page.table(
        Table(["Data set", *(title for name in classifiers for title in (name, f"Random, {name}"))], lines)
    )
    page.say(f"Accuracy in percent, with the share of the features. Run with {describe(board.rows)}.")
