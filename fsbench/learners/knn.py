"""Euclidean KNN for every subset size and every K, in one pass over the columns."""

from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dgemm

from fsbench.core.arrays import Floats, Ints
from fsbench.core.compiling import compiled
from fsbench.learners.columns import centred

TIE = 2e-9
"""Distances within 1e-9 of each other, relative, tie. That is twice as much for their squares."""
ROUNDING = 1e-14
"""The error of an expanded squared distance, relative to the squared length of its test row."""
BLOCK_VALUES = 1 << 20
CHUNK = 64


def predict(
    X_train: Floats, y_train: Ints, X_test: Floats, order: Ints, sizes: Ints, neighbors: Ints
) -> Ints:
    """Class codes by (size, K, test row). Rows that tie with the K-th distance share the remaining votes."""
    rows, centre = np.arange(len(X_train)), X_train.mean(axis=0)
    steps = [order[start:stop] for start, stop in pairwise([0, *sizes])]
    train = [centred(X_train, rows, columns, centre) for columns in steps]
    lengths = np.cumsum([np.einsum("ij,ij->i", part, part) for part in train], axis=0)
    neighbors = np.minimum(neighbors, len(rows))
    labels = np.empty((len(sizes), len(neighbors), len(X_test)), dtype=np.int16)
    height = max(64, BLOCK_VALUES // len(rows))
    for first in range(0, len(X_test), height):
        block = np.arange(first, min(first + height, len(X_test)))
        products, own = np.zeros((len(block), len(rows))), np.zeros(len(block))
        nearest = np.tile(np.arange(neighbors.max()), (len(block), 1))
        for step, columns in enumerate(steps):
            test = centred(X_test, block, columns, centre)
            own += np.einsum("ij,ij->i", test, test)
            dgemm(-2.0, train[step].T, test.T, beta=1.0, c=products.T, trans_a=True, overwrite_c=True)
            _label(products, lengths[step], own, nearest, y_train, neighbors, labels[step], first)
    return labels


@compiled
def _label(
    products: Floats,
    lengths: Floats,
    own: Floats,
    nearest: Ints,
    y: Ints,
    neighbors: Ints,
    labels: Ints,
    first: int,
) -> None:
    """A squared distance is product + length + own. `nearest` carries the neighbours to the next size."""
    count, most = len(y), nearest.shape[1]
    classes = 0
    for code in y:
        classes = max(classes, code + 1)
    votes = np.empty(classes, dtype=np.int64)
    close_rows, close = np.empty(count, dtype=np.int64), np.empty(count)
    best = np.empty(most)
    for row in range(len(products)):
        line, kept, offset = products[row], nearest[row], own[row]
        noise = ROUNDING * offset + 1e-300
        # The last size's neighbours bound the K-th distance, which rules out nearly every row at once.
        bound = 0.0
        for place in range(most):
            bound = max(bound, line[kept[place]] + lengths[kept[place]] + offset)
            best[place] = np.inf
        limit = bound * (1 + TIE) + 2 * noise - offset
        found = 0
        for start in range(0, count, CHUNK):
            part, part_lengths = line[start : start + CHUNK], lengths[start : start + CHUNK]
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
                distance = close[j] = max(line[other] + lengths[other] + offset, 0.0)
                place = most - 1
                if distance < best[place]:
                    while place > 0 and best[place - 1] > distance:
                        best[place], kept[place] = best[place - 1], kept[place - 1]
                        place -= 1
                    best[place], kept[place] = distance, other
            limit = min(limit, best[most - 1] * (1 + TIE) + 2 * noise - offset)

        for which in range(len(neighbors)):
            k = neighbors[which]
            edge = best[k - 1]
            slack = TIE * edge + noise
            # Without a tie past the K-th row, the sorted neighbours hold all the voters.
            is_clear = k < most and best[k] > edge + slack
            voters, distances, listed = (kept, best, k) if is_clear else (close_rows, close, found)
            closer = tied = 0
            for j in range(listed):
                closer += distances[j] < edge - slack
                tied += distances[j] <= edge + slack
                votes[y[voters[j]]] = 0
            tied -= closer
            # In whole numbers: each tied row has (k - closer) / tied of a vote.
            winner = highest = 0
            for j in range(listed):
                if distances[j] <= edge + slack:
                    code = y[voters[j]]
                    votes[code] += tied if distances[j] < edge - slack else k - closer
                    if votes[code] > highest or (votes[code] == highest and code < winner):
                        winner, highest = code, votes[code]
            labels[which, first + row] = winner
