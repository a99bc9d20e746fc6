"""Euclidean KNN for every subset size and every K, in one pass over the columns.

Squared distances are expanded into inner products, which BLAS computes. Where rounding could then change the
neighbours, the few rows in question are measured directly.

A test cell beyond its column's range adds the square of its excess to every distance alike. That term is left
out throughout, so that a huge cell does not drown the differences between the training rows.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dgemm

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.columns import read_only, typical_row
from fsbench.learners.contract import Predictions, Problem
from fsbench.learners.inlining import inlined

TIE = 2e-9
"""Distances within 1e-9 of each other, relative, tie. That is twice as much for their squares."""
ROUNDING = 1e-14
"""This bounds the error of an expanded squared distance, relative to the squared length of its test row."""
EQUAL_VOTES = 1 - 1e-11
"""Weighted votes in this ratio differ only by rounding."""
BLOCK_VALUES = 1 << 20
CHUNK = 64


class _Expansion(NamedTuple):
    """A squared distance is the sum of a product, by (test row, training row), and of the rows' lengths."""

    products: Floats
    lengths: Floats
    test_lengths: Floats


class _Cells(NamedTuple):
    """The rows as they were given, of which the first `size` columns count."""

    train: Floats
    test: Floats
    ranges: Floats
    """Its two rows hold each column's lowest and highest training cell."""
    size: int


def classify(problem: Problem) -> Predictions:
    """Let the nearest rows vote, each with the weight of its class. The scores are shares of the vote."""
    winners, votes = _poll(problem, problem.y_train.astype(np.int64), problem.class_weights())
    return Predictions(winners.astype(np.int16), votes / votes.sum(axis=2, keepdims=True))


def regress(problem: Problem) -> Predictions:
    """Take the mean target of the nearest rows."""
    no_classes = np.zeros(0, dtype=np.int64)
    return Predictions(_poll(problem, no_classes, problem.y_train.astype(np.float64))[0])


