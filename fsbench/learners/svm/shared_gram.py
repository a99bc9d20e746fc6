"""Few rows: all pairs of classes read one Gram matrix, which grows with the columns."""

from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dgemm, dsyrk

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.cholesky import dot
from fsbench.learners.svm.interior import interior_point, smo_budget
from fsbench.learners.svm.smo import TOLERANCE, ZERO, extremes, rescale, smo

MAX_ROWS = 2048
MAX_PAIR_ROWS = 512
MAX_TERM = 1e10
"""If a decision value sums larger terms than this, as with huge cells, rounding can fool SMO."""


def fits(class_counts: Ints, test_rows: int) -> bool:
    """Say whether the rows are few enough for this solver."""
    largest_pair = np.sort(class_counts)[-2:].sum()
    return bool(max(class_counts.sum(), test_rows) <= MAX_ROWS and largest_pair <= MAX_PAIR_ROWS)


def contest(
    train: Floats, starts: Ints, costs: Floats, test: Floats, sizes: Ints, votes: Ints, margins: Floats
) -> None:
    """Add each pair's votes and decision values to `votes` and `margins`."""
    gram, crossed = np.zeros((len(train), len(train))), np.zeros((len(train), len(test)))
    coefs = np.zeros((len(costs), len(train)))
    for step, (start, stop) in enumerate(pairwise([0, *sizes.tolist()])):
        added = np.ascontiguousarray(train[:, start:stop]).T
        dsyrk(1.0, added, beta=1.0, c=gram.T, trans=True, lower=True, overwrite_c=True)
        dgemm(1.0, test[:, start:stop].T, added, beta=1.0, c=crossed.T, trans_a=True, overwrite_c=True)
        _vote(gram, crossed, train, test, stop, starts, costs, coefs, votes[step], margins[step])


@compiled
def _vote(
    gram: Floats,
    crossed: Floats,
    train: Floats,
    test: Floats,
    size: int,
    starts: Ints,
    costs: Floats,
    coefs: Floats,
    votes: Ints,
    margins: Floats,
) -> None:
    """`gram` is filled above its diagonal. coefs[c, i] is row i's coefficient against class c."""
    decision = np.empty(len(test))
    for a in range(len(coefs)):
        for b in range(a + 1, len(coefs)):
            firsts = starts[a + 1] - starts[a]
            count = firsts + starts[b + 1] - starts[b]
            rows = np.empty(count, dtype=np.int64)
            bound, coef, residual = np.empty(count), np.empty(count), np.empty(count)
            for t in range(count):
                rows[t] = starts[a] + t if t < firsts else starts[b] + t - firsts
                bound[t], residual[t] = (costs[a], 1.0) if t < firsts else (-costs[b], -1.0)
                coef[t] = coefs[b if t < firsts else a, rows[t]]
            kernel = _block(gram, rows)
            for t in range(count):
                _add_row(residual, -coef[t], kernel, t)
            rescale(bound, coef, residual)

            has_converged = smo(kernel, bound, coef, residual, TOLERANCE, smo_budget(count, size)) > 0
            if has_converged and _largest_term(kernel, coef) < MAX_TERM:
                intercept = extremes(bound, coef, residual)[2]
                for t in range(len(test)):
                    decision[t] = intercept
                for t in range(count):
                    _add_row(decision, coef[t], crossed, rows[t])
            else:
                weights = np.empty(size)
                intercept = interior_point(train, rows, bound, coef, weights)
                for t in range(len(test)):
                    decision[t] = dot(test[t], weights, size) + intercept
            for t in range(count):
                coefs[b if t < firsts else a, rows[t]] = coef[t]
            for t in range(len(test)):
                votes[a, t] += decision[t] > ZERO
                votes[b, t] += decision[t] <= ZERO
            _add_margins(margins[a], margins[b], decision)


@compiled
def _largest_term(kernel: Floats, coef: Floats) -> float:
    largest = 0.0
    for t in range(len(coef)):
        largest = max(largest, abs(coef[t]) * kernel[t, t])
    return largest


@compiled
def _add_margins(first: Floats, second: Floats, decision: Floats) -> None:
    for t in range(len(decision)):
        first[t] += decision[t]
        second[t] -= decision[t]


@compiled
def _block(gram: Floats, rows: Ints) -> Floats:
    count = np.uint64(len(rows))
    kernel = np.empty((len(rows), len(rows)))
    for s in range(count):
        line = gram[rows[s]]
        for t in range(s, count):
            kernel[s, t] = kernel[t, s] = line[np.uint64(rows[t])]
    return kernel


@compiled
def _add_row(total: Floats, factor: float, matrix: Floats, row: int) -> None:
    if factor != 0:
        for t in range(len(total)):
            total[t] += factor * matrix[row, t]
