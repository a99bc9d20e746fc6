"""An interior-point solver in feature space, for pairs that overlap so much that SMO crawls."""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.cholesky import dot, factorize, solve
from fsbench.learners.svm.smo import extremes

RELATIVE_GAP = 1e-8
MAX_STEPS = 100


@compiled
def smo_budget(rows: int, columns: int) -> float:
    """Return the rough nanoseconds that SMO may take first: a part of what this solver would take."""
    return 5.0 * (rows * (columns * (columns / 12 + 2) + 60) + columns * columns * (columns / 12)) + 2e4


@compiled
def interior_point(X: Floats, rows: Ints, bound: Floats, coef: Floats, weights: Floats) -> float:
    """Solve on the first len(weights) columns by Mehrotra's method. Fill `coef` and `weights`.

    Return the intercept. Each step solves one system the size of the columns, however many rows there are.
    """
    n, k = len(rows), len(weights)
    signed, scaled = np.empty((k + 1, n)), np.empty((k + 1, n))
    sign = signed[k]
    for i in range(n):
        sign[i] = np.sign(bound[i])
        for j in range(k):
            signed[j, i] = sign[i] * X[rows[i], j]
    # Dual coefficients with their room below the cost, and the multipliers of those two bounds.
    alpha, room, surplus, loss = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    d_alpha, d_surplus, d_loss = np.empty(n), np.empty(n), np.empty(n)
    margin, d_margin, ease, push, load = np.empty(n), np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    plane, d_plane = np.empty(k + 1), np.empty(k + 1)
    for i in range(n):
        alpha[i], room[i] = 0.25 * abs(bound[i]), 0.75 * abs(bound[i])
        surplus[i], loss[i], margin[i] = 2.0, 2.0, 0.0
    for j in range(k + 1):
        plane[j] = 0.0
    infeasibility = 1.0
    for _ in range(MAX_STEPS):
        gap = dot(alpha, surplus, n) + dot(room, loss, n)
        if (
            gap < RELATIVE_GAP * dot(alpha, room, n) + RELATIVE_GAP * dot(alpha, alpha, n)
            and infeasibility < 1e-8
        ):
            break
        for i in range(n):
            ease[i] = 1 / (surplus[i] / alpha[i] + loss[i] / room[i])
            d_alpha[i] = d_surplus[i] = d_loss[i] = 0.0
        for j in range(k + 1):
            for i in range(n):
                scaled[j, i] = signed[j, i] * ease[i]
        system = np.dot(scaled, signed.T)
        for j in range(k):
            system[j, j] += 1
        factorize(system)
        aim = step = 0.0
        for is_corrector in range(2):
            for i in range(n):
                d_surplus[i] = (aim - d_alpha[i] * d_surplus[i]) / alpha[i]
                d_loss[i] = (aim + d_alpha[i] * d_loss[i]) / room[i]
            for i in range(n):
                push[i] = ease[i] * (1 - margin[i] + d_surplus[i] - d_loss[i])
                load[i] = alpha[i] + push[i]
                d_margin[i] = 0.0
            for j in range(k + 1):
                d_plane[j] = dot(signed[j], load, n) - (plane[j] if j < k else 0.0)
            solve(system, d_plane)
            for j in range(k + 1):
                change = d_plane[j]
                for i in range(n):
                    d_margin[i] += change * signed[j, i]
            for i in range(n):
                d_alpha[i] = push[i] - ease[i] * d_margin[i]
                d_surplus[i] -= surplus[i] * (1 + d_alpha[i] / alpha[i])
                d_loss[i] -= loss[i] * (1 - d_alpha[i] / room[i])
            for i in range(n):
                load[i] = max(-d_alpha[i] / alpha[i], d_alpha[i] / room[i])
                load[i] = max(load[i], max(-d_surplus[i] / surplus[i], -d_loss[i] / loss[i]))
            steepest = 0.995
            for i in range(n):
                steepest = max(steepest, load[i])
            step = 0.995 / steepest
            if not is_corrector:
                bend = dot(d_alpha, d_surplus, n) - dot(d_alpha, d_loss, n)
                shrink = 1 - step + step * step * bend / gap
                aim = shrink * shrink * shrink * gap / (2 * n)
        if not dot(d_plane, d_plane, k + 1) < np.inf:
            break
        infeasibility *= 1 - step
        for j in range(k + 1):
            plane[j] += step * d_plane[j]
        for i in range(n):
            alpha[i] += step * d_alpha[i]
            room[i] -= step * d_alpha[i]
            surplus[i] += step * d_surplus[i]
            loss[i] += step * d_loss[i]
            margin[i] += step * d_margin[i]

    # Put on its bound each coefficient that is all but there, as SMO and the intercept expect.
    largest = excess = 0.0
    for i in range(n):
        largest = max(largest, alpha[i])
    for i in range(n):
        if alpha[i] < min(largest, abs(bound[i])) * surplus[i]:
            coef[i] = 0.0
        elif room[i] < abs(bound[i]) * loss[i]:
            coef[i] = bound[i]
        else:
            coef[i] = sign[i] * alpha[i]
        excess += coef[i]
        load[i] = sign[i] * (1 - margin[i]) + plane[k]
    for j in range(k):
        weights[j] = plane[j]
    has_free = False
    for i in range(n):
        if 0 < abs(coef[i]) < abs(bound[i]):
            has_free = True
            balanced = min(max(coef[i] - excess, min(bound[i], 0.0)), max(bound[i], 0.0))
            excess += balanced - coef[i]
            coef[i] = balanced
    # Without a row on the margin the intercept is not unique, and libsvm takes the middle of its range.
    intercept = plane[k] if has_free else extremes(bound, coef, load)[2]
    if abs(excess) > 1e-9 * largest:  # The next size must start from coefficients that sum to zero.
        for i in range(n):
            coef[i] = 0.0
    return float(intercept)
