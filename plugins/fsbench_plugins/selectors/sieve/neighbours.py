"""Sieve's neighbour view: how well the rows near a row predict its target."""

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench_plugins.selectors.sieve.table import Prepared, row_shares, sample_rows

MAX_ROWS = 3000
MAX_ANCHORS = 750
WIDTH = 0.5
FLOOR = 0.05
"""This is added to a probability under the logarithm, so that a mislabelled row costs only so much."""
COLUMN_VARIANCE = 8
"""This is the variance of the squared difference of two standard normal values."""


class Neighbours:
    """Each anchor row takes a weighted vote of the other rows. On many rows, `draw` takes another sample."""

    def __init__(self, table: Prepared, rng: np.random.Generator) -> None:
        self.table, self.rng = table, rng
        # More rows support a narrower kernel.
        self.width = WIDTH * min(300 / min(len(table.y), MAX_ROWS), 1) ** 0.5
        self._sample()

    def draw(self) -> None:
        if len(self.table.y) > MAX_ANCHORS:
            self._sample()

    def _sample(self) -> None:
        task = self.table.task
        self.rows = sample_rows(self.table.y, task, MAX_ROWS, self.rng)
        y = self.table.y[self.rows]
        self.anchors = sample_rows(y, task, MAX_ANCHORS, self.rng)
        self.anchor_weights = row_shares(y[self.anchors], task)
        self.row_weights = row_shares(y, task) * len(y)
        # By (anchor, row): how far the row's target is from the anchor's, or 1 if it has the same class.
        own = y[self.anchors, None]
        self.votes = y - own if task == "regression" else (y == own).astype(np.float32)

    def _merits(self, outcomes: Floats) -> tuple[Floats, Floats]:
        """Return what these outcomes of the anchors' votes are worth, and the derivative of that."""
        if self.table.task == "regression":
            return -np.square(outcomes), -2 * outcomes
        return np.log(outcomes + FLOOR), 1 / (outcomes + FLOOR)

    def fit(self, chosen: Ints) -> float:
        """Measure distances over these columns, and return the anchors' mean merit."""
        values, at_anchors = self._values(chosen)
        # An anchor's own squared norm is the same for all its distances, and so is left out.
        terms = np.vstack([-2 * values, np.einsum("ij,ij->j", values, values)])
        terms -= terms.mean(axis=1, keepdims=True)  # So each anchor's distances have mean 0.
        distances = np.vstack([at_anchors, np.ones(len(self.anchors), dtype=np.float32)]).T @ terms
        variances = np.vecdot(distances, distances) / len(self.rows)
        self.sharpness = 1 / (self.width * np.sqrt(variances + COLUMN_VARIANCE))
        own = np.arange(len(self.anchors)), self.anchors
        distances[own] = np.inf
        distances -= distances.min(axis=1, keepdims=True)
        distances *= -self.sharpness[:, None]
        # The limit keeps subnormal numbers, which are very slow, out of the products.
        self.picks = np.exp(np.maximum(distances, -25, out=distances), out=distances)
        self.totals = self.picks @ self.row_weights
        self.picks *= self.row_weights
        self.outcomes = np.vecdot(self.picks, self.votes) / self.totals
        self.merits, self.derivatives = self._merits(self.outcomes)
        return float(self.anchor_weights @ self.merits)

    def slopes(self, candidates: Ints) -> Floats:
        """Return the mean merit's derivative by each candidate's weight in the distance."""
        values, at_anchors = self._values(candidates)
        pulls = self.outcomes[:, None] - self.votes
        pulls *= self.picks
        factors = self.anchor_weights * self.sharpness * self.derivatives / self.totals
        slopes: Floats = np.vecdot(values, values * (factors @ pulls) - (2 * factors * at_anchors) @ pulls)
        return slopes

    def gains(self, candidates: Ints) -> Floats:
        """Return the rise in the mean merit from adding each candidate."""
        outcomes = np.empty((len(candidates), len(self.anchors)), dtype=np.float32)
        _try_columns(*self._values(candidates), self.picks, self.votes, self.sharpness, outcomes)
        gains: Floats = (self._merits(outcomes)[0] - self.merits) @ self.anchor_weights
        return gains

    def _values(self, columns: Ints) -> tuple[Floats, Floats]:
        """Return these columns by (column, sampled row), and by (column, anchor)."""
        values = self.table.columns[columns]
        if len(self.rows) < len(self.table.y):
            values = values.take(self.rows, axis=1)
        return values, values.take(self.anchors, axis=1) if len(self.anchors) < len(self.rows) else values


@fsbench.compiled
def _try_columns(
    values: Floats, at_anchors: Floats, picks: Floats, votes: Floats, sharpness: Floats, outcomes: Floats
) -> None:
    """Fill in each anchor's outcome with each column added.

    (1 + x / 8)^-8 stands for exp(-x), which would not run in SIMD.
    """
    for i in range(len(picks)):
        rate = sharpness[i] / np.float32(8)
        for column in range(len(values)):
            tally = total = np.float32(0)
            for other in range(picks.shape[1]):
                gap = values[column, other] - at_anchors[column, i]
                decay = np.float32(1) / (np.float32(1) + rate * gap * gap)
                decay *= decay
                decay *= decay
                pick = picks[i, other] * decay * decay
                total += pick
                tally += pick * votes[i, other]
            outcomes[column, i] = tally / total
