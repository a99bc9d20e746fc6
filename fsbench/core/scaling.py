"""Standardising that survives constant columns, huge offsets and tiny values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fsbench.core.arrays import Floats, Ints


def reciprocal(values: Floats) -> Floats:
    """Return 1 / values, and 0 where there is nothing to divide by."""
    inverse: Floats = np.divide(1.0, values, out=np.zeros(values.shape), where=values > 1e-300)
    return inverse


def squared_norms(X: Floats) -> Floats:
    """Return each column's sum of squares."""
    squares: Floats = np.einsum("ij,ij->j", X, X)
    return squares


def centred(X: Floats) -> Floats:
    """Return a copy whose columns have mean 0. A constant column becomes exactly 0."""
    return _centred(X)[0]


def standardized(X: Floats) -> Floats:
    """Return a copy whose columns have mean 0 and variance 1. A constant column becomes 0."""
    return Scaler.fit_transform(X)[1]


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardises further rows as the training rows were."""

    origin: Floats
    mean: Floats
    """It is measured from `origin`."""
    factor: Floats

    @classmethod
    def fit_transform(cls, X: Floats, owners: Ints | None = None) -> tuple[Self, Floats]:
        """Return the scaler of X, and X scaled.

        Columns with the same value in `owners` share one unit of variance, so that a category weighs as
        much as a number however many levels it has.
        """
        Z, mean = _centred(X)
        variances: Floats = squared_norms(Z) / len(Z)
        if owners is not None:
            variances = np.where(variances > 0, np.bincount(owners, variances)[owners], 0.0)
        factor = reciprocal(np.sqrt(variances))
        Z *= factor
        return cls(X[0].copy(), mean, factor), Z

    def transform(self, X: Floats) -> Floats:
        Z: Floats = X - self.origin
        Z -= self.mean
        Z *= self.factor
        return Z


def _centred(X: Floats) -> tuple[Floats, Floats]:
    # Subtracting a row first removes any offset without rounding.
    Z: Floats = X - X[0]
    mean = Z.mean(axis=0)
    Z -= mean
    return Z, mean
