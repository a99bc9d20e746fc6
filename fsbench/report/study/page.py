"""The page of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fsbench.core.names import canonical, slug
from fsbench.report import search_page
from fsbench.report.boards import Board, Row, describe
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.figures.heatmap import Band, Tile, heat_map
from fsbench.report.markup import Span, Table, Text, bold, listed, prose
from fsbench.report.numbers import MISSING, percent, settled
from fsbench.report.study import claims
from fsbench.report.study.claims import HELD, NOT_HELD, NOT_TESTABLE, Judgement
from fsbench.report.study.definition import Claim, Study, studies
from fsbench.report.tables import searched

GRID_STEPS = (-0.03, -0.02, -0.01, -0.005, 0)


def study_pages(boards: Sequence[Board]) -> list[tuple[Page, Text]]:
    """The page of each study whose selector has `paper` or `tuned` records, and a line that leads to it."""
    if all(board.setting.protocol == "fair" for board in boards):
        return []
    found = []
    for study in studies():
        paper, tuned = (_rows(study, boards, protocol) for protocol in ("paper", "tuned"))
        if paper or tuned:
            found.append(_page(study, paper, tuned))
    return found


def _rows(study: Study, boards: Sequence[Board], protocol: str) -> list[Row]:
    """In the study's order of data sets, each followed by its other views."""
    order = [canonical(name) for name in study.data_sets]
    rows = [
        (order.index(row.origin), row not in board.counted, row)
        for board in boards
        if board.setting.protocol == protocol
        for row in board.rows
        if row.origin in order and study.selector in row.records
    ]
    return [row for *_, row in sorted(rows, key=lambda item: item[:2])]


def _page(study: Study, paper: Sequence[Row], tuned: Sequence[Row]) -> tuple[Page, Text]:
    page = Page(f"studies/{slug(study.name)}.md", study.title)
    judged = [(claim, claims.judge(claim, paper), claims.judge(claim, tuned)) for claim in study.claims]
    tally = Counter(judgement.verdict for _, judgement, _ in judged)
    outcome = (
        f"Of {len(judged)} claims, {tally[HELD]} held, {tally[NOT_HELD]} did not "
        f"and {tally[NOT_TESTABLE]} cannot be tested here."
    )
    page.say(prose(study.citation), ".")
    page.say(bold(outcome))
    page.bullets(map(prose, study.caveats))
    page.heading("The claims")
    lines = [
        [str(number), claim.text, _verdict(by_paper), _verdict(by_tuned)]
        for number, (claim, by_paper, by_tuned) in enumerate(judged, 1)
    ]
    page.table(
        Table(["", "Claim", "Best on test, as in the paper", "Tuned on training rows"], lines, (1, 2, 3))
    )
    page.say(
        "Brackets count the cases in which a claim is true, a case being one data set with one classifier. "
        "It has to be true in all that could be run. Verdicts compare bare accuracies, without intervals, "
        "and their evidence is at the end of the page."
    )
    page.heading("The experiments")
    page.say(
        bold("Best on test"),
        " is the paper's figure: the highest test accuracy over sizes, parameters and neighbours. It is "
        "optimistic, and the best of several random orders shows what the search alone buys. ",
        bold("Tuned"),
        " makes the same choices on training rows. Accuracy is in percent, with the share of the features.",
    )
    page.say(
        "The figures are best-on-test too. A curve takes the best parameters at each share, and its axis is "
        "cut off below the weakest selector's median. A heat map takes the best share for each grid point."
    )
    titles = dict.fromkeys(row.title for row in (*paper, *tuned))
    for title in titles:
        pair = (next((row for row in rows if row.title == title), None) for rows in (paper, tuned))
        _experiment(page, study, *pair)
    if absent := [name for name in study.data_sets if not claims.rows_named([*paper, *tuned], name)]:
        page.say("Not run: ", listed(absent), ".")
    page.heading("The evidence for each claim")
    for number, (claim, by_paper, by_tuned) in enumerate(judged, 1):
        _evidence(page, number, claim, by_paper, by_tuned)
    return page, [Span(study.title, link=page.path), f". {outcome}"]


