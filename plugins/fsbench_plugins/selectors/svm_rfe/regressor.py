"""The weights of linear support vector regression with the squared loss.

It minimises |w|^2 / 2 + C sum(max(|error| - EPSILON, 0)^2). Given the rows outside the tube that is a ridge
regression, so each Newton step solves one.
"""

import numpy as np

from fsbench import Floats, Ints
from fsbench_plugins.shared.reweighted import solve_ridge
from fsbench_plugins.shared.target import standardized_target

EPSILON = 0.1
MAX_STEPS = 50


class SVR:
    def __init__(self, Z: Floats, y: Floats) -> None:
        self.Z, self.target = Z, standardized_target(y)
        self.errors = self.target

    def squared_weights(self, kept: Ints, cost: float) -> Floats:
        """Fit on these columns, and return their squared weights."""
        columns = self.Z.take(kept, axis=1)

        def objective(weights: Floats, errors: Floats) -> float:
            return float(
                weights @ weights / 2 + cost * np.square(np.maximum(np.abs(errors) - EPSILON, 0)).sum()
            )

        # The rows that lay outside the tube in the last fit are a good first guess.
        sides = _sides(self.errors)
        weights, errors = self._ridge(columns, sides, cost)
        for _ in range(MAX_STEPS):
            previous, sides = sides, _sides(errors)
            if np.array_equal(sides, previous):
                break
            new_weights, new_errors = self._ridge(columns, sides, cost)
            for _ in range(20):
                if objective(new_weights, new_errors) <= objective(weights, errors):
                    break
                new_weights, new_errors = (weights + new_weights) / 2, (errors + new_errors) / 2
                # A shortened step has not reached the optimum, even if no row changes sides.
                sides = np.zeros(len(sides))
            weights, errors = new_weights, new_errors
        self.errors = errors
        return weights**2

    def _ridge(self, columns: Floats, sides: Floats, cost: float) -> tuple[Floats, Floats]:
        """Fit the rows outside the tube to its edge, and return the weights and the errors of all rows."""
        outside = np.flatnonzero(sides)
        if not len(outside):
            return np.zeros(columns.shape[1]), self.target
        rows, edges = columns[outside], (self.target - EPSILON * sides)[outside]
        means = rows.mean(axis=0)
        rows -= means
        weights = solve_ridge(rows, edges - edges.mean(), 1 / (2 * cost))
        return weights, self.target - columns @ weights - (edges.mean() - means @ weights)


def _sides(errors: Floats) -> Floats:
    """Return 1 for a row above the tube, -1 for one below it and 0 for one inside."""
    sides: Floats = np.sign(errors) * (np.abs(errors) > EPSILON)
    return sides
