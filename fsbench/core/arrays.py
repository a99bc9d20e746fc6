"""Array types and digests."""

import hashlib
import json
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any
"""Rows by columns of float64: a C-ordered array, or a `scipy.sparse.csr_array`."""


def is_sparse(X: object) -> bool:
    """Tell a scipy sparse matrix from anything else, without importing scipy."""
    return hasattr(X, "tocsr")


def take_columns(X: Matrix, columns: Ints) -> Matrix:
    """Copy these columns. Indexing would give a dense matrix in Fortran order."""
    return X[:, columns].sorted_indices() if is_sparse(X) else np.take(X, columns, axis=1)


def digest(*parts: object) -> str:
    """A content hash of arrays and JSON values that is the same on every machine."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(json.dumps(part, sort_keys=True).encode() + b"\0")
    return state.hexdigest()[:32]
