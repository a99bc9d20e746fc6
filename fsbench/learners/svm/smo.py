"""Sequential minimal optimisation on a small dense kernel, with second-order choice of the pair."""

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.compiling import compiled

TOLERANCE = 1e-3
"""A violation of optimality this small is accepted, as in libsvm."""
MAX_ROWS = 1024
ZERO = 1e-9
"""A decision value this small is a tie, which goes to the second class as in libsvm."""
AT_BOUND = 1e-10
"""A step that falls short of a bound by this share of its length does so only by rounding."""
_BARRED = 1e30


@compiled
def smo(
    kernel: Floats, bound: Floats, coef: Floats, residual: Floats, tolerance: float, budget: float
) -> float:
    """Improve `coef` and `residual` in place. Return what is left of the budget, in rough nanoseconds.

    A search for a maximum packs the value's float32 bits and its index into one integer, because the
    maximum of integers compiles to SIMD and an argmax does not.
    """
    count = len(coef)
    diagonal, no_rise, no_fall = np.empty(count), np.empty(count), np.empty(count)
    for t in range(count):
        diagonal[t] = kernel[t, t]
        no_rise[t] = 0.0 if coef[t] < max(bound[t], 0.0) else _BARRED
        no_fall[t] = 0.0 if coef[t] > min(bound[t], 0.0) else _BARRED
    i = j = 0
    step, level = 0.0, residual[extremes(bound, coef, residual)[0]]
    while True:
        best = np.int32(-(2**31))
        for t in range(count):
            residual[t] -= step * (kernel[i, t] - kernel[j, t])
            bits = np.float32(residual[t] - no_rise[t] - level).view(np.int32)
            ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)
            best = max(best, np.int32((ordered & -MAX_ROWS) | t))
        i = int(best & (MAX_ROWS - 1))
        level, own = residual[i], diagonal[i]
        best = widest = np.int32(0)
        for t in range(count):
            gap = max(np.float32(level - residual[t] - no_fall[t]), np.float32(0))
            bend = max(np.float32(own + diagonal[t] - 2 * kernel[i, t]), np.float32(1e-12))
            best = max(best, np.int32((np.float32(gap * gap / bend).view(np.int32) & -MAX_ROWS) | t))
            widest = max(widest, np.float32(gap).view(np.int32))
        j = int(best & (MAX_ROWS - 1))
        budget -= 40 + count
        if budget <= 0 or np.int32(widest).view(np.float32) < tolerance:
            return budget
        if no_fall[j] > 0 or residual[j] >= level:  # The gains underflowed float32.
            return 0.0
        ceiling, floor = max(bound[i], 0.0), min(bound[j], 0.0)
        headroom, legroom = ceiling - coef[i], coef[j] - floor
        step = (level - residual[j]) / max(own + diagonal[j] - 2 * kernel[i, j], 1e-12)
        step = min(step, min(headroom, legroom))
        no_fall[i] = no_rise[j] = 0.0
        coef[i] += step
        coef[j] -= step
        if headroom - step < AT_BOUND * step:
            coef[i], no_rise[i] = ceiling, _BARRED
        if legroom - step < AT_BOUND * step:
            coef[j], no_fall[j] = floor, _BARRED


@compiled
def extremes(bound: Floats, coef: Floats, residual: Floats) -> tuple[int, int, float]:
    """Return the rows whose coefficients most want to rise and to fall, and the intercept."""
    rising = falling = free = 0
    top, bottom, total = -np.inf, np.inf, 0.0
    for t in range(len(coef)):
        can_rise, can_fall = coef[t] < max(bound[t], 0.0), coef[t] > min(bound[t], 0.0)
        if can_rise & (residual[t] > top):
            rising, top = t, residual[t]
        if can_fall & (residual[t] < bottom):
            falling, bottom = t, residual[t]
        free += can_rise & can_fall
        total += residual[t] * (can_rise & can_fall)
    return rising, falling, total / free if free else (top + bottom) / 2


@compiled
def rescale(bound: Floats, coef: Floats, residual: Floats) -> None:
    """More columns widen the margin, so the last size's coefficients start best at a smaller scale."""
    total = length = 0.0
    for t in range(len(coef)):
        if coef[t] == bound[t]:  # Scaling would take it off its bound, where it most likely belongs.
            return
        total += abs(coef[t])
        length += coef[t] * (np.sign(bound[t]) - residual[t])
    if length > total:
        for t in range(len(coef)):
            coef[t] *= total / length
            sign = np.sign(bound[t])
            residual[t] = sign - (sign - residual[t]) * (total / length)
