"""Drawing and scoring a node's candidate splits, one in each lane.

`cells` is one block of columns by (row, lane), and `rows` lists a node's rows in the order of their targets.
A gain is the fall in the weighted sum of squared errors, which for classes is the Gini impurity.
"""

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.learners.forest.lanes import WIDTH, Lanes, load, repeat, where_above
from fsbench.learners.inlining import inlined


@inlined
def extent(cells: Floats, rows: Ints) -> tuple[Lanes, Lanes]:
    """Return the lowest and the highest cell of each lane."""
    low = high = load(cells, rows[0] * WIDTH)
    for row in rows:
        values = load(cells, row * WIDTH)
        low, high = where_above(low, values, values, low), where_above(values, high, values, high)
    return low, high


@inlined
def class_gains(cells: Floats, rows: Ints, thresholds: Lanes, target: Floats, weights: Floats) -> Lanes:
    """Return each lane's gain for class codes, or -1 where all the rows fall on one side."""
    weight_above = weight_below = squares_above = squares_below = repeat(0)
    weight = squares = np.float32(0)
    place = 0
    while place < len(rows):
        first, code, count = place, target[rows[place]], repeat(0)
        while place < len(rows) and target[rows[place]] == code:
            count = where_above(load(cells, rows[place] * WIDTH), thresholds, count + 1, count)
            place += 1
        row_weight = weights[int(code)]
        above, below = count * row_weight, (place - first - count) * row_weight
        weight_above, squares_above = weight_above + above, squares_above + above * above
        weight_below, squares_below = weight_below + below, squares_below + below * below
        both = np.float32(place - first) * row_weight
        weight, squares = weight + both, squares + both * both
    gains = squares_above / weight_above + squares_below / weight_below - squares / weight
    return where_above(weight_above * weight_below, 0, where_above(gains, 0, gains, 0), -1)


@inlined
def numeric_gains(cells: Floats, rows: Ints, thresholds: Lanes, target: Floats) -> Lanes:
    """Return each lane's gain for a numeric target, or -1 where all the rows fall on one side."""
    median = target[rows[len(rows) // 2]]  # Sums around it keep their digits in float32.
    count_above = sum_above = repeat(0)
    total = 0.0
    for row in rows:
        values, deviation = load(cells, row * WIDTH), target[row] - median
        count_above = where_above(values, thresholds, count_above + 1, count_above)
        sum_above = where_above(values, thresholds, sum_above + deviation, sum_above)
        total += deviation
    surplus = sum_above - count_above * (total / len(rows))
    balance = count_above * (len(rows) - count_above)
    return where_above(balance, 0, surplus * surplus * len(rows) / balance, -1)
