"""One fold of one data set: its training rows for selectors, and predictions from their subsets."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints, Matrix, digest, is_sparse, take_columns
from fsbench.core.scaling import Scaler
from fsbench.data.dataset import Dataset, Fold
from fsbench.data.encoding import Encoding
from fsbench.data.validation import dense
from fsbench.learners.contract import Learner, Predictions, Problem
from fsbench.selection.host import TrainingRows


class Trial:
    """`number` is the outer fold's, also for a fold inside it. Only the training rows are learnt from."""

    def __init__(self, data: Dataset, fold: Fold, number: int, seed: int) -> None:
        self.data, self.fold, self.number, self.seed = data, fold, number, seed
        self.y_train, self.y_test = data.y[fold.train], data.y[fold.test]
        self.classes: Any = None
        if data.task == "classification":  # A tiny class may have no training row.
            self.classes, self.y_train = np.unique(self.y_train, return_inverse=True)
        self._predicted: dict[tuple[object, ...], list[tuple[Any, Floats | None]]] = {}

    @cached_property
    def training(self) -> TrainingRows:
        encoding = self._encoding
        owners = encoding.owners if self.data.categories else None
        return TrainingRows(encoding.transform(encoding.training), self.y_train, self.data.task, owners)

    def standardized(self, features: Ints) -> tuple[Floats, Floats, Ints]:
        """Return these features' training and test columns, and the place in `features` of each column."""
        widths = self._encoding.widths
        places = np.repeat(np.arange(len(features)), widths[features])
        starts = np.cumsum(widths) - widths
        columns = starts[features][places] + np.arange(len(places)) - np.searchsorted(places, places)
        train, test = (dense(take_columns(X, columns), "A learner") for X in (self.training.X, self._X_test))
        scaler, train = Scaler.fit_transform(train, places if self.data.categories else None)
        return train, scaler.transform(test), places

    def predict(
        self, subsets: Sequence[Ints], learners: Sequence[Learner], neighbors: Sequence[int], balanced: bool
    ) -> list[Predictions]:
        """Return each learner's predictions, with a subset in place of each size.

        A subset that was asked for before, in any order, is not evaluated again.
        """
        keys = [(digest(np.sort(subset)), *learners, *neighbors, balanced) for subset in subsets]
        new = {key: subset for key, subset in zip(keys, subsets, strict=True) if key not in self._predicted}
        waiting = iter(new)
        for order, sizes in _nested_runs(list(new.values()), self.data.n_features):
            train, test, places = self.standardized(order)
            rows: Any = slice(None)
            if is_sparse(self.data.X):  # In a few of its columns, most rows are equal.
                test, rows = np.unique(test, axis=0, return_inverse=True)
            problem = Problem(
                X_train=train,
                y_train=self.y_train,
                X_test=test,
                sizes=np.searchsorted(places, sizes),
                neighbors=np.array(neighbors),
                balanced=balanced,
                seed=int(np.random.SeedSequence([self.seed, self.number]).generate_state(1)[0]),
            )
            answers = [self._for_whole_target(learner.predict(problem)) for learner in learners]
            for step in range(len(sizes)):
                self._predicted[next(waiting)] = [
                    (
                        answer.values[step][:, rows],
                        None if answer.scores is None else answer.scores[step][rows],
                    )
                    for answer in answers
                ]
        by_learner = zip(*(self._predicted[key] for key in keys), strict=True)
        return [_stacked(by_subset) for by_subset in by_learner]

    @cached_property
    def _X(self) -> Matrix:
        return self.data.fold_features[self.number] if self.data.fold_features else self.data.X

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding.fit(self._X[self.fold.train], self.data.categories)

    @cached_property
    def _X_test(self) -> Matrix:
        return self._encoding.transform(self._X[self.fold.test])

    def _for_whole_target(self, answer: Predictions) -> Predictions:
        if self.classes is None:
            # One wild value in a test row would otherwise decide a linear model's R² alone.
            margin = np.ptp(self.y_train) / 2
            held: Any = np.clip(answer.values, self.y_train.min() - margin, self.y_train.max() + margin)
            return Predictions(held)
        values = self.classes.astype(np.int16)[answer.values]
        if answer.scores is None or len(self.classes) == len(self.data.classes):
            return Predictions(values, answer.scores)
        scores = np.zeros((*answer.scores.shape[:2], len(self.data.classes)))
        scores[:, :, self.classes] = answer.scores
        return Predictions(values, scores)


def _stacked(by_subset: Sequence[tuple[Any, Any]]) -> Predictions:
    values, scores = zip(*by_subset, strict=True)
    return Predictions(np.stack(values), None if scores[0] is None else np.stack(scores))


def _nested_runs(subsets: list[Ints], n_features: int) -> Iterator[tuple[Ints, list[int]]]:
    """Yield each run of subsets that contain one another as one order and its sizes: one pass serves it."""
    order: Ints = np.empty(0, dtype=np.int64)
    sizes: list[int] = []
    for subset in subsets:
        held = np.zeros(n_features, dtype=bool)
        held[order] = True
        added = subset[~held[subset]]
        if len(order) + len(added) == len(subset):
            order, sizes = np.concatenate([order, added]), [*sizes, len(subset)]
        else:
            yield order, sizes
            order, sizes = subset, [len(subset)]
    if sizes:
        yield order, sizes
