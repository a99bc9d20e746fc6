import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsbench
from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import installed


def blobs(rows, columns, classes, apart, test_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows + test_rows)
    X = rng.normal(size=(classes, columns))[y] * apart + rng.normal(size=(len(y), columns))
    return X[:rows], y[:rows], X[rows:], rng.permutation(columns)


def refitted(model, X, y, X_test, order, sizes):
    return np.array([model.fit(X[:, order[:k]], y).predict(X_test[:, order[:k]]) for k in sizes])


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "apart", "sizes"),
    [
        pytest.param(90, 800, 4, 0.3, [5, 40, 200, 799], id="wide"),
        pytest.param(400, 40, 2, 0.15, [2, 5, 20, 40], id="overlapping"),
        pytest.param(500, 60, 20, 1.0, [3, 10, 60], id="many classes"),
        pytest.param(2200, 50, 3, 0.6, [2, 10, 25, 50], id="tall"),
        pytest.param(1200, 30, 2, 0.1, [5, 30], id="tall and overlapping"),
        pytest.param(
            1300,
            2500,
            2,
            0.02,
            [2400, 2500],
            id="more support vectors than a working set holds",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_svm_gives_the_labels_of_svc(rows, columns, classes, apart, sizes):
    problem = *blobs(rows, columns, classes, apart), sizes
    assert (fsbench.predict_curve(*problem) == refitted(SVC(kernel="linear"), *problem)).mean() >= 0.998


def test_svm_takes_columns_as_given():
    X, y, X_test, order = blobs(150, 12, 3, 0.8)
    scale = np.geomspace(0.01, 10, 12)
    expected = refitted(SVC(kernel="linear"), X * scale, y, X_test * scale, order, [3, 12])
    found = fsbench.predict_curve(X * scale + 1e7, y, X_test * scale + 1e7, order, [3, 12])
    assert (found == expected).mean() >= 0.998


@pytest.mark.parametrize("rows", [4, 600])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_svm_cuts_midway_between_mirrored_classes(rows, scale):
    X = np.tile([[1.0], [2.0], [4.0], [5.0]], (rows // 4, 1)) * scale
    labels = fsbench.predict_curve(
        X, np.tile([0, 0, 1, 1], rows // 4), [[2.9 * scale], [3.1 * scale]], [0], [1]
    )
    assert labels.tolist() == [[0, 1]]


@pytest.mark.parametrize("rows", [60, 3000])
def test_knn_gives_the_labels_of_scikit_learn(rows):
    problem = *blobs(rows, 30, 5, 0.5), [1, 7, 30]
    found = fsbench.predict_curve(*problem, classifier="knn", neighbors=range(2, 11))
    expected = np.stack([refitted(KNeighborsClassifier(k), *problem) for k in range(2, 11)], axis=1)
    np.testing.assert_array_equal(found, expected)


def shared_vote(X, y, row, k):
    distances = ((X - row) ** 2).sum(axis=1)
    edge = np.sort(distances)[k - 1]
    share = Fraction(int(k - (distances < edge).sum()), int((distances == edge).sum()))
    votes = [
        int((distances[y == c] < edge).sum()) + share * int((distances[y == c] == edge).sum())
        for c in range(3)
    ]
    return votes.index(max(votes))


@given(seed=st.integers(0, 10**6), rows=st.integers(12, 200), levels=st.integers(2, 4))
def test_knn_shares_tied_votes_whatever_the_order_of_the_training_rows(seed, rows, levels):
    rng = np.random.default_rng(seed)
    X, X_test, y = (
        rng.integers(levels, size=(rows, 6)),
        rng.integers(levels, size=(8, 6)),
        np.arange(rows) % 3,
    )
    sizes, neighbors = [1, 3, 6], [1, 2, 5, 10]
    expected = [[[shared_vote(X[:, :s], y, row[:s], k) for row in X_test] for k in neighbors] for s in sizes]
    for shuffled in np.arange(rows), rng.permutation(rows):
        # A third is not exact in binary, so the tied distances differ by rounding.
        train, test = X[shuffled] / 3 + 100, X_test / 3 + 100
        assert (
            fsbench.predict_curve(train, y[shuffled], test, range(6), sizes, "knn", neighbors).tolist()
            == expected
        )


@pytest.mark.parametrize("name", ["TOX_171", "Isolet"])
def test_real_data_agrees_with_scikit_learn(real_data, name):
    data = installed().find(DataSource, name).load(Access(offline=True))
    held = np.arange(len(data.y)) % 3 == 0
    scaler = StandardScaler().fit(data.X[~held])
    X, y, X_test = scaler.transform(data.X[~held]), data.y[~held], scaler.transform(data.X[held])
    problem = X, y, X_test, fsbench.rank("fisher", X, y).order, [X.shape[1] * i // 20 for i in range(1, 20)]
    for classifier, model in ("svm", SVC(kernel="linear")), ("knn", KNeighborsClassifier()):
        assert (fsbench.predict_curve(*problem, classifier) == refitted(model, *problem)).mean() >= 0.998


def test_labels_sizes_and_frames_come_back_as_given():
    X, y, X_test, order = blobs(60, 8, 3, 1.0, test_rows=20)
    names = np.array(["ant", "bee", "cat"])
    plain = fsbench.predict_curve(X, y, X_test, order, [2, 8])
    found = fsbench.predict_curve(
        pd.DataFrame(X), list(names[y]), pd.DataFrame(X_test), list(order), (8, 2, 8)
    )
    np.testing.assert_array_equal(found, names[plain[[1, 0, 1]]])


@pytest.mark.parametrize("learner", ["knn", "forest"])
def test_the_target_decides_the_task_unless_it_is_named(learner):
    X, y, X_test, order = blobs(60, 4, 3, 1.0, test_rows=40)

    def levels(target, **options):
        return len(np.unique(fsbench.predict_curve(X, target, X_test, order, [4], learner, **options)))

    assert levels(y) == 3
    assert levels(y, task="regression") > 3
    assert levels(X[:, 0]) > 30


def test_sparse_input_is_made_dense_only_in_the_columns_used():
    X, y, X_test, order = blobs(300, 6, 2, 1.0, test_rows=50)
    X[::7, 2] = np.nan
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    expected = fsbench.predict_curve(filled, y, X_test, order, [2, 6])
    train, test = (sparse.hstack([part, sparse.csr_array((len(part), 200_000))]) for part in (X, X_test))
    tracemalloc.start()
    found = fsbench.predict_curve(train, y, test, [*order, *range(6, 200_006)], [2, 6])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_array_equal(found, expected)
    assert peak < 50e6


def test_boosting_without_lightgbm_names_the_extra(monkeypatch):
    monkeypatch.setattr("fsbench.registry.plugin.find_spec", lambda package: None)
    X, y, X_test, order = blobs(20, 2, 2, 1.0)
    with pytest.raises(fsbench.InputError, match="`boosting` extra"):
        fsbench.predict_curve(X, y, X_test, order, [2], "boosting")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"order": [0, 0, 1]}, "more than once"),
        ({"order": [0.5, 0.1, 0.9]}, "order must list whole numbers"),
        ({"order": [0, 1, 3]}, "from 0 to 2"),
        ({"sizes": [4]}, "from 1 to 3"),
        ({"X_test": np.ones((2, 2))}, "X_test has 2"),
        ({"classifier": "smv"}, "Did you mean 'svm'"),
        ({"classifier": "knn", "neighbors": 7}, "from 1 to 6"),
        ({"classifier": "rigde"}, "Did you mean 'ridge'"),
        ({"task": "regression"}, "svm is a classifier, so it cannot serve the task regression"),
        ({"classifier": "ridge", "y_train": list("ababab")}, "needs a target of numbers"),
        ({"y_train": np.arange(6) / 7}, "looks continuous"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"X_test": [[0, np.inf, 0]]}, "column 1 is infinite"),
    ],
)
def test_bad_input_is_named(change, message):
    X = np.arange(18.0).reshape(6, 3)
    good = {"X_train": X, "y_train": [0, 1] * 3, "X_test": X, "order": [0, 1, 2], "sizes": [2]}
    with pytest.raises(fsbench.InputError, match=message):
        fsbench.predict_curve(**good | change)
