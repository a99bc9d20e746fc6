"""The `fair` protocol: small subsets, default parameters, and nothing chosen."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fsbench.core.arrays import Ints
from fsbench.data.dataset import Dataset
from fsbench.evaluation import measures
from fsbench.evaluation.experiment import Experiment
from fsbench.records import metrics
from fsbench.records.schema import Result

SIZES = (5, 10, 20, 50, 100, 200)
NEIGHBORS = (5,)
RANDOM_DRAWS = 10
FOCUS_SIZE = 50
MOST_CHOSEN = 20
MAX_REDUNDANCY_SIZE = 1000


def sizes(columns: int) -> tuple[int, ...]:
    below = [size for size in SIZES if size < columns]
    return tuple(below if len(below) >= 3 else [size for size in (1, 2, 3) if size < columns] + below)


def evaluate(experiment: Experiment) -> Result:
    data, ranker, steps = experiment.data, experiment.ranker, experiment.sizes
    draws = range(RANDOM_DRAWS if ranker.selector.reference == "chance" else 1)
    # The size for the dearer measures: small enough that choosing means leaving out.
    focus = max(0, sum(size <= min(FOCUS_SIZE, data.X.shape[1] / 2) for size in steps) - 1)
    labels, chosen, overlaps = [], [], []
    clusters = np.zeros((len(draws), len(data.classes), len(data.classes)), dtype=np.int64)
    for trial in experiment.trials():
        chosen.append([ranker.subsets(trial, experiment.parameters, steps, draw) for draw in draws])
        curves = [trial.predict(subsets, experiment.classifiers, NEIGHBORS) for subsets in chosen[-1]]
        labels.append(np.array(curves)[:, :, :, 0])
        for draw, subsets in enumerate(chosen[-1] if trial.fold.repeat == 0 else []):
            overlaps.append(
                [
                    measures.redundancy(trial.standardised(subset)[0])
                    if len(subset) <= MAX_REDUNDANCY_SIZE
                    else None
                    for subset in subsets
                ]
            )
            train, test = trial.standardised(subsets[focus])
            clusters[draw] += measures.cluster_counts(
                train, trial.split.y_train, test, trial.y_test, len(data.classes), ranker.seed
            )

    # By (size, draw, fold).
    by_size = [[[fold[draw][step] for fold in chosen] for draw in draws] for step in range(len(steps))]
    values = _subset_measures(data, by_size) | {
        "redundancy": [_mean(at) for at in zip(*overlaps, strict=True)]
    }
    for name, measure in (
        ("kmeans_accuracy", metrics.accuracy),
        ("kmeans_nmi", measures.normalised_information),
    ):
        values[name] = [
            _mean(map(measure, clusters)) if step == focus else None for step in range(len(steps))
        ]
    favourites = () if ranker.selector.reference else _most_chosen(data, by_size[focus][0])
    return experiment.result(labels, measures=values, focus_size=steps[focus], most_chosen=favourites)


def _subset_measures(data: Dataset, by_size: list[list[list[Ints]]]) -> dict[str, list[float | None]]:
    columns, truth = data.X.shape[1], data.truth
    return {
        "stability": [_mean(measures.stability(folds, columns) for folds in draws) for draws in by_size],
        "recovery": [
            None if truth is None else _mean(measures.recovery(s, truth) for folds in draws for s in folds)
            for draws in by_size
        ],
    }


def _most_chosen(data: Dataset, subsets: list[Ints]) -> tuple[tuple[str, float], ...]:
    """Most often first; among equals, the one that stood earliest."""
    columns = np.concatenate(subsets)
    times = np.bincount(columns)
    places = np.bincount(columns, weights=np.tile(np.arange(len(subsets[0])), len(subsets)))
    best = np.lexsort((places, -times))[: min(MOST_CHOSEN, np.count_nonzero(times))]
    return tuple((data.feature_name(j), round(float(times[j]) / len(subsets), 4)) for j in best)


def _mean(values: Iterable[Any]) -> float | None:
    known = [value for value in values if value is not None]
    return round(float(np.mean(known)), 6) if known else None
