"""The protocols that search over sizes, parameters and K: `paper` on test rows, `tuned` on training rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.data.splits import inner_folds
from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.trial import Trial
from fsbench.records.schema import Choice, Result

NEIGHBORS = tuple(range(2, 11))
RANDOM_DRAWS = 15

Place = tuple[int, int, int]
"""Indices of a candidate, a size and a K."""


def sizes(columns: int) -> tuple[int, ...]:
    """5%, 10%, ..., 95% of the columns."""
    return tuple(sorted({(columns * step + 10) // 20 for step in range(1, 20)} - {0, columns}))


def paper(experiment: Experiment) -> Result:
    search = _Search(experiment)
    labels = [search.predict_all(trial) for trial in experiment.trials()]
    truths = [experiment.data.y[fold.test] for fold in experiment.folds]
    hits = _total_hits(zip(labels, truths, strict=True))
    places = [_best(table) for table in hits]
    at_best = [np.array([fold[which][place] for which, place in enumerate(places)]) for fold in labels]
    return experiment.result(
        [fold[None, :, None] for fold in at_best],
        candidates=search.candidates,
        choices=tuple((search.choice(which, place),) * len(labels) for which, place in enumerate(places)),
        surface=np.array([table.max(axis=2) for table in hits]) / sum(map(len, truths)),
    )


def tuned(experiment: Experiment) -> Result:
    search = _Search(experiment)
    labels, choices = [], []
    for trial in experiment.trials():
        folds = inner_folds(experiment.data, trial.fold, experiment.ranker.seed)
        inner = (Trial(experiment.data, fold, trial.number) for fold in folds)
        hits = _total_hits((search.predict_all(part), part.y_test) for part in inner)
        choices.append([search.choice(which, _best(table)) for which, table in enumerate(hits)])
        predicted = []
        for classifier, choice in zip(experiment.classifiers, choices[-1], strict=True):
            subsets = search.subsets(trial, choice.candidate, (choice.size,))
            predicted.append(trial.predict(subsets, [classifier], [choice.neighbors or 1])[0][0])
        labels.append(np.array([predicted]))
    return experiment.result(labels, candidates=search.candidates, choices=tuple(zip(*choices, strict=True)))


class _Search:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        selector = experiment.ranker.selector
        self.is_random = selector.reference == "chance"
        draws = [{"draw": draw} for draw in range(RANDOM_DRAWS)]
        self.candidates: tuple[dict[str, Any], ...] = tuple(
            draws if self.is_random else selector.grid_points(experiment.parameters)
        )

    def subsets(self, trial: Trial, candidate: int, steps: tuple[int, ...]) -> list[Ints]:
        if self.is_random:
            return self.experiment.ranker.subsets(trial, self.experiment.parameters, steps, draw=candidate)
        return self.experiment.ranker.subsets(trial, self.candidates[candidate], steps)

    def predict_all(self, trial: Trial) -> list[Ints]:
        """For each classifier, class codes by (candidate, size, K, test row)."""
        experiment = self.experiment
        curves = [
            trial.predict(self.subsets(trial, candidate, experiment.sizes), experiment.classifiers, NEIGHBORS)
            for candidate in range(len(self.candidates))
        ]
        return [np.stack(labels) for labels in zip(*curves, strict=True)]

    def choice(self, classifier: int, place: Place) -> Choice:
        neighbors = NEIGHBORS[place[2]] if self.experiment.classifiers[classifier].uses_neighbors else None
        return Choice(candidate=place[0], size=self.experiment.sizes[place[1]], neighbors=neighbors)


def _total_hits(folds: Iterable[tuple[list[Ints], Ints]]) -> list[Ints]:
    """For each classifier, the right answers over all folds by (candidate, size, K)."""
    hits = [[(labels == truth).sum(axis=-1) for labels in predicted] for predicted, truth in folds]
    return [np.sum(tables, axis=0) for tables in zip(*hits, strict=True)]


def _best(hits: Ints) -> Place:
    """The most hits; among equals the fewest features, then the first candidate, then the smallest K."""
    by_size = hits.swapaxes(0, 1)
    size, candidate, neighbors = np.unravel_index(by_size.argmax(), by_size.shape)
    return int(candidate), int(size), int(neighbors)
