"""Minimising a loss of linear predictions plus l1 |w| + l2 |w|^2 / 2, on dense or sparse columns.

Newton steps are taken on a working set of columns, and coordinate descent finds each step. The
intercept has no penalty. It is eliminated by centring the columns with the rows' curvatures as weights.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench.core.arrays import Matrix, is_sparse
from fsbench.learners import cholesky

FIRST_COLUMNS = 64
MAX_GRAM_COLUMNS = 640
"""A larger working set is swept column by column, without its zeros."""
TOLERANCE = 1e-3
"""The largest violation of optimality that is accepted, as a share of the L1 penalty."""
ROUGH_TOLERANCE = 0.1
"""This is accepted while more columns want to join than the working set takes in."""
NEAR = 0.9
"""A column with this much of a pull may soon get a weight, so it is worth a place in the working set."""
MAX_STEPS = 50
MAX_SWEEPS = 1000
SWEEPS_PER_LEAP = 8
DECIMALS = 9
"""Pulls are rounded, so that equal columns tie and sparse input takes the same steps as its dense copy."""

Loss: TypeAlias = Callable[[Floats], tuple[float, Floats, Floats]]
"""From the rows' predictions it gives the loss, and each row's residual (minus its slope) and curvature."""


def minimize(Z: Matrix, loss: Loss, penalty: float, l1_ratio: float) -> tuple[Floats, Floats]:
    """Return the weights, and each column's pull: its gradient over what it takes to get a weight.

    Z is an array or a `csc_array`. `penalty` is l1 as a share of the smallest one that leaves no weight.
    """
    weights, predictions = np.zeros(Z.shape[1]), np.zeros(Z.shape[0])
    slopes = np.abs(_downhill(Z, *loss(predictions)[1:]))
    if slopes.max() < 1e-9:
        return weights, weights
    l1 = penalty * slopes.max()
    working = np.zeros(len(weights), dtype=bool)
    is_rough = False
    while True:
        pulls = (slopes / l1).round(DECIMALS)
        wanting = int(np.count_nonzero(~working & (pulls > 1)))
        if not wanting and not is_rough:
            return weights, pulls
        room = max(int(np.count_nonzero(weights)), FIRST_COLUMNS)
        is_rough = wanting > room
        joining = np.flatnonzero(~working & (pulls > NEAR))
        working &= (weights != 0) | (pulls > NEAR)
        working[joining[np.argsort(-pulls[joining], kind="stable")[:room]]] = True
        columns = np.flatnonzero(working)
        settings = l1, l1 * (1 / l1_ratio - 1), l1 * (ROUGH_TOLERANCE if is_rough else TOLERANCE)
        weights[columns], predictions = _newton(
            _block(Z, columns), loss, weights[columns], predictions, *settings
        )
        slopes = np.abs(_downhill(Z, *loss(predictions)[1:]))


def _block(Z: Matrix, columns: Ints) -> Matrix:
    from scipy.sparse import csc_array

    if not isinstance(Z, np.ndarray):
        return Z[:, columns]
    block = Z.take(columns, axis=1)
    # Counts and indicators are mostly at their minimum, and the intercept takes up the shift.
    return block if len(columns) <= MAX_GRAM_COLUMNS else csc_array(block - block.min(axis=0))


def _downhill(Z: Matrix, residuals: Floats, curvatures: Floats) -> Floats:
    """Return minus the loss's gradient by the weights, given that the intercept follows them."""
    gradient: Floats = (residuals - curvatures * (residuals.sum() / curvatures.sum())) @ Z
    return gradient


def _weighted_gram(block: Matrix, curvatures: Floats) -> Floats:
    is_even = np.ptp(curvatures) == 0
    scaled = block if is_even else block * np.sqrt(curvatures)[:, None]
    gram = scaled.T @ scaled * (curvatures[0] if is_even else 1)
    return np.asarray(gram.toarray(order="C") if is_sparse(gram) else gram)


def _newton(
    block: Matrix, loss: Loss, weights: Floats, predictions: Floats, l1: float, l2: float, tolerance: float
) -> tuple[Floats, Floats]:
    """Return the best weights for these columns, and their predictions."""

    def penalty_of(values: Floats) -> float:
        return float(l1 * np.abs(values).sum() + l2 / 2 * (values @ values))

    value, residuals, curvatures = loss(predictions)
    gram_curvatures = None
    for _ in range(MAX_STEPS):
        downhill = _downhill(block, residuals, curvatures)
        excess = np.abs(downhill - l2 * weights - l1 * np.sign(weights)) - l1 * (weights == 0)
        violation = max(excess.max(), abs(residuals.sum()))
        if violation <= tolerance:
            break
        total = curvatures.sum()
        means = curvatures @ block / total
        target = weights.copy()
        settings = l1, l2, max(0.03 * violation, 0.3 * tolerance)
        if len(weights) <= MAX_GRAM_COLUMNS:
            # The squared loss has the same curvatures at every step.
            if curvatures is not gram_curvatures:
                gram = _weighted_gram(block, curvatures) - total * np.outer(means, means)
                gram_curvatures = curvatures
            _descend_by_gram(gram, downhill, target, settings)
        else:
            columns = block.indptr.astype(np.int64), block.indices.astype(np.uint32), block.data
            _descend_by_columns(columns, curvatures, means, downhill, target, settings)
        step = target - weights
        move = block @ step + (residuals.sum() / total - means @ step)

        objective = value + penalty_of(weights)
        for length in 0.5 ** np.arange(20):
            value, residuals, curvatures = loss(predictions + length * move)
            if value + penalty_of(weights + length * step) <= objective:
                break
        weights, predictions = weights + length * step, predictions + length * move
    return weights, predictions


