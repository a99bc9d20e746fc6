"""The front page: the standings under `fair`, and the way to everything else."""

from collections.abc import Sequence

from fsbench.records.schema import Absence
from fsbench.report import search_page, verdict
from fsbench.report.boards import NOT_RUN, Board, Row, alphabetical, describe
from fsbench.report.data_set_page import add_size_curves
from fsbench.report.document import FRONT, Page, data_set_link, selector_link
from fsbench.report.figures.heatmap import Band, Tile, heat_map
from fsbench.report.figures.ranks import critical_difference_diagram
from fsbench.report.markup import Table, Text, bold, listed, prose
from fsbench.report.numbers import percent
from fsbench.report.standings import Standings, standings_of
from fsbench.report.statistics import cliques
from fsbench.report.tables import FAILURE_RULE, add_gaps, overall_table

TILE_WORDS = {"failed": "fail", "timeout": "time", "out-of-memory": "mem", "skipped": "skip", NOT_RUN: "·"}
GAIN_STEPS = (-0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2)


def front_page(boards: Sequence[Board], absences: Sequence[Absence], further: Sequence[Text]) -> Page:
    """`further` describes the pages of studies and of other protocols."""
    page = Page(FRONT, "Feature selection leaderboard")
    fair = [board for board in boards if board.setting.protocol == "fair"]
    for index, board in enumerate(fair):
        earlier = sum(other.synthetic == board.synthetic for other in fair[:index])
        if index:
            page.heading(f"{board.kind.capitalize()} data{', run in another way' if earlier else ''}")
        if board.synthetic and index:
            page.say("Generated data, kept out of every figure above.")
        elif earlier:
            page.say("Their sizes, classifiers or seed differ, so they are not averaged with those above.")
        _board(page, board, f"{board.kind}-{earlier + 1}" if earlier else board.kind, leading=not index)
        if not index and further:
            page.heading("Other experiments")
            page.bullets(further)
    if not fair:
        if boards:
            search_page.add_protocol(
                page, [b for b in boards if b.setting.protocol == boards[0].setting.protocol]
            )
        else:
            page.say("There are no results yet.")
        if further:
            page.heading("Other experiments")
            page.bullets(further)
    _data_sets(page, boards)
    add_gaps(page, [(board, row) for board in fair for row in board.rows])
    if absences:
        page.heading("Data sets not run")
        page.bullets([bold(absence.name), ": ", prose(absence.reason)] for absence in absences)
    return page


def _board(page: Page, board: Board, name: str, leading: bool) -> None:
    main, *others = standings_of(board)
    points, level = verdict.headline(main), 2 if leading else 3
    if leading:
        page.bullets(points)
    else:
        page.say(points[0])
    _table(page, main, f"fair-{name}")
    if leading:
        page.say(
            bold("Score"),
            " is balanced accuracy in percent: the mean over subset sizes, classifiers and data sets, with "
            "features selected on training rows only and nothing tuned. ",
            bold("Gain"),
            " is in points, with its 95% interval. ",
            bold("Wins, ties and losses"),
            " count data sets against random; a tie is an interval that holds zero. ",
            bold("Stability"),
            " is 1 if every fold picks the same features, and 0 for a random pick. ",
            bold("Seconds"),
            " are CPU time for one ranking, the median over data sets. Rows in italics are references.",
        )
    if any(entry.measure("recovery") is not None for entry in main.ranked) and board.synthetic:
        page.say(bold("Recovery"), " is 1 if a subset holds as many of the true features as it can.")
    if leading:
        page.heading("How sure the order is")
    _rank_test(page, main, name)
    for other in others:
        page.heading(["On ", verdict.scope(other)], level)
        page.say("Ranks and means compare only within one table.")
        _table(page, other, f"fair-{name}-other")
    if len(board.rows) > 1:
        page.heading("Each selector on each data set", level)
        page.figure(f"scores-{name}", _scores(board, main), "The score of each selector on each data set")
        page.say("Numbers are scores, and the best selector of each line is outlined.")
    elif board.rows[0].cells:
        page.heading("By the number of features", level)
        add_size_curves(page, board.rows[0])


def _table(page: Page, standings: Standings, name: str) -> None:
    board, table = standings.board, overall_table(standings)
    page.table(table)
    notes: list[Text] = [f"Protocol fair: {describe(standings.rows)}. ", page.latex(name, table), "."]
    if any(entry.unfinished for entry in standings.entries):
        notes.append(f" {FAILURE_RULE}")
    if absent := [selector_link(card) for label, card in board.cards.items() if not standings.entry(label)]:
        notes += [" Left out, as not run on all of these data sets: ", listed(absent), "."]
    if unused := [data_set_link(row.title) for row in board.counted if row not in standings.rows]:
        notes += [" Left out, as not all of these selectors were run there: ", listed(unused), "."]
    page.say(notes)


def _rank_test(page: Page, standings: Standings, name: str) -> None:
    if not standings.differ:
        page.say(verdict.rank_test(standings))
        return
    page.say(verdict.rank_test(standings), " A bar joins those that it cannot separate.")
    ranks = {entry.label: entry.rank or 0 for entry in standings.ranked}
    difference = standings.critical_difference
    chance = next((entry.label for entry in standings.ranked if entry.card.reference), "")
    svg = critical_difference_diagram(ranks, cliques(list(ranks.values()), difference), difference, chance)
    page.figure(f"ranks-{name}", svg, "Critical-difference diagram of the mean ranks")


def _scores(board: Board, standings: Standings) -> str:
    labels = list(dict.fromkeys([*(entry.label for entry in standings.entries), *board.cards]))

    def tile(row: Row, label: str) -> Tile:
        if label not in row.cells:
            return Tile(TILE_WORDS[row.status(label)])
        cell = row.cells[label]
        best = cell in row.contestants and cell.score == row.contestants[0].score
        return Tile(percent(cell.score, 0), cell.score - (row.chance or cell).score, best)

    views = [row for row in board.rows if row not in board.counted]
    bands = [
        Band(heading, [(row.title, [tile(row, label) for label in labels]) for row in rows])
        for heading, rows in (("", board.counted), ("Other views of the same data, not counted", views))
        if rows
    ]
    return heat_map(labels, bands, "Colour: points over random", GAIN_STEPS)


def _data_sets(page: Page, boards: Sequence[Board]) -> None:
    lines: dict[str, list[Text]] = {}
    for board in boards:
        for row in sorted(board.rows, key=lambda row: (row not in board.counted, alphabetical(row.title))):
            data = row.data
            remark = "synthetic" if board.synthetic else "" if row in board.counted else "not counted"
            line: list[Text] = [[data_set_link(row.title), f" ({remark})" if remark else ""]]
            line += [f"{count:,}" for count in (data.rows, data.features, len(data.classes))]
            best = row.contestants[0] if row.contestants and board.setting.protocol == "fair" else None
            if best:
                line += [selector_link(best.record.selector), percent(best.score)]
                line += [percent(cell.score if cell else None) for cell in (row.chance, row.whole)]
            lines.setdefault(row.title, line)
    if lines:
        header = [
            "Data set",
            "Rows",
            "Features",
            "Classes",
            "Best selector",
            "Score",
            "Random",
            "All features",
        ]
        width = max(map(len, lines.values()))
        page.heading("Data sets")
        page.table(
            Table(header[:width], [line + [""] * (width - len(line)) for line in lines.values()], (0, 4))
        )
