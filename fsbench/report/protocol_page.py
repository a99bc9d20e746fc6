"""The results of the protocols that search over sizes and parameters."""

from collections.abc import Sequence

from fsbench.analysis.standings import Standings
from fsbench.report import verdict, wording
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import Tabular, Text
from fsbench.report.tables import add_faults, search_table, searched


def protocol_page(standings: Sequence[Standings]) -> tuple[Page, Text]:
    """Return the page of one protocol's boards, and a line that leads to it."""
    protocol = standings[0].board.protocol
    page = Page(f"protocol-{protocol}.md", f"The {protocol} protocol")
    add_searches(page, standings)
    return page, [page.link, f": {wording.summary_of(standings[0].contests)}."]


def add_searches(page: Page, standings: Sequence[Standings]) -> None:
    page.say(wording.words_for(standings[0].contests).explanation)
    newest = standings[0].board.conditions.evaluation
    for number, table in enumerate(standings, 1):
        board = table.board
        name = board.protocol if number == 1 else f"{board.protocol}-{number}"
        page.heading(["On ", wording.scope(table)])
        if board.conditions.evaluation != newest:
            page.say(wording.earlier_evaluation(board.conditions.evaluation, newest))
        means = search_table(table)
        page.table(means)
        link = page.latex(name, means)
        page.say(wording.search_key(board.contests), " ", link, ". ", verdict.rank_test(table))
        if len(board.contests) > 1 or len(table.entries) < len(board.cards):
            _add_each_data_set(page, table, name)
    add_faults(page, [(table.board, contest) for table in standings for contest in table.board.contests])


def _add_each_data_set(page: Page, standings: Standings, name: str) -> None:
    board = standings.board
    header: list[Text] = ["Selector", *(data_set_link(contest.title) for contest in board.contests)]
    for place, title in enumerate(board.learner_titles):
        lines: list[list[Text]] = [
            [selector_link(card), *(searched(contest, card.label, place) for contest in board.contests)]
            for card in standings.all_cards
        ]
        table = Tabular(header, lines)
        page.heading(f"Each data set with {title}", level=3)
        page.table(table)
        page.say(page.latex(f"{name}-classifier-{place + 1}", table))
