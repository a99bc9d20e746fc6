"""The weights of a linear one-against-one SVM in which all classes count equally."""

import warnings
from typing import Any

import numpy as np

from fsbench import Floats, Ints


class Classifier:
    def __init__(self, Z: Floats, y: Ints) -> None:
        # In class order, each pair of classes reads two runs of the kernel matrix.
        rows = np.argsort(y, kind="stable")
        self.Z, self.y = Z[rows], y[rows]

    def squared_weights(self, kept: Ints, cost: float) -> Floats:
        """Fit on these columns, and return their squared weights, summed over the pairs of classes."""
        from sklearn import config_context
        from sklearn.svm import SVC

        columns = self.Z.take(kept, axis=1)
        model = SVC(C=cost, kernel="precomputed", class_weight="balanced")
        # scikit-learn takes many small classes for a regression target, and warns.
        with (
            config_context(assume_finite=True),
            warnings.catch_warnings(action="ignore", category=UserWarning),
        ):
            model.fit(columns @ columns.T, self.y)
        return _squared_weights(model, columns)


def _squared_weights(model: Any, columns: Floats) -> Floats:
    """Sum over the pairs of classes. A class's dual coefficients have a row for each other class."""
    classes = len(model.classes_)
    ends = np.cumsum(model.n_support_)[:-1]
    duals, supports = np.split(model.dual_coef_, ends, axis=1), np.split(model.support_, ends)
    first, second = np.triu_indices(classes, 1)
    width = max(2**22 // classes**2, 1)
    sums = []
    for start in range(0, columns.shape[1], width):
        block = columns[:, start : start + width]
        parts = np.array([dual @ block[support] for dual, support in zip(duals, supports, strict=True)])
        sums.append(np.square(parts[first, second - 1] + parts[second, first]).sum(axis=0))
    return np.concatenate(sums)