def _verdict(judgement: Judgement) -> Text:
    if not judgement.cases:
        return NOT_TESTABLE
    holding = sum(case.finding.holds for case in judgement.cases)
    partly = ", some data sets not run" if judgement.untested and holding == len(judgement.cases) else ""
    return [bold(judgement.verdict), f" ({holding}\xa0of\xa0{len(judgement.cases)}{partly})"]


def _experiment(page: Page, study: Study, paper: Row | None, tuned: Row | None) -> None:
    row = paper or tuned
    assert row is not None
    page.heading(data_set_link(row.title), level=3)
    if paper and tuned and not _alike(paper, tuned):
        page.say("The tuned results come from another copy or setting, so only the data set's page has them.")
        tuned = None
    classifiers = row.setting.classifiers
    records = (tuned.records if tuned else {}) | row.records
    order = {cell.label: place for place, cell in enumerate(row.best_first)}
    lines = []
    for label in sorted(records, key=lambda label: (order.get(label, len(order)), label)):
        line: list[Text] = [selector_link(records[label].selector, strong=label == study.selector)]
        for index in range(len(classifiers)):
            line += [searched(side, label, index) if side else MISSING for side in (paper, tuned)]
        lines.append(line)
    header = [f"{name}, {kind}" for name in classifiers for kind in ("best on test", "tuned")]
    table, name = Table(["Selector", *header], lines), f"study-{slug(study.name)}-{slug(row.title)}"
    page.table(table)
    shape = f"{row.data.rows:,} rows, {row.data.features:,} features; {row.data.splits}"
    page.say(f"{shape}; {describe([row])}. ", page.latex(name, table), ".")
    if paper and study.selector in paper.cells:
        page.figure(name, search_page.share_curves(paper, study.selector), "Accuracy against the share")
        if svg := _grid(study, paper):
            page.figure(f"grid-{name}", svg, f"Best accuracy by {' and '.join(study.axes)}")


def _alike(paper: Row, tuned: Row) -> bool:
    return (
        paper.data.digest == tuned.data.digest and replace(paper.setting, protocol="tuned") == tuned.setting
    )


def _grid(study: Study, row: Row) -> str | None:
    result, (down, across) = row.cells[study.selector].result, study.axes
    places = [(candidate.get(down), candidate.get(across)) for candidate in result.candidates]
    if result.surface is None or any(None in place for place in places):
        return None
    downs, acrosses = (sorted(set(values)) for values in zip(*places, strict=True))
    bands = []
    for classifier, values in zip(row.setting.classifiers, result.surface, strict=True):
        top = settled(values.max())
        best = zip(places, map(settled, values.max(axis=1)), strict=True)
        tiles = {place: Tile(percent(value, 2), value - top, value == top) for place, value in best}
        lines = [(f"{down} {y:g}", [tiles.get((y, x), Tile("")) for x in acrosses]) for y in downs]
        bands.append(Band(f"{study.selector} with {classifier}", lines))
    return heat_map([f"{across} {x:g}" for x in acrosses], bands, "Colour: points below the best", GRID_STEPS)


def _evidence(page: Page, number: int, claim: Claim, paper: Judgement, tuned: Judgement) -> None:
    page.heading(f"Claim {number}", level=3)
    untested: Text = ""
    if missing := [name for name in paper.untested if name in tuned.untested or paper.cases]:
        untested = [
            " No records",
            " with the paper's features" * bool(claim.extractor),
            " decide it on ",
            listed(missing),
            ".",
        ]
    page.say(
        Span(claim.text, "italic"), " ", " ".join(filter(None, (claim.reading, claims.rule(claim)))), untested
    )
    sides = {name: side for name, side in {"Best on test": paper, "Tuned": tuned}.items() if side.cases}
    findings = [{(c.row.title, c.classifier): c.finding for c in side.cases} for side in sides.values()]
    lines = []
    for title, classifier in dict.fromkeys(case for side in findings for case in side):
        line: list[Text] = [data_set_link(title), classifier]
        for finding in (side.get((title, classifier)) for side in findings):
            line.append(
                [bold("yes" if finding.holds else "no"), f": {finding.evidence}"] if finding else MISSING
            )
        lines.append(line)
    page.table(Table(["Data set", "Classifier", *sides], lines, left=range(4)))