def _poll(problem: Problem, codes: Ints, amounts: Floats) -> tuple[Floats, Floats]:
    """Return the answers by (size, K, test row), and the first K's votes by (size, test row, class).

    The amounts are the weights of the classes or, if there are no class codes, the targets of the rows.
    """
    X_train, X_test = read_only(problem.X_train), read_only(problem.X_test)
    centre, ranges = typical_row(X_train), np.array([X_train.min(axis=0), X_train.max(axis=0)])
    steps = list(pairwise([0, *map(int, problem.sizes)]))
    lengths = np.zeros((len(steps), len(X_train)))
    train = [_centred(X_train, *columns, centre, ranges, lengths[step]) for step, columns in enumerate(steps)]
    lengths = lengths.cumsum(axis=0)
    neighbors = np.minimum(problem.neighbors, len(X_train)).astype(np.int64)
    answers = np.empty((len(steps), len(X_test), len(neighbors)))
    votes = np.zeros((len(steps), len(X_test), codes.max(initial=-1) + 1))
    height = max(64, BLOCK_VALUES // len(X_train))
    for first in range(0, len(X_test), height):
        block = slice(first, first + height)
        rows = X_test[block]
        products, test_lengths = np.zeros((len(rows), len(X_train))), np.zeros(len(rows))
        nearest = np.tile(np.arange(neighbors.max()), (len(rows), 1))
        for step, (start, size) in enumerate(steps):
            test = _centred(rows, start, size, centre, ranges, test_lengths)
            dgemm(-2.0, train[step].T, test.T, beta=1.0, c=products.T, trans_a=True, overwrite_c=True)
            _answer(
                _Expansion(products, lengths[step], test_lengths),
                _Cells(X_train, rows, ranges, size),
                nearest,
                codes,
                amounts,
                neighbors,
                answers[step, block],
                votes[step, block],
            )
    return answers.transpose(0, 2, 1), votes


@compiled
def _centred(X: Floats, start: int, stop: int, centre: Floats, ranges: Floats, lengths: Floats) -> Floats:
    """Return these columns less the centre. Add each row's squares to `lengths`, less those of its excess."""
    part = np.empty((len(X), stop - start))
    middle, lowest, highest = centre[start:stop], ranges[0][start:stop], ranges[1][start:stop]
    for row in range(len(X)):
        cells, total = X[row][start:stop], 0.0
        for j in range(len(cells)):
            part[row, j] = offset = cells[j] - middle[j]
            inside = min(max(cells[j], lowest[j]), highest[j]) - middle[j]
            total += inside * (2 * offset - inside)
        lengths[row] += total
    return part


@compiled
def _answer(
    expansion: _Expansion,
    cells: _Cells,
    nearest: Ints,
    codes: Ints,
    amounts: Floats,
    neighbors: Ints,
    answers: Floats,
    first_votes: Floats,
) -> None:
    """Answer for one size and one block of test rows. `nearest` carries the neighbours to the next size."""
    products, lengths, test_lengths = expansion
    most = nearest.shape[1]
    close_rows, close = np.empty(len(lengths), dtype=np.int64), np.empty(len(lengths))
    classes = first_votes.shape[1]
    best, later_votes, counts = np.empty(most), np.empty(classes), np.zeros((2, classes), dtype=np.int64)
    fewest = most
    for k in neighbors:
        fewest = min(fewest, k)
    for row in range(len(products)):
        kept, noise = nearest[row], ROUNDING * test_lengths[row]
        found = _search(products[row], lengths, test_lengths[row], noise, kept, best, close_rows, close)
        if noise > TIE * best[fewest - 1]:
            _measure(cells, row, close_rows[:found], close, kept, best)
            noise = 0.0
        for which, k in enumerate(neighbors):
            slack = TIE * best[k - 1] + noise
            edge = best[k - 1] - slack, best[k - 1] + slack
            # Without a tie past the K-th row, the sorted neighbours hold all the voters.
            is_clear = k < most and best[k] > edge[1]
            voters, distances = (kept[:k], best) if is_clear else (close_rows[:found], close)
            if classes:
                votes = first_votes[row] if which == 0 else later_votes
                answers[row, which] = _vote(voters, distances, edge, k, codes, amounts, counts, votes)
            else:
                answers[row, which] = _mean(voters, distances, edge, k, amounts)


@inlined
def _search(
    products: Floats,
    lengths: Floats,
    offset: float,
    noise: float,
    kept: Ints,
    best: Floats,
    close_rows: Ints,
    close: Floats,
) -> int:
    """Sort the nearest rows into `kept` and `best`, and list all that may tie with them. Return how many.

    A squared distance is product + length + offset.
    """
    # The last size's neighbours bound the K-th distance, which rules out nearly every row at once.
    bound = 0.0
    for place in range(len(kept)):
        bound = max(bound, products[kept[place]] + lengths[kept[place]] + offset)
        best[place] = np.inf
    limit = bound * (1 + TIE) + 2 * noise - offset
    found = 0
    for start in range(0, len(lengths), CHUNK):
        part, part_lengths = products[start : start + CHUNK], lengths[start : start + CHUNK]
        within = 0
        for j in range(len(part)):
            within += part[j] + part_lengths[j] <= limit
        if within == 0:
            continue
        before = found
        for j in range(len(part)):
            close_rows[found] = start + j
            found += part[j] + part_lengths[j] <= limit
        for j in range(before, found):
            other = close_rows[j]
            close[j] = max(products[other] + lengths[other] + offset, 0.0)
            _insert(kept, best, other, close[j])
        limit = min(limit, best[-1] * (1 + TIE) + 2 * noise - offset)
    return found


@inlined
def _measure(cells: _Cells, row: int, close_rows: Ints, close: Floats, kept: Ints, best: Floats) -> None:
    """Measure the listed rows again from their cells, and sort the nearest anew."""
    train, test, ranges, size = cells
    for place in range(len(best)):
        best[place] = np.inf
    for place, other in enumerate(close_rows):
        distance = 0.0
        for j in range(size):
            clipped = min(max(test[row, j], ranges[0, j]), ranges[1, j])
            inside, excess = abs(clipped - train[other, j]), abs(test[row, j] - clipped)
            distance += inside * (inside + 2 * excess)
        close[place] = distance
        _insert(kept, best, other, distance)


@inlined
def _insert(kept: Ints, best: Floats, row: int, distance: float) -> None:
    place = len(best) - 1
    if distance < best[place]:
        while place > 0 and best[place - 1] > distance:
            best[place], kept[place] = best[place - 1], kept[place - 1]
            place -= 1
        best[place], kept[place] = distance, row


@inlined
def _vote(
    voters: Ints,
    distances: Floats,
    edge: tuple[float, float],
    k: int,
    codes: Ints,
    weights: Floats,
    counts: Ints,
    votes: Floats,
) -> int:
    """Fill in each class's votes, and return the first class that has most.

    Distances from edge[0] to edge[1] tie with the K-th, and those rows share the remaining votes.
    """
    closer_counts, tied_counts = counts[0], counts[1]
    closer = tied = 0
    for j in range(len(voters)):
        code = np.uint64(codes[np.uint64(voters[j])])
        if distances[j] < edge[0]:
            closer_counts[code] += 1
            closer += 1
        elif distances[j] <= edge[1]:
            tied_counts[code] += 1
            tied += 1
    share = (k - closer) / tied
    winner, highest = 0, 0.0
    for rival in range(len(votes)):
        votes[rival] = weights[rival] * (closer_counts[rival] + share * tied_counts[rival])
        closer_counts[rival] = tied_counts[rival] = 0
        if votes[rival] * EQUAL_VOTES > highest:
            winner, highest = rival, votes[rival]
    return winner


@inlined
def _mean(voters: Ints, distances: Floats, edge: tuple[float, float], k: int, targets: Floats) -> float:
    """Return the mean target. Rows that tie with the K-th share the remaining weight, as in `_vote`."""
    closer = tied = 0
    closer_sum = tied_sum = 0.0
    for j in range(len(voters)):
        if distances[j] < edge[0]:
            closer, closer_sum = closer + 1, closer_sum + targets[np.uint64(voters[j])]
        elif distances[j] <= edge[1]:
            tied, tied_sum = tied + 1, tied_sum + targets[np.uint64(voters[j])]
    return (closer_sum + tied_sum * (k - closer) / tied) / k
