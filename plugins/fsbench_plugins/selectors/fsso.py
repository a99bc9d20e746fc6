"""FSSO, as docs/fsso.md defines it."""

import math

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import squared_norms, standardized
from fsbench_plugins.shared.development import DEVELOPMENT_SETS
from fsbench_plugins.shared.rules import NOT_NEGATIVE, SHARE

# Squared distances are rounded, so that those which tie in exact arithmetic go to the lower index.
DECIMALS = 9

BIBTEX = """@article{huang2022outliers,
  author = {Huang and Wang and Gu and Meng and Wang},
  title = {A New {3D} Point Clouds Feature Selection Method Using Specific Outliers Optimization},
  journal = {Journal of Graphics},
  doi = {10.11996/JG.j.2095-302X.2022050884},
  year = {2022},
}"""


@fsbench.selector(
    name="fsso",
    shuffle_columns=True,
    citation="Huang, Wang, Gu, Meng & Wang, A new 3D point clouds feature selection method using specific "
    "outliers optimization, Journal of Graphics, 2022, doi:10.11996/JG.j.2095-302X.2022050884",
    bibtex=BIBTEX,
    grid={"alpha": (0.6, 0.8, 1.0), "beta": (1.7, 2.1, 3.0, 4.0, 8.4)},
    rules={"alpha": SHARE, "beta": NOT_NEGATIVE},
    departures=(
        "This is a reconstruction: the text that we had lacks the paper's equations, "
        "and no code by the authors was found.",
        "The relative deviation, the threshold per outlier and the radius of a class's body are our choices.",
    ),
    shaped_by=DEVELOPMENT_SETS,
)
def fsso(X: Floats, y: Ints, *, alpha: float = 0.8, beta: float = 3.0) -> Ranking:
    """Feature selection based on specific outliers removes the columns along which rows stray from their
    own class into another."""
    d = X.shape[1]
    Z = standardized(X)
    varying = squared_norms(Z) > 0
    centres = np.array([_centre(Z[y == label], alpha) for label in range(y.max() + 1)])
    distances = _squared_distances(Z, centres)

    kept = varying.copy()
    deviations = np.zeros(d)
    removed_in = np.zeros(d, dtype=np.int64)
    first_outliers: Ints = np.empty(0, dtype=np.int64)
    previous, round_number = math.inf, 0
    while kept.any():
        round_number += 1
        rows, outside, rivals = _outliers(distances, y)
        if round_number == 1:
            first_outliers = rows
            if not len(rows):
                rows = outside if len(outside) else np.arange(len(y))
        if not len(rows):
            break
        totals, excess = np.zeros(d), np.zeros(d)
        _deviate(Z, centres, rows, y[rows], rivals[rows], kept.astype(np.float64), beta, totals, excess)
        deviations[kept] = totals[kept] / len(rows)
        mean = deviations[kept].mean()
        redundant = np.flatnonzero(kept & (excess > 1e-12))
        if mean >= previous or len(redundant) in (0, kept.sum()):
            break
        previous = mean
        kept[redundant] = False
        removed_in[redundant] = round_number
        distances -= _squared_distances(Z.take(redundant, axis=1), centres[:, redundant])

    order = np.lexsort((deviations.round(12), -removed_in, ~kept, ~varying))
    scores = np.empty(d)
    scores[order] = np.arange(d, 0, -1) / d
    return Ranking(order, scores, details={"outliers": first_outliers, "kept": int(kept.sum())})


def _centre(members: Floats, alpha: float) -> Floats:
    """Return the mean of the share alpha of a class that lies nearest its mean."""
    count = max(math.ceil(alpha * len(members) - 1e-9), 1)
    distances = _squared_distances(members, members.mean(axis=0, keepdims=True))[:, 0]
    weights = np.zeros(len(members))
    weights[np.argsort(distances.round(DECIMALS), kind="stable")[:count]] = 1
    return weights @ members / count


def _squared_distances(Z: Floats, centres: Floats) -> Floats:
    distances: Floats = Z @ (-2 * centres.T)
    distances += np.vecdot(Z, Z)[:, None]
    distances += np.vecdot(centres, centres)
    return distances


def _outliers(squared_distances: Floats, y: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the specific outliers, all rows outside their class's body, and every row's rival class."""
    rows, sizes = np.arange(len(y)), np.bincount(y)
    squares = squared_distances.round(DECIMALS)
    own = np.sqrt(np.maximum(squares[rows, y], 0))
    squares[rows, y] = np.inf
    rivals = squares.argmin(axis=1)
    near = np.sqrt(np.maximum(squares[rows, rivals], 0))

    means = np.bincount(y, own) / sizes
    radii = (means + np.sqrt(np.bincount(y, (own - means[y]) ** 2) / sizes)) * (1 + 1e-9)
    outside = own > radii[y]
    intruding = (near < own) | (near <= radii[rivals])
    return rows[outside & intruding], rows[outside], rivals


@fsbench.compiled
def _deviate(
    Z: Floats,
    centres: Floats,
    rows: Ints,
    labels: Ints,
    rivals: Ints,
    kept: Floats,
    beta: float,
    totals: Floats,
    excess: Floats,
) -> None:
    """Sum each column's relative deviations, and find how far any of them passes its row's threshold."""
    d = len(kept)
    relative = np.empty(d)
    count = 0.0
    for j in range(d):
        count += kept[j]
    for place in range(len(rows)):
        row, own, rival = Z[rows[place]], centres[labels[place]], centres[rivals[place]]
        mean = 0.0
        for j in range(d):
            relative[j] = abs(row[j] - own[j]) - abs(own[j] - rival[j])
            mean += kept[j] * relative[j]
        mean /= count
        squares = 0.0
        for j in range(d):
            squares += kept[j] * (relative[j] - mean) * (relative[j] - mean)
        threshold = mean + beta * math.sqrt(squares / count)
        for j in range(d):
            totals[j] += relative[j]
            excess[j] = max(excess[j], relative[j] - threshold)
