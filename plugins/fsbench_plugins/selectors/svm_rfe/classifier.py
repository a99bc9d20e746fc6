"""The weights of a linear one-against-one SVM in which all classes count equally."""

import itertools

import numpy as np

from fsbench import Floats, Ints
from fsbench.core.scaling import squared_norms
from fsbench.learners.svm.working_sets import solve_sizes
from fsbench_plugins.shared.target import row_weights

PAIRS_AT_ONCE = 32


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
        columns = self.Z.take(kept, axis=1)
        columns *= cost**0.5
        sizes, squares = np.array([len(kept)]), np.zeros(len(kept))
        for first in range(0, len(self.pairs), PAIRS_AT_ONCE):
            pairs = self.pairs[first : first + PAIRS_AT_ONCE]
            weights, intercepts = np.zeros((len(pairs), 1, len(kept))), np.empty(1)
            for (rows, bounds), own_weights in zip(pairs, weights, strict=True):
                solve_sizes(columns, rows, bounds, sizes, own_weights, intercepts)
            squares += squared_norms(weights[:, 0])
        return squares * cost
