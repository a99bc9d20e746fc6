"""What holds for every registered selector, on seeded inputs of many kinds."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fsbench
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

SELECTORS = pytest.mark.parametrize("selector", installed().all(Selector), ids=lambda selector: selector.name)


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rows, columns, classes = draw(st.integers(6, 30)), draw(st.integers(1, 30)), draw(st.integers(2, 4))
    y = rng.permutation(np.concatenate([np.arange(classes), rng.integers(0, classes, rows - classes)]))
    X = rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-3, 4, columns)
    if draw(st.booleans()):
        X = np.sign(X)
    constant = rng.random(columns) < draw(st.sampled_from([0, 0.3, 1]))
    X[:, constant] = 0.1
    X[:, -1] = X[:, 0] if draw(st.booleans()) else X[:, -1]
    return X, y, draw(st.integers(1, columns))


@SELECTORS
@settings(max_examples=15)
@given(problems())
def test_the_answer_is_valid_repeatable_and_quiet(selector, problem):
    X, y, k = problem
    before = X.copy()
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        ranking = fsbench.rank(selector, X, y, k=k, seed=3)
    assert sorted(ranking.order) == list(range(X.shape[1]))
    is_constant = (np.ptp(X, axis=0) == 0)[ranking.order]
    assert list(is_constant) == sorted(is_constant)
    assert ranking.scores is None or not np.isnan(ranking.scores).any()
    np.testing.assert_array_equal(X, before)
    # Neither the memory layout nor the classes' names may matter.
    again = fsbench.rank(selector, np.asfortranarray(X), np.array(list("abcd"))[y], k=k, seed=3)
    np.testing.assert_array_equal(again.order, ranking.order)


@SELECTORS
def test_it_passes_fsbench_check(selector):
    assert fsbench.check(selector) is None
