"""The page with each selector on each data set, and the full standings by kind of data and by learner."""

from collections import Counter
from collections.abc import Sequence

from fsbench.analysis.boards import by_kind
from fsbench.analysis.contests import alphabetical
from fsbench.analysis.numbers import fixed, percent
from fsbench.analysis.standings import Standings
from fsbench.report import charts, wording
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import Tabular, Text, bold
from fsbench.report.tables import add_faults, marked_link

OVERVIEW = "overview.md"


def board_names(standings: Sequence[Standings]) -> list[str]:
    """Name one protocol's boards for their files: `real`, `synthetic`, `real-2` and so on."""
    seen: Counter[str] = Counter()
    names = []
    for table in standings:
        nature = table.board.nature
        seen[nature] += 1
        names.append(nature if seen[nature] == 1 else f"{nature}-{seen[nature]}")
    return names


def breakdown(standings: Standings) -> dict[str, Standings]:
    """Return the standings on each kind of data and with each learner, where there are several."""
    board, kinds = standings.board, by_kind(standings.contests)
    parts: dict[str, Standings] = {}
    if len(kinds) > 1:
        parts |= {kind.capitalize(): Standings(board, contests) for kind, contests in kinds.items()}
    if len(board.learner_titles) > 1 and len(standings.contests) > 1:
        for place, title in enumerate(board.learner_titles):
            parts[f"With {title}"] = Standings(board, standings.contests, place)
    return parts


def overview_page(standings: Sequence[Standings]) -> Page:
    page = Page(OVERVIEW, "Each selector on each data set")
    with_curves = [table for table in standings if not table.board.is_search]
    for table, name in zip(with_curves, board_names(with_curves), strict=True):
        board = table.board
        if len(board.contests) == 1:
            continue
        page.heading(["On ", wording.scope(table)])
        page.say(f"Protocol {board.protocol}: {wording.describe(board.contests)}.")
        page.figure(f"scores-{name}", charts.score_map(table), "The score of each selector on each data set")
        page.say(
            f"Numbers are {wording.metrics_of(board.contests)}. The best selector of each line is outlined."
        )
        if parts := breakdown(table):
            ranks = _ranks_table(table, parts)
            page.heading("Mean ranks by kind of data and by learner", level=3)
            page.table(ranks)
            page.say("Brackets count the data sets. ", page.latex(f"kinds-{name}", ranks), ".")
    page.heading("Data sets")
    page.table(_data_sets_table(standings))
    add_faults(page, [(table.board, contest) for table in with_curves for contest in table.board.contests])
    return page


def _ranks_table(standings: Standings, parts: dict[str, Standings]) -> Tabular:
    lines = []
    for entry in standings.ranked:
        line: list[Text] = [marked_link(entry.card)]
        for part in standings, *parts.values():
            own = part.entry(entry.label)
            assert own is not None
            line.append(bold(fixed(own.rank), own.rank == part.ranked[0].rank))
        lines.append(line)
    columns = {"All": standings} | parts
    return Tabular(
        ["Selector", *(f"{title} ({len(part.contests)})" for title, part in columns.items())], lines
    )


def _data_sets_table(standings: Sequence[Standings]) -> Tabular:
    lines: dict[str, list[Text]] = {}
    for board in (table.board for table in standings):
        for contest in sorted(
            board.contests, key=lambda one: (one not in board.counted, alphabetical(one.title))
        ):
            data, name = contest.data, [data_set_link(contest.title)]
            remark = "" if contest in board.counted else " (not counted)"
            line: list[Text] = [
                [name, " (synthetic)" if board.conditions.synthetic else remark],
                contest.kind,
            ]
            line += [f"{data.rows:,}", f"{data.features:,}", str(len(data.classes) or "")]
            scores: list[Text] = ["", "", "", ""]
            if contest.contestants and not contest.is_search:
                shown = (contest.contestants[0], contest.chance, contest.whole)
                scores = [selector_link(contest.contestants[0].card)]
                scores += [percent(result.score if result else None) for result in shown]
            lines.setdefault(contest.title, line + scores)
    header = ["Data set", "Kind", "Rows", "Features", "Classes", "Best selector", "Score", "Random"]
    return Tabular([*header, "All features"], list(lines.values()), left=(0, 1, 5))
