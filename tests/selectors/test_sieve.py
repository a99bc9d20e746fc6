"""Sieve on tables whose relevant columns are known, and its views against their definitions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax

import fsbench
from fsbench.data.target import TASKS
from fsbench_plugins.selectors.sieve.linear import Discriminant, LeastSquares, LinearWeights
from fsbench_plugins.selectors.sieve.neighbours import Neighbours
from fsbench_plugins.selectors.sieve.table import Prepared
from fsbench_plugins.selectors.sieve.trees import Stumps

pytestmark = pytest.mark.filterwarnings("error")


def noise(n, d):
    return np.random.default_rng(7).normal(size=(n, d))


def best(X, y, k):
    return set(fsbench.rank("sieve", X, y).order[:k].tolist())


@pytest.mark.parametrize("shape", [(120, 2000), (3100, 12)])
def test_it_finds_a_linear_signal_in_wide_and_tall_tables(shape):
    X, y = noise(*shape), np.arange(shape[0]) % 4
    X[:, [3, 8, 11]] += 2.5 * np.eye(4)[y, :3]
    assert best(X, y, 3) == {3, 8, 11}


def test_it_prefers_new_information_to_copies_of_the_strongest_column():
    X, y = noise(300, 40), np.arange(300) % 2
    X[:, 0] += 1.5 * y
    X[:, 1:10] = X[:, :1] + X[:, 1:10] / 20
    X[:, 30] += 1.1 * y
    assert 30 in best(X, y, 2)


def test_it_finds_a_pair_that_matters_only_together():
    X = noise(400, 100)
    assert best(X, X[:, 20] * X[:, 70] > 0, 2) == {20, 70}


def test_it_finds_the_parity_of_three():
    X = noise(500, 25) > 0
    assert best(X, X[:, 2] ^ X[:, 11] ^ X[:, 19], 3) == {2, 11, 19}


def test_a_rare_class_counts_as_much_as_a_common_one():
    X, y = noise(600, 30), np.where(np.arange(600) < 8, 2, np.arange(600) % 2)
    X[:, :10] += (y == 1)[:, None]
    X[y == 2, 25] += 4
    assert 25 in best(X, y, 2)


def test_wild_rows_and_wrong_labels_do_not_hide_the_signal():
    X, y = noise(200, 150), np.arange(200) % 2
    X[:, [5, 50, 100]] += 1.5 * y[:, None]
    X[:4] *= np.array([[1e6], [1e4], [1e4], [1e4]])
    y[10:20] = 1 - y[10:20]
    assert best(X, y, 3) == {5, 50, 100}


def test_a_class_of_wild_rows_is_kept():
    X, y = noise(200, 20), np.arange(200) < 4
    X[y, :15] += 100
    assert max(best(X, y, 1)) < 15


def markers(task, n=200, d=20):
    """Columns 3, 7 and 11 matter, in that order."""
    X = noise(n, d + 1)
    signal = X[:, [3, 7, 11, d]] @ [3, 2, 1.2, 0.7]
    return X[:, :d], signal if task == "regression" else (signal > 0) * 1


@pytest.mark.parametrize("task", TASKS)
def test_scores_fall_along_the_order_and_set_the_signal_apart(task):
    ranking = fsbench.rank("sieve", *markers(task, d=40))
    scores = ranking.scores[ranking.order]
    assert list(ranking.order[:3]) == [3, 7, 11]
    assert (np.diff(scores) < 0).all()
    assert scores[2] > 2 * scores[3] >= 0


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("d", [12, 150])
@pytest.mark.parametrize("cells", [np.s_[5, 3], np.s_[5:8, 7], np.s_[5]], ids=["cell", "cells", "row"])
@pytest.mark.parametrize("code", [-9999, 1e30])
def test_wild_cells_change_nothing(task, d, cells, code):
    X, y = markers(task, d=d)
    X[cells] = code
    assert list(fsbench.rank("sieve", X, y).order[:3]) == [3, 7, 11]


def test_a_wild_target_changes_nothing():
    X, y = markers("regression")
    y[5] = -9999
    assert list(fsbench.rank("sieve", X, y).order[:3]) == [3, 7, 11]


def test_a_class_of_one_row_is_as_if_the_row_were_absent():
    X, y = markers("classification")
    mistyped = fsbench.rank("sieve", X, np.append(2, y[1:]))
    assert list(mistyped.order[:3]) == [3, 7, 11]
    np.testing.assert_allclose(mistyped.scores, fsbench.rank("sieve", X[1:], y[1:]).scores, atol=0.01)


def test_three_positives_in_a_hundred_are_enough():
    X, y = noise(600, 20), np.arange(600) < 18
    X[:, [3, 7, 11]] += 1.2 * y[:, None]
    assert best(X, y, 3) == {3, 7, 11}


def test_it_finds_what_a_line_cannot_in_a_quantity():
    X = noise(400, 60)
    assert best(X, X[:, 4] * X[:, 9] + np.abs(X[:, 30]) + X[:, 50] / 2, 4) == {4, 9, 30, 50}


@pytest.mark.parametrize("task", TASKS)
def test_it_finds_a_threshold_far_below_a_long_tail(task):
    X = noise(300, 800)
    signal = 2 * (X[:, 40] > -0.5) + X[:, :3].sum(axis=1) / 2
    X[:, 40] = np.exp(8 * X[:, 40])
    assert 40 in best(X, signal if task == "regression" else signal > 1.4, 4)


def test_word_counts_give_one_order_however_they_are_stored():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.poisson(0.02, (200, 1500)).astype(float)
    X[:, [5, 1400]] = rng.poisson(0.02 + 0.6 * y[:, None], (200, 2))
    order = fsbench.rank("sieve", X, y).order
    assert set(order[:2]) == {5, 1400}
    assert np.array_equal(fsbench.rank("sieve", sparse.csr_array(X), y).order, order)


def test_a_category_that_matters_beats_one_of_many_levels_that_does_not():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(noise(400, 5), columns=list("abcde"))
    frame["town"], frame["plan"] = rng.integers(40, size=400).astype(str), rng.choice(list("wxyz"), 400)
    y = frame["c"] / 2 + 2 * frame["plan"].isin(["w", "z"]) + rng.normal(size=400) / 2 > 1
    assert list(fsbench.rank("sieve", frame, y).order[:2]) == [6, 2]


@pytest.mark.slow
def test_a_huge_sparse_table_stays_sparse_and_a_wild_count_hides_no_word():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    words = (rng.random((20_000, 3)) < 0.01 + 0.08 * y[:, None]) * 1.0
    words[0, 1] = 1e6
    X = sparse.hstack([sparse.random_array((20_000, 100_000), density=1e-3, rng=rng), words], format="csr")
    tracemalloc.start()
    found = best(X, y, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {100_000, 100_001, 100_002}
    assert peak < 6e8


def small_columns():
    y = np.repeat([0, 1, 2], [10, 20, 30])
    return (noise(8, 60) + noise(8, 3)[:, y]).astype(np.float32), y


def test_the_neighbour_view_is_its_definition():
    columns, y = small_columns()
    squares = (columns[:, :, None] - columns[:, None, :]).astype(float) ** 2
    distances = squares[:3].sum(axis=0)
    widths = 0.5 * np.sqrt(distances.var(axis=1, keepdims=True) + 8)

    def likelihood(distances):
        picks = softmax(
            np.where(np.eye(60), -np.inf, -distances / widths) - np.log(np.bincount(y)[y]), axis=1
        )
        return np.average(
            np.log((picks * (y[:, None] == y)).sum(axis=1) + 0.05), weights=1 / np.bincount(y)[y]
        )

    view = Neighbours(Prepared(columns, y, "classification"), np.random.default_rng(0))
    base = likelihood(distances)
    assert view.fit(np.arange(3)) == pytest.approx(base, abs=1e-5)
    slopes = [(likelihood(distances + 1e-6 * square) - base) / 1e-6 for square in squares]
    np.testing.assert_allclose(view.slopes(np.arange(8)), slopes, atol=1e-4)
    gains = [likelihood(distances + widths * 8 * np.log1p(square / widths / 8)) - base for square in squares]
    np.testing.assert_allclose(view.gains(np.arange(8)), gains, atol=1e-4)


def test_the_linear_view_adds_a_column_as_a_refit_would():
    columns, y = small_columns()
    view = Discriminant(Prepared(columns, y, "classification"))
    view.fit(np.arange(2))
    means = np.array([columns[:, y == label].mean(axis=1) for label in range(3)])
    covariance = sum(np.cov(columns[:, y == label], bias=True) for label in range(3)) / 3
    covariance += np.eye(8) * np.sqrt(8 / 60) / 2
    temperature = 1 / view.sharpness[5] * np.linalg.inv(covariance[np.ix_([0, 1, 5], [0, 1, 5])])[2, 2]

    def likelihood(kept):
        gaps = columns[kept].T[:, None] - means[:, kept]
        squares = np.vecdot(gaps @ np.linalg.inv(covariance[np.ix_(kept, kept)]), gaps)
        right = softmax(-squares / 2 / temperature, axis=1)[np.arange(60), y]
        return np.average(np.log(right + 0.05), weights=1 / np.bincount(y)[y])

    gains = [likelihood([0, 1, j]) - likelihood([0, 1]) for j in range(2, 8)]
    np.testing.assert_allclose(view.gains(np.arange(2, 8)), gains, atol=1e-4)


def test_the_dual_form_gives_the_weights_of_the_covariance(monkeypatch):
    columns, y = small_columns()

    def importance():
        return LinearWeights(Prepared(columns, y, "classification"), np.random.default_rng(0)).importance(
            np.arange(8)
        )

    expected = importance()
    monkeypatch.setattr("fsbench_plugins.selectors.sieve.linear.MAX_SYSTEM", 4)
    monkeypatch.setattr("fsbench_plugins.selectors.sieve.linear.sample_rows", lambda y, *_: np.arange(len(y)))
    np.testing.assert_allclose(importance(), expected, rtol=1e-3)


def test_the_least_squares_gain_is_that_of_a_refit():
    columns = noise(8, 60) + noise(1, 60) / 2
    columns -= columns.mean(axis=1, keepdims=True)
    y = columns[:5].sum(axis=0)
    view = LeastSquares(Prepared(columns, y, "regression"))
    view.fit(np.arange(2))
    ridge = np.sqrt(8 / 60) / 20

    def loss(kept):
        X = columns[kept].T
        weights = np.linalg.solve(X.T @ X / 60 + ridge * np.eye(len(kept)), X.T @ y / 60)
        return np.mean((y - X @ weights) ** 2) + ridge * weights @ weights

    gains = [loss([0, 1]) - loss([0, 1, j]) for j in range(2, 8)]
    np.testing.assert_allclose(view.gains(np.arange(2, 8)), gains, atol=1e-5)


@pytest.mark.parametrize("task", TASKS)
def test_a_stump_gains_what_the_best_of_all_splits_does(task):
    columns = noise(5, 60).round().astype(np.float32)
    y = columns[0] + noise(6, 60)[5].astype(np.float32)
    if task == "regression":
        residuals, curvature, penalty, share = y / 60, 1 / 60, 20 / 60, 1
    else:  # Two even classes have the gain of logistic boosting, with one logit.
        y = (y > np.median(y)) * 1
        residuals, curvature, penalty, share = (y - 0.5) / 60, 1 / 240, 20 / 60 / 8, 0.5

    def merit(rows):
        return share * residuals[rows].sum() ** 2 / (curvature * rows.sum() + penalty)

    whole = merit(np.full(60, True))
    gains = [max(merit(x <= cut) + merit(x > cut) - whole for cut in x) for x in columns]
    view = Stumps(Prepared(columns, y, task))
    view.fit(np.arange(0))
    np.testing.assert_allclose(view.gains(np.arange(5)), gains, atol=1e-6)
