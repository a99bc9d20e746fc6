"""Sieve on tables whose relevant columns are known, and its two views against their definitions."""

import numpy as np
import pytest
from scipy.special import softmax

import fsbench
from fsbench_plugins.selectors.sieve.linear import Discriminant, PairWeights
from fsbench_plugins.selectors.sieve.neighbours import Neighbours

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


def small_columns():
    y = np.repeat([0, 1, 2], [10, 20, 30])
    return (noise(8, 60) + noise(8, 3)[:, y]).astype(np.float32), y


def test_the_neighbour_view_is_its_definition():
    columns, y = small_columns()
    squares = (columns[:, :, None] - columns[:, None, :]).astype(float) ** 2
    distances = squares[:3].sum(axis=0)
    widths = 0.5 * np.sqrt(distances.var(axis=1, keepdims=True) + 8)

    def likelihood(distances):
        picks = softmax(np.where(np.eye(60), -np.inf, -distances / widths), axis=1)
        return np.average(
            np.log((picks * (y[:, None] == y)).sum(axis=1) + 0.05), weights=1 / np.bincount(y)[y]
        )

    view = Neighbours(columns, y, np.random.default_rng(0))
    base = likelihood(distances)
    assert view.fit(np.arange(3)) == pytest.approx(base, abs=1e-5)
    slopes = [(likelihood(distances + 1e-6 * square) - base) / 1e-6 for square in squares]
    np.testing.assert_allclose(view.slopes(np.arange(8)), slopes, atol=1e-4)
    gains = [likelihood(distances + widths * 8 * np.log1p(square / widths / 8)) - base for square in squares]
    np.testing.assert_allclose(view.gains(np.arange(8)), gains, atol=1e-4)


def test_the_linear_view_adds_a_column_as_a_refit_would():
    columns, y = small_columns()
    view = Discriminant(columns, y, np.random.default_rng(0))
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
        return PairWeights(columns, y, np.random.default_rng(0)).importance(np.arange(8))

    expected = importance()
    monkeypatch.setattr("fsbench_plugins.selectors.sieve.linear.MAX_SYSTEM", 4)
    monkeypatch.setattr("fsbench_plugins.selectors.sieve.linear.even_sample", lambda y, *_: np.arange(len(y)))
    np.testing.assert_allclose(importance(), expected, rtol=1e-3)
