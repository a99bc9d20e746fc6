"""Judging a paper's claims from the records."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.names import canonical
from fsbench.report.boards import Row
from fsbench.report.numbers import fixed, percent, points, settled
from fsbench.report.study.definition import Claim

HELD, NOT_HELD, NOT_TESTABLE = "held", "not held", "not testable here"


@dataclass(frozen=True)
class Finding:
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Case:
    """One data set and classifier."""

    row: Row
    classifier: str
    finding: Finding


@dataclass(frozen=True)
class Judgement:
    cases: Sequence[Case]
    untested: Sequence[str]
    """The data sets that lack the records which the test needs."""

    @property
    def verdict(self) -> str:
        if not self.cases:
            return NOT_TESTABLE
        return HELD if all(case.finding.holds for case in self.cases) else NOT_HELD


def rows_named(rows: Sequence[Row], name: str) -> list[Row]:
    return [row for row in rows if canonical(row.data.about.name) == canonical(name)]


def judge(claim: Claim, rows: Sequence[Row]) -> Judgement:
    """On the first of `rows` that fits each of the claim's data sets."""
    if not claim.test:
        return Judgement((), ())
    cases, untested = [], []
    for name in claim.data_sets:
        fitting = [
            row for row in rows_named(rows, name) if re.search(claim.extractor, row.data.about.extractor)
        ]
        found = [
            Case(row, classifier, finding)
            for row in fitting[:1]
            for index, classifier in enumerate(row.setting.classifiers)
            if claim.classifier in ("", classifier) and (finding := TESTS[claim.test](claim, row, index))
        ]
        cases += found
        untested += [] if found else [name]
    return Judgement(cases, untested)


def _beats(claim: Claim, row: Row, classifier: int) -> Finding | None:
    """One rival that is level or ahead refutes the claim, but confirming it takes all of them."""
    rivals = {label: row.cells[label].score_with(classifier) for label in claim.others if label in row.cells}
    if claim.selector not in row.cells or not rivals:
        return None
    own, best = row.cells[claim.selector].score_with(classifier), max(rivals, key=rivals.__getitem__)
    if own > rivals[best] and len(rivals) < len(claim.others):
        return None
    return Finding(
        own > rivals[best], f"{claim.selector} {percent(own, 2)}, {best} {percent(rivals[best], 2)}"
    )


def _reaches(claim: Claim, row: Row, classifier: int) -> Finding | None:
    if any(label not in row.cells for label in claim.figures):
        return None
    scores = {label: row.cells[label].score_with(classifier) for label in claim.figures}
    close = all(settled(claim.figures[label] - 100 * scores[label]) <= claim.tolerance for label in scores)
    return Finding(close, ", ".join(f"{label} {percent(score, 2)}" for label, score in scores.items()))


def surface(row: Row, label: str, classifier: int) -> Floats | None:
    """Under `paper`: accuracy by (candidate, size)."""
    values = row.cells[label].result.surface if label in row.cells else None
    return None if values is None else np.asarray(values[classifier], dtype=float)


def _leads_at(claim: Claim, row: Row, classifier: int) -> Finding | None:
    surfaces = [surface(row, label, classifier) for label in (claim.selector, *claim.others)]
    curves = [values.max(axis=0) for values in surfaces if values is not None]
    # Sizes are rounded shares, so a size counts if it is within one feature of the range.
    sizes, (low, high) = np.array(row.setting.sizes), np.array(claim.shares) * row.data.features
    inside = (sizes > low - 1) & (sizes < high + 1)
    if len(curves) < len(surfaces) or inside.all() or not inside.any():
        return None
    lead = curves[0] - np.max(curves[1:], axis=0)
    there, elsewhere = settled(lead[inside].mean()), settled(lead[~inside].mean())
    return Finding(there > max(elsewhere, 0), f"{points(there, 2)} there, {points(elsewhere, 2)} elsewhere")


def _steady(claim: Claim, row: Row, classifier: int) -> Finding | None:
    values = surface(row, claim.selector, classifier)
    if values is None or len(values) < 2:
        return None
    best = values.max(axis=1)
    steady = settled(100 * (best.max() - best.min())) <= claim.tolerance
    return Finding(steady, f"{percent(best.min(), 2)} to {percent(best.max(), 2)}")


def _suits(claim: Claim, row: Row, classifier: int) -> Finding | None:
    values = surface(row, claim.selector, classifier)
    if values is None:
        return None
    ranges = next(ranges for name, ranges in claim.ranges.items() if rows_named([row], name))
    suggested = [
        all(low <= candidate.get(name, -np.inf) <= high for name, (low, high) in ranges.items())
        for candidate in row.cells[claim.selector].result.candidates
    ]
    if not any(suggested):
        return None
    there, best = values[suggested].max(), values.max()
    suits = settled(100 * (best - there)) <= claim.tolerance
    return Finding(suits, f"suggested {percent(there, 2)}, best {percent(best, 2)}")


TESTS: dict[str, Callable[[Claim, Row, int], Finding | None]] = {
    "beats": _beats,
    "reaches": _reaches,
    "leads_at": _leads_at,
    "steady": _steady,
    "suits": _suits,
}


def rule(claim: Claim) -> str:
    """The claim's test in words."""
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
