"""A page for each data set."""

from collections.abc import Sequence

from fsbench.analysis.boards import Board
from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import denoised, fixed, percent, seconds
from fsbench.analysis.quantities import MEASURES, QUANTITIES
from fsbench.analysis.results import Result
from fsbench.core.names import slug
from fsbench.records.metrics import METRICS
from fsbench.records.schema import DataCard
from fsbench.report import charts, wording
from fsbench.report.document import Page, data_set_link, selector_link
from fsbench.report.markup import NO_BREAK, Tabular, Text, bold, listed, prose
from fsbench.report.tables import add_faults, gain_text, searched

LISTED_FEATURES, LISTED_CLASSES = 8, 10


def data_set_page(contests: Sequence[tuple[Board, Contest]]) -> Page:
    """`contests` holds the data set's contest under each protocol."""
    first = contests[0][1]
    page = Page(data_set_link(first.title).link, first.title)
    page.say(prose(first.data.about.summary))
    _add_facts(page, first.data)
    for board, contest in contests:
        page.heading(f"The {board.protocol} protocol")
        if (contest.data.digest, contest.data.about.copy) != (first.data.digest, first.data.about.copy):
            page.say(bold("These results come from another copy of the data."))
            _add_facts(page, contest.data)
        if contest.setting.evaluation != first.setting.evaluation:
            page.say(bold("Another version of the evaluation made these results than those above."))
        if contest not in board.counted:
            counted = next(other for other in board.counted if other.origin == contest.origin)
            page.say(
                "Another view of ", data_set_link(counted.title), ", which alone counts in the standings."
            )
        if contest.is_search:
            _add_search(page, contest)
        elif contest.results:
            _add_curves(page, contest)
        add_faults(page, [(board, contest)], level=3)
        if notes := [
            (contest.cards[label], note) for label in contest.notes for note in contest.notes[label]
        ]:
            page.heading("What the selectors noted", level=3)
            page.bullets([selector_link(card), ": ", prose(note)] for card, note in notes)
    return page


def _add_facts(page: Page, data: DataCard) -> None:
    about, counts = data.about, data.class_counts
    shape = [f"{data.rows:,} rows", f"{data.features:,} features"]
    if data.categorical:
        shape.append(f"{data.categorical:,} of them categorical")
    if about.synthetic:
        shape.append("synthetic")
    facts: dict[str, Text] = {"Shape": ", ".join(shape)}
    if data.task == "regression":
        facts["Task"] = "regression"
    elif len(counts) <= LISTED_CLASSES:
        pairs = zip(data.classes, counts, strict=True)
        facts[f"{len(counts)} classes"] = ", ".join(f"{name} ({count:,})" for name, count in pairs)
    else:
        facts[f"{len(counts)} classes"] = f"{min(counts):,} to {max(counts):,} rows each"
    facts |= {
        "Splits": data.splits,
        "Features from": about.extractor,
        "Source": about.source and prose(about.source),
        "Copy": ", ".join(filter(None, (about.copy, f"digest {data.digest[:12]}"))),
        "Citation": about.citation and prose(about.citation),
        "Terms": about.terms and prose(about.terms),
    }
    known = [[bold(f"{name}:"), " ", fact] for name, fact in facts.items() if fact]
    page.bullets([*known, *([bold("Note:"), " ", prose(note)] for note in data.notes)])


def add_size_curves(page: Page, contest: Contest) -> None:
    description = f"{contest.quantity.heading} against the number of features"
    page.figure(f"sizes-{slug(contest.title)}", charts.size_curves(contest), description)


def _add_curves(page: Page, contest: Contest) -> None:
    add_size_curves(page, contest)
    others = [QUANTITIES[name] for name in _known(contest, list(METRICS)) if name != contest.quantity.name]
    lines: list[list[Text]] = [
        [
            selector_link(result.card),
            percent(result.score),
            gain_text(contest, result.label),
            *(quantity.text(result.mean(quantity.name)) for quantity in others),
            "" if result is contest.whole else seconds(result.seconds),
        ]
        for result in contest.best_first
    ]
    header = ["Selector", "Score", "Gain over random", *(quantity.axis for quantity in others), "Seconds"]
    table = Tabular(header, lines)
    page.table(table)
    page.say(
        f"The score is {wording.summary_of([contest])}. Run with {wording.describe([contest])}. ",
        [page.latex(f"data-{slug(contest.title)}", table), "."],
    )
    for place, learner in enumerate(contest.learners):
        page.heading(f"{contest.quantity.heading} with {learner.name}, by the number of features", level=3)
        page.table(_by_size(contest, place))
    if any(result.own_set for result in contest.best_first):
        page.say(
            bold("Own set"),
            " is the score of as many features as the selector itself keeps, with their median number. "
            "It is not in the mean.",
        )
    _add_measures(page, contest)
    _add_features(page, contest)


