"""scikit-learn estimators as learners."""

import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier, ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

import fsbench
from fsbench.core.seeding import make_repeatable
from fsbench.learners.contract import Problem

X = np.random.default_rng(0).normal(size=(120, 4)) + 3
QUANTITY = X[:, 0] + X[:, 3] - 6
CLASSES = (QUANTITY > 0).astype(int)


def predictions(make, y):
    learner = fsbench.classifier(name="mine")(lambda: make()).fsbench_plugin
    return learner.predict(Problem(X_train=X[:80], y_train=y[:80], X_test=X[80:], sizes=np.array([1, 4])))


@pytest.mark.parametrize(
    ("declare", "make", "y"),
    [
        (fsbench.classifier, lambda: ExtraTreeClassifier(), CLASSES),
        (fsbench.classifier, lambda: make_pipeline(StandardScaler(), ExtraTreeClassifier()), CLASSES),
        (fsbench.regressor, lambda: ExtraTreesRegressor(2), QUANTITY),
    ],
)
def test_an_unseeded_estimator_follows_the_seed(declare, make, y):
    learner = declare(name="mine")(make)
    first, again, other = (
        fsbench.predict_curve(X[:80], y[:80], X[80:], range(4), [2, 4], learner, seed=seed)
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_own_seeds_stay_and_threads_and_splitters_are_set():
    search = GridSearchCV(BaggingClassifier(random_state=7, n_jobs=-1), {}, cv=ShuffleSplit(), n_jobs=4)
    make_repeatable(search, 3)
    assert (search.estimator.random_state, search.cv.random_state) == (7, 3)
    assert (search.n_jobs, search.estimator.n_jobs) == (1, 1)


@pytest.mark.parametrize("make", [GaussianNB, RidgeClassifier])
@pytest.mark.parametrize("y", [CLASSES, np.digitize(QUANTITY, [-1, 1])], ids=["two", "three"])
def test_scores_come_from_probabilities_or_decision_values(make, y):
    found = predictions(make, y)
    np.testing.assert_array_equal(found.values[1, 0], make().fit(X[:80], y[:80]).predict(X[80:]))
    np.testing.assert_array_equal(found.scores.argmax(axis=2), found.values[:, 0])


def test_an_object_with_only_fit_and_predict_has_no_scores():
    class Threshold:
        def fit(self, X, y):
            return self

        def predict(self, X):
            return X[:, 0] > 3

    found = predictions(Threshold, CLASSES)
    assert found.scores is None
    np.testing.assert_array_equal(found.values[0, 0], X[80:, 0] > 3)


def test_an_estimator_that_scales_in_place_changes_nobody_elses_rows():
    before = X.copy()
    found = predictions(lambda: make_pipeline(StandardScaler(copy=False), LogisticRegression()), CLASSES)
    np.testing.assert_array_equal(X, before)
    np.testing.assert_array_equal(found.scores.argmax(axis=2), found.values[:, 0])


def test_a_fold_with_one_class_is_not_given_to_the_estimator():
    assert not predictions(LogisticRegression, np.zeros(120, dtype=int)).values.any()


def test_a_regressor_makes_the_task_regression():
    learner = fsbench.regressor(name="least squares")(lambda: LinearRegression())
    found = fsbench.predict_curve(X, CLASSES, X, range(4), [4], learner)
    np.testing.assert_allclose(found[0], LinearRegression().fit(X, CLASSES).predict(X))
