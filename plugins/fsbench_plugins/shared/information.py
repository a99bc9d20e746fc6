"""Binned columns, and the entropies of pairs of them with and without the class."""

import math

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench_plugins.shared.greedy import check_size

BINS = (lambda value: value is None or value in range(2, 65), "a whole number from 2 to 64")
BIN_GRID = (2, 3, 5, 8)
BINNING = "Columns are cut into 3 to 8 bins of equal frequency, more on more rows per class."
MAX_COUNTS = 3e11


class Binned:
    """This holds the training rows as small integers. All information is in bits."""

    def __init__(self, name: str, X: Floats, y: Ints, k: int, bins: int | None) -> None:
        n, d = X.shape
        self.y, sizes = y, np.bincount(y)
        self.classes = len(sizes)
        # By default the table of two columns and the class has about three rows to a cell.
        self.bins = int(bins or min(max(math.isqrt(n // (3 * self.classes)), 3), 8))
        check_size(name, k * (d - k / 2) * (n + self.bins**2 * self.classes), MAX_COUNTS)

        self.codes = np.empty((d, n), dtype=np.uint8)
        width = max(2**16 // n, 8)
        for start in range(0, d, width):
            columns = X[:, start : start + width].T.copy()
            _bin(columns, np.sort(columns), self.bins, self.codes[start : start + width])
        self.varying: Ints = np.flatnonzero((self.codes != self.codes[:, :1]).any(axis=1))

        shares = np.arange(n + 1) / n
        self.surprise = -shares * np.log2(np.maximum(shares, 1 / n))
        self.class_entropy = self.surprise[sizes].sum()
        self.entropy, with_class = self._entropies(np.zeros(n, dtype=np.int64), 1, np.arange(d))
        self.relevance: Floats = self.entropy + self.class_entropy - with_class
        """This is I(column; class) for each column."""

    def joint_relevance(self, chosen: int, others: Ints) -> Floats:
        """Return I(other, chosen; class) for each of the others."""
        pair, with_class = self._entropies(self.codes[chosen].astype(np.int64), self.bins, others)
        information: Floats = pair + self.class_entropy - with_class
        return information

    def redundancy(self, chosen: int, others: Ints) -> Floats:
        """Return I(other; chosen) for each of the others."""
        pair, _ = self._entropies(self.codes[chosen].astype(np.int64), self.bins, others)
        information: Floats = self.entropy[others] + self.entropy[chosen] - pair
        return information

    def _entropies(self, partner: Ints, partner_bins: int, columns: Ints) -> tuple[Floats, Floats]:
        cells = ((self.y * partner_bins + partner) * self.bins).astype(np.uint32)
        table = np.zeros((self.classes + 1, partner_bins * self.bins), dtype=np.uint32)
        entropies = np.empty((2, len(columns)))
        _count(self.codes, columns, cells, self.surprise, table.ravel(), table.shape[1], entropies)
        return entropies[0], entropies[1]


@fsbench.compiled
def _bin(columns: Floats, ordered: Floats, bins: int, codes: Ints) -> None:
    """Fill `codes`. Equal values share the bin of their middle rank. With enough bins, each has its own."""
    n = columns.shape[1]
    cuts = np.empty(bins)
    for j in range(len(columns)):
        values, distinct = ordered[j], 1
        for i in range(1, n):
            distinct += values[i] != values[i - 1]
        count = start = previous = 0
        for stop in range(1, n + 1):
            if stop == n or values[stop] != values[start]:
                current = (start + stop) * bins // (2 * n)
                if start > 0 and (current > previous or distinct <= bins):
                    cuts[count] = values[start]
                    count += 1
                start, previous = stop, current
        for i in range(n):
            code = 0
            for cut in range(count):
                code += columns[j, i] >= cuts[cut]
            codes[j, i] = code


@fsbench.compiled
def _count(
    codes: Ints, columns: Ints, cells: Ints, surprise: Floats, table: Ints, pairs: int, entropies: Floats
) -> None:
    """The table has a row of `pairs` cells for each class, and a last row for their sums."""
    totals = table[len(table) - pairs :]
    for place in range(len(columns)):
        column = codes[columns[place]]
        for i in range(len(cells)):
            table[cells[i] + column[i]] += 1
        pair = with_class = 0.0
        for start in range(0, len(table) - pairs, pairs):
            counts = table[start : start + pairs]
            for cell in range(pairs):
                with_class += surprise[counts[cell]]
                totals[cell] += counts[cell]
                counts[cell] = 0
        for cell in range(pairs):
            pair += surprise[totals[cell]]
            totals[cell] = 0
        entropies[0, place], entropies[1, place] = pair, with_class
