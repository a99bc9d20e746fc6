"""Rendering a folder's records to all of its pages."""

from collections import defaultdict

from fsbench.analysis.boards import Board, boards_of
from fsbench.analysis.contests import Contest
from fsbench.analysis.standings import main_standings
from fsbench.analysis.tidy import tidy_frame
from fsbench.records.store import Store
from fsbench.report.data_set_page import data_set_page
from fsbench.report.figures.chart import Chart
from fsbench.report.front_page import add_omissions, front_pages
from fsbench.report.overview_page import overview_page
from fsbench.report.protocol_page import protocol_page
from fsbench.report.selector_page import selector_page
from fsbench.report.study.page import study_pages


def render(store: Store) -> dict[str, str | Chart]:
    """Return the text of each page and table, and the chart of each figure, by its path in the folder."""
    frame = tidy_frame(store.current())
    boards = boards_of(frame)
    standings = [main_standings(board) for board in boards]
    by_protocol = defaultdict(list)
    for table in standings:
        by_protocol[table.board.protocol].append(table)
    leading, *others = by_protocol.values() or [[]]

    further = [*study_pages(boards), *map(protocol_page, others)]
    pages = front_pages(leading, [line for _, line in further])
    add_omissions(pages[0], frame, store.absences(), store.hidden_settings())
    pages += [page for page, _ in further]
    if boards:
        pages.append(overview_page(standings))

    by_title: defaultdict[str, list[tuple[Board, Contest]]] = defaultdict(list)
    for board in boards:
        for contest in board.contests:
            by_title[contest.title].append((board, contest))
    pages += map(data_set_page, by_title.values())
    pages += [selector_page(label, standings) for label in {name for one in boards for name in one.cards}]
    return {name: content for page in pages for name, content in page.files().items()}
