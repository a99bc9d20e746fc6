"""The weights of a linear one-against-one SVM in which all classes count equally."""

import itertools

import numpy as np

from fsbench import Floats, Ints
from fsbench.learners.svm.working_sets import solve_sizes
from fsbench_plugins.shared.target import row_weights


class PairwiseSVM:
    def __init__(self, Z: Floats, y: Ints) -> None:
        self.Z, balance = Z, row_weights(y, "classification")
        members = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
        self.pairs: list[tuple[Ints, Floats]] = []
        """Each pair of classes has its rows, and their weights with the sign of their class."""
        for first, second in itertools.combinations(members, 2):
            # The classes are interleaved, so that the solver's first working set holds both.
            turns = np.concatenate([np.arange(len(first)) / len(first), np.arange(len(second)) / len(second)])
            places = np.argsort(turns, kind="stable")
            rows = np.concatenate([first, second])[places]
            self.pairs.append((rows, np.where(places < len(first), balance[rows], -balance[rows])))

    def squared_weights(self, kept: Ints, cost: float) -> Floats:
        """Fit on these columns, and return their squared weights, summed over the pairs of classes."""
        # The solver has C = 1, which on columns of this scale is the same problem.
        columns = self.Z.take(kept, axis=1) * cost**0.5
        sizes, weights, intercepts = np.array([len(kept)]), np.zeros((1, len(kept))), np.empty(1)
        squares = np.zeros(len(kept))
        for rows, bounds in self.pairs:
            solve_sizes(columns, rows, bounds, sizes, weights, intercepts)
            squares += weights[0] ** 2
        return squares * cost
