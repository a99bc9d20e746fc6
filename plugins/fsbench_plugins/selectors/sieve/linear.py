"""Sieve's linear view: discriminant analysis for classes and least squares for a quantity, with a ridge."""

import math

import numpy as np

from fsbench import Floats, Ints
from fsbench_plugins.selectors.sieve.neighbours import FLOOR
from fsbench_plugins.selectors.sieve.table import Prepared, row_shares, sample_rows

MAX_SYSTEM = 2000
DOUBT = 0.27
"""The probability left to wrong classes. Without it, a few columns that fit the rows would end the search."""


def _moments(table: Prepared) -> Floats:
    """Return the means by (column, class), or the covariances with a quantity by (column, 1)."""
    if table.task == "regression":
        return table.columns @ table.y[:, None] / len(table.y)
    sizes = np.bincount(table.y)
    return np.add.reduceat(table.columns, np.cumsum(sizes) - sizes, axis=1) / sizes.astype(np.float32)


def _deviations(table: Prepared, moments: Floats, rows: Ints) -> Floats:
    """Return these rows so that the product with the transpose is the covariance, within any classes."""
    values, y = table.columns.take(rows, axis=1), table.y[rows]
    values -= values.mean(axis=1, keepdims=True) if table.task == "regression" else moments.take(y, axis=1)
    values *= np.sqrt(row_shares(y, table.task))
    return values


def _covariance(table: Prepared, moments: Floats) -> Floats:
    deviations = _deviations(table, moments, np.arange(len(table.y)))
    return (deviations @ deviations.T).astype(np.float64)


class LinearWeights:
    """For elimination: each column's weight in a ridge model of all the columns that are left."""

    def __init__(self, table: Prepared, rng: np.random.Generator) -> None:
        self.table, self.rng = table, rng
        self.moments = _moments(table)
        self.covariance: Floats | None = None
        self.places = np.empty(len(table.columns), dtype=np.int64)

    def importance(self, kept: Ints) -> Floats:
        """`kept` is a subset of that of the previous call."""
        weights = self._weights(kept)
        if self.table.task == "regression":
            return np.abs(weights[:, 0])
        # Each pair of classes has its discriminant, and the pairs that are hardest to tell apart count most.
        products = self.moments[kept].T @ weights
        distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
        shares = np.bincount(self.table.y, row_shares(self.table.y, self.table.task))
        closeness = np.outer(shares, shares) / (np.maximum(distances, 0) + 0.5) ** 2
        np.fill_diagonal(closeness, 0)
        laplacian = np.diag(closeness.sum(axis=1)) - closeness
        importance: Floats = np.sqrt(np.maximum(np.vecdot(weights @ laplacian, weights), 0))
        return importance

    def _weights(self, kept: Ints) -> Floats:
        n, moments = len(self.table.y), self.moments[kept]
        # The scale of the sampling noise in the covariance's eigenvalues.
        ridge = math.sqrt(len(kept) / n)
        if len(kept) > min(n, MAX_SYSTEM):
            rows = sample_rows(self.table.y, self.table.task, MAX_SYSTEM, self.rng)
            deviations = _deviations(self.table.take(kept), moments, rows)
            gram = deviations.T @ deviations + ridge * np.eye(len(rows))
            duals = np.linalg.solve(gram, deviations.T @ moments).astype(np.float32)
            return (moments - deviations @ duals).astype(np.float64) / ridge
        if self.covariance is None:
            self.covariance = _covariance(self.table.take(kept), moments)
            self.places[kept] = np.arange(len(kept))
        places = self.places[kept]
        return np.linalg.solve(self.covariance[places][:, places] + ridge * np.eye(len(kept)), moments)


