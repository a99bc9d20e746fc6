import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench.data.splits import inner_folds, outer_folds, stratified


def labelled(rows, **fields):
    return fsbench.Dataset.of(np.zeros((rows, 2)), np.arange(rows) % 2, **fields)


@given(counts=st.lists(st.integers(1, 30), min_size=2, max_size=6), seed=st.integers(0, 99))
def test_folds_test_each_row_once_and_share_each_class_evenly(counts, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    folds = stratified(y, None, 5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    assert all(sorted([*fold.train, *fold.test]) == list(range(len(y))) for fold in folds)
    assert np.ptp([np.bincount(y[fold.test], minlength=len(counts)) for fold in folds], axis=0).max() <= 1


@given(groups=st.integers(3, 30), seed=st.integers(0, 99))
def test_a_group_is_never_on_both_sides_of_an_outer_or_inner_fold(groups, seed):
    data = labelled(90, groups=np.random.default_rng(seed).permutation(90) % groups)
    for outer in outer_folds(data, seed):
        inner = inner_folds(data, outer, seed)
        assert all(set(fold.train) | set(fold.test) == set(outer.train) for fold in inner)
        assert not any(set(data.groups[fold.train]) & set(data.groups[fold.test]) for fold in [outer, *inner])


def test_groups_of_one_class_are_spread_over_the_folds():
    data = labelled(100, groups=np.arange(100) % 20)
    assert all(np.bincount(data.y[fold.test]).tolist() == [10, 10] for fold in outer_folds(data, 0))


@pytest.mark.parametrize(("rows", "outer", "inner"), [(999, 15, 3), (1000, 5, 3), (6250, 5, 1)])
def test_the_number_of_folds_follows_the_rows(rows, outer, inner):
    folds = outer_folds(data := labelled(rows), 0)
    assert (len({fold.test.tobytes() for fold in folds}), len(inner_folds(data, folds[0], 0))) == (
        outer,
        inner,
    )
