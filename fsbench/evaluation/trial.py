"""One fold of one data set: its training rows for selectors, and predictions from their subsets."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from fsbench.core.arrays import Floats, Ints, digest
from fsbench.data.dataset import Dataset, Fold
from fsbench.data.encoding import Encoding
from fsbench.data.validation import constant_columns
from fsbench.learners.classifiers import Classifier
from fsbench.selection.host import TrainingRows


class Trial:
    """`number` is the outer fold's, also for a fold inside it."""

    def __init__(self, data: Dataset, fold: Fold, number: int) -> None:
        self.data, self.fold, self.number = data, fold, number
        self.y_test = data.y[fold.test]
        # A tiny class may have no training row.
        self.classes, self.y_train = np.unique(data.y[fold.train], return_inverse=True)
        self._predicted: dict[tuple[object, ...], list[Ints]] = {}

    @cached_property
    def split(self) -> SimpleNamespace:
        X = self.data.fold_features[self.number] if self.data.fold_features else self.data.X
        encoding = Encoding.fit(X[self.fold.train], {})
        train, test = (encoding.transform(X[rows]) for rows in (self.fold.train, self.fold.test))
        return SimpleNamespace(X_train=train, X_test=test, y_train=self.data.y[self.fold.train])

    @cached_property
    def training(self) -> TrainingRows:
        return TrainingRows(self.split.X_train, self.y_train)

    def standardised(self, columns: Ints) -> tuple[Floats, Floats]:
        """These columns of the training and test rows, scaled by the training rows."""
        train, test = (np.take(X, columns, axis=1) for X in (self.split.X_train, self.split.X_test))
        constant, centre = constant_columns(train), train.mean(axis=0)
        train -= centre
        test -= centre
        spread = np.sqrt(np.einsum("ij,ij->j", train, train) / len(train))
        spread[constant | (spread == 0)] = np.inf
        train /= spread
        test /= spread
        return train, test

    def predict(
        self, subsets: Sequence[Ints], classifiers: Sequence[Classifier], neighbors: Sequence[int]
    ) -> list[Ints]:
        """For each classifier, class codes by (subset, K, test row). A repeated subset is evaluated once."""
        keys = [(digest(np.sort(subset)), *classifiers, *neighbors) for subset in subsets]
        new = {key: subset for key, subset in zip(keys, subsets, strict=True) if key not in self._predicted}
        waiting = iter(new)
        for order, sizes in _nested_runs(list(new.values()), self.data.X.shape[1]):
            train, test = self.standardised(order)
            given = (train, self.y_train, test, np.arange(len(order)), np.array(sizes), np.array(neighbors))
            curves = [self.classes.astype(np.int16)[classifier.curve(*given)] for classifier in classifiers]
            for step in range(len(sizes)):
                self._predicted[next(waiting)] = [curve[step] for curve in curves]
        return [np.stack(labels) for labels in zip(*(self._predicted[key] for key in keys), strict=True)]


def _nested_runs(subsets: list[Ints], columns: int) -> Iterator[tuple[Ints, list[int]]]:
    """Each run of subsets that contain one another, as one order and its sizes: one pass serves it."""
    order: Ints = np.empty(0, dtype=np.int64)
    sizes: list[int] = []
    for subset in subsets:
        held = np.zeros(columns, dtype=bool)
        held[order] = True
        added = subset[~held[subset]]
        if len(order) + len(added) == len(subset):
            order, sizes = np.concatenate([order, added]), [*sizes, len(subset)]
        else:
            yield order, sizes
            order, sizes = subset, [len(subset)]
    if sizes:
        yield order, sizes
