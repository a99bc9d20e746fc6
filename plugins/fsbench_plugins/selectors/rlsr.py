from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import centred, standardized
from fsbench_plugins.shared.reweighted import Dual, dual_is_cheaper, solve_primal
from fsbench_plugins.shared.rules import POSITIVE
from fsbench_plugins.shared.scores import by_score

ROUNDS = 100

BIBTEX = """@inproceedings{chen2017semi,
  author = {Chen, Xiaojun and Yuan, Guowen and Nie, Feiping and Huang, Joshua Zhexue},
  title = {Semi-supervised Feature Selection via Rescaled Linear Regression},
  booktitle = {International Joint Conference on Artificial Intelligence},
  year = {2017},
}"""


@fsbench.selector(
    name="rlsr",
    shuffle_columns=True,
    citation="Chen, Yuan, Nie & Huang, Semi-supervised feature selection via rescaled linear regression, "
    "IJCAI 2017",
    bibtex=BIBTEX,
    grid={"gamma": (0.01, 1.0, 100.0)},
    rules={"gamma": POSITIVE},
    departures=(
        "Every training row is labelled, so the semi-supervised method runs as a supervised one.",
        "Columns are standardised first; standardize=False only centres them, as the released code does.",
        "It follows the released single loop, which usually stops at its cap of 100 rounds on wide data.",
    ),
    memory=lambda n, d, classes: 8 * (3 * n * d + 2 * min(2 * n, d) ** 2 + 4 * (n + d) * classes),
)
def rlsr(
    X: Floats, y: Ints, *, gamma: float = 1.0, standardize: bool = True, labelled: Any = None
) -> Ranking:
    """Rescaled linear square regression fits the one-hot labels by least squares, with a penalty that
    empties whole columns.

    `labelled` is a mask of the rows whose labels may be used. The labels of the others are estimated.
    """
    n, d = X.shape
    is_wide = dual_is_cheaper("rlsr", n, d)
    unlabelled = _unlabelled_rows(labelled, n)
    Z = standardized(X) if standardize else centred(X)
    Y = np.eye(y.max() + 1)[y]
    Y[unlabelled] = 1 / Y.shape[1]
    dual = Dual(Z, is_centred=True) if is_wide else None
    if not dual:
        gram = Z.T @ Z
    moments = Z.T @ Y

    theta = np.full(d, 1 / d**2)
    objectives: list[float] = []
    for _ in range(ROUNDS):
        means = Y.mean(axis=0)
        W = dual.solve(Y - means, theta, gamma) if dual else solve_primal(gram, moments, theta, gamma)
        norms = np.linalg.norm(W, axis=1)
        theta = (norms + 1e-5) / (norms + 1e-5).sum()
        if len(unlabelled):
            Y[unlabelled] = _onto_simplex(Z[unlabelled] @ W + means)
            moments = Z.T @ Y
        if dual:
            residual = np.sum((Z @ W + means - Y) ** 2)
        else:
            residual = np.sum(W * (gram @ W - 2 * moments)) + np.sum((Y - means) ** 2)
        objectives.append(float(residual + gamma * norms.sum() ** 2))
        if objectives[-1] <= min(objectives):
            best = norms
        if len(objectives) > 1 and abs(objectives[-1] - objectives[-2]) < 1e-8 * objectives[-1]:
            break

    scores = best / best.sum() if best.any() else best
    return by_score(scores, objective=np.array(objectives))


def _unlabelled_rows(labelled: Any, n: int) -> Ints:
    mask = np.ones(n, dtype=bool) if labelled is None else np.asarray(labelled)
    if mask.dtype != bool or mask.shape != (n,) or not mask.any():
        raise fsbench.InputError(
            f"rlsr's labelled must hold True or False for each of the {n} rows, and at least one True."
        )
    return np.flatnonzero(~mask)


def _onto_simplex(rows: Floats) -> Floats:
    sums = np.cumsum(-np.sort(-rows, axis=1), axis=1)
    shifts = ((sums - 1) / np.arange(1, rows.shape[1] + 1)).max(axis=1, keepdims=True)
    projected: Floats = np.maximum(rows - shifts, 0)
    return projected
