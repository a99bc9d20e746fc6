"""Sieve's neighbour view: how likely a row is to pick one of its own class, when near rows are favoured."""

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench_plugins.shared.sampling import even_sample

MAX_ROWS = 3000
MAX_ANCHORS = 750
WIDTH = 0.5
FLOOR = 0.05
"""Added to a row's probability under the logarithm, so that a mislabelled row costs only so much."""
COLUMN_VARIANCE = 8
"""Of the squared difference of two standard normal values."""


class Neighbours:
    """`columns` has a row for each column of the table. On many rows, each `draw` takes another sample."""

    def __init__(self, columns: Floats, y: Ints, rng: np.random.Generator) -> None:
        self.table, self.y, self.rng = columns, y, rng
        # More rows support a narrower kernel.
        self.width = WIDTH * min(300 / min(len(y), MAX_ROWS), 1) ** 0.5
        self._sample()

    def draw(self) -> None:
        if len(self.y) > MAX_ANCHORS:
            self._sample()

    def _sample(self) -> None:
        self.rows = even_sample(self.y, MAX_ROWS, self.rng)
        labels = self.y[self.rows]
        self.anchors = even_sample(labels, MAX_ANCHORS, self.rng)
        self.same = (labels[self.anchors, None] == labels).astype(np.float32)
        weights = 1 / np.bincount(labels[self.anchors])[labels[self.anchors]]
        self.weights = (weights / weights.sum()).astype(np.float32)

    def fit(self, chosen: Ints) -> float:
        """Measure distances over these columns, and return the mean log-likelihood."""
        values, at_anchors = self._values(chosen)
        # An anchor's own squared norm is the same for all its distances, and so is left out.
        distances = (-2 * at_anchors.T) @ values
        distances += np.einsum("ij,ij->j", values, values)
        distances -= distances.mean(axis=1, keepdims=True)
        variances = np.vecdot(distances, distances) / len(self.rows)
        self.sharpness = 1 / (self.width * np.sqrt(variances + COLUMN_VARIANCE))
        own = np.arange(len(self.anchors)), self.anchors
        distances[own] = np.inf
        distances -= distances.min(axis=1, keepdims=True)
        distances *= -self.sharpness[:, None]
        # The limit keeps subnormal numbers, which are very slow, out of the products.
        self.picks = np.exp(np.maximum(distances, -25, out=distances), out=distances)
        self.picks /= self.picks.sum(axis=1, keepdims=True)
        self.right = np.vecdot(self.picks, self.same)
        return float(self.weights @ np.log(self.right + FLOOR))

    def slopes(self, columns: Ints) -> Floats:
        """The log-likelihood's derivative by each column's weight in the distance."""
        values, at_anchors = self._values(columns)
        pulls = self.right[:, None] - self.same
        pulls *= self.picks
        pulls *= (self.weights * self.sharpness / (self.right + FLOOR))[:, None]
        slopes: Floats = np.vecdot(values, values * pulls.sum(axis=0) - 2 * (at_anchors @ pulls))
        return slopes

    def gains(self, candidates: Ints) -> Floats:
        """The rise in log-likelihood from adding each candidate."""
        right = np.empty((len(candidates), len(self.anchors)), dtype=np.float32)
        _try_columns(*self._values(candidates), self.picks, self.same, self.sharpness, right)
        gains: Floats = np.log((right + FLOOR) / (self.right + FLOOR)) @ self.weights
        return gains

    def _values(self, columns: Ints) -> tuple[Floats, Floats]:
        values = self.table[columns]
        if len(self.rows) < len(self.y):
            values = values.take(self.rows, axis=1)
        return values, values.take(self.anchors, axis=1) if len(self.anchors) < len(self.y) else values


@fsbench.compiled
def _try_columns(
    values: Floats, at_anchors: Floats, picks: Floats, same: Floats, sharpness: Floats, right: Floats
) -> None:
    """(1 + x / 8)^-8 stands for exp(-x), which would not run in SIMD."""
    for i in range(len(picks)):
        rate = sharpness[i] / np.float32(8)
        for column in range(len(values)):
            own = total = np.float32(0)
            for other in range(picks.shape[1]):
                gap = values[column, other] - at_anchors[column, i]
                decay = np.float32(1) / (np.float32(1) + rate * gap * gap)
                decay *= decay
                decay *= decay
                pick = picks[i, other] * decay * decay
                total += pick
                own += pick * same[i, other]
            right[column, i] = own / total
