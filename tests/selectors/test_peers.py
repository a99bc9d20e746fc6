"""Selectors against the packages that people use for them. record_peers.py made the stored answers."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom, false_discovery_control, zscore
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.linear_model import LogisticRegression

import fsbench
from fsbench_plugins.selectors.boruta import _are_significant, _with_shadows
from fsbench_plugins.selectors.lassonet.network import SkipNetwork

pytestmark = pytest.mark.filterwarnings("error")

PEERS = dict(np.load(Path(__file__).with_name("peers.npz")))
both_tasks = pytest.mark.parametrize("task", ["classification", "regression"])


@both_tasks
def test_hsic_lasso_has_pyhsiclassos_weights_on_the_same_blocks(monkeypatch, task):
    monkeypatch.setattr("fsbench_plugins.selectors.hsic_lasso._blocks", lambda *_: PEERS["hsic_blocks"])
    ranking = fsbench.rank("hsic-lasso", PEERS["hsic_X"], PEERS[f"hsic_{task}_y"], k=8)
    expected = PEERS[f"hsic_{task}_weights"]
    np.testing.assert_allclose(ranking.details["weights"], expected, atol=1e-4)
    assert set(ranking.order[:8]) == set(np.flatnonzero(expected > 1e-6))


def test_hsic_lasso_says_when_it_leaves_out_blocks(monkeypatch):
    monkeypatch.setattr("fsbench_plugins.selectors.hsic_lasso.MAX_BLOCKS", 30)
    ranking = fsbench.rank("hsic-lasso", PEERS["X"], PEERS["regression_y"])
    assert ranking.order[0] == 2
    assert "some of the blocks" in ranking.notes[0]


@pytest.mark.parametrize(("dense_rows", "tolerance"), [(600, 1e-9), (0, 1e-2)])
def test_mcfs_has_scikit_features_weights(monkeypatch, dense_rows, tolerance):
    monkeypatch.setattr("fsbench_plugins.selectors.mcfs.DENSE_ROWS", dense_rows)
    expected = np.abs(PEERS["mcfs_weights"]).max(axis=1)
    scores = fsbench.rank("mcfs", PEERS["mcfs_X"], np.arange(120) % 3, k=6).scores
    np.testing.assert_allclose(scores, expected, atol=tolerance * expected.max())


@both_tasks
def test_boruta_chooses_borutapys_set(task):
    ranking = fsbench.rank("boruta", PEERS["X"], PEERS[f"{task}_y"])
    assert set(ranking.order[: ranking.selected]) == set(np.flatnonzero(PEERS[f"boruta_{task}"]))


@both_tasks
def test_boruta_chooses_next_to_nothing_of_noise(task):
    noise = np.random.default_rng(1).normal(size=(400, 40))
    assert fsbench.rank("boruta", noise, PEERS[f"{task}_y"]).selected <= 2


@pytest.mark.parametrize("trials", [1, 8, 12, 30])
def test_borutas_test_is_binomial_with_both_corrections(trials):
    hits = np.random.default_rng(0).binomial(trials, np.linspace(0, 1, 200) ** 8)
    p_values = binom.sf(hits - 1, trials, 0.5)
    expected = (false_discovery_control(p_values) <= 0.05) & (p_values <= 0.05 / trials)
    assert np.array_equal(_are_significant(hits, trials, 0.05), expected)


@both_tasks
def test_lassonet_keeps_longest_what_the_authors_package_does(task):
    order = fsbench.rank("lassonet", PEERS["X"], PEERS[f"{task}_y"]).order
    assert set(order[:4]) == set(np.argsort(-PEERS[f"lassonet_{task}"])[:4]) == {0, 1, 2, 3}


def test_lassonets_proximal_step_is_the_authors():
    network = SkipNetwork(40, 10, 3, np.random.default_rng(0))
    network.first[:] = PEERS["prox_before"]
    norms = network.shrink(threshold=1, hierarchy=2)
    assert 0 < np.count_nonzero(norms) < 40
    np.testing.assert_allclose(network.first, PEERS["prox_after"], atol=1e-5)


@pytest.mark.parametrize("outputs", [1, 3])
def test_lassonets_gradients_are_those_of_its_loss(outputs):
    rng = np.random.default_rng(0)
    network = SkipNetwork(5, 4, outputs, rng)
    Z, targets, weights = rng.normal(size=(9, 5)), np.eye(3)[np.arange(9) % 3, :outputs], rng.random(9)

    def loss(first, hidden_bias, second, output_bias):
        values = np.maximum(Z @ first[:, :4] + hidden_bias, 0) @ second + Z @ first[:, 4:] + output_bias
        if outputs == 1:
            return weights @ np.square(values - targets)[:, 0] / 2
        return weights @ (np.log(np.exp(values).sum(axis=1)) - (values * targets).sum(axis=1))

    for place, gradient in enumerate(network.gradients(Z, targets, weights)):
        change, moved = 1e-7 * rng.normal(size=gradient.shape), list(network.parameters)
        moved[place] = moved[place] + change
        assert loss(*moved) - loss(*network.parameters) == pytest.approx(np.vdot(gradient, change), rel=1e-4)


@pytest.mark.parametrize("neighbors", [1, 3, 10])
@pytest.mark.parametrize(
    ("task", "peer"), [("classification", mutual_info_classif), ("regression", mutual_info_regression)]
)
def test_knn_mi_is_scikit_learns(task, peer, neighbors):
    X, y = PEERS["X"] + np.random.default_rng(0).normal(size=(400, 12)) / 100, PEERS[f"{task}_y"].copy()
    X[:, 4], X[:, 5] = X[:, 2] > 0, np.clip(X[:, 3].round(), -1, 1)
    if task == "classification":
        # In a level of few rows scikit-learn finds distances from squares, and rounding moves its counts.
        y[:30], y[30] = 2, 3
    expected = peer(X, y, discrete_features=[4, 5], n_neighbors=neighbors, random_state=0)
    scores = fsbench.rank("knn-mi", X, y, neighbors=neighbors).scores
    np.testing.assert_allclose(np.maximum(scores, 0), expected, atol=1e-9)


def test_elastic_net_is_scikit_learns_logistic_model_for_each_class():
    X, y = PEERS["hsic_X"], PEERS["hsic_classification_y"]
    Z, squares = zscore(X), 0
    for member in np.eye(3)[y].T:
        l1 = 0.2 * np.abs((member - member.mean()) @ Z).max()
        model = LogisticRegression(C=0.5 / l1, l1_ratio=0.5, solver="saga", tol=1e-7, max_iter=10_000)
        squares += model.fit(Z, member).coef_[0] ** 2
    scores = fsbench.rank("elastic-net", X, y, penalty=0.2).scores
    np.testing.assert_allclose(np.maximum(scores, 0), np.sqrt(squares), atol=0.002)


@both_tasks
def test_boosting_is_lightgbms_gain_or_treeshap(task):
    lightgbm = pytest.importorskip("lightgbm")
    X, y = PEERS["X"], PEERS[f"{task}_y"]
    estimator = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    model = estimator(num_leaves=16, max_bin=40, min_data_in_bin=1, min_split_gain=1e-3, n_jobs=1, verbose=-1)
    booster = model.fit(zscore(X), zscore(y) if task == "regression" else y).booster_
    shap = np.abs(booster.predict(zscore(X), pred_contrib=True, num_threads=1))[:, :-1].mean(axis=0)
    for importance, expected in ("gain", booster.feature_importance("gain")), ("shap", shap):
        np.testing.assert_allclose(
            fsbench.rank("boosting", X, y, importance=importance).scores, expected, rtol=1e-3
        )


@pytest.mark.parametrize("alive", [[1, 3], list(range(40))])
def test_borutas_shadows_are_even_and_independent_shuffles(alive):
    X, rng = np.arange(3)[:, None] + 10.0 * np.arange(40), np.random.default_rng(0)
    tables = np.array([_with_shadows(X, np.array(alive), rng) for _ in range(600)])
    assert (tables[:, :, : len(alive)] == X[:, alive]).all()
    shadows = tables[:, :, len(alive) :]
    assert (
        shadows.shape[2] >= 5
        and (np.sort(shadows, axis=1) == np.resize(alive, shadows.shape[2]) * 10 + X[:, :1]).all()
    )
    orders = 3 * (shadows[:, 0] % 10) + shadows[:, 1] % 10
    shares = np.unique(orders, return_counts=True)[1] / orders.size
    np.testing.assert_allclose(shares, [1 / 6] * 6, atol=0.02)
    assert (orders[:, 0] == orders[:, -1]).mean() == pytest.approx(1 / 6, abs=0.05)
