"""Least-angle regression (Efron, Hastie, Johnstone & Tibshirani, 2004), from products of columns alone."""

from dataclasses import dataclass

import numpy as np

from fsbench import Floats
from fsbench.core.arrays import Flags
from fsbench_plugins.shared.gram import GramRows


@dataclass(frozen=True)
class PathEnd:
    weights: Floats
    entered: list[int]
    """These are the columns that have had a weight, in the order in which they first got one."""


class _ActiveSet:
    """This holds the columns that have a weight, and the direction that lowers their correlations alike."""

    def __init__(self, d: int, room: int, precision: float) -> None:
        self.columns: list[int] = []
        self.products: list[Floats] = []
        """Each active column's products are kept, since it is added anew when an earlier one leaves."""
        self.precision = precision
        # With L the Cholesky factor of the active columns' products, row m is that of L^-1 [products, I].
        self.factor = np.zeros((room, d + room))
        self.shares = np.zeros(room)
        self.motion = np.zeros(d + room)
        # A unit step lowers each column's correlation by its slope, and moves the weights by the direction.
        self.slopes, self.direction = self.motion[:d], self.motion[d:]

    def add(self, column: int, products: Floats, sign: float) -> bool:
        """Add the column and return True, unless it depends linearly on those that are active."""
        m, d = len(self.columns), len(products)
        row = -(self.factor[:m, column] @ self.factor[:m])
        row[:d] += products
        row[d + m] = 1
        if row[column] <= self.precision * products[column]:
            return False
        self.factor[m] = row / np.sqrt(row[column])
        self.shares[m] = (sign - self.slopes[column]) / self.factor[m, column]
        self.motion += self.shares[m] * self.factor[m]
        self.columns.append(column)
        self.products.append(products.copy())
        return True

    def remove(self, place: int) -> int:
        """Remove the column at this place, and return it. All the weights must be positive."""
        (column, _), *later = zip(self.columns[place:], self.products[place:], strict=True)
        del self.columns[place:], self.products[place:]
        self.motion[:] = self.shares[:place] @ self.factor[:place]
        for other, products in later:
            self.add(other, products, 1.0)
        return column


def least_angle(gram: GramRows, correlations: Floats, size: int, *, positive: bool = False) -> PathEnd:
    """Follow the path until `size` columns have a weight and another is due, or nothing is left to explain.

    `correlations` are the products of the columns with the target. With `positive` it is the path of the
    non-negative lasso, on which a column leaves when its weight falls to 0.
    """
    d = len(correlations)
    correlations = correlations.astype(np.float64)
    precision = float(np.finfo(gram.Z.dtype).eps) ** 0.6
    active = _ActiveSet(d, min(size, d), precision)
    weights, is_free = np.zeros(d), np.ones(d, dtype=bool)
    entered: dict[int, None] = {}
    level = float(correlations.max() if positive else np.abs(correlations).max())
    least_level = max(precision * level, 1e-12)
    for _ in range(8 * d):
        # A free column is due when its correlation meets the falling level of the active ones.
        waits = _waits(level - correlations, 1 - active.slopes, is_free)
        if not positive:
            np.minimum(waits, _waits(level + correlations, 1 + active.slopes, is_free), out=waits)
        column = int(waits.argmin())
        step = min(waits[column], level)
        direction = active.direction[: len(active.columns)]
        leaving = None
        if positive and (direction < 0).any():
            lives = _waits(weights[active.columns], -direction, direction < 0)
            if lives.min() < step:
                leaving, step = int(lives.argmin()), lives.min()
        weights[active.columns] += step * direction
        correlations -= step * active.slopes
        level -= step
        if level <= least_level:
            break
        if leaving is not None:
            column = active.remove(leaving)
            weights[column], is_free[column] = 0, True
        elif len(active.columns) == size:
            break
        else:
            is_free[column] = False
            if active.add(column, gram.row(column, -waits), np.sign(correlations[column])):
                entered[column] = None
    return PathEnd(weights, list(entered))


def _waits(distances: Floats, speeds: Floats, counts: Flags) -> Floats:
    """Return how long each distance takes to close, or infinity where it never does or does not count."""
    waits = np.full(len(distances), np.inf)
    np.divide(np.maximum(distances, 0), speeds, out=waits, where=counts & (speeds > 1e-9))
    return waits
