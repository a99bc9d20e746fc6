"""SIOFS against its definition written row by row. No program of the authors' could be run."""

import itertools
import math

import numpy as np
import pytest

import fsbench

pytestmark = pytest.mark.filterwarnings("error")


def dense_centre(points, alpha):
    if len(points) < 3:
        return points.mean(axis=0)
    medians = np.array([np.median([np.abs(point - other).sum() for other in points]) for point in points])
    return points[medians <= np.sort(medians)[math.ceil(alpha * len(points)) - 1] + 1e-12].mean(axis=0)


def plain_siofs(X, y, alpha):
    classes = range(y.max() + 1)
    centres = np.array([dense_centre(X[y == label], alpha) for label in classes])
    distances = np.abs(X[:, None] - centres).sum(axis=2)
    radii = np.zeros(len(classes))
    for label in classes:
        own = distances[y == label, label]
        typical = dense_centre(own, alpha)
        if spread := np.sqrt(np.mean((own - typical) ** 2)):
            radii[label] = typical + (2 - np.mean((own - typical) ** 3) / spread**3 / 3) * spread
    others = radii[radii != 0]
    radii[radii == 0] = (len(classes) - 1) * others.min() * others.std() / others.mean()

    entered = [[c for c in classes if c != y[i] and distances[i, c] < radii[c]] for i in range(len(y))]
    targets = [min(entered[i], key=distances[i].__getitem__, default=None) for i in range(len(y))]
    deviations, vectors = np.abs(X - centres[y]), []
    for own, rival in itertools.permutations(classes, 2):
        strays = [i for i in range(len(y)) if y[i] == own and targets[i] == rival]
        opposite = [i for i in range(len(y)) if y[i] == rival and own in entered[i]]
        if strays and opposite:
            reaches = (
                deviations[strays] + deviations[opposite].mean(axis=0) - np.abs(centres[own] - centres[rival])
            )
            if counted := [reach for reach in reaches if reach.sum() > 0]:
                vectors.append(np.mean(counted, axis=0))
    cut = sorted(vector.sum() for vector in vectors)[math.ceil(len(vectors) / 2) - 1]
    return np.mean([vector for vector in vectors if vector.sum() <= cut], axis=0)


@pytest.mark.parametrize("alpha", [0.25, 0.5, 1])
def test_it_is_the_plain_method(alpha):
    rng = np.random.default_rng(0)
    y = np.append(np.arange(80) % 4, 4)
    X = rng.normal(size=(81, 9)) + rng.normal(size=(5, 9))[y] / 2
    scores = fsbench.rank("siofs", X, y, alpha=alpha, standardize=False).scores
    np.testing.assert_allclose(-scores, plain_siofs(X, y, alpha), rtol=1e-9)


def test_classes_that_never_meet_still_get_an_answer_and_a_note():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 5)) + 50 * y[:, None] * [0, 1, 1, 0, 1]
    ranking = fsbench.rank("siofs", X, y, standardize=False)
    assert set(ranking.order[:3]) == {1, 2, 4}
    assert "all rows were used" in ranking.notes[0]
