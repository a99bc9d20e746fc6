import math

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.arrays import Flags
from fsbench.core.scaling import centred, standardized
from fsbench_plugins.shared.rules import SHARE
from fsbench_plugins.shared.sampling import uniform_sample
from fsbench_plugins.shared.scores import by_score, rounded

MAX_POINTS = 1000
SAMPLED = (
    f"The centre of a class of more than {MAX_POINTS:,} rows was found from a seeded sample of that many."
)
NO_INTRUDERS = "No two classes had rows that stray into each other, so all rows were used."

BIBTEX = """@inproceedings{yuan2025stray,
  author = {Yuan and Wu and Zhang and Yuan and Liu},
  title = {Stray Intrusive Outliers-Based Feature Selection on Intra-Class Asymmetric Instance Distribution
    or Multiple High-Density Clusters},
  booktitle = {International Conference on Machine Learning},
  year = {2025},
}"""


@fsbench.selector(
    name="siofs",
    citation="Yuan, Wu, Zhang, Yuan & Liu, Stray intrusive outliers-based feature selection on intra-class "
    "asymmetric instance distribution or multiple high-density clusters, ICML 2025",
    bibtex=BIBTEX,
    grid={"alpha": (0.1, 0.3, 0.5, 0.7, 0.9)},
    rules={"alpha": SHARE},
    departures=(
        "It follows a description of the released code, and was not checked against that code's output. "
        "The code has no default for alpha.",
        "Columns are standardised first; standardize=False leaves them raw, as the released code does.",
        "Where no two classes stray into each other the method has no answer. Every row then counts as "
        "straying into the nearest other class.",
        f"The centre of a class of more than {MAX_POINTS:,} rows is found from a seeded sample of that many.",
    ),
)
def siofs(
    X: Floats, y: Ints, rng: np.random.Generator, *, alpha: float = 0.5, standardize: bool = True
) -> Ranking:
    """Stray intrusive outliers-based feature selection prefers the columns along which rows that stray into
    another class still lie near their own."""
    from scipy.spatial.distance import cdist

    notes = [SAMPLED] if np.bincount(y).max() > MAX_POINTS else []
    Z = standardized(X) if standardize else centred(X)
    rows, labels = np.arange(len(y)), range(y.max() + 1)
    centres = np.array([_dense_centre(Z[y == label], alpha, rng) for label in labels])
    distances = cdist(Z, centres, "cityblock")
    radii = _radii([distances[y == label, label] for label in labels], alpha, rng)
    distances[rows, y] = np.inf

    deviations = np.abs(Z - centres[y])
    # The margin keeps out a row that lies on the radius in exact arithmetic.
    enters = distances < radii * (1 - 1e-12)
    targets = np.where(enters.any(axis=1), np.where(enters, distances, np.inf).argmin(axis=1), -1)
    vectors = _pair_vectors(deviations, y, centres, targets, enters, least_sum=0.0)
    if not len(vectors):
        notes.append(NO_INTRUDERS)
        everywhere = np.isfinite(distances)
        vectors = _pair_vectors(deviations, y, centres, distances.argmin(axis=1), everywhere, -np.inf)
    overlaps = vectors[_smallest(vectors.sum(axis=1), 0.5)].mean(axis=0)
    return by_score(-rounded(overlaps), tuple(notes))


def _smallest(values: Floats, share: float) -> Flags:
    """Mark the smallest values, up to this share of them rounded up, and any that tie with the last."""
    last = np.sort(values)[max(math.ceil(share * len(values) - 1e-9), 1) - 1]
    is_small: Flags = values <= last + 1e-12 * abs(last)
    return is_small


def _dense_centre(points: Floats, alpha: float, rng: np.random.Generator) -> Floats:
    """Return the mean of the share alpha of the points whose median distance to all of them is least."""
    from scipy.spatial.distance import pdist, squareform

    points = points[uniform_sample(len(points), MAX_POINTS, rng)]
    if len(points) >= 3:
        points = points[_smallest(np.median(squareform(pdist(points, "cityblock")), axis=1), alpha)]
    centre: Floats = points.mean(axis=0)
    return centre


def _radii(own_distances: list[Floats], alpha: float, rng: np.random.Generator) -> Floats:
    """Return each class's radius, from the distances of its rows to its centre."""
    radii = np.zeros(len(own_distances))
    for label, distances in enumerate(own_distances):
        typical = _dense_centre(distances[:, None], alpha, rng)[0]
        spread = np.sqrt(np.mean((distances - typical) ** 2))
        skew = np.mean(((distances - typical) / spread) ** 3) if spread > 0 else 0
        radii[label] = typical + (2 - skew / 3) * spread
    is_zero = np.abs(radii) <= 1e-12 * np.abs(radii).max()
    if not is_zero.all():
        others = radii[~is_zero]
        radii[is_zero] = (len(radii) - 1) * others.min() * (others.std() / others.mean())
    return radii


def _pair_vectors(
    deviations: Floats, y: Ints, centres: Floats, targets: Ints, enters: Flags, least_sum: float
) -> Floats:
    """Return, by (ordered pair of classes, column), how far the two classes' strays reach past each other.

    `targets` is the class that each row strays into, or -1, and `enters` runs by (row, class).
    """
    vectors = []
    for own, rival in np.unique(np.column_stack([y, targets])[targets >= 0], axis=0):
        opposite = deviations[(y == rival) & enters[:, own]]
        if len(opposite):
            strays = deviations[(y == own) & (targets == rival)]
            reaches = strays + (opposite.mean(axis=0) - np.abs(centres[own] - centres[rival]))
            counts = reaches.sum(axis=1) > least_sum
            if counts.any():
                vectors.append(reaches[counts].mean(axis=0))
    return np.array(vectors)
