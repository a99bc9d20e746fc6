"""A linear one-vs-one SVM with C = 1, for every subset size.

Each pair of classes starts from its solution at the previous size. The solvers work on signed dual
coefficients, each between 0 and its row's `bound`: the cost of the row's class, negated for the second class
of the pair. A row's `residual` is its sign less its decision value without the intercept.

The training rows are sorted, so that class c has those from starts[c] to starts[c + 1].
"""

import numpy as np

from fsbench.learners.columns import typical_row
from fsbench.learners.contract import Predictions, Problem
from fsbench.learners.svm import shared_gram, working_sets


def classify(problem: Problem) -> Predictions:
    """Let each pair of classes vote. A tied vote goes to the first class.

    A score is the class's votes, plus less than a third of a vote for its summed decision values. That is
    what scikit-learn's `SVC.decision_function` gives for many classes.
    """
    counts = np.bincount(problem.y_train.astype(np.int64))
    if len(counts) == 1:
        return Predictions.of_one_class(problem)
    sizes = np.array(problem.sizes, dtype=np.int64)
    train = problem.X_train[np.argsort(problem.y_train, kind="stable"), : sizes[-1]]
    centre = typical_row(train)
    train -= centre
    test = problem.X_test[:, : sizes[-1]] - centre
    starts = np.concatenate([[0], np.cumsum(counts)])
    by_size_class_row = len(sizes), len(counts), len(test)
    votes, margins = np.zeros(by_size_class_row, dtype=np.int16), np.zeros(by_size_class_row)
    solver = shared_gram if shared_gram.fits(counts, len(test)) else working_sets
    solver.contest(train, starts, problem.class_weights(), test, sizes, votes, margins)
    scores = votes + margins / (3 * (np.abs(margins) + 1))
    return Predictions(votes.argmax(axis=1)[:, None], scores.transpose(0, 2, 1))
