"""The neighbour view's loops over anchors and rows. Each finishes with an anchor while it is in the cache.

A row's *pick* is its weight in an anchor's vote. All values are float32, and matrices go by (anchor, row).
"""

from typing import NamedTuple

import numpy as np

import fsbench
from fsbench import Floats, Ints

COLUMN_VARIANCE = 8
"""This is the variance of the squared difference of two standard normal values."""
LEAST_EXPONENT = -25
"""The limit keeps subnormal numbers, which are very slow, out of the products."""
BLOCK_ANCHORS = 64


class Ballot(NamedTuple):
    """What the rows vote for."""

    target: Floats
    anchors: Ints
    is_quantity: bool


@fsbench.compiled
def weigh_rows(
    factors: Floats, terms: Floats, width: float, row_weights: Floats, ballot: Ballot, picks: Floats
) -> tuple[Floats, Floats, Floats]:
    """Fill in the picks, given that the distances are factors @ terms and have mean 0 for each anchor.

    Return each anchor's sharpness, the total of its picks, and the outcome of its vote.
    """
    count, rows = picks.shape
    results, votes = np.empty((3, count), dtype=np.float32), np.empty(rows, dtype=np.float32)
    for i in range(count):
        if i % BLOCK_ANCHORS == 0:
            np.dot(factors[i : i + BLOCK_ANCHORS], terms, picks[i : i + BLOCK_ANCHORS])
        line, squares = picks[i], np.float32(0)
        for other in range(rows):
            squares += line[other] * line[other]
        sharpness = np.float32(1 / (width * np.sqrt(squares / rows + COLUMN_VARIANCE)))
        line[ballot.anchors[i]] = np.inf
        nearest, total, tally = _least(line), np.float32(0), np.float32(0)
        _fill_votes(ballot, i, votes)
        for other in range(rows):
            pick = _exp((nearest - line[other]) * sharpness) * row_weights[other]
            line[other] = pick
            total += pick
            tally += pick * votes[other]
        results[0, i], results[1, i], results[2, i] = sharpness, total, tally / total
    return results[0], results[1], results[2]


@fsbench.compiled
def pull_sums(
    values: Floats, picks: Floats, outcomes: Floats, factors: Floats, ballot: Ballot
) -> tuple[Floats, Floats]:
    """A pull is a pick, times its anchor's factor, times how far the outcome lies above the row's vote.

    Return the pulls' sums by row, and their products with the values by (anchor, column).
    """
    count, rows = picks.shape
    sums, products = np.zeros(rows, dtype=np.float32), np.empty((count, len(values)), dtype=np.float32)
    pulls = np.empty((BLOCK_ANCHORS, rows), dtype=np.float32)
    for first in range(0, count, BLOCK_ANCHORS):
        stop = min(first + BLOCK_ANCHORS, count)
        for i in range(first, stop):
            line, outcome, factor = pulls[i - first], outcomes[i], factors[i]
            _fill_votes(ballot, i, line)
            for other in range(rows):
                line[other] = (outcome - line[other]) * picks[i, other] * factor
                sums[other] += line[other]
        np.dot(pulls[: stop - first], values.T, products[first:stop])
    return sums, products


@fsbench.compiled
def try_columns(
    values: Floats, at_anchors: Floats, picks: Floats, ballot: Ballot, sharpness: Floats
) -> Floats:
    """Return the outcomes with each column added, by (column, anchor).

    (1 + x / 8)^-8 stands for exp(-x), as it takes fewer steps.
    """
    outcomes, votes = np.empty_like(at_anchors), np.empty(picks.shape[1], dtype=np.float32)
    for i in range(len(picks)):
        rate = sharpness[i] / np.float32(8)
        _fill_votes(ballot, i, votes)
        for column in range(len(values)):
            tally = total = np.float32(0)
            for other in range(picks.shape[1]):
                gap = values[column, other] - at_anchors[column, i]
                decay = np.float32(1) / (np.float32(1) + rate * gap * gap)
                decay *= decay
                decay *= decay
                pick = picks[i, other] * decay * decay
                total += pick
                tally += pick * votes[other]
            outcomes[column, i] = tally / total
    return outcomes


@fsbench.compiled
def _fill_votes(ballot: Ballot, anchor: int, votes: Floats) -> None:
    """A row votes with how far its target is from the anchor's, or with 1 if it has the same class."""
    target, own = ballot.target, ballot.target[ballot.anchors[anchor]]
    for other in range(len(votes)):
        votes[other] = target[other] - own if ballot.is_quantity else np.float32(target[other] == own)


@fsbench.compiled
def _least(values: Floats) -> np.float32:
    """Compare the values' bits, since only a minimum of integers compiles to SIMD."""
    bits, least = values.view(np.int32), np.int32(0x7FFFFFFF)
    for place in range(len(bits)):
        least = min(least, np.int32(bits[place] ^ ((bits[place] >> 31) & 0x7FFFFFFF)))
    return np.int32(least ^ ((least >> 31) & 0x7FFFFFFF)).view(np.float32)


@fsbench.compiled
def _exp(x: np.float32) -> np.float32:
    """Return exp(x) for x up to 0, within a few parts in a million. numba's own would not run in SIMD."""
    least = np.float32(LEAST_EXPONENT)
    doublings = (x if x > least else least) * np.float32(1 / np.log(2))
    whole = np.rint(doublings)
    rest = (doublings - whole) * np.float32(np.log(2))
    series = np.float32(1 / 24) + rest * np.float32(1 / 120)
    series = np.float32(1 / 2) + rest * (np.float32(1 / 6) + rest * series)
    series = np.float32(1) + rest * (np.float32(1) + rest * series)
    power = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
    return np.float32(series * power)
