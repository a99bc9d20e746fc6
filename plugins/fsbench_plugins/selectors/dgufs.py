import math
from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import centred, squared_norms
from fsbench_plugins.shared.graph import neighbour_graph, squared_distances
from fsbench_plugins.shared.rules import COUNT, WEIGHT
from fsbench_plugins.shared.scores import unit

PENALTIES = 1e-6 * 1.1 ** np.arange(100)
"""These are the paper's mu, one for each round."""
MANY_ROWS = 500
MAX_ITERATED_ROWS = 2000
RAISED_ALPHA = (
    f"On more than {MANY_ROWS} rows, alpha is the smallest power of ten, from 10 up, for which the result is "
    "provably the k columns of smallest norm."
)

BIBTEX = """@inproceedings{guo2018dependence,
  author = {Guo, Jun and Zhu, Wenwu},
  title = {Dependence Guided Unsupervised Feature Selection},
  booktitle = {AAAI Conference on Artificial Intelligence},
  year = {2018},
}"""


@fsbench.selector(
    name="dgufs",
    shuffle_columns=True,
    supervised=False,
    citation="Guo & Zhu, Dependence guided unsupervised feature selection, AAAI 2018",
    bibtex=BIBTEX,
    grid={"beta": (0.1, 0.5, 0.9)},
    rules={
        "alpha": (lambda value: value is None or 0 < value < math.inf, "above 0"),
        "beta": WEIGHT,
        "neighbors": COUNT,
    },
    departures=(
        "Its first round takes the k columns of smallest norm, and at the paper's settings that choice "
        "hardly ever changes. The authors' program does the same.",
        "It follows the authors' code, which rescales two matrices and orders its updates unlike the paper.",
        f"alpha is 10, or on more than {MANY_ROWS} rows the smallest power of ten that needs no iteration.",
    ),
    memory=lambda n, d, classes: 8 * (8 * n * d + 12 * n * n if n <= MAX_ITERATED_ROWS else d),
)
def dgufs(
    X: Floats, y: None, k: int, *, alpha: float | None = None, beta: float = 0.5, neighbors: int = 5
) -> Ranking:
    """Dependence guided unsupervised feature selection alternates between k columns and a clustering of
    the rows."""
    n = len(X)
    notes = (RAISED_ALPHA,) if alpha is None and n > MANY_ROWS else ()
    if alpha is None:
        alpha = 10.0
        while notes and not _first_choice_stands(n, alpha, beta):
            alpha *= 10

    varying = np.flatnonzero((X[0] != X).any(axis=0))
    order = varying[_ascending(squared_norms(X)[varying])]
    details: dict[str, Any] = {"alpha": alpha}
    if k < len(varying) and not _first_choice_stands(n, alpha, beta):
        if n > MAX_ITERATED_ROWS:
            raise fsbench.Skip(
                f"With this alpha dgufs decomposes a matrix of all pairs of rows in every round, which is "
                f"too slow above {MAX_ITERATED_ROWS:,} rows. Leave alpha at its default."
            )
        # A power of two rescales without rounding, and keeps the products in range.
        scale = 2.0 ** math.frexp(max(X.max(), -X.min()))[1]
        chosen, norms, trace = _iterate(X.take(varying, axis=1) / scale, k, alpha, beta, neighbors)
        if norms is not None:
            details |= {"norms": np.bincount(varying[chosen], norms * scale, X.shape[1]), "trace": trace}
        order = order[np.argsort(~np.isin(order, varying[chosen]), kind="stable")]
    return Ranking(order, notes=notes, details=details)


def _first_choice_stands(n: int, alpha: float, beta: float) -> bool:
    """Say whether no eigenvalue can pass its threshold in time, or pull hard enough, to swap a column."""
    return n - 1 <= 13.25 * math.sqrt(alpha) or (1 - beta) * (n - 1) <= 0.6 * alpha


def _ascending(squares: Floats) -> Ints:
    """Keeping the largest, with ties to the lower index, leaves the smallest with ties to the higher."""
    return np.argsort(-squares, kind="stable")[::-1]


