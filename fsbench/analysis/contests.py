"""All selectors on one data set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from fsbench.analysis.quantities import QUANTITIES
from fsbench.analysis.results import FrameRows, Result
from fsbench.analysis.statistics import Interval
from fsbench.core.names import canonical
from fsbench.records.schema import LearnerCard, Selection, SelectorCard

NOT_RUN = "not run"
KINDS = ("wide", "mixed", "images and signals", "text", "point clouds", "regression", "other")
"""The usual kinds of data, in the order in which tables list them."""


def alphabetical(name: str) -> tuple[str, str]:
    return name.casefold(), name


@dataclass(frozen=True)
class Fault:
    """Why a selector has no result on a data set."""

    status: str
    reason: str


class Contest:
    """One data set under one protocol, with every selector that was run on it."""

    def __init__(self, by_selector: Mapping[str, FrameRows]) -> None:
        self.seeds = tuple(sorted({int(seed) for rows in by_selector.values() for seed in rows["seed"]}))
        self.tried: dict[str, SelectorCard] = {}
        self.cards: dict[str, SelectorCard] = {}
        """Those of the selectors tried that were run with every seed, whatever came of it."""
        self.results: dict[str, Result] = {}
        self._faults: dict[str, Fault] = {}
        self._leads: dict[tuple[str, str], Interval] = {}
        self.notes: dict[str, tuple[str, ...]] = {}
        for label in sorted(by_selector, key=alphabetical):
            self._add(label, by_selector[label])

        rows = min(by_selector.values(), key=lambda rows: (rows["status"] != "ok").any())
        selection: Selection = rows["selection"][0]
        self.data, self.setting = selection.data, selection.setting
        self.learners: tuple[LearnerCard, ...] = tuple(dict.fromkeys(one.learner for one in rows["scores"]))
        self.quantity = QUANTITIES[rows["metric"][0]]
        self.title = self.data.about.title
        self.origin = canonical(self.data.about.variant_of or self.data.about.name)
        self.chance = self._reference("chance")
        self.whole = self._reference("whole")

    def _add(self, label: str, rows: FrameRows) -> None:
        self.tried[label] = rows["selection"][0].selector
        if absent := sorted(set(self.seeds) - set(rows["seed"].tolist())):
            self._faults[label] = Fault(NOT_RUN, f"It lacks seed {', '.join(map(str, absent))}.")
            return
        self.cards[label] = self.tried[label]
        selections = dict.fromkeys(rows["selection"])
        self.notes[label] = tuple(dict.fromkeys(note for one in selections for note in one.notes))
        if len(faulty := rows[rows["status"] != "ok"]):
            self._faults[label] = Fault(faulty["status"][0], faulty["reason"][0])
        else:
            self.results[label] = Result(rows)

    def _reference(self, kind: str) -> Result | None:
        return next((result for result in self.results.values() if result.card.reference == kind), None)

    def fault(self, label: str) -> Fault:
        """Say why a selector is not among the results."""
        return self._faults.get(label, Fault(NOT_RUN, "No record."))

    @property
    def kind(self) -> str:
        """The kind of data that the data set declares, or else the one that its task and shape suggest."""
        if self.data.about.kind:
            return self.data.about.kind
        if self.data.task == "regression":
            return "regression"
        if self.data.about.extractor:
            return "point clouds"
        if self.data.features > self.data.rows:
            return "wide"
        return "mixed" if self.data.categorical else "other"

    @property
    def is_search(self) -> bool:
        """Whether sizes and parameters were searched, so that each learner has one figure and no curve."""
        return any(result.is_search for result in self.results.values())

    @property
    def is_optimistic(self) -> bool:
        """Whether that search was made on the test rows."""
        return any(result.surface is not None for result in self.results.values())

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The sizes that were scored. A narrow data set lacks the larger ones that were asked for."""
        for result in self.results.values():
            if result is not self.whole:
                return result.selection.sizes if result.is_search else result.sizes
        return self.setting.sizes

    def merit(self, score: float) -> float:
        """Turn a score so that larger is better."""
        return score if self.quantity.larger_is_better else -score

    @cached_property
    def best_first(self) -> list[Result]:
        return sorted(self.results.values(), key=lambda result: -self.merit(result.score))

    @cached_property
    def contestants(self) -> list[Result]:
        return [result for result in self.best_first if not result.card.reference]

    def counted_score(self, label: str, learner: int | None = None) -> float:
        """In a mean, a cell without a result counts as guessing, so that failing on hard data never pays."""
        if label in self.results:
            return self.results[label].score_with(learner)
        scores = [self._guess, *(result.score_with(learner) for result in self.results.values())]
        return min(scores, key=self.merit)

    @property
    def _guess(self) -> float:
        if self.quantity.name in ("accuracy", "balanced_accuracy"):
            return 1 / len(self.data.classes)
        return 0.5 if self.quantity.name == "auc" else 0.0

    def lead(self, label: str, rival: str) -> Interval:
        if label not in self.results or rival not in self.results:
            return Interval(self.counted_score(label) - self.counted_score(rival))
        if (label, rival) not in self._leads:
            lead = self._leads[label, rival] = self.results[label].lead_over(self.results[rival])
            self._leads[rival, label] = replace(lead, mean=-lead.mean)
        return self._leads[label, rival]

    def gain(self, label: str) -> Interval | None:
        """Return the lead of a finished cell over random orders."""
        if self.chance is None or label == self.chance.label or label not in self.results:
            return None
        return self.lead(label, self.chance.label)

    def has_shaped(self, card: SelectorCard) -> bool:
        """Tell whether this data set had a part in the selector's design."""
        return bool({self.origin, canonical(self.data.about.name)} & set(map(canonical, card.shaped_by)))
