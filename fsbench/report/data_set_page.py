"""A page for each data set."""

import math
from collections.abc import Sequence

from fsbench.core.names import slug
from fsbench.records.schema import DataCard
from fsbench.report import search_page
from fsbench.report.boards import Board, Row, describe
from fsbench.report.cells import Cell
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.figures.curves import Curve, curve_chart
from fsbench.report.figures.svg import FAINT, SERIES
from fsbench.report.markup import Table, Text, bold, listed, prose
from fsbench.report.numbers import fixed, percent, seconds, settled
from fsbench.report.tables import add_gaps, gain_text, searched

COLOURED_CURVES, LISTED_FEATURES, LISTED_CLASSES = 6, 8, 10
MEASURES = {
    "stability": ("Stability", "Nogueira's index, 1 if every fold picks the same features and 0 by chance"),
    "redundancy": ("Redundancy", "the mean absolute correlation between the chosen features"),
    "recovery": ("Recovery", "1 if a subset holds as many of the true features as it can"),
    "kmeans_accuracy": ("k-means accuracy", "the share of rows whose cluster is matched to their class"),
    "kmeans_nmi": ("k-means NMI", "the normalised mutual information of clusters and classes"),
}


def data_set_page(rows: Sequence[tuple[Board, Row]]) -> Page:
    """`rows` holds the data set's row under each protocol."""
    first = rows[0][1]
    page = Page(data_set_link(first.title).link, first.title)
    page.say(prose(first.data.about.summary))
    _facts(page, first.data)
    for board, row in rows:
        protocol = row.setting.protocol
        page.heading(f"The {protocol} protocol")
        if (row.data.digest, row.data.about.copy) != (first.data.digest, first.data.about.copy):
            page.say(bold("These results come from another copy of the data."))
            _facts(page, row.data)
        if row not in board.counted:
            counted = next(other for other in board.counted if other.origin == row.origin)
            page.say(
                "Another view of ", data_set_link(counted.title), ", which alone counts in the standings."
            )
        if row.cells:
            (_fair if protocol == "fair" else _searched)(page, row)
        add_gaps(page, [(board, row)], level=3)
        notes = [(record.selector, note) for record in row.records.values() for note in record.notes]
        if notes:
            page.heading("What the selectors noted", level=3)
            page.bullets([selector_link(card), ": ", prose(note)] for card, note in notes)
    return page


def _facts(page: Page, data: DataCard) -> None:
    about, counts = data.about, data.class_counts
    if len(counts) <= LISTED_CLASSES:
        classes = ", ".join(f"{name} ({count:,})" for name, count in zip(data.classes, counts, strict=True))
    else:
        classes = f"{min(counts):,} to {max(counts):,} rows each"
    facts: dict[str, Text] = {
        "Shape": f"{data.rows:,} rows, {data.features:,} features{', synthetic' * about.synthetic}",
        f"{len(counts)} classes": classes,
        "Splits": data.splits,
        "Features from": about.extractor,
        "Source": about.source and prose(about.source),
        "Copy": f"{about.copy}{', ' * bool(about.copy)}digest {data.digest[:12]}",
        "Citation": about.citation and prose(about.citation),
        "Terms": about.terms and prose(about.terms),
    }
    known = [[bold(f"{name}:"), " ", fact] for name, fact in facts.items() if fact]
    page.bullets([*known, *([bold("Note:"), " ", prose(note)] for note in data.notes)])


def _name(cell: Cell) -> Text:
    return selector_link(cell.record.selector)


def add_size_curves(page: Page, row: Row) -> None:
    coloured = row.contestants[:COLOURED_CURVES]
    colours = dict(zip((cell.label for cell in coloured), SERIES, strict=False))
    curves = [
        Curve(cell.label, cell.curves, colours.get(cell.label, FAINT), cell.record.selector.reference)
        for cell in row.best_first
    ]
    marks = {math.log(size): str(size) for size in row.setting.sizes}
    titles = ("Features kept", "Balanced accuracy (%)")
    svg = curve_chart(curves, row.setting.classifiers, list(marks), marks, titles)
    page.figure(f"sizes-{slug(row.title)}", svg, "Balanced accuracy against the number of features")


