"""The least-angle path that MCFS and HSIC Lasso share."""

import numpy as np
import pytest
from scipy.optimize import nnls

from fsbench_plugins.shared.gram import GramRows
from fsbench_plugins.shared.lars import least_angle


def problem(seed):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(40, 25)) + 2 * rng.normal(size=(40, 3)) @ rng.random((3, 25))
    return Z, Z @ rng.normal(0.3, 1, size=25) + rng.normal(size=40)


def test_the_non_negative_path_ends_at_non_negative_least_squares_though_columns_leave():
    departures = 0
    for Z, target in map(problem, range(20)):
        end = least_angle(GramRows(Z), target @ Z, 25, positive=True)
        np.testing.assert_allclose(end.weights, nnls(Z, target)[0], atol=1e-7)
        departures += len(end.entered) - np.count_nonzero(end.weights)
    assert departures > 5


@pytest.mark.parametrize("size", [1, 7, 20])
def test_the_active_columns_share_the_largest_correlation_with_the_residual(size):
    Z, target = problem(0)
    weights = least_angle(GramRows(Z), target @ Z, size).weights
    correlations = np.abs((target - Z @ weights) @ Z)
    assert np.count_nonzero(weights) == size
    np.testing.assert_allclose(correlations[weights != 0], correlations.max())


def test_copies_do_not_stop_the_path_short_of_least_squares():
    Z, target = problem(1)
    doubled = np.hstack([Z, -Z])
    weights = least_angle(GramRows(doubled), target @ doubled, 50).weights
    np.testing.assert_allclose(doubled @ weights, Z @ np.linalg.lstsq(Z, target)[0], atol=1e-6)


def test_a_column_that_leaves_costs_no_pass_over_the_table():
    for Z, target in map(problem, range(20)):
        gram, asked = GramRows(Z), []
        gram.row = lambda column, promise, Z=Z, asked=asked: asked.append(column) or Z[:, column] @ Z
        end = least_angle(gram, target @ Z, 25, positive=True)
        assert len(asked) <= len(end.entered) + 3, "only a column that comes back is asked for twice"
