import itertools
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.arrays import Flags
from fsbench.data.target import TASKS
from fsbench_plugins.shared.relief import BLOCK_CELLS, RangeScaled, add_differences, summed
from fsbench_plugins.shared.rules import COUNT
from fsbench_plugins.shared.sampling import ANCHORS, sample_anchors
from fsbench_plugins.shared.scores import by_score, unit
from fsbench_plugins.shared.target import TargetValues

GROUP_ROWS = 256
"""Small classes are handled together, up to about this many rows."""

Tally: TypeAlias = Callable[[Ints, Ints, Ints, Floats], Floats]
"""It sums over pairs, given anchors, where each one's neighbours end, the neighbours and their weights."""

BIBTEX = """@inproceedings{kononenko1994estimating,
  author = {Kononenko, Igor},
  title = {Estimating Attributes: Analysis and Extensions of {RELIEF}},
  booktitle = {European Conference on Machine Learning},
  year = {1994},
}"""


@fsbench.selector(
    name="relieff",
    tasks=TASKS,
    citation="Kononenko, Estimating attributes: analysis and extensions of RELIEF, ECML 1994",
    bibtex=BIBTEX,
    grid={"neighbors": (5, 10, 20)},
    rules={"neighbors": COUNT},
    departures=(
        "Every column is numeric and neighbours count equally, as in Weka.",
        "A numeric target gets RReliefF (Robnik-Šikonja & Kononenko, 1997).",
        ANCHORS,
    ),
    memory=lambda n, d, classes: 4 * n * d + 16 * min(n * n, BLOCK_CELLS),
)
def relieff(
    X: Floats, y: TargetValues, task: str, rng: np.random.Generator, *, neighbors: int = 10
) -> Ranking:
    """ReliefF rewards columns that differ between a row and its nearest rows where the target differs, and
    not where it agrees."""
    n, d = X.shape
    # Ranking a distance costs about as much as 64 differences.
    is_anchor, notes = sample_anchors("relieff", n, d + 64, rng)
    if task == "regression":
        tally = partial(_differences_by_target, X, unit(y))
        sums, ranges = _over_neighbours(X, np.zeros(n, dtype=np.int64), is_anchor, neighbors, tally)
        # The last entry of each row is the total weight of its pairs.
        differing, agreeing = sums[:, :-1] / np.maximum(sums[:, -1:], 1e-300)
        scores = (differing - agreeing) / ranges
    else:
        sums, ranges = _over_neighbours(X, y, is_anchor, neighbors, partial(_differences, X))
        scores = sums / ranges / is_anchor.sum()
    return by_score(scores, notes)


def _differences(X: Floats, anchors: Ints, ends: Ints, found: Ints, weights: Floats) -> Floats:
    sums = np.zeros(X.shape[1])
    add_differences(X, anchors, ends, found, weights, sums)
    return sums


def _differences_by_target(
    X: Floats, target: Floats, anchors: Ints, ends: Ints, found: Ints, weights: Floats
) -> Floats:
    """Sum once by how much the pairs' targets differ, and once by how much they agree."""
    distances = np.abs(np.repeat(target[anchors], np.diff(ends, prepend=0)) - target[found])
    return np.array(
        [
            np.append(_differences(X, anchors, ends, found, shares), shares.sum())
            for shares in (np.abs(weights) * distances, np.abs(weights) * (1 - distances))
        ]
    )


def _over_neighbours(
    X: Floats, y: Ints, is_anchor: Flags, neighbors: int, tally: Tally
) -> tuple[Floats, Floats]:
    """Add up the tallies of the anchors' nearest rows in each class. The columns' ranges come second."""
    neighbors = min(neighbors, len(X))
    # Rows are named by their place in class order, where each class is one run that starts with its anchors.
    rows = np.lexsort((~is_anchor, y))
    edges = np.concatenate([[0], np.cumsum(np.bincount(y))])
    labels = y[rows]
    scaled = RangeScaled(X, rows)
    rounding = scaled.rounding()

    def from_side(distances: Floats, anchors: range, others: range) -> Floats:
        classes = range(labels[others.start], labels[others.stop - 1] + 1)
        room = len(anchors) * min(len(classes) * neighbors, len(others))
        ends, found = np.empty(len(anchors), dtype=np.int64), np.empty(room, dtype=np.int64)
        weights = np.empty(room)
        _choose(
            (X, scaled.low, scaled.ranges, rows, labels, edges, rounding),
            distances,
            anchors.start,
            (classes.start, classes.stop),
            neighbors,
            (ends, found, weights),
        )
        return tally(rows[anchors.start : anchors.stop], ends, found[: ends[-1]], weights[: ends[-1]])

    def from_block(block: tuple[range, range, bool]) -> Floats:
        anchors, others, both_sides = block
        distances = scaled.distances(anchors, others)
        sums = from_side(distances, anchors, others)
        return sums + from_side(distances.T.copy(), others, anchors) if both_sides else sums

    return summed(from_block, _blocks(edges, np.bincount(y[is_anchor]))), scaled.ranges


def _blocks(edges: Ints, anchor_counts: Ints) -> list[tuple[range, range, bool]]:
    """List anchors, whole classes of candidates, and whether their distances also serve the other way."""
    cuts = [0]
    for start, stop in itertools.pairwise(edges.tolist()):
        if stop - cuts[-1] > GROUP_ROWS and start > cuts[-1]:
            cuts.append(start)
    groups = [range(start, stop) for start, stop in itertools.pairwise([*cuts, int(edges[-1])])]
    is_sample = anchor_counts.sum() < edges[-1]
    anchor_runs = groups
    if is_sample:
        anchor_runs = [range(edges[label], edges[label] + count) for label, count in enumerate(anchor_counts)]
    blocks = []
    for first, second in itertools.product(anchor_runs, groups):
        if is_sample or len(first) * len(second) > BLOCK_CELLS:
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
    exact, own_values, differences = np.empty(neighbors + 1), np.empty(len(low)), np.empty(len(low))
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

            # This keeps the count + 1 smallest distances in order.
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
                        differences[j] = abs(own_values[j] - (other[j] - low[j]) / ranges[j])
                    # Storing each partial sum fixes their order, so ties fall alike on every processor.
                    for j in range(len(low)):
                        distance += differences[j]
                        differences[j] = distance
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