def _fair(page: Page, row: Row) -> None:
    add_size_curves(page, row)
    lines: list[list[Text]] = [
        [
            _name(cell),
            percent(cell.score),
            gain_text(row, cell.label),
            percent(cell.accuracy),
            percent(cell.macro_f1),
            "" if cell is row.whole else seconds(cell.result.seconds),
        ]
        for cell in row.best_first
    ]
    table = Table(["Selector", "Score", "Gain over random", "Accuracy", "Macro-F1", "Seconds"], lines)
    page.table(table)
    page.say(
        "The score is balanced accuracy. Figures are in percent and are means over sizes and classifiers; ",
        f"gains have 95% intervals. Run with {describe([row])}. ",
        page.latex(f"data-{slug(row.title)}", table),
        ".",
    )
    for index, classifier in enumerate(row.setting.classifiers):
        page.heading(f"Balanced accuracy with {classifier}, by the number of features", level=3)
        page.table(_by_size(row, index))
    _subsets(page, row)
    _features(page, row)


def _by_size(row: Row, classifier: int) -> Table:
    cells = sorted(row.best_first, key=lambda cell: -cell.score_with(classifier))
    sized = [cell for cell in cells if cell.record.selector.reference != "whole"]
    best = [settled(max(column)) for column in zip(*(cell.curves[classifier] for cell in sized), strict=True)]
    lines: list[list[Text]] = []
    for cell in cells:
        values: Sequence[Text] = [""] * len(row.setting.sizes)
        if cell in sized:
            pairs = zip(cell.curves[classifier], best, strict=True)
            values = [bold(percent(value), settled(value) == top) for value, top in pairs]
        lines.append([_name(cell), *values, percent(cell.score_with(classifier))])
    return Table(["Selector", *map(str, row.setting.sizes), "Mean"], lines)


def _subsets(page: Page, row: Row) -> None:
    cells = row.best_first
    shown = [key for key in MEASURES if key == "stability" or any(c.measure(key) is not None for c in cells)]
    lines = [[_name(cell), *(fixed(cell.measure(key), 2) for key in shown)] for cell in cells]
    page.heading("The subsets", level=3)
    page.table(Table(["Selector", *(MEASURES[key][0] for key in shown)], lines))
    page.bullets([bold(f"{MEASURES[key][0]}:"), f" {MEASURES[key][1]}."] for key in shown)
    focus = next((cell.result.focus_size for cell in row.contestants if cell.result.focus_size), None)
    page.say(
        "Figures are means over the sizes",
        f", but k-means is run at the size {focus} alone." if focus and "kmeans_nmi" in shown else ".",
        " Stability needs several splits." * (len(cells[0].result.repeats) == 1),
    )


def _features(page: Page, row: Row) -> None:
    cells = [cell for cell in row.contestants if cell.result.most_chosen]
    if not cells:
        return
    size = cells[0].result.focus_size
    page.heading("The features most often chosen", level=3)
    several = len(cells[0].result.repeats) > 1
    page.say(
        f"With the share of folds in which each was among the first {size}."
        if several
        else f"From the first {size} on the one split."
    )
    lines: list[list[Text]] = []
    for cell in cells:
        # A user who tries a few selectors on their own table wants the names, and there is room for them.
        chosen = cell.result.most_chosen[: LISTED_FEATURES if len(cells) > 5 else None]
        names = (f"{name}\xa0({percent(share, 0)}%)" if several else name for name, share in chosen)
        lines.append([_name(cell), listed(names, ", ")])
    page.table(Table(["Selector", "Features"], lines, left=(0, 1)))


def _searched(page: Page, row: Row) -> None:
    protocol, classifiers = row.setting.protocol, row.setting.classifiers
    page.say(search_page.MEANING[protocol])
    if protocol == "paper":
        page.figure(f"shares-{slug(row.title)}", search_page.share_curves(row), "Accuracy against the share")
    header, lines = ["Selector"], [[_name(cell)] for cell in row.best_first]
    for index, classifier in enumerate(classifiers):
        header += [classifier, "Picked" if protocol == "paper" else "Gain over random"]
        for cell, line in zip(row.best_first, lines, strict=True):
            line.append(searched(row, cell.label, index))
            if protocol == "paper":
                line.append(_picked(cell, index))
            else:
                line.append(
                    str(cell.lead_over(row.chance, index)) if row.chance and cell is not row.chance else ""
                )
    page.table(Table(header, lines))
    page.say(f"Accuracy in percent, with the share of the features. Run with {describe([row])}.")


def _picked(cell: Cell, classifier: int) -> str:
    choice = cell.result.choices[classifier][0]
    values = dict(cell.result.candidates[choice.candidate])
    shown = [f"{name}={values[name]}" for name in sorted(cell.record.selector.grid) if name in values]
    return ", ".join([*shown, *([] if choice.neighbors is None else [f"K={choice.neighbors}"])])
