"""The regression forms, each against its definition written plainly or another library."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.feature_selection import RFE, f_regression
from sklearn.linear_model import ElasticNet, LassoLars
from sklearn.svm import LinearSVR

import fsbench
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

pytestmark = pytest.mark.filterwarnings("error")


def table(n=120, d=14):
    rng = np.random.default_rng(7)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) / 2
    return X, 50 + X[:, :6] @ [3, -2, 2, 1, -1, 0.5] + rng.normal(size=n)


@pytest.mark.parametrize(
    "name", [one.name for one in installed().all(Selector) if "regression" in one.tasks and not one.obstacle]
)
def test_a_regression_form_finds_the_signal_whatever_the_units_of_the_target(name):
    X = np.random.default_rng(0).normal(size=(300, 12))
    y = X[:, 3] - X[:, 8] + X[:, 10] + np.random.default_rng(1).normal(size=300) / 3
    for target in y, 1e9 + 1e3 * y, -1e-60 * y:
        ranking = fsbench.rank(name, X, target, task="regression")
        assert set(ranking.order[:3]) == {3, 8, 10}
        assert ranking.notes == ()


def test_fisher_is_the_f_test():
    X, y = table()
    np.testing.assert_allclose(fsbench.rank("fisher", X, y).scores * 118, f_regression(X, y)[0], rtol=1e-9)


def test_mrmr_is_f_over_mean_correlation():
    X, y = table(d=40)
    f, correlations = f_regression(X, y)[0], np.maximum(np.abs(np.corrcoef(X.T)), 0.001)
    order = fsbench.rank("mrmr", X, y).order
    assert order[0] == f.argmax()
    for place in range(1, 40):
        merits = f[order[place:]] / correlations[order[place:]][:, order[:place]].mean(axis=1)
        assert merits.argmax() == 0


def test_mrmr_by_information_cuts_the_target_into_fifths():
    X, y = table()
    found, expected = (fsbench.rank("mrmr:criterion=mi", X, one) for one in (y, y.argsort().argsort() // 24))
    assert np.array_equal(found.order, expected.order)


@pytest.mark.parametrize("cells", [2**24, 5000])
def test_relieff_is_rrelieff(monkeypatch, cells):
    monkeypatch.setattr("fsbench_plugins.selectors.relieff.BLOCK_CELLS", cells)
    X, y = table()
    U = X / np.ptp(X, axis=0)
    nearest = cdist(U, U, "cityblock").argsort(axis=1)[:, 1:11]
    by_target, by_column = np.abs(y[:, None] - y[nearest]) / np.ptp(y), np.abs(U[:, None] - U[nearest])
    target, column = by_target.sum() / 10, by_column.sum(axis=(0, 1)) / 10
    both = np.einsum("ik,ikj->j", by_target, by_column) / 10
    expected = both / target - (column - both) / (len(y) - target)
    np.testing.assert_allclose(fsbench.rank("relieff", X, y).scores, expected, atol=1e-12)


@pytest.mark.parametrize("gram_columns", [512, 0])
@pytest.mark.parametrize("d", [14, 300])
@pytest.mark.parametrize(("name", "l1_ratio"), [("lasso", 1), ("elastic-net", 0.5)])
def test_the_penalized_weights_are_scikit_learns(monkeypatch, name, l1_ratio, d, gram_columns):
    monkeypatch.setattr("fsbench_plugins.shared.proximal_newton.MAX_GRAM_COLUMNS", gram_columns)
    X, y = table(d=d)
    Z, target = zscore(X), zscore(y)
    l1 = 0.05 * np.abs(target @ Z).max() / len(y)
    model = ElasticNet(l1 / l1_ratio, l1_ratio=l1_ratio, tol=1e-10).fit(Z, target)
    pulls = np.abs((target - model.predict(Z)) @ Z) / len(y) / l1
    expected = np.where(model.coef_ != 0, np.abs(model.coef_), pulls - 1)
    np.testing.assert_allclose(fsbench.rank(name, X, y).scores, expected, atol=0.003)


class CostPerColumn(LinearSVR):
    def fit(self, X, y):
        self.C = 10 / X.shape[1]
        return super().fit(X, y)


@pytest.mark.parametrize("shape", [(120, 14), (20, 30)])
def test_svm_rfe_is_scikit_learns_elimination(shape):
    X, y = table(*shape)
    model = CostPerColumn(
        epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, tol=1e-12, intercept_scaling=100
    )
    expected = RFE(model, n_features_to_select=1).fit(zscore(X), zscore(y)).ranking_.argsort()
    assert np.array_equal(fsbench.rank("svm-rfe", X, y, step=0).order, expected)


def test_the_lasso_reaches_its_optimum_on_columns_as_alike_as_a_spectrums():
    rng = np.random.default_rng(0)
    waves = np.cos(np.outer(np.arange(8), np.linspace(0, 3, 100))) * 0.3 ** np.arange(8)[:, None]
    X = rng.normal(size=(200, 8)) @ waves
    Z, target = zscore(X), zscore(X[:, 40] - X[:, 10] + 0.01 * rng.normal(size=200))
    expected = np.abs(LassoLars(0.05 * np.abs(target @ Z).max() / 200).fit(Z, target).coef_)
    np.testing.assert_allclose(np.maximum(fsbench.rank("lasso", X, target).scores, 0), expected, atol=0.1)