def _known(contest: Contest, columns: Sequence[str]) -> list[str]:
    return [name for name in columns if any(result.mean(name) is not None for result in contest.best_first)]


def _by_size(contest: Contest, learner: int) -> Tabular:
    results = sorted(contest.best_first, key=lambda result: -result.score_with(learner))
    curves = {one: list(map(denoised, one.curves[learner])) for one in results if one is not contest.whole}
    best = [max(column) for column in zip(*curves.values(), strict=True)]
    has_own_sets = any(result.own_set for result in results)
    lines = []
    for result in results:
        line: list[Text] = [selector_link(result.card)]
        if result in curves:
            line += [
                bold(percent(value), value == top) for value, top in zip(curves[result], best, strict=True)
            ]
        else:
            line += ["" for _ in contest.sizes]
        line.append(percent(result.score_with(learner)))
        if has_own_sets:
            own = result.own_set
            line.append(f"{percent(own.scores[learner])}{NO_BREAK}({own.size})" if own else "")
        lines.append(line)
    return Tabular(
        ["Selector", *map(str, contest.sizes), "Mean", *(["Own set"] if has_own_sets else [])], lines
    )


def _add_measures(page: Page, contest: Contest) -> None:
    results = contest.best_first
    shown = [MEASURES[name] for name in dict.fromkeys(["stability", *_known(contest, list(MEASURES))])]
    lines: list[list[Text]] = [
        [selector_link(result.card), *(fixed(result.mean(measure.name), 2) for measure in shown)]
        for result in results
    ]
    page.heading("The subsets", level=3)
    page.table(Tabular(["Selector", *(measure.heading for measure in shown)], lines))
    page.bullets([bold(f"{measure.heading}:"), f" {measure.meaning}."] for measure in shown)
    clustered = {size for result in contest.contestants for size in result.known_sizes("kmeans_nmi")}
    page.say(
        "Figures are means over the sizes",
        f", but k-means is run at the size {min(clustered)} alone." if len(clustered) == 1 else ".",
        " Stability needs several splits." if results[0].folds == 1 else "",
    )


def _add_features(page: Page, contest: Contest) -> None:
    results = [result for result in contest.contestants if result.most_chosen]
    if not results:
        return
    size, has_shares = results[0].selection.focus_size, results[0].folds * len(contest.seeds) > 1
    page.heading("The features most often chosen", level=3)
    page.say(
        f"With the share of folds in which each was among the first {size}."
        if has_shares
        else f"From the first {size} on the one split."
    )
    lines: list[list[Text]] = []
    for result in results:
        # A user who tries a few selectors on their own table wants the names, and there is room for them.
        chosen = result.most_chosen[: LISTED_FEATURES if len(results) > 5 else None]
        names = (f"{name}{NO_BREAK}({percent(share, 0)}%)" if has_shares else name for name, share in chosen)
        lines.append([selector_link(result.card), listed(names, ", ")])
    page.table(Tabular(["Selector", "Features"], lines, left=(0, 1)))


def _add_search(page: Page, contest: Contest) -> None:
    page.say(wording.words_for([contest]).explanation)
    if contest.is_optimistic:
        description = f"{contest.quantity.heading} against the share of the features"
        page.figure(f"shares-{slug(contest.title)}", charts.share_curves(contest), description)
    header = ["Selector"]
    for learner in contest.learners:
        header += [learner.name, "Picked" if contest.is_optimistic else "Gain over random"]
    lines = []
    for result in contest.best_first:
        line: list[Text] = [selector_link(result.card)]
        for place in range(len(contest.learners)):
            line += [searched(contest, result.label, place), _beside_score(contest, result, place)]
        lines.append(line)
    page.table(Tabular(header, lines))
    page.say(wording.search_key([contest]))


def _beside_score(contest: Contest, result: Result, learner: int) -> str:
    """A score that was picked on the test rows has no honest interval, so it shows what was picked."""
    if contest.is_optimistic:
        return "; ".join(dict.fromkeys(_picked(result, learner)))
    if contest.chance is None or result is contest.chance:
        return ""
    return str(result.lead_over(contest.chance, learner))


def _picked(result: Result, learner: int) -> list[str]:
    """Return the parameters that each seed's search arrived at."""
    picked = []
    for scores in result.scores_of(learner):
        choice = scores.choices[0]
        values = result.selection.candidates[choice.candidate]
        shown = [f"{name}={values[name]}" for name in sorted(result.card.grid) if name in values]
        if choice.neighbors is not None:
            shown.append(f"K={choice.neighbors}")
        picked.append(", ".join(shown))
    return picked
