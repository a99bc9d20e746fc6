"""What is kept of a learner's predictions: enough to work out every metric, by fold or pooled."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fsbench.core.arrays import Floats, Ints


def confusion_counts(truth: Ints, predicted: Ints, classes: int) -> Ints:
    """Count by (..., true class, predicted class). The last axis of `predicted` is the test row."""
    rows = predicted.reshape(-1, len(truth)).astype(np.int64)
    cells = (np.arange(len(rows))[:, None] * classes + truth) * classes + rows
    counts = np.bincount(cells.ravel(), minlength=len(rows) * classes**2)
    return counts.reshape(*predicted.shape[:-1], classes, classes)


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassTally:
    """The predictions of a classifier. Random orders have several draws, and other selectors have one."""

    repeats: tuple[int, ...]
    """The repeat that each fold belongs to."""
    confusion: Ints
    """Counts by (draw, fold, size, true class, predicted class)."""
    auc: Floats | None = None
    """The mean over draws by (fold, size), or NaN for a fold with one class. It needs a learner's scores."""
    pooled_auc: Floats | None = None
    """By size. Each class is averaged over the folds that hold it, so that a rare one counts in full."""
    row_hits: Ints | None = None
    """With a single split: how often each test row was right, over draws and sizes."""
    row_classes: Ints | None = None

    @property
    def class_rows(self) -> Ints:
        """The number of test rows by (fold, class)."""
        first_draw_and_size = self.confusion[0, :, 0]
        return np.asarray(first_draw_and_size.sum(axis=-1, dtype=np.int64))

    @property
    def test_rows(self) -> Ints:
        """The number of test rows of each fold."""
        return np.asarray(self.class_rows.sum(axis=1))

    def pooled(self) -> Self:
        """Return a tally with one fold for each repeat, in which even a tiny class has test rows."""
        sums = [self.confusion[:, folds].sum(axis=1, dtype=np.int64) for folds in _folds_of(self.repeats)]
        return replace(
            self,
            repeats=tuple(range(len(sums))),
            confusion=np.stack(sums, axis=1),
            auc=None if self.pooled_auc is None else np.tile(self.pooled_auc, (len(sums), 1)),
        )

    def fold_parts(self, metric: str) -> Floats:
        """Return each fold's part in the pooled `accuracy` or `balanced_accuracy`, by (fold, size).

        The parts are scaled so that their mean is the pooled value. A fold's own balanced accuracy would not
        do for a test of differences, since a small class is absent from some folds.
        """
        hits = np.einsum("dfscc->fsc", self.confusion, dtype=np.float64) / len(self.confusion)
        repeats = np.array(self.repeats)
        rows_in_repeat = (repeats[:, None] == repeats) @ self.class_rows
        if metric == "balanced_accuracy":
            present = (rows_in_repeat > 0).sum(axis=1, keepdims=True)
            weights = 1 / (np.maximum(rows_in_repeat, 1) * present)
        else:
            weights = np.broadcast_to(1 / rows_in_repeat.sum(axis=1, keepdims=True), rows_in_repeat.shape)
        return np.asarray(np.einsum("fsc,fc->fs", hits, weights) * len(repeats) / len(set(self.repeats)))

    def row_parts(self, metric: str) -> tuple[Floats, Ints]:
        """With a single split, return each test row's value and stratum. The metric averages the strata."""
        assert self.row_hits is not None and self.row_classes is not None
        draws, _, sizes = self.confusion.shape[:3]
        strata = self.row_classes if metric == "balanced_accuracy" else np.zeros_like(self.row_classes)
        return self.row_hits / (draws * sizes), strata


@dataclass(frozen=True, kw_only=True, eq=False)
class ErrorTally:
    """The predictions of a regressor. It has the methods of `ClassTally`, for the metric `r2`."""

    repeats: tuple[int, ...]
    squared_errors: Floats
    """Sums by (draw, fold, size)."""
    test_rows: Ints
    target_means: Floats
    """The mean target of each fold's test rows."""
    target_squares: Floats
    """Each fold's sum of squared deviations from that mean."""
    row_errors: Floats | None = None
    """With a single split: each test row's squared error, as the mean over draws and sizes."""

    def pooled(self) -> Self:
        """Return a tally with one fold for each repeat."""
        in_repeat = np.array(_folds_of(self.repeats), dtype=np.float64)
        rows = in_repeat @ self.test_rows
        means = in_repeat @ (self.test_rows * self.target_means) / rows
        between = self.test_rows * (self.target_means - means @ in_repeat) ** 2
        return replace(
            self,
            repeats=tuple(range(len(rows))),
            squared_errors=np.einsum("rf,dfs->drs", in_repeat, self.squared_errors),
            test_rows=rows.astype(np.int64),
            target_means=means,
            target_squares=in_repeat @ (self.target_squares + between),
        )

    def fold_parts(self, metric: str) -> Floats:
        """Return each fold's part in the pooled R², by (fold, size), scaled to have that as their mean."""
        in_repeat = np.array(_folds_of(self.repeats), dtype=np.float64)
        squares_in_repeat = np.maximum(self.pooled().target_squares @ in_repeat, 1e-300)
        shares = self.squared_errors.mean(axis=0) / squares_in_repeat[:, None]
        return np.asarray(1 - shares * len(self.repeats) / len(in_repeat))

    def row_parts(self, metric: str) -> tuple[Floats, Ints]:
        assert self.row_errors is not None
        variance = max(float(self.target_squares[0] / self.test_rows[0]), 1e-300)
        return 1 - self.row_errors.astype(np.float64) / variance, np.zeros(len(self.row_errors), np.int64)


Tally = ClassTally | ErrorTally


def _folds_of(repeats: tuple[int, ...]) -> list[Ints]:
    """Mark the folds of each repeat."""
    return [np.equal(repeats, repeat) for repeat in sorted(set(repeats))]
