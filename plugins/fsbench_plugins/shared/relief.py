"""What the Relief family shares: Manhattan distances over range-scaled columns, and sums of differences."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

import fsbench
from fsbench import Floats, Ints

CHUNK = 512
"""This many columns are summed at a time, so that their rows stay in the cache."""
PANEL = 128
BLOCK_CELLS = 2**24
MAX_THREADS = 8

Piece = TypeVar("Piece")


def summed(work: Callable[[Piece], Floats], pieces: Sequence[Piece]) -> Floats:
    """Work on the pieces with as many threads as are allowed, and add their results in a fixed order."""
    import numba

    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    allowed = min(numba.config.NUMBA_NUM_THREADS, int(limit) if limit.isdigit() else MAX_THREADS, MAX_THREADS)
    if min(allowed, len(pieces)) <= 1:
        return np.asarray(sum(map(work, pieces)))
    with ThreadPoolExecutor(allowed) as pool:
        return np.asarray(sum(pool.map(work, pieces)))


class RangeScaled:
    """This holds the given rows of X in float32, with every column running from 0 to 1."""

    def __init__(self, X: Floats, rows: Ints) -> None:
        d = X.shape[1]
        low, high = X[0].copy(), X[0].copy()
        _extremes(X, low, high)
        self.low, self.ranges = low, np.where(high - low > 1e-300, high - low, np.inf)
        # Padding spares the SIMD loops their scalar tails.
        self.values = np.empty((len(rows), -(-d // 8) * 8), dtype=np.float32)
        self.values[:, d:] = 0
        self.sums = np.empty(len(rows))
        _scale(X, rows, low, 1 / self.ranges, self.values, self.sums)

    def distances(self, rows: range, columns: range) -> Floats:
        """Return those from some rows to others, by |a - b| = a + b - 2 min(a, b), which saves a step."""
        block = np.zeros((len(rows) + 3, len(columns) + 1), dtype=np.float32)
        first, second = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
        _sum_minima(self.values[first], self.values[second], rows == columns, block)
        distances = np.empty((len(rows), len(columns)), dtype=np.float32)
        _finish(block, self.sums[first], self.sums[second], rows == columns, distances)
        return distances

    def rounding(self) -> Floats:
        """Return a bound on the error of each row's distances, less one float32 step of their own size."""
        d = self.values.shape[1]
        bounds: Floats = self.sums * (2.0**-23 * (min(d, CHUNK) + d / CHUNK + 4))
        return bounds


@fsbench.compiled
def add_differences(
    X: Floats, anchors: Ints, ends: Ints, others: Ints, weights: Floats, sums: Floats
) -> None:
    """Add weight x |anchor - other| to each column's sum. An anchor's others stop at its entry in `ends`."""
    nothing = np.float32(0)
    for low in range(0, X.shape[1], CHUNK):
        high = low + CHUNK
        total = sums[low:high]
        start = 0
        for place in range(len(anchors)):
            row, last = X[anchors[place], low:high], ends[place] - 1
            for p in range(start, last + 1, 4):
                q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
                a, b = X[others[p], low:high], X[others[q], low:high]
                c, e = X[others[r], low:high], X[others[s], low:high]
                # Past the end the last row stands in, with no weight.
                wa, wb = weights[p], weights[q] if q > p else nothing
                wc, we = weights[r] if r > q else nothing, weights[s] if s > r else nothing
                for j in range(len(row)):
                    x = row[j]
                    total[j] += (
                        wa * abs(x - a[j]) + wb * abs(x - b[j]) + wc * abs(x - c[j]) + we * abs(x - e[j])
                    )
            start = last + 1


@fsbench.compiled
def _extremes(X: Floats, low: Floats, high: Floats) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            low[j] = min(low[j], X[i, j])
            high[j] = max(high[j], X[i, j])


@fsbench.compiled
def _scale(X: Floats, rows: Ints, low: Floats, factors: Floats, values: Floats, sums: Floats) -> None:
    for place in range(len(rows)):
        row, scaled, total = X[rows[place]], values[place], 0.0
        for j in range(len(row)):
            value = (row[j] - low[j]) * factors[j]
            scaled[j] = value
            total += value
        sums[place] = total


@fsbench.compiled
def _sum_minima(A: Floats, B: Floats, lower_only: bool, out: Floats) -> None:
    """Take four rows of A against two of B at a time, which keeps eight sums in registers."""
    last_a, last_b = len(A) - 1, len(B) - 1
    for low in range(0, A.shape[1], CHUNK):
        high = low + CHUNK
        for panel in range(0, len(B), PANEL):
            for i in range(panel if lower_only else 0, len(A), 4):
                a0, a1 = A[i, low:high], A[min(i + 1, last_a), low:high]
                a2, a3 = A[min(i + 2, last_a), low:high], A[min(i + 3, last_a), low:high]
                for m in range(panel, min(panel + PANEL, len(B), i + 4 if lower_only else len(B)), 2):
                    b0, b1 = B[m, low:high], B[min(m + 1, last_b), low:high]
                    s00 = s01 = s10 = s11 = s20 = s21 = s30 = s31 = np.float32(0)
                    for j in range(len(a0)):
                        p, q, w, x, y, z = b0[j], b1[j], a0[j], a1[j], a2[j], a3[j]
                        s00 += w if w < p else p
                        s01 += w if w < q else q
                        s10 += x if x < p else p
                        s11 += x if x < q else q
                        s20 += y if y < p else p
                        s21 += y if y < q else q
                        s30 += z if z < p else p
                        s31 += z if z < q else q
                    out[i, m] += s00
                    out[i, m + 1] += s01
                    out[i + 1, m] += s10
                    out[i + 1, m + 1] += s11
                    out[i + 2, m] += s20
                    out[i + 2, m + 1] += s21
                    out[i + 3, m] += s30
                    out[i + 3, m + 1] += s31


@fsbench.compiled
def _finish(minima: Floats, first: Floats, second: Floats, lower_only: bool, out: Floats) -> None:
    for i in range(len(first)):
        for m in range(i + 1 if lower_only else len(second)):
            out[i, m] = first[i] + second[m] - 2.0 * minima[i, m]
        if lower_only:
            for m in range(i):
                out[m, i] = out[i, m]
