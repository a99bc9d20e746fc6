"""Judging a paper's claims from the records."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsbench.analysis.contests import Contest
from fsbench.analysis.numbers import denoised, fixed, percent, points
from fsbench.core.arrays import Floats
from fsbench.core.names import canonical
from fsbench.report.study.definition import Claim

HELD, NOT_HELD, NOT_TESTABLE = "held", "not held", "not testable here"


@dataclass(frozen=True)
class Evidence:
    holds: bool
    figures: str


@dataclass(frozen=True)
class Case:
    """One data set and classifier."""

    contest: Contest
    classifier: str
    evidence: Evidence


@dataclass(frozen=True)
class Judgement:
    cases: Sequence[Case]
    untested: Sequence[str]
    """The data sets that lack the records which the test needs."""

    @property
    def verdict(self) -> str:
        if not self.cases:
            return NOT_TESTABLE
        return HELD if all(case.evidence.holds for case in self.cases) else NOT_HELD


def contests_named(contests: Sequence[Contest], name: str) -> list[Contest]:
    return [contest for contest in contests if canonical(contest.data.about.name) == canonical(name)]


def judge(claim: Claim, contests: Sequence[Contest]) -> Judgement:
    """Judge a claim on the first of `contests` that fits each of the claim's data sets."""
    if not claim.test:
        return Judgement((), ())
    cases, untested = [], []
    for name in claim.data_sets:
        fitting = [
            contest
            for contest in contests_named(contests, name)
            if re.search(claim.extractor, contest.data.about.extractor)
        ]
        found = [
            Case(contest, classifier, evidence)
            for contest in fitting[:1]
            for index, classifier in enumerate(learner.name for learner in contest.learners)
            if claim.classifier in ("", classifier) and (evidence := TESTS[claim.test](claim, contest, index))
        ]
        cases += found
        untested += [] if found else [name]
    return Judgement(cases, untested)


def _beats(claim: Claim, contest: Contest, classifier: int) -> Evidence | None:
    """One rival that is level or ahead refutes the claim, but confirming it takes all of them."""
    rivals = {
        label: contest.results[label].score_with(classifier)
        for label in claim.others
        if label in contest.results
    }
    if claim.selector not in contest.results or not rivals:
        return None
    own, best = contest.results[claim.selector].score_with(classifier), max(rivals, key=rivals.__getitem__)
    if own > rivals[best] and len(rivals) < len(claim.others):
        return None
    return Evidence(
        own > rivals[best], f"{claim.selector} {percent(own, 2)}, {best} {percent(rivals[best], 2)}"
    )


def _reaches(claim: Claim, contest: Contest, classifier: int) -> Evidence | None:
    if any(label not in contest.results for label in claim.figures):
        return None
    scores = {label: contest.results[label].score_with(classifier) for label in claim.figures}
    close = all(denoised(claim.figures[label] - 100 * scores[label]) <= claim.tolerance for label in scores)
    return Evidence(close, ", ".join(f"{label} {percent(score, 2)}" for label, score in scores.items()))


def surface(contest: Contest, label: str, classifier: int) -> Floats | None:
    """Return the test accuracy by (candidate, size), which only a search on the test rows has."""
    values = contest.results[label].surface if label in contest.results else None
    return None if values is None else values[classifier]


def _leads_at(claim: Claim, contest: Contest, classifier: int) -> Evidence | None:
    surfaces = [surface(contest, label, classifier) for label in (claim.selector, *claim.others)]
    curves = [values.max(axis=0) for values in surfaces if values is not None]
    # Sizes are rounded shares, so a size counts if it is within one feature of the range.
    sizes, (low, high) = np.array(contest.sizes), np.array(claim.shares) * contest.data.features
    inside = (sizes > low - 1) & (sizes < high + 1)
    if len(curves) < len(surfaces) or inside.all() or not inside.any():
        return None
    lead = curves[0] - np.max(curves[1:], axis=0)
    there, elsewhere = denoised(lead[inside].mean()), denoised(lead[~inside].mean())
    return Evidence(there > max(elsewhere, 0), f"{points(there, 2)} there, {points(elsewhere, 2)} elsewhere")


def _steady(claim: Claim, contest: Contest, classifier: int) -> Evidence | None:
    values = surface(contest, claim.selector, classifier)
    if values is None or len(values) < 2:
        return None
    best = values.max(axis=1)
    steady = denoised(100 * (best.max() - best.min())) <= claim.tolerance
    return Evidence(steady, f"{percent(best.min(), 2)} to {percent(best.max(), 2)}")


def _suits(claim: Claim, contest: Contest, classifier: int) -> Evidence | None:
    values = surface(contest, claim.selector, classifier)
    if values is None:
        return None
    ranges = next(ranges for name, ranges in claim.ranges.items() if contests_named([contest], name))
    suggested = [
        all(low <= candidate.get(name, -np.inf) <= high for name, (low, high) in ranges.items())
        for candidate in contest.results[claim.selector].selection.candidates
    ]
    if not any(suggested):
        return None
    there, best = values[suggested].max(), values.max()
    suits = denoised(100 * (best - there)) <= claim.tolerance
    return Evidence(suits, f"suggested {percent(there, 2)}, best {percent(best, 2)}")


TESTS: dict[str, Callable[[Claim, Contest, int], Evidence | None]] = {
    "beats": _beats,
    "reaches": _reaches,
    "leads_at": _leads_at,
    "steady": _steady,
    "suits": _suits,
}


def rule(claim: Claim) -> str:
    """Put the claim's test into words."""
    tolerance = f"{fixed(claim.tolerance)} points"
    return {
        "": "",
        "beats": "It holds where the first accuracy is strictly above the second.",
        "reaches": f"It holds where no accuracy is more than {tolerance} below the paper's.",
        "leads_at": "It holds where the mean lead over the best rival at each size is positive in that "
        "range, and larger than at the other sizes.",
        "steady": f"It holds where the best accuracies of all points of the grid lie within {tolerance}.",
        "suits": f"It holds where a suggested point of the grid comes within {tolerance} of the best.",
    }[claim.test]
