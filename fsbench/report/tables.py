"""The tables that more than one page shows."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from fsbench.report.boards import Board, Row, alphabetical
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import Span, Table, Text, bold, listed, prose
from fsbench.report.numbers import MISSING, fixed, percent, seconds
from fsbench.report.standings import Entry, Standings

FAILURE_RULE = (
    "† includes a cell without a result. It ranks last, counts as a loss, and enters the means as guessing."
)


def score_text(entry: Entry) -> str:
    text = percent(entry.score) if entry.cells else entry.rows[0].status(entry.label)
    return f"{text}†" if entry.unfinished else text


def overall_table(standings: Standings) -> Table:
    """The standings under `fair`."""
    measures = ["stability"]
    if standings.board.synthetic and any(e.measure("recovery") is not None for e in standings.ranked):
        measures.append("recovery")
    lines: list[list[Text]] = []
    for entry in standings.entries:
        place, selects = standings.place(entry), entry.rank is not None
        lines.append(
            [
                str(place or ""),
                selector_link(entry.card, strong=place == 1),
                fixed(entry.rank) if selects else "",
                score_text(entry),
                str(entry.gain.interval) if entry.gain else "",
                entry.gain.tally if entry.gain else "",
                *(fixed(entry.measure(name), 2) if selects else "" for name in measures),
                seconds(entry.seconds) if selects else "",
            ]
        )
    header = ["", "Selector", "Mean rank", "Score", "Gain over random", "Wins / ties / losses"]
    return Table([*header, *map(str.capitalize, measures), "Seconds"], lines, left=(1,))


def search_table(standings: Standings) -> Table:
    """The standings under `paper` or `tuned`: for each classifier, accuracy and the share of features."""
    classifiers = standings.board.setting.classifiers
    lines = []
    for entry in standings.entries:
        line: list[Text] = [selector_link(entry.card), "" if entry.rank is None else fixed(entry.rank)]
        for index in range(len(classifiers)):
            if entry.unfinished:
                line += [next(r.status(entry.label) for r in entry.rows if entry.label not in r.cells), ""]
                continue
            line.append(percent(fmean(cell.score_with(index) for cell in entry.cells), 2))
            line.append(f"{percent(fmean(cell.share(index) for cell in entry.cells), 0)}%")
        lines.append([*line, "" if entry.rank is None else seconds(entry.seconds)])
    columns = [title for name in classifiers for title in (f"Accuracy, {name}", "Features")]
    return Table(["Selector", "Mean rank", *columns, "Seconds"], lines)


def searched(row: Row, label: str, classifier: int) -> Text:
    """Accuracy and, in brackets, the share of the features. The best of the row is bold."""
    if label not in row.cells:
        return row.status(label)
    cell = row.cells[label]
    best = cell.score_with(classifier) == max(other.score_with(classifier) for other in row.cells.values())
    accuracy = bold(percent(cell.score_with(classifier), 2), best)
    return [accuracy, f"\xa0({percent(cell.share(classifier), 0)}%)"]


def gain_text(row: Row, label: str) -> str:
    return str(row.gain(label) or ("" if row.chance else MISSING))


def add_gaps(page: Page, rows: Iterable[tuple[Board, Row]], level: int = 2) -> None:
    """Each cell without a result, and why."""
    places: defaultdict[tuple[Span, str, str], list[Span]] = defaultdict(list)
    for board, row in rows:
        for label, card in board.cards.items():
            if label not in row.cells:
                reason = row.records[label].reason if label in row.records else "No record."
                places[selector_link(card), row.status(label), reason].append(data_set_link(row.title))
    alike: defaultdict[tuple[tuple[Span, ...], str, str], list[Span]] = defaultdict(list)
    for selector, status, reason in sorted(places, key=lambda key: alphabetical(key[0].text)):
        alike[tuple(places[selector, status, reason]), status, reason].append(selector)
    lines: list[list[Text]] = [
        [listed(selectors, ", "), listed(where, ", "), status, prose(reason)]
        for (where, status, reason), selectors in alike.items()
    ]
    if lines:
        page.heading("Cells without a result", level)
        page.table(Table(["Selector", "Data sets", "Status", "Reason"], lines, left=range(4)))
