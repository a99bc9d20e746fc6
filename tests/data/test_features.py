"""Targets, categories, copies and true features, as `Dataset.of` and a fold see them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fsbench import Dataset, InputError
from fsbench.data.encoding import Encoding
from fsbench.data.splits import inner_folds, outer_folds
from fsbench.data.target import Target, quantile_classes

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (RNG.normal(size=40), "regression"),
        (RNG.integers(18, 80, 500), "regression"),
        (RNG.poisson(6, 3000), "regression"),
        (RNG.binomial(100, 0.5, 3000), "regression"),
        (np.repeat(np.arange(0, 110, 10), np.arange(20, 31)), "regression"),
        (np.arange(400) % 40 + 1, "classification"),
        (np.arange(400) % 40 * 10 + 100, "classification"),
        (np.repeat(np.arange(55), RNG.integers(50, 900, 55)), "classification"),
        (pd.Series(RNG.poisson(6, 3000), name="class"), "classification"),
        (pd.Series(RNG.integers(18, 80, 500), dtype="category"), "classification"),
        (RNG.integers(3, 10, 500) / 2, "classification"),
        (np.arange(100) < 3, "classification"),
    ],
)
def test_the_task_follows_from_the_target(y, task):
    assert Dataset.of(np.zeros((len(y), 2)), y).task == task


def test_a_given_task_is_obeyed_or_refused_with_the_reason():
    assert Target.of(np.arange(40) % 4, 40, "regression").y.dtype == np.float64
    with pytest.raises(InputError, match="needs a target of numbers"):
        Target.of(list("abab"), 4, "regression")
    with pytest.raises(InputError, match="make the task regression"):
        Target.of(np.arange(40) / 3, 40, "classification")


@given(st.lists(st.integers(0, 12), min_size=2, max_size=80).filter(lambda values: len(set(values)) > 1))
def test_quantile_classes_rise_with_the_target_and_none_is_empty(values):
    y = np.array(values, dtype=float)
    classes = quantile_classes(y)
    assert 2 <= len(np.bincount(classes)) <= 5 and np.bincount(classes).all()
    assert (np.diff(classes[np.argsort(y)]) >= 0).all()
    assert len(set(zip(y, classes, strict=True))) == len(set(y))


def test_levels_are_pooled_and_numbers_filled_from_the_training_rows_alone():
    city = ["a"] * 5 + ["b"] * 4 + [None] * 3 + ["c", "d"] + ["e", "e", "a"]
    frame = pd.DataFrame({"city": city, "sex": list("mf" * 8 + "m"), "age": [*range(14), np.nan, 99, 99]})
    data = Dataset.of(frame, np.arange(17) % 2)
    encoding = Encoding.fit(data.X[:14], data.categories)
    assert encoding.owners.tolist() == [0, 0, 0, 0, 1, 2]
    assert encoding.transform(data.X[14:]).tolist() == [
        [0, 0, 0, 1, 1, 6.5],
        [0, 0, 0, 1, 0, 99],
        [1, 0, 0, 0, 1, 99],
    ]
    pd.testing.assert_frame_equal(data.to_frame().astype(object), frame.astype(object), check_dtype=False)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: (X > 0) * 1.0])
@given(seed=st.integers(0, 99))
def test_copies_of_a_row_share_every_fold(form, seed):
    rng = np.random.default_rng(seed)
    source = rng.integers(60, size=200)
    X = np.maximum(rng.normal(size=(60, 40)), 0)[source]
    data = Dataset.of(form(X), source % 2)
    if seed % 2:  # Groups join in, but not so many as to link every row.
        data = Dataset.of(
            form(X), source % 2, groups=np.where(source < 20, source // 2, 100 + np.arange(200))
        )
    for outer in outer_folds(data, seed)[:5]:
        for fold in outer, *inner_folds(data, outer, seed):
            assert not set(source[fold.train]) & set(source[fold.test])
        assert 25 <= len(outer.test) <= 55


@pytest.mark.parametrize(
    "X",
    [
        RNG.integers(2, size=(500, 6)),
        np.repeat(RNG.integers(2, size=(500, 3)), 10, axis=1),
        np.hstack([np.eye(4)[RNG.integers(4, size=500)] for _ in range(3)]),
        np.zeros((500, 2)),
    ],
)
def test_equal_rows_of_a_coarse_table_are_not_copies(X):
    assert Dataset.of(X, np.arange(500) % 2).originals is None


@pytest.mark.parametrize(
    "truth",
    [["b", "d"], [3, 1], {1, 3}, [False, True, False, True, False], [0, 1, 0, 1, 0], [-1, 0, -1, 1, -1]],
)
def test_true_features_as_names_indices_or_a_mask(truth):
    data = Dataset.of(np.eye(5), [0, 1, 0, 1, 0], feature_names=list("abcde"), truth=truth)
    assert data.truth.tolist() == [-1, 0, -1, 1, -1]


@pytest.mark.parametrize("truth", [["z"], [5], [1, 1], [True, False], []])
def test_true_features_that_make_no_sense_are_refused(truth):
    with pytest.raises(InputError, match="truth"):
        Dataset.of(np.eye(5), [0, 1, 0, 1, 0], feature_names=list("abcde"), truth=truth)


def test_a_data_set_can_be_pickled_while_its_cached_properties_are_filled():
    data = Dataset.of(np.ones((20_000, 4)), np.arange(20_000) % 2)
    pieces = []

    class Pipe:
        def write(self, piece):
            pieces.append(bytes(piece))
            assert data.strata is not None

    pickle.dump(data, Pipe(), protocol=5)
    assert pickle.loads(b"".join(pieces)).digest == data.digest
