"""Rows of the Gram matrix of a table's columns, for methods that pick one column at a time."""

import numpy as np

from fsbench import Floats

BATCH_BYTES = 128
"""A batch takes this many bytes of each row: 16 columns in float64, or 32 in float32."""
STORED_VALUES = 2**24


class GramRows:
    """This computes the products of one column of Z with all columns when they are first asked for."""

    def __init__(self, Z: Floats) -> None:
        self.Z = Z
        self.known: dict[int, Floats] = {}

    def row(self, column: int, promise: Floats) -> Floats:
        """Return the column's products. `promise` is larger for columns that are likelier to come next."""
        if column not in self.known:
            if len(self.known) * len(promise) > STORED_VALUES:
                self.known.clear()
            # A pass over the table costs little more for a batch, so the likely next choices come along.
            priorities = promise.copy()
            priorities[list(self.known)] = -np.inf
            priorities[column] = np.inf
            count = min(BATCH_BYTES // self.Z.itemsize, len(promise))
            batch = np.argpartition(-priorities, count - 1)[:count]
            self.known.update(zip(batch.tolist(), self.Z[:, batch].T @ self.Z, strict=True))
        return self.known[column]
