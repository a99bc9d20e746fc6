"""The figures that one record gives."""

from collections.abc import Iterable
from functools import cached_property
from statistics import fmean

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.records import metrics
from fsbench.records.schema import Record, Result
from fsbench.report.numbers import settled
from fsbench.report.statistics import Interval, bootstrap, corrected_t


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


class Cell:
    """A record that has a result."""

    def __init__(self, record: Record, result: Result) -> None:
        self.record = record
        self.result = result
        self.label = record.selector.label
        self.balanced = record.setting.protocol == "fair"

    @cached_property
    def _pooled(self) -> Ints:
        return metrics.pooled(self.result)

    @cached_property
    def curves(self) -> Floats:
        """The protocol's headline measure, by (classifier, point)."""
        metric = metrics.balanced_accuracy if self.balanced else metrics.accuracy
        return np.asarray(metric(self._pooled).mean(axis=(0, 1)))

    @cached_property
    def score(self) -> float:
        return settled(self.curves.mean())

    def score_with(self, classifier: int) -> float:
        return settled(self.curves[classifier].mean())

    @property
    def accuracy(self) -> float:
        return float(metrics.accuracy(self._pooled).mean())

    @property
    def macro_f1(self) -> float:
        return float(metrics.macro_f1(self._pooled).mean())

    def measure(self, name: str) -> float | None:
        """The mean over the sizes at which it was taken."""
        return mean_of_known(self.result.measures.get(name, ()))

    def share(self, classifier: int) -> float:
        """Under `paper` and `tuned`: the share of the features that was chosen, on average over folds."""
        return fmean(choice.size for choice in self.result.choices[classifier]) / self.record.data.features

    def lead_over(self, other: "Cell", classifier: int | None = None) -> Interval:
        """The paired difference in score, with one classifier or the mean of all."""
        chosen = slice(None) if classifier is None else slice(classifier, classifier + 1)
        if len(self.result.repeats) > 1:
            differences = (self._by_fold - other._by_fold)[chosen].mean(axis=0)
            return corrected_t(differences, self._test_rows.sum() / sum(self.result.train_rows))
        classes = self.result.row_classes
        assert classes is not None
        differences = (self._by_row - other._by_row)[chosen].mean(axis=0)
        return bootstrap(differences, classes if self.balanced else np.zeros_like(classes))

    @cached_property
    def _test_rows(self) -> Ints:
        """By (fold, class)."""
        return np.asarray(self.result.confusion[0, :, 0, 0].sum(axis=-1, dtype=np.int64))

    @cached_property
    def _by_fold(self) -> Floats:
        """By (classifier, fold): each fold's part in the pooled score, scaled to have that score as mean.

        A fold's own balanced accuracy would not do: a small class is absent from some folds.
        """
        hits = np.diagonal(self.result.confusion, axis1=-2, axis2=-1).mean(axis=(0, 3))
        repeats = np.array(self.result.repeats)
        rows = (repeats[:, None] == repeats) @ self._test_rows
        if self.balanced:
            weights = 1 / (np.maximum(rows, 1) * (rows > 0).sum(axis=1, keepdims=True))
        else:
            weights = 1 / rows.sum(axis=1, keepdims=True)
        parts = (hits * weights[:, None]).sum(axis=-1).T
        return np.asarray(parts * len(repeats) / len(set(self.result.repeats)))

    @cached_property
    def _by_row(self) -> Floats:
        """By (classifier, test row): the share of predictions that were right."""
        draws, _, _, points = self.result.confusion.shape[:4]
        assert self.result.row_hits is not None
        return np.asarray(self.result.row_hits / (draws * points))
