"""Sparse input gives what its dense copy gives, and stays sparse."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import fsbench
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("name", [one.name for one in installed().all(Selector) if one.sparse]),
]


def counts(task):
    """Rare words, copies, negative values, constants, and a column that is stored in full, far from 0."""
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.choice([0.004, 0.02, 0.3], 400), size=(300, 400)).astype(float)
    X[:, 10:20] *= -1
    X[:, 20:30] = X[:, 30:40]
    X[:, 40], X[:, 41], X[:, 42] = 0, 0.1, 1e9 + rng.normal(size=300).round(2)
    signal = X[:, 50:90].sum(axis=1) + X[:, 42] - 1e9 + rng.normal(size=300)
    return X, signal if task == "regression" else np.digitize(signal, np.quantile(signal, [0.6, 0.95]))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_ranking_is_that_of_the_dense_copy(name, task):
    X, y = counts(task)
    dense, found = (fsbench.rank(name, table, y, task=task) for table in (X, sparse.csr_array(X)))
    assert np.array_equal(found.order, dense.order)
    if dense.scores is not None:
        np.testing.assert_allclose(found.scores, dense.scores, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_dense_copy_is_made(name, task):
    if name == "sieve":
        pytest.skip("Its fixed working space exceeds this bound. test_sieve.py holds it to a larger table.")
    rng = np.random.default_rng(0)
    X = sparse.random_array((2000, 20_000), density=5e-4, rng=rng, format="csr")
    y = rng.normal(size=2000) if task == "regression" else rng.integers(2, size=2000)
    fsbench.rank(name, X[:50], y[:50], task=task)
    tracemalloc.start()
    fsbench.rank(name, X, y, task=task)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 20_000 * 8 / 20
