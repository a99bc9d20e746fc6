"""Taking the measures of one selector's subsets, fold by fold."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.evaluation import measures
from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.trial import Trial
from fsbench.records import metrics
from fsbench.records.schema import Subsets
from fsbench.selection.contract import Ranking

FOCUS_SIZE = 50
MOST_CHOSEN = 20
MAX_REDUNDANCY_SIZE = 1000


def focus_size(sizes: Sequence[int], n_features: int) -> int:
    """Return the size for the costly measures. It is small enough that choosing means leaving out."""
    return max((size for size in sizes if size <= min(FOCUS_SIZE, n_features / 2)), default=sizes[0])


class Profile:
    def __init__(self, experiment: Experiment) -> None:
        self._data, self._sizes = experiment.data, experiment.sizes
        self._is_reference = bool(experiment.selection.selector.reference)
        self._focus = focus_size(self._sizes, self._data.n_features)
        self._clustered = self._sizes if experiment.clusters_every_size else (self._focus,)
        self._chosen: defaultdict[tuple[int, int], list[Ints]] = defaultdict(list)  # By (size, draw).
        self._clusters: defaultdict[tuple[int, int], Any] = defaultdict(int)  # Likewise.
        self._values: defaultdict[tuple[str, int], list[float | None]] = defaultdict(list)  # By (name, size).

    def add(self, trial: Trial, draw: int, rankings: Sequence[Ranking]) -> None:
        """Measure one fold's subsets. What needs the data is measured on the first repeat alone."""
        data = self._data
        for size, ranking in zip(self._sizes, rankings, strict=True):
            subset = ranking.order[:size]
            self._chosen[size, draw].append(subset)
            if ranking.tied is not None:
                self._values["ties", size].append(measures.tied_share(ranking.tied, size))
            if data.truth is not None:
                self._values["recovery", size].append(measures.recovery(subset, data.truth))
            is_clustered = size in self._clustered and data.task == "classification"
            if trial.fold.repeat > 0 or not (is_clustered or size <= MAX_REDUNDANCY_SIZE):
                continue
            train, test, places = trial.standardized(subset)
            if size <= MAX_REDUNDANCY_SIZE:
                self._values["redundancy", size].append(measures.redundancy(train, places))
            if is_clustered:
                self._clusters[size, draw] += measures.cluster_counts(
                    train, data.y[trial.fold.train], test, trial.y_test, len(data.classes), trial.seed
                )

    def fields(self, subsets: Subsets | None) -> dict[str, Any]:
        """Return what a `Selection` holds of the measures."""
        values = self._values
        for (size, _), folds in self._chosen.items():
            values["stability", size].append(measures.stability(folds, self._data.n_features))
        for (size, _), counts in self._clusters.items():
            values["kmeans_accuracy", size].append(float(metrics.accuracy(counts)))
            values["kmeans_nmi", size].append(measures.normalised_information(counts))
        if subsets and subsets.is_real is not None:
            for size in self._sizes:
                if size == len(subsets.is_real) or (subsets.nested and size < len(subsets.is_real)):
                    values["validity", size].append(float(subsets.is_real[:size].mean()))
        return {
            "measures": {
                name: [_mean(values[name, size]) for size in self._sizes] for name in measures.NAMES
            },
            "focus_size": self._focus,
            "most_chosen": () if self._is_reference else self._most_chosen(self._chosen[self._focus, 0]),
        }

    def _most_chosen(self, subsets: list[Ints]) -> tuple[tuple[str, float], ...]:
        """List the most frequent first, and among equals the one that stood earliest."""
        features = np.concatenate(subsets)
        times = np.bincount(features)
        places = np.bincount(features, weights=np.tile(np.arange(len(subsets[0])), len(subsets)))
        best = np.lexsort((places, -times))[: min(MOST_CHOSEN, np.count_nonzero(times))]
        return tuple((self._data.feature_name(j), round(float(times[j]) / len(subsets), 4)) for j in best)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(float(np.mean(known)), 6) if known else None
