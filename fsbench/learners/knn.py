"""Euclidean KNN for every subset size and every K, in one pass over the columns.

Squared distances are expanded into inner products, which BLAS computes. Where rounding could then change the
neighbours, the few rows in question are measured directly.

A test cell beyond its column's range adds the square of its excess to every distance alike. That term is left
out throughout, so that a huge cell does not drown the differences between the training rows.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dgemm

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.columns import read_only, typical_row
from fsbench.learners.contract import Predictions, Problem

TIE = 2e-9
"""Distances within 1e-9 of each other, relative, tie. That is twice as much for their squares."""
ROUNDING = 1e-14
"""This bounds the error of an expanded squared distance, relative to the squared length of its test row."""
EQUAL_VOTES = 1 - 1e-11
"""Weighted votes in this ratio differ only by rounding."""
BLOCK_VALUES = 1 << 20
CHUNK = 64


def classify(problem: Problem) -> Predictions:
    """Let the nearest rows vote, each with the weight of its class. The scores are shares of the vote."""
    codes = problem.y_train.astype(np.int64)
    winners, votes = _poll(problem, codes, problem.class_weights()[codes])
    return Predictions(winners.astype(np.int16), votes / votes.sum(axis=2, keepdims=True))


def regress(problem: Problem) -> Predictions:
    """Take the mean target of the nearest rows."""
    return Predictions(_poll(problem, np.zeros(0, dtype=np.int64), problem.y_train.astype(np.float64))[0])


def _poll(problem: Problem, codes: Ints, amounts: Floats) -> tuple[Floats, Floats]:
    """Return the answers by (size, K, test row), and the first K's votes by (size, test row, class).

    Each training row gives its amount to its class, and the answer is the class that gets most. Without
    class codes, the answer is the mean amount.
    """
    X_train, X_test = read_only(problem.X_train), read_only(problem.X_test)
    centre, lowest, highest = typical_row(X_train), X_train.min(axis=0), X_train.max(axis=0)
    steps = [slice(start, stop) for start, stop in pairwise([0, *map(int, problem.sizes)])]
    train = [X_train[:, columns] - centre[columns] for columns in steps]
    lengths = np.cumsum([np.einsum("ij,ij->i", part, part) for part in train], axis=0)
    neighbors = np.minimum(problem.neighbors, len(X_train)).astype(np.int64)
    answers = np.empty((len(steps), len(X_test), len(neighbors)))
    votes = np.zeros((len(steps), len(X_test), codes.max(initial=-1) + 1))
    height = max(64, BLOCK_VALUES // len(X_train))
    for first in range(0, len(X_test), height):
        block = slice(first, first + height)
        rows = X_test[block]
        clipped = np.clip(rows, lowest, highest)
        products, test_lengths = np.zeros((len(rows), len(X_train))), np.zeros(len(rows))
        nearest = np.tile(np.arange(neighbors.max()), (len(rows), 1))
        for step, columns in enumerate(steps):
            test = rows[:, columns] - centre[columns]
            _add_lengths(test_lengths, test, clipped, centre, columns.start)
            dgemm(-2.0, train[step].T, test.T, beta=1.0, c=products.T, trans_a=True, overwrite_c=True)
            expanded, cells = (products, lengths[step], test_lengths), (X_train, rows, clipped, columns.stop)
            _answer(
                *expanded,
                *cells,
                nearest,
                codes,
                amounts,
                neighbors,
                answers[step, block],
                votes[step, block],
            )
    return answers.transpose(0, 2, 1), votes


@compiled
def _add_lengths(lengths: Floats, test: Floats, clipped: Floats, centre: Floats, start: int) -> None:
    """Add the squares of the centred cells in `test`, less the squares of their excess."""
    for row in range(len(test)):
        cells, inside, middle = test[row], clipped[row][start:], centre[start:]
        total = 0.0
        for j in range(len(cells)):
            part = inside[j] - middle[j]
            total += part * (2 * cells[j] - part)
        lengths[row] += total


@compiled
def _answer(
    products: Floats,
    lengths: Floats,
    test_lengths: Floats,
    X_train: Floats,
    X_test: Floats,
    clipped: Floats,
    size: int,
    nearest: Ints,
    codes: Ints,
    amounts: Floats,
    neighbors: Ints,
    answers: Floats,
    first_votes: Floats,
) -> None:
    """Answer for one size and one block of test rows. `nearest` carries the neighbours to the next size."""
    most = nearest.shape[1]
    close_rows, close = np.empty(len(lengths), dtype=np.int64), np.empty(len(lengths))
    best, votes = np.empty(most), np.empty(first_votes.shape[1])
    fewest = most
    for k in neighbors:
        fewest = min(fewest, k)
    for row in range(len(products)):
        kept, noise = nearest[row], ROUNDING * test_lengths[row]
        found = _search(products[row], lengths, test_lengths[row], noise, kept, best, close_rows, close)
        if noise > TIE * best[fewest - 1]:
            _measure(X_train, X_test[row], clipped[row], size, close_rows[:found], close, kept, best)
            noise = 0.0
        for which, k in enumerate(neighbors):
            edge = best[k - 1]
            slack = TIE * edge + noise
            # Without a tie past the K-th row, the sorted neighbours hold all the voters.
            is_clear = k < most and best[k] > edge + slack
            voters, distances, listed = (kept, best, k) if is_clear else (close_rows, close, found)
            tally = first_votes[row] if which == 0 else votes
            answers[row, which] = _vote(voters[:listed], distances, edge, slack, k, codes, amounts, tally)


@compiled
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


@compiled
def _measure(
    X_train: Floats,
    cells: Floats,
    clipped: Floats,
    size: int,
    close_rows: Ints,
    close: Floats,
    kept: Ints,
    best: Floats,
) -> None:
    """Measure the listed rows again from their cells, and sort the nearest anew."""
    for place in range(len(best)):
        best[place] = np.inf
    for place, other in enumerate(close_rows):
        distance = 0.0
        for j in range(size):
            inside, excess = abs(clipped[j] - X_train[other, j]), abs(cells[j] - clipped[j])
            distance += inside * (inside + 2 * excess)
        close[place] = distance
        _insert(kept, best, other, distance)


@compiled
def _insert(kept: Ints, best: Floats, row: int, distance: float) -> None:
    place = len(best) - 1
    if distance < best[place]:
        while place > 0 and best[place - 1] > distance:
            best[place], kept[place] = best[place - 1], kept[place - 1]
            place -= 1
        best[place], kept[place] = distance, row


@compiled
def _vote(
    voters: Ints,
    distances: Floats,
    edge: float,
    slack: float,
    k: int,
    codes: Ints,
    amounts: Floats,
    votes: Floats,
) -> float:
    """Return the winning class or the mean. The rows at the K-th distance share the remaining votes."""
    closer = tied = 0
    for j in range(len(voters)):
        closer += distances[j] < edge - slack
        tied += distances[j] <= edge + slack
    # In whole numbers, so that equal votes stay equal however many rows tie.
    whole, share = tied - closer, k - closer
    if len(codes) == 0:
        total = 0.0
        for j, voter in enumerate(voters):
            if distances[j] <= edge + slack:
                total += amounts[voter] * (whole if distances[j] < edge - slack else share)
        return total / (k * whole)
    for voter in voters:
        votes[codes[voter]] = 0.0
    winner, highest = 0, 0.0
    for j, voter in enumerate(voters):
        if distances[j] <= edge + slack:
            code = codes[voter]
            votes[code] += amounts[voter] * (whole if distances[j] < edge - slack else share)
            if votes[code] * EQUAL_VOTES > highest or (
                votes[code] >= highest * EQUAL_VOTES and code < winner
            ):
                winner, highest = code, votes[code]
    return winner
