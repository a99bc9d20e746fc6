"""The protocols that search over sizes, parameters and K: `paper` on test rows, `tuned` on training rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.data.splits import inner_folds
from fsbench.evaluation.experiment import Experiment, scores_of
from fsbench.evaluation.tallying import Tallier
from fsbench.evaluation.trial import Trial
from fsbench.learners.contract import Learner
from fsbench.records.schema import Choice, Record

NEIGHBORS = tuple(range(2, 11))
RANDOM_DRAWS = 15


def sizes(n_features: int) -> tuple[int, ...]:
    """Return 5%, 10%, ..., 95% of the features."""
    return tuple(sorted({(n_features * step + 10) // 20 for step in range(1, 20)} - {0, n_features}))


def paper(experiment: Experiment) -> Record:
    search = _Search(experiment)
    merits = search.merits(experiment.trials())
    choices = search.best(merits)
    surfaces = [by_point.max(axis=2) for by_point in merits]
    return search.record(((trial, choices) for trial in experiment.trials()), surfaces)


def tuned(experiment: Experiment) -> Record:
    search = _Search(experiment)

    def choices(trial: Trial) -> list[Choice]:
        folds = inner_folds(experiment.data, trial.fold, trial.seed)
        return search.best(search.merits(Trial(trial.data, fold, trial.number, trial.seed) for fold in folds))

    return search.record(((trial, choices(trial)) for trial in experiment.trials()), None)


@dataclass
class _Search:
    experiment: Experiment

    def __post_init__(self) -> None:
        assert self.experiment.ranker
        self.ranker = self.experiment.ranker
        self.learners: list[Learner] = list(self.experiment.learners.values())
        self.is_random = self.ranker.selector.reference == "chance"
        self.candidates: list[dict[str, Any]] = (
            [{"draw": draw} for draw in range(RANDOM_DRAWS)]
            if self.is_random
            else self.ranker.selector.grid_points(self.experiment.parameters)
        )

    def merits(self, trials: Iterable[Trial]) -> list[Floats]:
        """Return each learner's accuracy or R² over these trials' test rows, by (candidate, size, K)."""
        losses: list[Any] = [0] * len(self.learners)
        truths = []
        for trial in trials:
            truths.append(trial.y_test)
            by_candidate = [self._losses(trial, candidate) for candidate in range(len(self.candidates))]
            for place, loss in enumerate(zip(*by_candidate, strict=True)):
                losses[place] += np.array(loss)
        truth = np.concatenate(truths)
        scale = len(truth) * (1 if self.experiment.data.classes else max(truth.var(), 1e-300))
        return [1 - loss / scale for loss in losses]

    def best(self, merits: list[Floats]) -> list[Choice]:
        """Among equals, take the fewest features, then the first candidate, then the smallest K."""
        choices = []
        for learner, by_point in zip(self.learners, merits, strict=True):
            by_size = by_point.swapaxes(0, 1)
            size, candidate, k = np.unravel_index(by_size.argmax(), by_size.shape)
            neighbors = NEIGHBORS[k] if learner.uses_neighbors else None
            choices.append(
                Choice(candidate=int(candidate), size=self.experiment.sizes[size], neighbors=neighbors)
            )
        return choices

    def record(self, folds: Iterable[tuple[Trial, list[Choice]]], surfaces: list[Floats] | None) -> Record:
        """Score each learner's choice on each fold's test rows."""
        experiment = self.experiment
        talliers = [Tallier(experiment.data) for _ in self.learners]
        made = []
        for trial, choices in folds:
            made.append(choices)
            for learner, tallier, choice in zip(self.learners, talliers, choices, strict=True):
                subsets = [self._chosen(trial, choice)]
                tallier.add(
                    trial.fold, trial.predict(subsets, [learner], [choice.neighbors or 1], balanced=False)
                )
        selection = experiment.selection
        if selection.status != "ok":
            selection = experiment.finished_selection(candidates=tuple(self.candidates))
        scores = [
            scores_of(
                selection,
                card,
                talliers[place].tally(),
                choices=tuple(choices[place] for choices in made),
                surface=surfaces[place] if surfaces else None,
            )
            for place, card in enumerate(experiment.learners)
        ]
        return Record(selection, tuple(scores))

    def _chosen(self, trial: Trial, choice: Choice) -> Ints:
        # Asked as in the search, a nested selector's order is in the cache.
        sizes = (choice.size,) if self.ranker.selector.depends_on_k else self.experiment.sizes
        return self._subsets(trial, choice.candidate, sizes)[sizes.index(choice.size)]

    def _subsets(self, trial: Trial, candidate: int, steps: tuple[int, ...]) -> list[Ints]:
        if self.is_random:
            return self.ranker.subsets(trial, self.experiment.parameters, steps, draw=candidate)
        return self.ranker.subsets(trial, self.candidates[candidate], steps)

    def _losses(self, trial: Trial, candidate: int) -> list[Floats]:
        """Return each learner's wrong answers or squared errors on one trial, summed by (size, K)."""
        subsets = self._subsets(trial, candidate, self.experiment.sizes)
        answers = trial.predict(subsets, self.learners, NEIGHBORS, balanced=False)
        if trial.data.classes:
            return [(answer.values != trial.y_test).sum(axis=-1) for answer in answers]
        return [((answer.values - trial.y_test) ** 2).sum(axis=-1) for answer in answers]
