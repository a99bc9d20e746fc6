"""A linear one-vs-one SVM with C = 1, for every subset size.

Each pair of classes starts from its solution at the previous size. The solvers work on signed dual
coefficients: one in [0, 1] for each row of the pair's first class, and in [-1, 0] for its second. A row's
`residual` is its sign less its decision value without the intercept.
"""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.learners.columns import centred
from fsbench.learners.svm import shared_gram, working_sets


def predict(X_train: Floats, y_train: Ints, X_test: Floats, order: Ints, sizes: Ints) -> Ints:
    """Class codes by (size, test row). A tied vote goes to the first class."""
    counts = np.bincount(y_train)
    if len(counts) == 1:
        return np.zeros((len(sizes), len(X_test)), dtype=np.int16)
    columns, centre = order[: sizes[-1]], X_train.mean(axis=0)
    train = centred(X_train, np.argsort(y_train, kind="stable"), columns, centre)
    test = centred(X_test, np.arange(len(X_test)), columns, centre)
    starts = np.concatenate([[0], np.cumsum(counts)])
    solver = shared_gram if shared_gram.fits(counts, len(test)) else working_sets
    return np.asarray(solver.votes(train, starts, test, sizes).argmax(axis=1))
