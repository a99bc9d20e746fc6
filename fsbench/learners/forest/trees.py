"""Growing trees. The test rows go down with the training rows, so that no tree is stored."""

from typing import NamedTuple

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.forest.lanes import argmax, lane, load, where_above
from fsbench.learners.forest.splits import class_gains, extent, numeric_gains
from fsbench.learners.inlining import inlined

DRAWS = 1024
"""A node reads its random numbers from tables of this length, at places that its seed gives."""


class Growth(NamedTuple):
    """What all the trees of a forest share. The first four fields are those of its `Sample`."""

    target: Floats
    starts: Ints
    drawn: Ints
    weights: Floats
    visits: int
    """A node tries this many blocks, besides those whose columns are all constant in it."""
    max_depth: int
    fractions: Floats
    """Each places a threshold between a column's lowest and highest cell."""
    handicaps: Floats
    """Each multiplies a gain: by about 1 to break ties, or by nearly 0 to leave a candidate in reserve."""


@compiled
def grow(blocks: Floats, growth: Growth, seeds: Ints, sums: Floats, gains: Floats) -> None:
    """Grow a tree for each seed on `blocks`, which holds the training and test cells by (block, row, lane).

    Each leaf adds its class shares or its mean to `sums`, by (test row, class), and each split adds its gain
    to `gains`, by (block, lane). If there are test rows, a branch that none of them reaches is not grown.
    Each node has its own seed, so that this changes no prediction.
    """
    target, training_rows = growth.target, len(growth.target)
    all_rows = np.empty(blocks.shape[1], dtype=np.uint32)
    spare = np.empty(blocks.shape[1], dtype=np.uint32)
    waiting = np.empty((training_rows + 1, 6), dtype=np.int64)
    for tree_seed in seeds:
        for row in range(training_rows, len(all_rows)):
            all_rows[row] = row
        drawn = _draw_rows(growth.starts, growth.drawn, tree_seed, all_rows)
        _put(waiting[0], (0, drawn, training_rows, len(all_rows), 0, _mixed(~tree_seed)))
        count = 1
        while count:
            count -= 1
            start, stop, test_start, test_stop, depth, seed = waiting[count]
            rows, test_rows = all_rows[start:stop], all_rows[test_start:test_stop]
            block, best, threshold, gain = -1, 0, np.float32(0), np.float32(0)
            if target[rows[0]] != target[rows[-1]] and depth < growth.max_depth:
                block, best, threshold, gain = _best_split(blocks, rows, growth, seed)
            if block < 0:
                _add_leaf(rows, test_rows, target, growth.weights, sums)
                continue
            gains[block, best] += gain
            middle = start + _partition(blocks[block], best, threshold, rows, spare)
            test_middle = test_start + _partition(blocks[block], best, threshold, test_rows, spare)
            if test_middle > test_start or len(sums) == 0:
                _put(waiting[count], (start, middle, test_start, test_middle, depth + 1, _mixed(seed ^ 1)))
                count += 1
            if test_stop > test_middle or len(sums) == 0:
                _put(waiting[count], (middle, stop, test_middle, test_stop, depth + 1, _mixed(seed ^ 2)))
                count += 1


@inlined
def _put(slot: Ints, node: tuple[int, ...]) -> None:
    for field in range(len(node)):
        slot[field] = node[field]


@inlined
def _mixed(seed: int) -> int:
    """Return 63 random bits, by SplitMix64."""
    bits = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@inlined
def _draw_rows(starts: Ints, drawn: Ints, seed: int, rows: Ints) -> int:
    """Draw each stratum's rows without replacement and in order. Return how many there are in all."""
    count = 0
    for stratum in range(len(drawn)):
        full, stop = count + drawn[stratum], starts[stratum + 1]
        for row in range(starts[stratum], stop):
            rows[count] = row
            count += ((_mixed(seed + row) >> 32) * (stop - row) >> 31) < full - count
    return count


@inlined
def _best_split(
    blocks: Floats, rows: Ints, growth: Growth, seed: int
) -> tuple[int, int, np.float32, np.float32]:
    """Return the block, lane, threshold and gain of the best candidate. The block is -1 if there is none."""
    best = -1, 0, np.float32(0), np.float32(0)
    best_merit = np.float32(-0.5)
    block, visits = (seed >> 32) * len(blocks) >> 31, 0
    for attempt in range(len(blocks) * growth.visits):
        cells = blocks[block]
        low, high = extent(cells, rows)
        if lane(high - low, argmax(high - low)) > 0:
            seed = _mixed(seed)
            thresholds = low + (high - low) * load(growth.fractions, seed & (DRAWS - 1))
            thresholds = where_above(high, thresholds, thresholds, low)  # Rounding may reach the top.
            if len(growth.weights):
                gains = class_gains(cells, rows, thresholds, growth.target, growth.weights)
            else:
                gains = numeric_gains(cells, rows, thresholds, growth.target)
            handicaps = load(growth.handicaps, (seed >> 16) & (DRAWS - 1))
            merits = where_above(0, gains, gains, (gains + 1e-25) * handicaps)
            top = argmax(merits)
            if lane(merits, top) > best_merit:
                best_merit, best = lane(merits, top), (block, top, lane(thresholds, top), lane(gains, top))
            visits += 1
        if visits == growth.visits or (visits == 0 and attempt + 1 == len(blocks)):
            break
        block = block + 1 if block + 1 < len(blocks) else 0
    return best


@inlined
def _partition(cells: Floats, column: int, threshold: np.float32, rows: Ints, spare: Ints) -> int:
    """Move the rows at or below the threshold to the front, keeping their order. Return their number."""
    below = above = np.uint64(0)
    for row in rows:
        is_above = cells[row, np.uint64(column)] > threshold
        rows[below] = spare[above] = row
        below += np.uint64(not is_above)
        above += np.uint64(is_above)
    for place in range(above):
        rows[below + place] = spare[place]
    return np.int64(below)  # type: ignore[return-value]


@inlined
def _add_leaf(rows: Ints, test_rows: Ints, target: Floats, weights: Floats, sums: Floats) -> None:
    first_test_row = len(target)
    if len(weights) == 0:
        total = 0.0
        for row in rows:
            total += target[row]
        for test_row in test_rows:
            sums[test_row - first_test_row, 0] += total / len(rows)
        return
    if target[rows[0]] == target[rows[-1]]:
        rows = rows[:1]
    total = 0.0
    for row in rows:
        total += weights[int(target[row])]
    share = 0.0
    for place, row in enumerate(rows):
        code = int(target[row])
        share += weights[code] / total
        if place + 1 == len(rows) or target[rows[place + 1]] != code:
            for test_row in test_rows:
                sums[test_row - first_test_row, code] += share
            share = 0.0
