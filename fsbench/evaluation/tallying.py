"""Reducing a learner's predictions, fold by fold, to the tally that is stored."""

from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.data.dataset import Dataset, Fold
from fsbench.learners.contract import Predictions
from fsbench.records.tallies import ClassTally, ErrorTally, Tally, confusion_counts


class Tallier:
    """It collects one learner's predictions for one selector."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._repeats: list[int] = []
        self._truths: list[Any] = []
        self._values: list[Any] = []
        self._aucs: list[Floats] = []

    def add(self, fold: Fold, draws: list[Predictions]) -> None:
        """Add one fold's predictions, for their first K."""
        self._repeats.append(fold.repeat)
        truth = self._data.y[fold.test]
        self._truths.append(truth)
        self._values.append(np.array([draw.values[:, 0] for draw in draws]))  # By (draw, size, test row).
        if scores := [draw.scores for draw in draws if draw.scores is not None]:
            self._aucs.append(np.mean([class_aucs(one, truth) for one in scores], axis=0))

    def tally(self) -> Tally:
        return self._class_tally() if self._data.task == "classification" else self._error_tally()

    def _class_tally(self) -> ClassTally:
        counts = [
            confusion_counts(truth, values, len(self._data.classes)).astype(np.min_scalar_type(len(truth)))
            for truth, values in zip(self._truths, self._values, strict=True)
        ]
        fields: dict[str, Any] = {}
        if len(self._aucs) == len(counts):
            aucs = np.array(self._aucs)  # By (fold, size, class).
            fields["auc"] = _mean_of_known(aucs, axis=2).astype(np.float32)
            fields["pooled_auc"] = _mean_of_known(_mean_of_known(aucs, axis=0), axis=1).astype(np.float32)
        if len(counts) == 1:
            fields["row_hits"] = (self._values[0] == self._truths[0]).sum(axis=(0, 1))
            fields["row_classes"] = self._truths[0]
        return ClassTally(repeats=tuple(self._repeats), confusion=np.stack(counts, axis=1), **fields)

    def _error_tally(self) -> ErrorTally:
        errors = [(values - truth) ** 2 for truth, values in zip(self._truths, self._values, strict=True)]
        return ErrorTally(
            repeats=tuple(self._repeats),
            squared_errors=np.stack([fold.sum(axis=-1) for fold in errors], axis=1),
            test_rows=np.array([len(truth) for truth in self._truths]),
            target_means=np.array([truth.mean() for truth in self._truths]),
            target_squares=np.array([truth.var() * len(truth) for truth in self._truths]),
            row_errors=errors[0].mean(axis=(0, 1)) if len(errors) == 1 else None,
        )


def class_aucs(scores: Floats, truth: Ints) -> Floats:
    """Return the AUC of each class against the rest, by (size, class). It is NaN if either side has no row.

    `scores` goes by (size, test row, class).
    """
    members = np.bincount(truth, minlength=scores.shape[2])
    pairs = members * (len(truth) - members)
    ordered = np.array(scores.transpose(0, 2, 1), dtype=np.float64, order="C")
    own = ordered[:, truth, np.arange(len(truth))].copy()
    ordered.sort()
    wins = _rank_sums(ordered, own, truth.astype(np.int64)) - members * members / 2
    return np.asarray(wins / np.where(pairs > 0, pairs, np.nan))


@compiled
def _rank_sums(ordered: Floats, own: Floats, truth: Ints) -> Floats:
    """Count for each class the scores below those of its own rows, and half of those that equal them."""
    sums = np.zeros(ordered.shape[:2])
    for size in range(len(own)):
        for row, label in enumerate(truth):
            for counts_equal in range(2):
                low, high = 0, len(truth)
                while low < high:
                    middle = (low + high) // 2
                    other = ordered[size, label, middle]
                    is_below = other <= own[size, row] if counts_equal else other < own[size, row]
                    low, high = (middle + 1, high) if is_below else (low, middle)
                sums[size, label] += low / 2
    return sums


def _mean_of_known(values: Floats, axis: int) -> Floats:
    known = (~np.isnan(values)).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(known > 0, known, np.nan))
