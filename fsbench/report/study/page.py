"""The page of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fsbench.analysis.boards import Board, conditions_of
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import MISSING
from fsbench.core.names import canonical, slug
from fsbench.report import charts
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.figures.heatmap import HeatMap
from fsbench.report.markup import NO_BREAK, Span, Tabular, Text, bold, listed, prose
from fsbench.report.study import claims
from fsbench.report.study.claims import HELD, NOT_HELD, NOT_TESTABLE, Judgement
from fsbench.report.study.definition import Claim, Study, studies
from fsbench.report.tables import searched
from fsbench.report.wording import describe


def study_pages(boards: Sequence[Board]) -> list[tuple[Page, Text]]:
    """Return the page of each study whose selector has the records of a search, and a line leading to it."""
    searches = [board for board in boards if board.is_search]
    found = []
    for study in studies():
        if contests := _contests(study, searches):
            newest = max(contest.setting.evaluation for contest in contests)
            current = [board for board in searches if board.conditions.evaluation == newest]
            paper = _contests(study, [board for board in current if board.is_optimistic])
            tuned = _contests(study, [board for board in current if not board.is_optimistic])
            found.append(_page(study, paper, tuned, has_earlier=len(paper) + len(tuned) < len(contests)))
    return found


def _contests(study: Study, boards: Sequence[Board]) -> list[Contest]:
    """List the data sets in the study's order. Of each one's views, that with the paper's features leads."""
    order = [canonical(name) for name in study.data_sets]
    places = {
        contest: (
            order.index(contest.origin),
            not study.has_papers_features(contest.data.about),
            contest not in board.counted,
        )
        for board in boards
        for contest in board.contests
        if contest.origin in order and study.selector in contest.cards
    }
    return sorted(places, key=places.__getitem__)


def _page(
    study: Study, paper: Sequence[Contest], tuned: Sequence[Contest], has_earlier: bool
) -> tuple[Page, Text]:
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
    if has_earlier:
        page.say(
            "Results of an earlier version of the evaluation are left out. The data sets' pages have them."
        )
    page.heading("The claims")
    lines = [
        [str(number), claim.text, _verdict(by_paper), _verdict(by_tuned)]
        for number, (claim, by_paper, by_tuned) in enumerate(judged, 1)
    ]
    page.table(
        Tabular(["", "Claim", "Best on test, as in the paper", "Tuned on training rows"], lines, (1, 2, 3))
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
    titles = dict.fromkeys(contest.title for contest in (*paper, *tuned))
    for title in titles:
        pair = (
            next((contest for contest in contests if contest.title == title), None)
            for contests in (paper, tuned)
        )
        _experiment(page, study, *pair)
    if absent := [name for name in study.data_sets if not claims.contests_named([*paper, *tuned], name)]:
        page.say("Not run: ", listed(absent), ".")
    page.heading("The evidence for each claim")
    for number, (claim, by_paper, by_tuned) in enumerate(judged, 1):
        _evidence(page, number, claim, by_paper, by_tuned)
    return page, [page.link, f". {outcome}"]


def _verdict(judgement: Judgement) -> Text:
    if not judgement.cases:
        return NOT_TESTABLE
    holding = sum(case.evidence.holds for case in judgement.cases)
    partly = ", some data sets not run" if judgement.untested and holding == len(judgement.cases) else ""
    return [bold(judgement.verdict), f" ({holding}{NO_BREAK}of{NO_BREAK}{len(judgement.cases)}{partly})"]


def _experiment(page: Page, study: Study, paper: Contest | None, tuned: Contest | None) -> None:
    contest = paper or tuned
    assert contest is not None
    page.heading(data_set_link(contest.title), level=3)
    _features(page, study, contest)
    if paper and tuned and not _alike(paper, tuned):
        page.say("The tuned results come from another copy or setting, so only the data set's page has them.")
        tuned = None
    classifiers = [learner.name for learner in contest.learners]
    cards = (tuned.cards if tuned else {}) | contest.cards
    order = {result.label: place for place, result in enumerate(contest.best_first)}
    lines = []
    for label in sorted(cards, key=lambda label: (order.get(label, len(order)), label)):
        line: list[Text] = [selector_link(cards[label], strong=label == study.selector)]
        for index in range(len(classifiers)):
            line += [searched(side, label, index) if side else MISSING for side in (paper, tuned)]
        lines.append(line)
    header = [f"{name}, {kind}" for name in classifiers for kind in ("best on test", "tuned")]
    table, name = Tabular(["Selector", *header], lines), f"study-{slug(study.name)}-{slug(contest.title)}"
    page.table(table)
    shape = f"{contest.data.rows:,} rows, {contest.data.features:,} features; {contest.data.splits}"
    page.say(f"{shape}; {describe([contest])}. ", page.latex(name, table), ".")
    if paper and study.selector in paper.results:
        page.figure(name, charts.share_curves(paper, highlight=study.selector), "Accuracy against the share")
        if chart := _grid(study, paper):
            page.figure(f"grid-{name}", chart, f"Best accuracy by {' and '.join(study.axes)}")


def _features(page: Page, study: Study, contest: Contest) -> None:
    """Say how a point-cloud row's features differ from the paper's."""
    about = contest.data.about
    if not (network := study.network_of(about)):
        return
    if study.has_papers_features(about):
        ours = " ".join([f"This row has {about.extractor}.", *contest.data.notes])
        page.say(prose(f"The paper uses {network.name} here too. {network.training} {ours}"))
    else:
        page.say(prose(f"These are not the paper's features, which come from a trained {network.name}."))


def _alike(paper: Contest, tuned: Contest) -> bool:
    but_for_protocol = replace(conditions_of(paper), protocol=tuned.setting.protocol)
    return paper.data.digest == tuned.data.digest and but_for_protocol == conditions_of(tuned)


def _grid(study: Study, contest: Contest) -> HeatMap | None:
    result = contest.results[study.selector]
    candidates = result.selection.candidates
    if result.surface is None or not all(
        axis in candidate for candidate in candidates for axis in study.axes
    ):
        return None
    by_learner = {
        f"{study.selector} with {learner.name}": 100 * values.max(axis=1)
        for learner, values in zip(contest.learners, result.surface, strict=True)
    }
    return charts.parameter_map(study.axes, candidates, by_learner)


def _evidence(page: Page, number: int, claim: Claim, paper: Judgement, tuned: Judgement) -> None:
    page.heading(f"Claim {number}", level=3)
    untested: Text = ""
    if missing := [name for name in paper.untested if name in tuned.untested or paper.cases]:
        untested = [
            " No records",
            " with the paper's features" if claim.extractor else "",
            " decide it on ",
            listed(missing),
            ".",
        ]
    page.say(
        Span(claim.text, "italic"), " ", " ".join(filter(None, (claim.reading, claims.rule(claim)))), untested
    )
    sides = {name: side for name, side in {"Best on test": paper, "Tuned": tuned}.items() if side.cases}
    by_side = [
        {(case.contest.title, case.classifier): case.evidence for case in side.cases}
        for side in sides.values()
    ]
    lines = []
    for title, classifier in dict.fromkeys(case for side in by_side for case in side):
        line: list[Text] = [data_set_link(title), classifier]
        for found in (side.get((title, classifier)) for side in by_side):
            line.append([bold("yes" if found.holds else "no"), f": {found.figures}"] if found else MISSING)
        lines.append(line)
    page.table(Tabular(["Data set", "Classifier", *sides], lines, left=range(4)))
