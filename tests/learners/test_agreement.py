"""The weighted SVM, KNN and ridge beside scikit-learn, also with huge cells."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

import fsbench
from fsbench.learners.built_in import KNN, SVM
from fsbench.learners.contract import Problem
from fsbench.learners.ridge import PENALTIES


def uneven(rows, columns, shares, apart, sizes):
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), size=rows + 600, p=shares)
    X = rng.normal(size=(len(shares), columns))[y] * apart + rng.normal(size=(len(y), columns))
    return Problem(X_train=X[:rows], y_train=y[:rows], X_test=X[rows:], sizes=np.array(sizes), balanced=True)


def linear(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 50, columns)) + rng.normal(size=(rows + 50, 1))
    return X[:rows], 1000 + X[:rows, :8].sum(axis=1) + 2 * rng.normal(size=rows), X[rows:]


@pytest.mark.parametrize(
    "problem",
    [
        pytest.param(uneven(90, 400, [0.7, 0.2, 0.1], 0.3, [5, 40, 400]), id="wide"),
        pytest.param(uneven(400, 20, [0.95, 0.05], 0.3, [2, 5, 20]), id="rare"),
        pytest.param(uneven(1500, 20, [0.97, 0.03], 0.2, [3, 20]), id="tall, rare and overlapping"),
        pytest.param(uneven(1200, 30, [0.6, 0.3, 0.09, 0.01], 0.6, [5, 30]), id="tall with four classes"),
    ],
)
def test_the_weighted_svm_gives_the_labels_and_scores_of_svc(problem):
    found = SVM.predict(problem)
    for step, size in enumerate(problem.sizes):
        model = SVC(kernel="linear", class_weight="balanced").fit(problem.X_train[:, :size], problem.y_train)
        assert (found.values[step, 0] == model.predict(problem.X_test[:, :size])).mean() >= 0.998
        expected = model.decision_function(problem.X_test[:, :size])
        if expected.ndim == 1:
            assert (
                np.corrcoef(expected.argsort().argsort(), found.scores[step, :, 1].argsort().argsort())[0, 1]
                > 0.9999
            )
        else:
            assert np.isclose(found.scores[step], expected, atol=0.01).mean() >= 0.998


def test_weighted_knn_divides_the_votes_of_scikit_learn_by_the_class_shares():
    problem = uneven(500, 10, [0.8, 0.15, 0.05], 0.6, [2, 10])
    found = KNN.predict(problem)
    for step, size in enumerate(problem.sizes):
        model = KNeighborsClassifier().fit(problem.X_train[:, :size], problem.y_train)
        votes = model.predict_proba(problem.X_test[:, :size]) / np.bincount(problem.y_train)
        np.testing.assert_allclose(found.scores[step], votes / votes.sum(axis=1, keepdims=True))
        np.testing.assert_array_equal(found.values[step, 0], votes.argmax(axis=1))


def test_knn_regression_gives_the_means_of_scikit_learn():
    X, y, X_test = linear(300, 12)
    found = fsbench.predict_curve(X, y, X_test, range(12), [1, 12], "knn", [1, 5])
    expected = [
        [KNeighborsRegressor(k).fit(X[:, :size], y).predict(X_test[:, :size]) for k in (1, 5)]
        for size in (1, 12)
    ]
    np.testing.assert_allclose(found, expected)


def test_knn_regression_shares_the_last_place_among_tied_rows():
    found = fsbench.predict_curve([[0], [1], [-1], [5]], [10.5, 2, 4, 99], [[0]], [0], [1], "knn", 2)
    assert found.tolist() == [[(10.5 + 3) / 2]]


@pytest.mark.parametrize(
    ("rows", "columns", "sizes"),
    [(1200, 30, [1, 8, 30]), (40, 300, [5, 38, 39, 40, 41, 300]), (30, 100, [50, 100])],
)
def test_ridge_gives_the_predictions_of_ridgecv(rows, columns, sizes):
    X, y, X_test = linear(rows, columns)
    X[:, 3], X[:, 4] = X[:, 2], 7.0
    expected = [RidgeCV(PENALTIES).fit(X[:, :size], y).predict(X_test[:, :size]) for size in sizes]
    found = fsbench.predict_curve(X + 1e6, y, X_test + 1e6, range(columns), sizes, "ridge")
    np.testing.assert_allclose(found, expected, atol=1e-5, rtol=0)


def with_code(rows, columns, where, code):
    """Return training rows, classes and test rows, with a code such as 9999999999 in the first column."""
    y = np.arange(rows + 60) % 2
    X = np.random.default_rng(0).normal(size=(len(y), columns)) + y[:, None]
    chosen = {
        "six rows": slice(6),
        "half of all": np.arange(len(y)) % 4 < 2,
        "test rows": slice(rows, rows + 20),
    }
    X[chosen[where], 0] = code
    return X[:rows], y[:rows], X[rows:]


PLACES = ["six rows", "half of all", "test rows"]
CODES = [1e6, 9999999999, -1e12]


@pytest.mark.parametrize("code", [*CODES, 1e100])
@pytest.mark.parametrize("where", PLACES)
def test_knn_finds_the_exact_neighbours_beside_huge_cells(where, code):
    X, y, X_test = with_code(40, 4, where, code)
    exact, exact_test = (np.vectorize(Fraction)(rows) for rows in (X, X_test))
    nearest = [((exact - row) ** 2).sum(axis=1).argsort()[:5] for row in exact_test]
    found = fsbench.predict_curve(X, y, X_test, range(4), [2, 4], "knn")[1]
    np.testing.assert_array_equal(found, y[np.array(nearest)].sum(axis=1) >= 3)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize(("rows", "columns"), [(40, 60), (300, 8), (700, 8)])
def test_the_svm_is_no_more_troubled_by_a_huge_cell_than_by_a_large_one(rows, columns, where, code):
    # SVC itself does not converge on huge training cells.
    X, y, X_test = with_code(rows, columns, where, code if where == "test rows" else np.sign(code) * 50)
    expected = SVC(kernel="linear").fit(X, y).predict(X_test)
    found = fsbench.predict_curve(*with_code(rows, columns, where, code), range(columns), [3, columns])[1]
    assert (found != expected).sum() <= 1


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize(("rows", "columns"), [(40, 60), (300, 8)])
def test_ridge_agrees_with_an_svd_beside_huge_cells(rows, columns, where, code):
    X, classes, X_test = with_code(rows, columns, where, code)
    y = X[:, 1:4].sum(axis=1) + classes
    expected = RidgeCV(PENALTIES, gcv_mode="svd").fit(X, y).predict(X_test)
    found = fsbench.predict_curve(X, y, X_test, range(columns), [3, columns], "ridge")[1]
    np.testing.assert_allclose(found, expected, rtol=0.01, atol=0.01)
