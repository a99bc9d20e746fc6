"""Sieve's neighbour view: how well the rows near a row predict its target."""

import numpy as np

from fsbench import Floats, Ints
from fsbench_plugins.selectors.sieve.table import Prepared, row_shares, sample_rows
from fsbench_plugins.selectors.sieve.voting import Ballot, pull_sums, try_columns, weigh_rows

MAX_ROWS = 3000
MAX_ANCHORS = 750
WIDTH = 0.5
FLOOR = 0.05
"""This is added to a probability under the logarithm, so that a mislabelled row costs only so much."""


class Neighbours:
    """Each anchor row takes a weighted vote of the other rows. On many rows, `draw` takes another sample."""

    def __init__(self, table: Prepared, rng: np.random.Generator) -> None:
        self.table, self.rng = table, rng
        # More rows support a narrower kernel.
        self.width = WIDTH * min(300 / min(len(table.y), MAX_ROWS), 1) ** 0.5
        self.picks: Floats = np.empty(0)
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
        if self.picks.shape != (len(self.anchors), len(y)):  # New memory costs more than filling it does.
            self.picks = np.empty((len(self.anchors), len(y)), dtype=np.float32)
        self.ballot = Ballot(y.astype(np.float32), self.anchors, task == "regression")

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
        factors = np.vstack([at_anchors, np.ones(len(self.anchors), dtype=np.float32)]).T.copy()
        self.sharpness, self.totals, self.outcomes = weigh_rows(
            factors, terms, self.width, self.row_weights, self.ballot, self.picks
        )
        self.merits, self.derivatives = self._merits(self.outcomes)
        return float(self.anchor_weights @ self.merits)

    def slopes(self, candidates: Ints) -> Floats:
        """Return the mean merit's derivative by each candidate's weight in the distance."""
        values, at_anchors = self._values(candidates)
        factors = self.anchor_weights * self.sharpness * self.derivatives / self.totals
        sums, products = pull_sums(values, self.picks, self.outcomes, factors, self.ballot)
        slopes: Floats = np.square(values) @ sums - 2 * np.vecdot(at_anchors, products.T)
        return slopes

    def gains(self, candidates: Ints) -> Floats:
        """Return the rise in the mean merit from adding each candidate."""
        outcomes = try_columns(*self._values(candidates), self.picks, self.ballot, self.sharpness)
        gains: Floats = (self._merits(outcomes)[0] - self.merits) @ self.anchor_weights
        return gains

    def _values(self, columns: Ints) -> tuple[Floats, Floats]:
        """Return these columns by (column, sampled row), and by (column, anchor)."""
        values = self.table.columns[columns]
        if len(self.rows) < len(self.table.y):
            values = values.take(self.rows, axis=1)
        return values, values.take(self.anchors, axis=1) if len(self.anchors) < len(self.rows) else values
