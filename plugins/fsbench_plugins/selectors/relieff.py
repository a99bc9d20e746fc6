import itertools

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench_plugins.shared.relief import BLOCK_CELLS, RangeScaled, add_differences, check_size, summed
from fsbench_plugins.shared.rules import COUNT

GROUP_ROWS = 256
"""Small classes are handled together, up to about this many rows."""


@fsbench.selector(
    name="relieff",
    citation="Kononenko, Estimating attributes: analysis and extensions of RELIEF, ECML 1994",
    grid={"neighbors": (5, 10, 20)},
    rules={"neighbors": COUNT},
    departures=(
        "Every row is an anchor, every column is numeric, and neighbours count equally, as in Weka.",
    ),
    memory=lambda n, d, classes: 4 * n * d + 16 * min(n * n, BLOCK_CELLS),
)
def relieff(X: Floats, y: Ints, *, neighbors: int = 10) -> Floats:
    """ReliefF: rewards columns that differ between a row and its nearest rows of other classes, and not
    those of its own."""
    n, d = X.shape
    check_size("relieff", n, d)
    neighbors = min(neighbors, n)
    # Rows are named by their place in class order, where each class is one run.
    rows = np.argsort(y, kind="stable")
    edges = np.concatenate([[0], np.cumsum(np.bincount(y))])
    labels = y[rows]
    scaled = RangeScaled(X, rows)
    rounding = scaled.rounding()

    def from_side(distances: Floats, anchors: range, others: range) -> Floats:
        classes = range(labels[others.start], labels[others.stop - 1] + 1)
        room = len(anchors) * min(len(classes) * neighbors, len(others))
        ends, found = np.empty(len(anchors), dtype=np.int64), np.empty(room, dtype=np.int64)
        weights, sums = np.empty(room), np.zeros(d)
        _choose(
            (X, scaled.low, scaled.ranges, rows, labels, edges, rounding),
            distances,
            anchors.start,
            (classes.start, classes.stop),
            neighbors,
            (ends, found, weights),
        )
        add_differences(X, rows[anchors.start : anchors.stop], ends, found, weights, sums)
        return sums

    def from_block(block: tuple[range, range, bool]) -> Floats:
        anchors, others, both_sides = block
        distances = scaled.distances(anchors, others)
        sums = from_side(distances, anchors, others)
        return sums + from_side(distances.T.copy(), others, anchors) if both_sides else sums

    scores: Floats = summed(from_block, _blocks(edges)) / scaled.ranges / n
    return scores


def _blocks(edges: Ints) -> list[tuple[range, range, bool]]:
    """Anchors, whole classes of candidates, and whether the distances also serve the other way round."""
    cuts = [0]
    for start, stop in itertools.pairwise(edges.tolist()):
        if stop - cuts[-1] > GROUP_ROWS and start > cuts[-1]:
            cuts.append(start)
    groups = [range(start, stop) for start, stop in itertools.pairwise([*cuts, int(edges[-1])])]
    blocks = []
    for first, second in itertools.product(groups, repeat=2):
        if len(first) * len(second) > BLOCK_CELLS:
            height = max(BLOCK_CELLS // 8 // len(second), 64)
            blocks += [(first[top : top + height], second, False) for top in range(0, len(first), height)]
        elif first.start <= second.start:
            blocks.append((first, second, first != second))
    return blocks


@fsbench.compiled
def _choose(
    data: tuple[Floats, Floats, Floats, Ints, Ints, Ints, Floats],
    distances: Floats,
    top: int,
    classes: tuple[int, int],
    neighbors: int,
    out: tuple[Ints, Ints, Floats],
) -> None:
    """List each anchor's nearest rows of each class, with their weights.

    The distances are float32. Those too near the cut to call are measured again in float64.
    """
    X, low, ranges, rows, labels, edges, rounding = data
    ends, found, weights = out
    left = edges[classes[0]]
    smallest = np.empty(neighbors + 1, dtype=np.float32)
    exact, own_values, gaps = np.empty(neighbors + 1), np.empty(len(low)), np.empty(len(low))
    filled = 0
    for i in range(len(distances)):
        anchor = top + i
        own, is_scaled = labels[anchor], False
        if left <= anchor < edges[classes[1]]:
            distances[i, anchor - left] = np.inf
        for label in range(classes[0], classes[1]):
            start, size = edges[label], edges[label + 1] - edges[label]
            run = distances[i, start - left : start - left + size]
            count = min(neighbors, size - (label == own))
            if count == 0:
                continue

            # The count + 1 smallest distances, in order.
            for p in range(count + 1):
                smallest[p] = np.inf
            for m in range(size):
                value = run[m]
                if value < smallest[count]:
                    for p in range(count, 0, -1):
                        smallest[p] = min(smallest[p], max(smallest[p - 1], value))
                    smallest[0] = min(smallest[0], value)

            slack = 2 * rounding[anchor] + 2.0**-21 * smallest[count - 1]
            surely_in, surely_out = smallest[count] - slack, smallest[count - 1] + slack
            stop = filled + count
            share = -1.0 if label == own else size / (len(rows) - edges[own + 1] + edges[own])
            for p in range(filled, stop):
                weights[p] = share / count
            for m in range(size):
                if run[m] < surely_in:
                    found[filled] = rows[start + m]
                    filled += 1

            open_places, taken = stop - filled, 0
            if open_places and not is_scaled:
                for j in range(len(low)):
                    own_values[j] = (X[rows[anchor], j] - low[j]) / ranges[j]
                is_scaled = True
            for m in range(size if open_places else 0):
                if surely_in <= run[m] <= surely_out:
                    other, distance = X[rows[start + m]], 0.0
                    for j in range(len(low)):
                        gaps[j] = abs(own_values[j] - (other[j] - low[j]) / ranges[j])
                    # Storing each partial sum fixes their order, so ties fall alike on every processor.
                    for j in range(len(low)):
                        distance += gaps[j]
                        gaps[j] = distance
                    p = taken
                    while p > 0 and exact[p - 1] > distance:
                        if p < open_places:
                            exact[p], found[filled + p] = exact[p - 1], found[filled + p - 1]
                        p -= 1
                    if p < open_places:
                        exact[p], found[filled + p] = distance, rows[start + m]
                    taken = min(taken + 1, open_places)
            filled = stop
        ends[i] = filled
