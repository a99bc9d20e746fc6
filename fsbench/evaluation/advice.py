"""Which columns to keep, how many, and how well that does on rows that had no part in the choice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.core.text import one_line
from fsbench.data import splits, validation
from fsbench.data.dataset import Dataset
from fsbench.evaluation import fair
from fsbench.evaluation.ranker import Ranker
from fsbench.evaluation.trial import Trial
from fsbench.learners.classifiers import KNN, SVM
from fsbench.records import metrics
from fsbench.registry.catalog import Registry
from fsbench.selection import host
from fsbench.selection.contract import Selector

SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200)
CLASSIFIERS = (SVM, KNN)
TOLERANCE = 0.005
"""The smallest k whose balanced accuracy is this close to the best is taken."""
MAX_ESTIMATE_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Estimate:
    counts: Ints
    """Confusion counts by (fold, classifier, true, predicted), summed over draws."""

    @property
    def accuracy(self) -> Floats:
        """By classifier."""
        return metrics.accuracy(self.counts.sum(axis=0))

    @property
    def balanced_accuracy(self) -> Floats:
        return metrics.balanced_accuracy(self.counts.sum(axis=0))

    @property
    def by_fold(self) -> Floats:
        """Each fold's part in the mean balanced accuracy, scaled to have that as mean."""
        rows = self.counts.sum(axis=(0, 1, 3))
        hits = np.einsum("fcii->fi", self.counts)
        return np.asarray(len(hits) * (hits / np.maximum(rows, 1)).sum(axis=1) / np.count_nonzero(rows))


@dataclass(frozen=True, eq=False)
class Advice:
    chosen: Ints
    """Columns, best first, from a ranking of all rows."""
    scores: Floats | None
    """Of the chosen columns."""
    shares: Floats
    """For each chosen column, the share of folds in which it was among as many best ones."""
    curve: dict[int, float]
    """Cross-validated balanced accuracy by k. k is chosen on it, so its best value is optimistic."""
    estimates: dict[str, Estimate]
    """For `selected`, `random` and `all`."""
    folds: str
    test_to_train: float
    notes: tuple[str, ...]


def advise(
    data: Dataset,
    selector: Selector,
    parameters: Mapping[str, Any],
    registry: Registry,
    k: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Advice:
    columns = data.X.shape[1]
    if k is not None and not 1 <= k <= columns:
        raise InputError(f"k must be from 1 to the {columns:,} features of {data.about.name}, not {k}.")
    sizes = (k,) if k else tuple(sorted({min(size, columns) for size in SIZES}))
    sample = _sample(data, seed)
    ranker = Ranker(selector, seed)
    chance = Ranker(next(one for one in registry.all(Selector) if one.reference == "chance"), seed)
    folds = splits.outer_folds(sample, seed)
    subsets, curves = [], []
    counts: dict[str, list[Ints]] = {"selected": [], "random": [], "all": []}
    for number, fold in enumerate(folds):
        trial = Trial(sample, fold, number)
        step = _inner_choice(trial, ranker, parameters, sizes)
        subsets.append(ranker.subsets(trial, parameters, sizes))
        curves.append(_counts(trial, subsets[-1]))
        draws = [chance.subsets(trial, {}, [sizes[step]], draw)[0] for draw in range(fair.RANDOM_DRAWS)]
        counts["selected"].append(curves[-1][:, step])
        counts["random"].append(_counts(trial, draws).sum(axis=1))
        counts["all"].append(_counts(trial, [np.arange(columns)])[:, 0])
        progress(number + 1, len(folds))

    curve = _curve(curves)
    step = _best(curve)
    X = validation.filled(data.X)[0] if validation.has_gaps(data.X) else data.X
    ranking = host.call(selector, host.TrainingRows(X, data.y), parameters, sizes[step], seed)
    chosen = ranking.order[: sizes[step]]
    notes = [one_line(note) for note in ranking.notes]
    if sample is not data:
        notes.append(
            f"k and the estimate come from a sample of {len(sample.y):,} rows, the ranking from all."
        )
    return Advice(
        chosen=chosen,
        scores=None if ranking.scores is None else ranking.scores[chosen],
        shares=np.mean([np.isin(chosen, fold[step]) for fold in subsets], axis=0),
        curve=dict(zip(sizes, curve.tolist(), strict=True)),
        estimates={name: Estimate(np.array(tables)) for name, tables in counts.items()},
        folds=splits.describe(sample, folds),
        test_to_train=sum(len(fold.test) for fold in folds) / sum(len(fold.train) for fold in folds),
        notes=tuple(notes),
    )


def _sample(data: Dataset, seed: int) -> Dataset:
    """At most so many rows, with the classes in proportion. More would cost time and tell little."""
    if len(data.y) <= MAX_ESTIMATE_ROWS:
        return data
    shuffled = np.random.default_rng(seed).permutation(len(data.y))
    by_class = shuffled[np.argsort(data.y[shuffled], kind="stable")]
    rows = np.sort(by_class[np.arange(MAX_ESTIMATE_ROWS) * len(by_class) // MAX_ESTIMATE_ROWS])
    return replace(
        data, X=data.X[rows], y=data.y[rows], groups=None if data.groups is None else data.groups[rows]
    )


def _inner_choice(trial: Trial, ranker: Ranker, parameters: Mapping[str, Any], sizes: tuple[int, ...]) -> int:
    """The index of the size that this fold's training rows alone would choose."""
    if len(sizes) == 1:
        return 0
    data = trial.data
    if data.groups is not None and np.ptp(data.groups[trial.fold.train]) == 0:
        raise InputError("Two groups are too few both to choose k and to test the choice. Give k with -k.")
    inner = (Trial(data, fold, trial.number) for fold in splits.inner_folds(data, trial.fold, ranker.seed))
    return _best(_curve([_counts(part, ranker.subsets(part, parameters, sizes)) for part in inner]))


def _counts(trial: Trial, subsets: list[Ints]) -> Ints:
    """Confusion counts by (classifier, subset, true, predicted)."""
    labels = np.array(trial.predict(subsets, CLASSIFIERS, fair.NEIGHBORS))[:, :, 0]
    return metrics.confusion(trial.y_test, labels, len(trial.data.classes))


def _curve(folds: list[Ints]) -> Floats:
    return np.asarray(metrics.balanced_accuracy(np.sum(folds, axis=0)).mean(axis=0))


def _best(curve: Floats) -> int:
    return int(np.argmax(curve >= curve.max() - TOLERANCE))
