"""Wrapped scikit-learn methods that take a numeric target, or choose how many columns to keep."""

from functools import partial

import numpy as np
import pytest
from sklearn import feature_selection as selection
from sklearn.base import clone
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.tree import DecisionTreeRegressor

import fsbench

X = scale(np.random.default_rng(0).normal(size=(120, 7)))
Y = 2 * X[:, 1] - X[:, 4] + X[:, 5] + np.random.default_rng(1).normal(size=120) / 2


@pytest.mark.parametrize(
    "method",
    [
        selection.f_regression,
        partial(selection.mutual_info_regression, n_neighbors=5),
        selection.SelectKBest(selection.f_regression),
        Lasso(0.1),
        selection.RFE(LinearRegression()),
        make_pipeline(StandardScaler(), DecisionTreeRegressor()),
    ],
)
def test_a_regression_method_gets_the_numeric_target_and_still_runs_on_classes(method):
    wrapped = fsbench.wrap(method)
    ranking = fsbench.rank(wrapped, X, Y)
    assert (ranking.order[0], ranking.notes, ranking.selected) == (1, (), None)
    assert fsbench.rank(wrapped, X, np.digitize(Y, [-1, 1])).order[0] == 1


def test_f_regression_gives_its_own_scores():
    scores = fsbench.rank(fsbench.wrap(selection.f_regression), X, Y).scores
    np.testing.assert_allclose(scores, selection.f_regression(X, Y)[0])


@pytest.mark.parametrize("method", [selection.f_classif, selection.RFE(LogisticRegression())])
def test_a_classification_method_gets_quantile_classes(method):
    assert "quantiles" in fsbench.rank(fsbench.wrap(method), X, Y).notes[0]


@pytest.mark.parametrize(
    "method",
    [
        selection.SelectFdr(selection.f_regression),
        selection.SelectFpr(selection.f_regression, alpha=1e-300),
        selection.SelectFromModel(Lasso(0.2)),
        selection.RFECV(LinearRegression(), cv=3),
        selection.SequentialFeatureSelector(LinearRegression(), tol=0.02, cv=3),
    ],
)
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_selector_that_chooses_its_size_reports_its_own_set(method, in_pipeline):
    expected = clone(method).fit(X, Y).get_support(indices=True) + 1
    wrapped = fsbench.wrap(make_pipeline(StandardScaler(), method) if in_pipeline else method)
    ranking = fsbench.rank(wrapped, np.insert(X, 0, 3, axis=1), Y)
    assert ranking.selected == len(expected)
    assert set(ranking.order[: ranking.selected]) == set(expected)
