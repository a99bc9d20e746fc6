"""The selectors that have no oracle, each against its definition written plainly or another library."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.svm import SVC

import fsbench

pytestmark = pytest.mark.filterwarnings("error")


def table(n=90, d=14, classes=3):
    rng = np.random.default_rng(5)
    y = rng.integers(classes, size=n)
    shared = rng.normal(size=(n, 3)) @ rng.normal(size=(3, d))
    return rng.normal(size=(n, d)) + shared / 2 + rng.normal(size=(classes, d))[y] / 2, y


def greedy(relevance, merit, k):
    chosen = [int(np.argmax(relevance))]
    while len(chosen) < k:
        chosen.append(
            max((j for j in range(len(relevance)) if j not in chosen), key=lambda j: merit(j, chosen))
        )
    return chosen


@pytest.mark.parametrize("stored", [2**24, 100])
def test_mrmr_is_f_over_mean_correlation(monkeypatch, stored):
    monkeypatch.setattr("fsbench_plugins.shared.gram.STORED_VALUES", stored)
    X, y = table(d=70)
    f, correlations = f_classif(X, y)[0], np.maximum(np.abs(np.corrcoef(X.T)), 0.001)
    expected = greedy(f, lambda j, chosen: f[j] / correlations[j, chosen].mean(), 70)
    assert list(fsbench.rank("mrmr", X, y).order) == expected


def test_mrmr_may_take_a_copy_of_a_strong_column_where_cmim_does_not():
    X, y = table()
    X[:, 0] = X[:, 1] = X[:, 0] + 20 * (y == 0)
    assert set(fsbench.rank("mrmr", X, y).order[:2]) == {0, 1}
    assert set(fsbench.rank("cmim", X, y).order[:2]) != {0, 1}


@pytest.mark.parametrize("spec", ["mrmr:criterion=mi", "jmi", "cmim"])
def test_information_criteria_on_equal_frequency_bins(spec):
    X, y = table(d=9)
    codes = X.argsort(axis=0).argsort(axis=0).T // 30
    relevance = [mutual_info_score(column, y) for column in codes]

    def joint(j, s):
        return mutual_info_score(3 * codes[j] + codes[s], y)

    merits = {
        "mrmr:criterion=mi": lambda j, S: (
            relevance[j] - np.mean([mutual_info_score(codes[j], codes[s]) for s in S])
        ),
        "jmi": lambda j, S: sum(joint(j, s) for s in S),
        "cmim": lambda j, S: min(joint(j, s) - relevance[s] for s in S),
    }
    assert list(fsbench.rank(spec, X, y, k=6).order[:6]) == greedy(relevance, merits[spec], 6)


@pytest.mark.parametrize("name", ["jmi", "cmim"])
def test_a_partner_in_an_interaction_beats_a_copy(name):
    rng = np.random.default_rng(0)
    first, second = rng.random(600) < 0.5, rng.random(600) < 0.3
    X = np.column_stack([first, first, rng.random(600) < 0.5, second])
    assert list(fsbench.rank(name, X, first ^ second, k=2).order[:2]) == [0, 3]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("bins", [2, 3, 4])
def test_binning_keeps_the_rare_values_of_a_sparse_column(sign, bins):
    y = np.arange(200) < 10
    counts = np.where(y, np.arange(200) + 1, 0)
    X = np.column_stack([np.random.default_rng(0).normal(size=200) + y, sign * counts])
    assert fsbench.rank("jmi", X, y, k=1, bins=bins).order[0] == 1


def test_variance():
    X, _ = table()
    np.testing.assert_allclose(fsbench.rank("variance", X + 1e6).scores, X.var(axis=0), rtol=1e-8)


def test_laplacian_is_the_papers_formula():
    X, _ = table(n=1100, d=6)
    Z = zscore(X)
    squares = cdist(Z, Z, "sqeuclidean")
    linked = np.zeros(squares.shape, dtype=bool)
    np.put_along_axis(linked, squares.argsort(axis=1)[:, 1:6], True, axis=1)
    linked |= linked.T
    S = linked * np.exp(-squares / squares[linked].mean())
    D = np.diag(S.sum(axis=1))
    F = X - D.diagonal() @ X / D.sum()
    expected = np.diag(F.T @ (D - S) @ F) / np.diag(F.T @ D @ F)
    np.testing.assert_allclose(1 - fsbench.rank("laplacian", X).scores, expected, rtol=1e-9)


def test_lasso_is_the_whole_fit_and_its_tail_is_the_gradient(monkeypatch):
    monkeypatch.setattr("fsbench_plugins.shared.proximal_newton.FIRST_COLUMNS", 4)
    X, _ = table(n=80, d=30)
    y = (X[:, :4].sum(axis=1) > np.median(X[:, :4].sum(axis=1))).astype(int)
    Z = zscore(X)
    strength = 0.2 * np.abs((y - 0.5) @ Z).max()
    model = LogisticRegression(C=1 / strength, l1_ratio=1, solver="saga", tol=1e-9, max_iter=10_000).fit(Z, y)
    pull = np.abs((y - model.predict_proba(Z)[:, 1]) @ Z) / strength
    expected = np.where(model.coef_[0] != 0, np.abs(model.coef_[0]), pull - 1)
    assert 3 < (expected > 0).sum() < 15
    np.testing.assert_allclose(fsbench.rank("lasso", X, y, penalty=0.2).scores, expected, atol=0.002)


class CostPerColumn(SVC):
    def fit(self, X, y):
        self.C = 10 / X.shape[1]
        return super().fit(X, y)


@pytest.mark.parametrize("classes", [2, 4])
def test_svm_rfe_is_scikit_learns_elimination(classes):
    X, y = table(classes=classes)
    model = CostPerColumn(kernel="linear", class_weight="balanced")
    expected = RFE(model, n_features_to_select=1).fit(zscore(X), y).ranking_.argsort()
    assert np.array_equal(fsbench.rank("svm-rfe", X, y, step=0).order, expected)


def test_forest_finds_an_interaction_at_any_scale():
    X = np.random.default_rng(0).normal(size=(300, 6))
    y = X[:, 1] * X[:, 4] > 0
    ranking = fsbench.rank("forest", X * [1, 1e-30, 1, 1, 1, 1] + [0, 0, 0, 0, 1e10, 0], y, trees=40)
    assert set(ranking.order[:2]) == {1, 4}
    assert ranking.scores.sum() == pytest.approx(1)


def test_forest_orders_unused_columns_by_fisher_score():
    X, y = table(n=20, d=60)
    ranking = fsbench.rank("forest", X, y, trees=2)
    unused = ranking.order[ranking.scores[ranking.order] == 0]
    assert len(unused) > 30
    assert (np.diff(f_classif(X, y)[0][unused]) <= 0).all()


@pytest.mark.parametrize(
    ("name", "module"), [("lasso", "shared.penalized"), ("svm-rfe", "selectors.svm_rfe")]
)
def test_a_sample_of_many_rows_keeps_a_rare_class_and_is_reported(monkeypatch, name, module):
    monkeypatch.setattr(f"fsbench_plugins.{module}.MAX_ROWS", 40)
    y = np.arange(2000) < 3
    X = np.random.default_rng(0).normal(size=(2000, 5))
    X[y, 3] += 8
    ranking = fsbench.rank(name, X, y)
    assert ranking.order[0] == 3
    assert "seeded sample" in ranking.notes[0]