class _LinearModel:
    """For the forward search: a model of the chosen columns, and what is new in each of the others."""

    def __init__(self, table: Prepared) -> None:
        self.table, self.moments = table, _moments(table)
        self.covariance = _covariance(table, self.moments)

    def _solve(self, chosen: Ints, ridge: float) -> Floats:
        """Regress the chosen columns out of the others, and return the weights of the chosen ones."""
        self.chosen, crossed = chosen, self.covariance[:, chosen]
        inverse = np.linalg.inv(crossed[chosen] + ridge * np.eye(len(chosen)))
        self.regression = crossed @ inverse
        self.new_variances = ridge + np.maximum(
            self.covariance.diagonal() - np.vecdot(self.regression, crossed), 0
        )
        self.new_moments = self.moments - self.regression @ self.moments[chosen]
        return inverse @ self.moments[chosen]


class LeastSquares(_LinearModel):
    """The share of a quantity's variance that one more column would explain."""

    def fit(self, chosen: Ints) -> None:
        # Spectra keep their signal in small differences between columns, which a larger ridge would hide.
        self._solve(chosen, math.sqrt(len(self.moments) / len(self.table.y)) / 20)

    def gains(self, candidates: Ints) -> Floats:
        """Return the fall in the penalised squared error from adding each candidate."""
        gains: Floats = np.square(self.new_moments[candidates, 0]) / self.new_variances[candidates]
        return gains

    slopes = gains


class Discriminant(_LinearModel):
    """The likelihood of each row's class, and what one more column would add to it."""

    def __init__(self, table: Prepared) -> None:
        super().__init__(table)
        self.ridge = math.sqrt(len(table.columns) / len(table.y)) / 2
        self.weights = row_shares(table.y, table.task)
        self.own = table.y, np.arange(len(table.y))

    def fit(self, chosen: Ints) -> None:
        weights = self._solve(chosen, self.ridge).astype(np.float32)
        self.regression, self.new_moments = (
            self.regression.astype(np.float32),
            self.new_moments.astype(np.float32),
        )
        logits = weights.T @ self.table.columns[chosen]
        logits -= (weights * self.moments[chosen]).sum(axis=0)[:, None] / 2
        logits -= logits.max(axis=0)
        # Bisect for the temperature that leaves the wanted doubt.
        low = math.log(0.5 / (1 + self.ridge))
        high = low + 5
        for _ in range(7):
            middle = (low + high) / 2
            self.beliefs = np.exp(np.maximum(logits * math.exp(-middle), -25))
            self.beliefs /= self.beliefs.sum(axis=0)
            self.right = self.beliefs[self.own]
            low, high = (middle, high) if 1 - self.weights @ self.right < DOUBT else (low, middle)
        self.sharpness = (math.exp(-middle) / self.new_variances).astype(np.float32)

    def slopes(self, candidates: Ints) -> Floats:
        """Return the log-likelihood's derivative by the weight of each candidate's term in the logits."""
        pulls = -self.beliefs
        pulls[self.own] += 1
        pulls *= self.weights * self.right / (self.right + FLOOR)
        sums = self.table.columns @ pulls.T
        sums -= self.regression @ sums[self.chosen]
        sums -= self.new_moments * pulls.sum(axis=1) / 2
        slopes: Floats = np.vecdot(sums, self.new_moments) * self.sharpness
        return slopes[candidates]

    def gains(self, candidates: Ints) -> Floats:
        """Return the rise in log-likelihood from adding each candidate."""
        values = self.table.columns
        new_values = values[candidates] - self.regression[candidates] @ values[self.chosen]
        right = np.empty_like(new_values)
        for place, column in enumerate(candidates):
            logits = np.square(new_values[place] - self.new_moments[column, :, None])
            logits *= -self.sharpness[column] / 2
            beliefs = np.exp(np.maximum(logits, -40, out=logits), out=logits)
            beliefs *= self.beliefs
            right[place] = beliefs[self.own] / beliefs.sum(axis=0)
        gains: Floats = np.log((right + FLOOR) / (self.right + FLOOR)) @ self.weights
        return gains
