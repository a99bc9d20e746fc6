"""Finding a column that gives the target away alone, as one does that was recorded after the outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.arrays import Floats, Ints, is_sparse
from fsbench.data.dataset import Dataset, Fold
from fsbench.evaluation.nested import CrossValidation
from fsbench.evaluation.trial import Trial
from fsbench.records.metrics import METRICS

GIVES_AWAY = 0.98
"""This is the balanced accuracy or R² from which one column counts as giving the target away."""
SUSPICIOUS = 0.8
MOST_SUSPECTS = 20
BLOCK_COLUMNS = 512


def find(validation: CrossValidation, folds: Sequence[Fold], chosen: Ints) -> dict[int, float]:
    """Return each such feature with its held-out score under the learner that suits it best."""
    data = validation.data
    if not _has_evidence(data):
        return {}
    # A sparse table is too wide to sort, so only its chosen features are looked at.
    features = chosen if is_sparse(data.X) else np.arange(data.n_features)
    features = features[~np.isin(features, validation.chooser.forced)]
    blocks = [features[start : start + BLOCK_COLUMNS] for start in range(0, len(features), BLOCK_COLUMNS)]
    agreement = np.concatenate([_neighbour_agreement(data, block) for block in blocks] or [np.empty(0)])
    best = np.argsort(-agreement, kind="stable")[:MOST_SUSPECTS]
    suspects = features[best[agreement[best] >= SUSPICIOUS]]
    first_repeat = [fold for fold in folds if fold.repeat == 0]
    scores = {feature: _score_alone(validation, first_repeat, feature) for feature in suspects.tolist()}
    return {feature: score for feature, score in scores.items() if score >= GIVES_AWAY}


def _has_evidence(data: Dataset) -> bool:
    """Say whether there are enough rows that no column of noise would sort the target by luck."""
    counts = np.bincount(data.strata)
    information = -(counts * np.log(np.maximum(counts, 1) / len(data.y))).sum()
    return bool(information >= np.log(data.n_features) + 10)


def _neighbour_agreement(data: Dataset, features: Ints) -> Floats:
    """Score each column by how well a row's target is told by the next row's, in that column's order."""
    shuffled = np.random.default_rng(0).permutation(len(data.y))  # A file may be sorted by its target.
    X = data.X[:, features][shuffled]
    y = data.y[shuffled][np.argsort((X.toarray() if is_sparse(X) else X).T, axis=1, kind="stable")]
    if data.classes:
        weights = 1 / (len(data.classes) * np.maximum(np.bincount(data.y) - 1, 1))
        return np.asarray(((y[:, 1:] == y[:, :-1]) * weights[y[:, 1:]]).sum(axis=1))
    return np.asarray(1 - (np.diff(y, axis=1) ** 2).mean(axis=1) / (2 * data.y.var()))


def _score_alone(validation: CrossValidation, folds: Sequence[Fold], feature: int) -> float:
    """That a number is missing can give the target away too, so that is a second column."""
    data = validation.data
    column = data.X[:, [feature]]
    column = column.toarray() if is_sparse(column) else column
    categories = {0: data.categories[feature]} if feature in data.categories else {}
    alone = replace(data, X=np.hstack([column, np.isnan(column)]), categories=categories, feature_names=None)
    trials = (Trial(alone, fold, number, validation.seed) for number, fold in enumerate(folds))
    tallies = validation.tallies(folds, ([validation.predict(trial, [np.arange(2)])] for trial in trials))
    return max(float(METRICS[validation.metric].by_size(tally)[0]) for tally in tallies)
