"""Sieve's tree view: what a split on a column adds to boosted stumps, however skewed the column is."""

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench_plugins.selectors.sieve.table import Prepared, row_shares

BINS = 32
ROUNDS = 6
LEARNING_RATE = 0.7
PRIOR_ROWS = 20
"""Each side of a split is shrunk as by this many rows with no residual, so the view fades on tiny tables."""


class Stumps:
    """Newton boosting of the squared error or the log-loss, with one split in each tree."""

    def __init__(self, table: Prepared) -> None:
        n = len(table.y)
        self.bins = np.zeros(table.columns.shape, dtype=np.uint8)
        for thresholds in np.sort(table.columns, axis=1)[:, np.arange(BINS - 1) * n // (BINS - 1)].T:
            self.bins += table.columns > thresholds[:, None]
        self.is_regression = table.task == "regression"
        self.weights = row_shares(table.y, table.task)[:, None]
        # By (row, class), as are the predictions. A quantity is one class.
        self.target = table.y[:, None] if self.is_regression else table.y[:, None] == np.unique(table.y)
        self.predictions = np.zeros(self.target.shape, dtype=np.float32)
        # A row's curvature in the log-loss is a quarter of that in the squared error, at most.
        self.penalty = PRIOR_ROWS / n / (1 if self.is_regression else 4)

    def fit(self, chosen: Ints) -> None:
        """Boost on these columns for a few more rounds. With no column, start afresh."""
        if len(chosen):
            for _ in range(ROUNDS):
                self._add_stump(chosen)
        else:
            self.predictions[:] = 0
        falls = _best_splits(self.bins, self._derivatives(), self.penalty)[0]
        self.all_gains = falls if self.is_regression else falls / 2

    def gains(self, candidates: Ints) -> Floats:
        """Return the fall in the loss that each candidate's best split promises."""
        return self.all_gains[candidates]

    slopes = gains

    def _add_stump(self, chosen: Ints) -> None:
        derivatives = self._derivatives()
        falls, last_lower_bins = _best_splits(self.bins[chosen], derivatives, self.penalty)
        best = falls.argmax()
        is_upper = self.bins[chosen[best]] > last_lower_bins[best]
        sides = np.array([~is_upper, is_upper], dtype=np.float32)
        residuals, curvatures = np.hsplit(sides @ derivatives, 2)
        self.predictions += sides.T @ (LEARNING_RATE * residuals / (curvatures + self.penalty))

    def _derivatives(self) -> Floats:
        """Return each row's weighted residuals for all classes, followed by its curvatures."""
        if self.is_regression:
            expected, curvatures = self.predictions, np.ones_like(self.predictions)
        else:
            expected = np.exp(self.predictions - self.predictions.max(axis=1, keepdims=True))
            expected /= expected.sum(axis=1, keepdims=True)
            classes = expected.shape[1]
            curvatures = expected * (1 - expected) * (classes / max(classes - 1, 1))
        derivatives: Floats = np.hstack([self.target - expected, curvatures]) * self.weights
        return derivatives


@fsbench.compiled
def _best_splits(bins: Ints, derivatives: Floats, penalty: float) -> tuple[Floats, Ints]:
    """Return each column's largest rise in the sum of residual² / curvature, and the bin to split after."""
    classes = derivatives.shape[1] // 2
    falls, last_lower_bins = np.zeros(len(bins)), np.zeros(len(bins), dtype=np.int64)
    sums = np.empty((BINS, 2 * classes), dtype=np.float32)
    for column in range(len(bins)):
        sums.fill(0)
        for row in range(bins.shape[1]):
            place = bins[column, row]
            for field in range(2 * classes):
                sums[place, field] += derivatives[row, field]
        for place in range(1, BINS):
            for field in range(2 * classes):
                sums[place, field] += sums[place - 1, field]
        for place in range(BINS - 1):
            fall = 0.0
            for label in range(classes):
                residual, curvature = sums[BINS - 1, label], sums[BINS - 1, classes + label]
                lower_residual, lower_curvature = sums[place, label], sums[place, classes + label]
                fall += lower_residual**2 / (lower_curvature + penalty) - residual**2 / (curvature + penalty)
                fall += (residual - lower_residual) ** 2 / (curvature - lower_curvature + penalty)
            if fall > falls[column]:
                falls[column], last_lower_bins[column] = fall, place
    return falls, last_lower_bins
