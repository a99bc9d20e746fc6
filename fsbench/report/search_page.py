"""The results of `paper` and `tuned`, which search over sizes and parameters."""

from collections.abc import Sequence

from fsbench.report import verdict
from fsbench.report.boards import Board, Row, describe
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.figures.curves import Curve, curve_chart
from fsbench.report.figures.svg import FAINT, SERIES
from fsbench.report.markup import Span, Table, Text, bold
from fsbench.report.standings import standings_of
from fsbench.report.tables import add_gaps, search_table, searched

MEANING: dict[str, Text] = {
    "paper": [
        bold("These figures are optimistic."),
        " Each is the best accuracy over subset sizes, parameters and neighbours, picked on the test rows, "
        "as many papers do. The best of several random orders shows what that search alone buys.",
    ],
    "tuned": "The subset size, parameters and neighbours are picked on inner folds of the training rows, "
    "and the accuracy is that of the untouched test rows.",
}
SUMMARY = {
    "paper": "the best accuracy found on the test rows, which is optimistic",
    "tuned": "accuracy with the size and parameters picked on training rows",
}


def protocol_page(boards: Sequence[Board]) -> tuple[Page, Text]:
    """The page of one protocol's boards, and a line that leads to it."""
    protocol = boards[0].setting.protocol
    page = Page(f"protocol-{protocol}.md", f"The {protocol} protocol")
    add_protocol(page, boards)
    return page, [Span(f"The {protocol} protocol", link=page.path), f": {SUMMARY[protocol]}."]


def add_protocol(page: Page, boards: Sequence[Board]) -> None:
    protocol = boards[0].setting.protocol
    page.say(MEANING[protocol])
    for number, board in enumerate(boards, 1):
        name = protocol if number == 1 else f"{protocol}-{number}"
        standings = standings_of(board)[0]
        page.heading(["On ", verdict.scope(standings)])
        table = search_table(standings)
        page.table(table)
        page.say(
            "Accuracy in percent, and the share of the features that reaches it. ",
            f"Protocol {protocol}: {describe(board.rows)}. ",
            page.latex(name, table),
            ". ",
            verdict.rank_test(standings),
        )
        if len(board.rows) == 1:
            continue
        labels = dict.fromkeys([*(entry.label for entry in standings.entries), *board.cards])
        header: list[Text] = ["Selector", *(data_set_link(row.title) for row in board.rows)]
        for index, classifier in enumerate(board.setting.classifiers):
            lines: list[list[Text]] = [
                [selector_link(board.cards[label]), *(searched(row, label, index) for row in board.rows)]
                for label in labels
            ]
            table = Table(header, lines)
            page.heading(f"Each data set with {classifier}", level=3)
            page.table(table)
            page.say(page.latex(f"{name}-classifier-{index + 1}", table))
    add_gaps(page, [(board, row) for board in boards for row in board.rows])


def share_curves(row: Row, focus: str = "") -> str:
    """Under `paper`: at each share of the features, the accuracy of the best parameters."""
    cells = sorted(row.contestants, key=lambda cell: cell.label != focus)[: len(SERIES)]
    # Alphabetical order gives a selector the same colour on every data set.
    coloured = sorted((cell.label for cell in cells), key=lambda label: (label != focus, label))
    colours = dict(zip(coloured, SERIES, strict=False))
    curves = [
        Curve(
            cell.label,
            cell.result.surface.max(axis=1),
            colours.get(cell.label, FAINT),
            cell.record.selector.reference,
            strong=cell.label == focus,
        )
        for cell in row.best_first
        if cell.result.surface is not None
    ]
    shares = [100 * size / row.data.features for size in row.setting.sizes]
    if row.setting.custom_sizes:
        marks = {share: f"{share:.2g}" for share in shares}
    else:
        marks = {share: str(share) for share in range(10, 100, 10) if shares[0] <= share <= shares[-1]}
    titles = ("Share of the features (%)", "Best test accuracy (%)")
    return curve_chart(curves, row.setting.classifiers, shares, marks, titles, zoom=True)
