"""Many rows: each pair of classes keeps a kernel of only the rows near its margin."""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.cholesky import dot
from fsbench.learners.svm.interior import interior_point, smo_budget
from fsbench.learners.svm.smo import MAX_ROWS, TOLERANCE, ZERO, extremes, rescale, smo

JOIN_WITHIN = 0.1
STAY_WITHIN = 0.25
"""A row must be this near to the margin to join the working set, and to stay in it."""


def contest(
    train: Floats, starts: Ints, costs: Floats, test: Floats, sizes: Ints, votes: Ints, margins: Floats
) -> None:
    """Add each pair's votes and decision values to `votes` and `margins`."""
    classes = len(costs)
    shuffler = np.random.RandomState(0)
    for a in range(classes - 1):
        rivals = range(a + 1, classes)
        weights = np.zeros((len(rivals), len(sizes), sizes[-1]))
        intercepts = np.empty((len(rivals), len(sizes)))
        for place, b in enumerate(rivals):
            # Mixed, so that the first working set holds both classes.
            rows = shuffler.permutation(np.r_[starts[a] : starts[a + 1], starts[b] : starts[b + 1]])
            bound = np.where(rows < starts[b], costs[a], -costs[b])
            solve_sizes(train, rows, bound, sizes, weights[place], intercepts[place])
        for step, size in enumerate(sizes):
            decisions = weights[:, step, :size] @ test[:, :size].T + intercepts[:, step, None]
            wins = decisions > ZERO
            votes[step, a] += wins.sum(axis=0, dtype=np.int16)
            votes[step, a + 1 :] += ~wins
            margins[step, a] += decisions.sum(axis=0)
            margins[step, a + 1 :] -= decisions


@compiled
def solve_sizes(
    X: Floats, rows: Ints, bound: Floats, sizes: Ints, weights: Floats, intercepts: Floats
) -> None:
    count = len(rows)
    coef, residual = np.zeros(count), np.empty(count)
    members: Ints = np.empty(0, dtype=np.int64)
    kernel: Floats = np.empty((0, 0))
    first = len(members)  # A literal 0 would make numba compile each helper a second time.
    known = settled = first  # The columns that the kernel covers, and those that the residuals cover.
    for step in range(len(sizes)):
        size = sizes[step]
        plane = weights[step][:size]
        budget = smo_budget(count, size)
        _refresh(X, rows, bound, coef, plane, residual, settled)
        rescale(bound, coef, residual)
        settled = size
        while True:
            rising, falling, intercepts[step] = extremes(bound, coef, residual)
            gap = residual[rising] - residual[falling]
            if gap < TOLERANCE and known == size:
                break
            if budget <= 0:
                intercepts[step] = interior_point(X, rows, bound, coef, plane)
                settled = first
                break
            staying, chosen = _choose(bound, coef, residual, members, rising, falling, intercepts[step])
            kernel = _grown(kernel, staying, X, rows, chosen, known, size)
            members, known = chosen, size
            local = np.empty((3, len(members)))
            for t, member in enumerate(members):
                local[0, t], local[1, t], local[2, t] = bound[member], coef[member], residual[member]
            budget = smo(kernel, local[0], local[1], local[2], max(0.9 * TOLERANCE, 0.02 * gap), budget)
            for t, member in enumerate(members):
                coef[member] = local[1, t]
            _refresh(X, rows, bound, coef, plane, residual, first)
            budget -= count * (size / 3 + 20) + len(members) * (len(members) - len(staying)) * size / 12


@compiled
def _refresh(
    X: Floats, rows: Ints, bound: Floats, coef: Floats, plane: Floats, residual: Floats, start: int
) -> None:
    """Work out the plane from column `start` on, and the residuals, which cover the columns before it."""
    part = plane[start:]
    for j in range(len(part)):
        part[j] = 0.0
    for t in range(len(rows)):
        factor, row = coef[t], X[rows[t]][start:]
        if factor != 0:
            for j in range(len(part)):
                part[j] += factor * row[j]
    for t in range(len(rows)):
        before = residual[t] if start else np.sign(bound[t])
        residual[t] = before - dot(X[rows[t]][start:], part, len(part))


@compiled
def _choose(
    bound: Floats, coef: Floats, residual: Floats, members: Ints, rising: int, falling: int, intercept: float
) -> tuple[Ints, Ints]:
    """Return the places in `members` that stay, and the new working set, which starts with those."""
    slack = np.empty(len(coef))
    for t in range(len(coef)):
        wish = residual[t] - intercept
        up = -wish if coef[t] < max(bound[t], 0.0) else np.inf
        slack[t] = min(up, wish if coef[t] > min(bound[t], 0.0) else np.inf)
    staying, chosen = np.empty(MAX_ROWS, dtype=np.int64), np.empty(MAX_ROWS, dtype=np.int64)
    stays = 0
    # A full set sheds its oldest rows, so that there is always room for the worst offenders.
    for place in range(max(0, len(members) - 3 * MAX_ROWS // 4), len(members)):
        member = members[place]
        if slack[member] < STAY_WITHIN:
            staying[stays], chosen[stays], slack[member] = place, member, np.inf
            stays += 1
    taken = stays
    for offender in rising, falling:
        if slack[offender] < np.inf:
            chosen[taken], slack[offender] = offender, np.inf
            taken += 1
    room = min(max(64, stays), MAX_ROWS - taken)
    low, high = min(intercept - residual[rising], residual[falling] - intercept) - 1e-9, JOIN_WITHIN
    for _ in range(12):
        middle, below = (low + high) / 2, 0
        for t in range(len(slack)):
            below += slack[t] <= middle
        low, high = (low, middle) if below > room else (middle, high)
    for t in range(len(slack)):
        if slack[t] <= high and room > 0:
            chosen[taken] = t
            taken, room = taken + 1, room - 1
    return staying[:stays], chosen[:taken]


@compiled
def _grown(old: Floats, staying: Ints, X: Floats, rows: Ints, members: Ints, known: int, size: int) -> Floats:
    """Return the kernel of `members`. Rows that stay add only the new columns' share to what they had."""
    stays, count = len(staying), len(members)
    kernel = np.empty((count, count))
    added = _take(X, rows, members[:stays], known, size)
    shares = np.dot(added, added.T)
    for s in range(stays):
        line = old[staying[s]]
        for t in range(stays):
            kernel[s, t] = line[staying[t]] + shares[s, t]
    if count > stays:
        # A literal 0 would make numba compile `_take` a second time.
        whole = _take(X, rows, members, size - size, size)
        products = np.dot(whole[stays:], whole.T)
        for s in range(stays, count):
            for t in range(count):
                kernel[s, t] = kernel[t, s] = products[s - stays, t]
    return kernel


@compiled
def _take(X: Floats, rows: Ints, members: Ints, start: int, stop: int) -> Floats:
    part = np.empty((len(members), stop - start))
    for t in range(len(members)):
        source = X[rows[members[t]]][start:stop]
        for j in range(len(source)):
            part[t, j] = source[j]
    return part
