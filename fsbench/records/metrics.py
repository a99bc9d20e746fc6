"""The metrics, each worked out from a tally."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.data.target import Task
from fsbench.records.tallies import ClassTally, ErrorTally, Tally


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    task: Task
    function: Callable[[Any], Floats]
    """It turns a tally into values by (draw, fold, size), with NaN where there is none."""
    larger_is_better: bool = True

    def by_fold(self, tally: Tally) -> Floats:
        """Return each fold's own value by (fold, size), as the mean over draws."""
        return np.asarray(self.function(tally).mean(axis=0))

    def by_size(self, tally: Tally) -> Floats:
        """Return the value of the predictions pooled over a repeat, as the mean over draws and repeats."""
        return np.asarray(self.function(tally.pooled()).mean(axis=(0, 1)))


def accuracy(counts: Ints) -> Floats:
    """Like the functions below, this takes counts by (..., true class, predicted class)."""
    return np.asarray(_hits(counts).sum(axis=-1) / counts.sum(axis=(-2, -1)))


def balanced_accuracy(counts: Ints) -> Floats:
    """Return the mean recall of the classes that have test rows."""
    return _mean_ratio(_hits(counts), counts.sum(axis=-1))


def macro_f1(counts: Ints) -> Floats:
    """Return the mean F1 of the classes that have test rows or predictions."""
    return _mean_ratio(2.0 * _hits(counts), counts.sum(axis=-1) + counts.sum(axis=-2))


def mcc(counts: Ints) -> Floats:
    """Return Matthews' correlation for any number of classes, or 0 if either side has only one."""
    true, predicted = counts.sum(axis=-1, dtype=np.float64), counts.sum(axis=-2, dtype=np.float64)
    rows = true.sum(axis=-1)
    covariance = _hits(counts).sum(axis=-1) * rows - (true * predicted).sum(axis=-1)
    variances = (rows**2 - (true**2).sum(axis=-1)) * (rows**2 - (predicted**2).sum(axis=-1))
    return np.asarray(covariance / np.sqrt(np.maximum(variances, 1)))


def _hits(counts: Ints) -> Ints:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def _mean_ratio(part: Ints | Floats, whole: Ints) -> Floats:
    return np.asarray((part / np.maximum(whole, 1)).sum(axis=-1) / (whole > 0).sum(axis=-1))


def _auc(tally: ClassTally) -> Floats:
    if tally.auc is None:
        return np.full(tally.confusion.shape[:3], np.nan)
    return tally.auc[None].astype(np.float64)


def _r2(tally: ErrorTally) -> Floats:
    squares = np.where(tally.target_squares > 0, tally.target_squares, np.nan)
    return np.asarray(1 - tally.squared_errors / squares[:, None])


def _rmse(tally: ErrorTally) -> Floats:
    return np.asarray(np.sqrt(tally.squared_errors / tally.test_rows[:, None]))


def _of_counts(function: Callable[[Ints], Floats], title: str) -> Metric:
    return Metric(function.__name__, title, "classification", lambda tally: function(tally.confusion))


METRICS = {
    metric.name: metric
    for metric in (
        _of_counts(accuracy, "accuracy"),
        _of_counts(balanced_accuracy, "balanced accuracy"),
        _of_counts(macro_f1, "macro-F1"),
        Metric("auc", "AUC", "classification", _auc),
        _of_counts(mcc, "MCC"),
        Metric("r2", "R²", "regression", _r2),
        Metric("rmse", "RMSE", "regression", _rmse, larger_is_better=False),
    )
}
