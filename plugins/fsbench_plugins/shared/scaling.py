"""Scaling that survives constant columns, huge offsets and tiny values."""

import numpy as np

from fsbench import Floats


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 where there is nothing to divide by."""
    inverse: Floats = np.divide(1.0, values, out=np.zeros(values.shape), where=values > 1e-300)
    return inverse


def squared_norms(X: Floats) -> Floats:
    """Of each column."""
    squares: Floats = np.einsum("ij,ij->j", X, X)
    return squares


def centred(X: Floats) -> Floats:
    # Subtracting a row first removes any offset without rounding, and leaves a constant exactly 0.
    Z: Floats = X - X[0]
    Z -= Z.mean(axis=0)
    return Z


def standardized(X: Floats) -> Floats:
    """Columns of mean 0 and variance 1. A constant column is 0."""
    Z = centred(X)
    Z *= reciprocal(np.sqrt(squared_norms(Z) / len(Z)))
    return Z


def unit(values: Floats) -> Floats:
    """Stretched to run from 0 to 1, or all 0 where they differ by rounding alone."""
    low, high = values.min(), values.max()
    if high - low <= 1e-12 * max(high, -low):
        return np.zeros(values.shape)
    stretched: Floats = (values - low) / (high - low)
    return stretched
