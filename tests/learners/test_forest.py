from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits, make_classification, make_friedman1
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.metrics import balanced_accuracy_score, r2_score

from fsbench.learners import forest
from fsbench.learners.contract import Problem


def problem_of(X, y, rows, **fields):
    return Problem(
        X_train=X[:rows], y_train=y[:rows], X_test=X[rows:], sizes=np.array([X.shape[1]]), **fields
    )


def mean_scores(tables, predict, peers, metric):
    """Return the forest's mean score over the tables, and the better peer's."""
    scores = []
    for X, y in tables:
        problem = problem_of(X, y, 300, balanced=True)
        answers = [peer.fit(X[:300], y[:300]).predict(X[300:]) for peer in peers]
        scores.append([metric(y[300:], answer) for answer in (predict(problem).values[0, 0], *answers)])
    ours, *theirs = 100 * np.mean(scores, axis=0)
    return ours, max(theirs)


def test_it_classifies_as_well_as_the_forests_of_scikit_learn():
    tables = [
        load_digits(return_X_y=True),
        make_classification(2000, 30, n_informative=6, random_state=0),
        make_classification(2000, 10, n_informative=4, weights=[0.93], random_state=0),
    ]
    peers = [
        one(class_weight="balanced", random_state=0) for one in (RandomForestClassifier, ExtraTreesClassifier)
    ]
    ours, theirs = mean_scores(tables, forest.classify, peers, balanced_accuracy_score)
    assert ours > theirs - 0.5


def test_it_regresses_as_well_as_the_forests_of_scikit_learn():
    tables = [load_diabetes(return_X_y=True), make_friedman1(1500, 20, noise=1, random_state=0)]
    peers = [one(random_state=0) for one in (RandomForestRegressor, ExtraTreesRegressor)]
    ours, theirs = mean_scores(tables, forest.regress, peers, r2_score)
    assert ours > theirs - 0.5


def test_the_seed_decides_the_trees():
    problem = problem_of(*make_classification(100, random_state=0), 80)
    first, again, other = (forest.classify(replace(problem, seed=seed)).scores for seed in (1, 1, 2**32 - 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_rows_that_cannot_be_told_apart_give_their_class_shares():
    problem = problem_of(np.ones((41, 3)), (np.arange(41) % 4 == 0).astype(int), 40)
    np.testing.assert_allclose(forest.classify(problem).scores, [[[0.75, 0.25]]])
    np.testing.assert_allclose(forest.classify(replace(problem, balanced=True)).scores, [[[0.5, 0.5]]])


@pytest.mark.parametrize(
    ("scale", "offset", "code"), [(1e-60, 0, 0), (1e60, 0, 0), (1, 1e12, 0), (1, 0, 1e140)]
)
def test_units_offsets_and_huge_cells_hide_nothing(scale, offset, code):
    X = np.random.default_rng(0).normal(size=(400, 3))
    y = X[:, 0] * scale + offset
    classes = (X[:, 0] > 0).astype(int)
    X = X * scale + offset
    X[:3, 0] += code
    assert (forest.classify(problem_of(X, classes, 300)).values == classes[300:]).mean() > 0.95
    assert r2_score(y[300:], forest.regress(problem_of(X, y, 300)).values[0, 0]) > 0.9


def test_one_varying_column_is_found_among_many_constant_ones():
    X = np.zeros((60, 200))
    X[:, 137] = y = np.arange(60) % 2
    np.testing.assert_array_equal(forest.classify(problem_of(X, y, 40)).scores[0, :, 1], y[40:])


@pytest.mark.parametrize("limits", [{}, {"max_rows": 300, "max_depth": 5}], ids=["whole", "limited"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_importances_find_an_effect_and_an_interaction(task, limits):
    X = np.random.default_rng(0).normal(size=(1000, 21))
    X[:, 5] = 3.0
    y = X[:, 20] + 2 * X[:, 3] * X[:, 11]
    found = forest.importances(
        X, y if task == "regression" else (y > 0).astype(int), task=task, seed=0, **limits
    )
    assert set(np.argsort(-found)[:3]) == {3, 11, 20}
    assert found[5] == 0
    assert found.sum() == pytest.approx(1)


def test_importances_favour_no_position():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = np.tile(rng.normal(size=(100, 1)) + y[:, None], 21)
    found = forest.importances(X, y, task="classification", seed=0, trees=2000)
    np.testing.assert_allclose(found, 1 / 21, rtol=0.25)


def test_importances_are_zero_where_nothing_can_be_split():
    found = forest.importances(np.ones((9, 2)), np.arange(9) % 2, task="classification", seed=0)
    assert found.tolist() == [0, 0]