def _iterate(
    X: Floats, k: int, alpha: float, beta: float, neighbors: int
) -> tuple[Ints, Floats | None, float]:
    """Return the chosen columns and, if any round was run, their norms in the last Y and the trace of L.

    The matrices have the paper's names.
    """
    n = len(X)
    S = neighbour_graph(squared_distances(centred(X)), n, neighbors).toarray()
    squares = squared_norms(X)
    # Y, Z and P are 0 outside the columns that have ever been chosen, so only those are held.
    held = np.sort(_ascending(squares)[:k])
    kept: Ints = np.arange(k)
    Y, P = X[:, held], np.zeros((n, k))
    M: Floats = np.eye(n)
    Q = np.zeros((n, n))

    # While L = 0 every round sees this same matrix, so start where an eigenvalue of it can first pass.
    thresholds = np.sqrt(2 * alpha / PENALTIES)
    first = int(np.count_nonzero(thresholds >= _radius_bound(_similarity(Y, Y, S, beta, 0.0))))
    if _cannot_swap(Y, np.partition(squares, k)[k], beta, PENALTIES[first + 1 :]):
        return held, None, 0.0
    values: Floats = np.zeros(0)
    vectors: Floats = np.zeros((n, 0))

    for mu, threshold in zip(PENALTIES[first:], thresholds[first:], strict=True):
        # The paper's B is this factor times its transpose.
        factor = (vectors - vectors.mean(axis=0)) * np.sqrt((1 - beta) * values) / (n - 1)
        Z = Y + (factor @ (factor.T @ Y) - P) / mu
        residuals = squares.copy()
        residuals[held] = squared_norms(X[:, held] - Z)
        chosen = _ascending(residuals)[:k]
        if len(new := np.setdiff1d(chosen, held)):
            places = np.searchsorted(held, new)
            held = np.insert(held, places, new)
            Z, P = np.insert(Z, places, 0, axis=1), np.insert(P, places, 0, axis=1)
        Z[:, np.searchsorted(held, chosen)] = X[:, chosen]

        Y = Z + (factor @ (factor.T @ Z) + P) / mu
        if np.abs(Y).max() > 1e100:
            raise fsbench.InputError(f"dgufs diverges at alpha={alpha:g}. Its paper uses 10 and above.")
        dropped, kept = np.split(_ascending(squared_norms(Y)), [len(held) - k])
        Y[:, dropped] = 0

        values, vectors = _eigenpairs(_similarity(Y, Z, S, beta, mu * M - Q), threshold)
        L = (vectors * values) @ vectors.T
        M = _nearly_binary(L + Q / mu, 0.01 / mu)
        if np.abs(L - M).max() < 5e-7 and np.abs(Z - Y).max() < 5e-7:
            break
        P += mu * (Z - Y)
        Q += mu * (L - M)
    return held[kept], np.sqrt(squared_norms(Y)[kept]), float(values.sum())


def _cannot_swap(chosen: Floats, next_square: float, beta: float, penalties: Floats) -> bool:
    """Say whether the chosen columns' residuals stay below the next column's norm in all later rounds.

    The entries of A lie in [0, 1], so the centred L has a norm of at most n / 2, which bounds |B| / mu.
    """
    n = len(chosen)
    pull = (1 - beta) * n / 2 / (n - 1) ** 2 / penalties.min(initial=np.inf)
    return bool((3 * pull + pull**2) ** 2 * squared_norms(centred(chosen)).max() < next_square)


def _similarity(Y: Floats, Z: Floats, S: Floats, beta: float, pull: Floats | float) -> Floats:
    """Return the matrix A. Stretching removes any positive factor, so mu and H's scale are left out."""
    dependence = _stretched((Y - Y.mean(axis=0)) @ (Z - Z.mean(axis=0)).T)
    A = _stretched((1 - beta) * dependence + beta * S + pull)
    return (A + A.T) / 2


def _stretched(A: Floats) -> Floats:
    """Stretch the entries off the diagonal to run from 0 to 1, and zero the diagonal. A is overwritten."""
    np.fill_diagonal(A, A[0, 1])
    A = unit(A)
    np.fill_diagonal(A, 0)
    return A


def _radius_bound(A: Floats) -> float:
    """No eigenvalue of a non-negative matrix exceeds the largest entry of A v / v, for any positive v."""
    vector = np.ones(len(A))
    for _ in range(3):
        vector = A @ vector / len(A) + 1e-9
    return float((A @ vector / vector).max())


def _eigenpairs(A: Floats, threshold: float) -> tuple[Floats, Floats]:
    """Return the eigenvalues above the threshold, and their vectors."""
    from scipy.linalg import eigh
    from scipy.sparse.linalg import eigsh

    if _radius_bound(A) <= threshold:
        return np.zeros(0), np.zeros((len(A), 0))
    # Usually the first leaves too little of the sum of squares for a second to pass.
    values, vectors = eigsh(A, k=1, which="LA", v0=np.ones(len(A)))
    if np.vdot(A, A) - values[0] ** 2 > threshold**2:
        values, vectors = eigh(A, subset_by_value=(threshold, np.inf), driver="evx", check_finite=False)
    return values[values > threshold], vectors[:, values > threshold]


def _nearly_binary(M: Floats, sharpness: float) -> Floats:
    if sharpness > 1:
        M = ((sharpness + 1) / 2 < M).astype(np.float64)
    else:
        M = np.where(math.sqrt(sharpness) > M, 0.0, np.minimum(M, 1))
    np.fill_diagonal(M, 1)
    return M
