"""Sieve's linear view: discriminant analysis with a ridge, in which every class counts equally."""

import math

import numpy as np

from fsbench import Floats, Ints
from fsbench_plugins.selectors.sieve.neighbours import FLOOR
from fsbench_plugins.shared.sampling import even_sample

MAX_SYSTEM = 2000
MAX_TRIAL_ROWS = 10_000
DOUBT = 0.27
"""The probability left to wrong classes. Without it, a few columns that fit the rows would end the search."""


def _class_means(columns: Floats, y: Ints) -> Floats:
    """Of rows in class order."""
    sizes = np.bincount(y)
    return np.add.reduceat(columns, np.cumsum(sizes) - sizes, axis=1) / sizes.astype(np.float32)


def _row_weights(y: Ints) -> Floats:
    sizes = np.bincount(y)
    weights: Floats = (1 / len(sizes) / sizes[y]).astype(np.float32)
    return weights


def _residuals(columns: Floats, means: Floats, y: Ints) -> Floats:
    """Their product with their transpose is the covariance within classes."""
    residuals: Floats = columns - means.take(y, axis=1)
    residuals *= np.sqrt(_row_weights(y))
    return residuals


class PairWeights:
    """For elimination: each column's weight in the discriminants of the pairs of classes, close ones most."""

    def __init__(self, columns: Floats, y: Ints, rng: np.random.Generator) -> None:
        self.table, self.y, self.rng = columns, y, rng
        self.means = _class_means(columns, y)
        self.covariance: Floats | None = None
        self.places = np.empty(len(columns), dtype=np.int64)

    def importance(self, kept: Ints) -> Floats:
        """`kept` is a subset of that of the previous call."""
        n = len(self.y)
        means: Floats = self.means[kept].astype(np.float64)
        # The scale of the sampling noise in the covariance's eigenvalues.
        ridge = math.sqrt(len(kept) / n)
        weights: Floats
        if len(kept) > min(n, MAX_SYSTEM):
            rows = even_sample(self.y, MAX_SYSTEM, self.rng)
            R = _residuals(self.table[kept].take(rows, axis=1), self.means[kept], self.y[rows])
            shares = np.linalg.solve(R.T @ R + ridge * np.eye(len(rows)), R.T @ self.means[kept])
            weights = (means - R @ shares.astype(np.float32)) / ridge
        else:
            if self.covariance is None:
                R = _residuals(self.table[kept], self.means[kept], self.y)
                self.covariance, self.places[kept] = R @ R.T, np.arange(len(kept))
            places = self.places[kept]
            weights = np.linalg.solve(self.covariance[places][:, places] + ridge * np.eye(len(kept)), means)

        products = means.T @ weights
        distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
        closeness = (np.maximum(distances, 0) + 0.5) ** -2
        np.fill_diagonal(closeness, 0)
        laplacian = np.diag(closeness.sum(axis=1)) - closeness
        importance: Floats = np.sqrt(np.maximum(np.vecdot(weights @ laplacian, weights), 0))
        return importance


class Discriminant:
    """For forward selection: the likelihood of each row's class, and what one more column would add."""

    def __init__(self, columns: Floats, y: Ints, rng: np.random.Generator) -> None:
        means = _class_means(columns, y)
        R = _residuals(columns, means, y)
        self.ridge = math.sqrt(len(columns) / len(y)) / 2
        self.means, self.covariance = means, R @ R.T + self.ridge * np.eye(len(columns))
        rows = even_sample(y, MAX_TRIAL_ROWS, rng)
        self.values, self.weights = columns.take(rows, axis=1), _row_weights(y[rows])
        self.own = y[rows], np.arange(len(rows))

    def fit(self, chosen: Ints) -> None:
        """Fit on these columns, and regress them out of the others."""
        self.chosen = chosen
        inverse = np.linalg.inv(self.covariance[chosen][:, chosen])
        regression = self.covariance[:, chosen] @ inverse
        variances = self.covariance.diagonal() - np.vecdot(regression, self.covariance[:, chosen])
        self.regression = regression.astype(np.float32)
        self.new_means = self.means - self.regression @ self.means[chosen]

        weights = (inverse @ self.means[chosen]).astype(np.float32)
        logits = weights.T @ self.values[chosen] - (weights * self.means[chosen]).sum(axis=0)[:, None] / 2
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
        self.sharpness = (math.exp(-middle) / np.maximum(variances, self.ridge)).astype(np.float32)

    def slopes(self) -> Floats:
        """The log-likelihood's derivative by the weight of each column's term in the logits."""
        pulls = -self.beliefs
        pulls[self.own] += 1
        pulls *= self.weights * self.right / (self.right + FLOOR)
        moments = self.values @ pulls.T
        moments -= self.regression @ moments[self.chosen]
        moments -= self.new_means * pulls.sum(axis=1) / 2
        slopes: Floats = np.vecdot(moments, self.new_means) * self.sharpness
        return slopes

    def gains(self, candidates: Ints) -> Floats:
        """The rise in log-likelihood from adding each candidate."""
        new_values = self.values[candidates] - self.regression[candidates] @ self.values[self.chosen]
        right = np.empty_like(new_values)
        for place, column in enumerate(candidates):
            logits = np.square(new_values[place] - self.new_means[column, :, None])
            logits *= -self.sharpness[column] / 2
            beliefs = np.exp(np.maximum(logits, -40, out=logits), out=logits)
            beliefs *= self.beliefs
            right[place] = beliefs[self.own] / beliefs.sum(axis=0)
        gains: Floats = np.log((right + FLOOR) / (self.right + FLOOR)) @ self.weights
        return gains