@fsbench.compiled
def _descend_by_gram(
    gram: Floats, downhill: Floats, weights: Floats, settings: tuple[float, float, float]
) -> None:
    """Sweep the quadratic model until no weight is worth moving. `downhill` and `weights` are updated."""
    l1, l2, tolerance = settings
    for sweep in range(1, MAX_SWEEPS + 1):
        worst = 0.0
        for j in range(len(weights)):
            step = _best_weight(downhill[j], gram[j, j], weights[j], l1, l2) - weights[j]
            if step != 0:
                _move(gram, downhill, weights, j, step)
                worst = max(worst, abs(step) * (gram[j, j] + l2))
        if worst <= tolerance:
            break
        if sweep % SWEEPS_PER_LEAP == 0:
            _leap(gram, downhill, weights, l1, l2)


@fsbench.compiled
def _leap(gram: Floats, downhill: Floats, weights: Floats, l1: float, l2: float) -> None:
    """Head for the best weights with the present signs, and stop where the first of them reaches 0.

    Sweeps alone crawl along the valleys that correlated columns make.
    """
    held, count = np.empty(len(weights), dtype=np.int64), 0
    for j in range(len(weights)):
        held[count] = j
        count += abs(weights[j]) > 10.0**-DECIMALS
    if count * count > 24 * SWEEPS_PER_LEAP * len(weights):  # It would cost more than the sweeps do.
        return
    system, steps = np.empty((count, count)), np.empty(count)
    for s in range(count):
        j = held[s]
        for t in range(s + 1):
            system[s, t] = gram[j, held[t]]
        system[s, s] += l2 + 1e-6 * gram[j, j]  # Without this, equal columns would magnify rounding.
        steps[s] = downhill[j] - l2 * weights[j] - l1 * np.sign(weights[j])
    cholesky.factorize(system)
    cholesky.solve(system, steps)
    length, stopper = 1.0, -1
    for s in range(count):
        if length * steps[s] / weights[held[s]] < -1:
            length, stopper = -weights[held[s]] / steps[s], s
    for s in range(count):
        _move(gram, downhill, weights, held[s], -weights[held[s]] if s == stopper else length * steps[s])


@fsbench.compiled
def _move(gram: Floats, downhill: Floats, weights: Floats, j: int, step: float) -> None:
    weights[j] += step
    for other in range(len(weights)):
        downhill[other] -= step * gram[j, other]


@fsbench.compiled
def _descend_by_columns(
    columns: tuple[Ints, Ints, Floats],
    curvatures: Floats,
    means: Floats,
    downhill: Floats,
    weights: Floats,
    settings: tuple[float, float, float],
) -> None:
    """Take the sweeps of `_descend_by_gram` on compressed columns, keeping track of how the rows move."""
    starts, rows, values = columns
    l1, l2, tolerance = settings
    total, mean_move, weighted_moves = curvatures.sum(), 0.0, np.zeros(len(curvatures))
    for _ in range(MAX_SWEEPS):
        worst = 0.0
        for j in range(len(weights)):
            slope, bend = downhill[j] + total * means[j] * mean_move, -total * means[j] ** 2
            for p in range(starts[j], starts[j + 1]):
                slope -= values[p] * weighted_moves[rows[p]]
                bend += values[p] * values[p] * curvatures[rows[p]]
            step = _best_weight(slope, bend, weights[j], l1, l2) - weights[j]
            if step != 0:
                weights[j] += step
                worst = max(worst, abs(step) * (bend + l2))
                mean_move += step * means[j]
                for p in range(starts[j], starts[j + 1]):
                    weighted_moves[rows[p]] += step * values[p] * curvatures[rows[p]]
        if worst <= tolerance:
            break


@fsbench.compiled
def _best_weight(slope: float, bend: float, weight: float, l1: float, l2: float) -> float:
    pull = slope + bend * weight
    return (pull - min(max(pull, -l1), l1)) / max(bend + l2, 1e-300)
