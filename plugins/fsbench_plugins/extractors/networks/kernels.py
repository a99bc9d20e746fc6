"""The loops that PyTorch runs slowly on a CPU. `neighbors.py` has each one's equivalent in PyTorch."""

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.compiling import compiled


@compiled
def largest(scores: Floats, k: int) -> Ints:
    """Find the columns of each row's k largest scores, largest first and lowest first on ties."""
    rows, columns = scores.shape
    lanes = min(max(64, 2 * k), columns)
    found = np.zeros((rows, k), dtype=np.int64)
    peaks = np.empty(lanes, dtype=scores.dtype)
    places = np.empty(columns + 1, dtype=np.int64)
    values = np.empty(columns, dtype=scores.dtype)
    for i in range(rows):
        row = scores[i]
        # The k-th largest of some disjoint groups' maxima is a bar that little more than k scores reach.
        for lane in range(lanes):
            peaks[lane] = row[lane]
        for start in range(lanes, columns - lanes + 1, lanes):
            part = row[start : start + lanes]
            for lane in range(lanes):
                peaks[lane] = part[lane] if part[lane] > peaks[lane] else peaks[lane]
        bar = peaks[0]
        fewest = lanes + 1
        for lane in range(lanes):
            reached = 0
            for other in range(lanes):
                reached += peaks[other] >= peaks[lane]
            if k <= reached < fewest:
                bar, fewest = peaks[lane], reached
                if reached <= k + 2:
                    break
        count = 0
        for j in range(columns):
            places[count] = j
            count += row[j] >= bar
        for a in range(count):
            values[a] = row[places[a]]
        for a in range(count):
            rank = 0
            for b in range(count):
                rank += (values[b] > values[a]) | ((values[b] == values[a]) & (b < a))
            if rank < k:
                found[i, rank] = places[a]
    return found


@compiled
def row_maxima(values: Floats, sets: Ints) -> Floats:
    """Find for each set of rows the largest value of each channel."""
    maxima = np.empty((len(sets), values.shape[1]), dtype=values.dtype)
    for i in range(len(sets)):
        best = maxima[i]
        best[:] = -np.inf
        for j in sets[i]:
            row = values[j]
            for channel in range(len(row)):
                best[channel] = row[channel] if row[channel] > best[channel] else best[channel]
    return maxima


@compiled
def row_winners(values: Floats, sets: Ints) -> Ints:
    """Find for each set of rows the row that holds each channel's largest value."""
    winners = np.zeros((len(sets), values.shape[1]), dtype=np.int64)
    best = np.empty(values.shape[1], dtype=values.dtype)
    for i in range(len(sets)):
        winner = winners[i]
        best[:] = -np.inf
        for j in sets[i]:
            row = values[j]
            for channel in range(len(row)):
                wins = row[channel] > best[channel]
                winner[channel] += wins * (j - winner[channel])
                best[channel] = row[channel] if wins else best[channel]
    return winners


@compiled
def row_totals(values: Floats, sets: Ints, rows: int) -> Floats:
    """Add row i of `values` to each row of the result that set i names."""
    totals = np.zeros((rows, values.shape[1]), dtype=values.dtype)
    for i in range(len(sets)):
        row = values[i]
        for j in sets[i]:
            total = totals[j]
            for channel in range(len(row)):
                total[channel] += row[channel]
    return totals


@compiled
def farthest(positions: Floats, allowed: Flags, count: int) -> Ints:
    """Take the first point of each cloud, then always the allowed one that is farthest from those taken."""
    taken = np.zeros((len(positions), count), dtype=np.int64)
    distances = np.empty(positions.shape[1], dtype=positions.dtype)
    for cloud in range(len(positions)):
        points = positions[cloud]
        for j in range(len(points)):
            distances[j] = np.inf if allowed[cloud, j] else -1
        for step in range(1, count):
            last = points[taken[cloud, step - 1]]
            x, y, z = last[0], last[1], last[2]
            widest = -1.0
            for j in range(len(points)):
                distances[j] = min(
                    distances[j], (points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 + (points[j, 2] - z) ** 2
                )
                if distances[j] > widest:
                    widest, taken[cloud, step] = distances[j], j
    return taken
