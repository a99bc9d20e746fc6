"""The paragraphs that state how a paper's experiments were made."""

from fsbench.analysis.numbers import counted
from fsbench.analysis.standings import Standings
from fsbench.records.schema import SelectorCard
from fsbench.report import wording
from fsbench.report.document import shown_name
from fsbench.report.manuscript.bibliography import Bibliography
from fsbench.report.markup import Text, listed

REFERENCES = {"chance": "a random choice of features", "whole": "all features"}


def method_paragraphs(standings: Standings, highlight: str, bibliography: Bibliography) -> list[Text]:
    return [_compared(standings, highlight, bibliography), _protocol(standings)]


def _compared(standings: Standings, highlight: str, bibliography: Bibliography) -> Text:
    cards = sorted(
        (entry.card for entry in standings.contestants), key=lambda one: (one.label != highlight, one.label)
    )
    abouts = [contest.data.about for contest in standings.contests]
    text: list[Text] = [
        ["We evaluate ", listed(_selector(card, bibliography) for card in cards)],
        [f" on {counted(len(abouts), 'data set')}: "],
        [listed([one.title, bibliography.cite(one.name, one.bibtex, one.citation)] for one in abouts), "."],
    ]
    if references := [REFERENCES[one.card.reference] for one in standings.entries if one.card.reference]:
        text.append(f" For reference, we also score {wording.in_words(references)}.")
    for card in cards:
        if seen := [contest.title for contest in standings.contests if contest.has_shaped(card)]:
            text.append(
                f" {shown_name(card)} was developed on {wording.in_words(seen)}, which favours it there."
            )
    return text


def _selector(card: SelectorCard, bibliography: Bibliography) -> Text:
    name = f"{card.display_name} ({card.label})" if card.display_name else card.label
    return [name, bibliography.cite(card.name, card.bibtex, card.citation)]


def _protocol(standings: Standings) -> Text:
    contests, conditions = standings.contests, standings.board.conditions
    words = wording.words_for(contests)
    splits = list(dict.fromkeys(contest.data.splits for contest in contests))
    how = splits[0] if len(splits) == 1 else "listed in the table of the data sets"
    sentences = [
        f"We use the {conditions.protocol} protocol of fsbench (evaluation version {conditions.evaluation}).",
        words.warning,
        words.method,
        words.details.get(conditions.evaluation, ""),
        f"All selectors get the same splits ({how}), with {wording.seeds_of(contests)}.",
        f"The subsets have {wording.sizes_of(contests)}.",
        f"The learners are {wording.learners_of(contests)}.",
        "A metric is taken on the predictions pooled over the folds of a repeat, and averaged over repeats "
        "and seeds.",
    ]
    if len(standings.tasks) > 1:
        sentences.append("Classification and regression are compared by rank, and never averaged together.")
    if not standings.board.is_optimistic:
        sentences.append(
            "Two selectors on one data set are compared at the 5% level, without a correction for the "
            "number of comparisons, by the corrected resampled t-test of Nadeau and Bengio, or by a "
            "bootstrap over the test rows if there is a single split."
        )
    return " ".join(filter(None, sentences))
