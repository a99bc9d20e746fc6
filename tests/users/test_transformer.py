import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import fsbench
from fsbench import FeatureSelector, InputError


@pytest.fixture
def frame():
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 8))
    X[:, 5] += 4 * y
    X[:, 2] += 2 * y
    return pd.DataFrame(X, columns=list("abcdefgh"), index=np.arange(60) + 100), np.array(list("xyz"))[y]


@fsbench.selector(supervised=False)
def pick(X, y, *, column=0):
    return np.arange(X.shape[1]) == column


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [FeatureSelector(), FeatureSelector("fsso", k=1, alpha=0.6), FeatureSelector(pick, k=2)],
    ids=["default", "with a parameter", "unsupervised"],
)
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(r["status"] == "passed" for r in results) > 40


def test_data_frames_keep_their_names_and_index(frame):
    X, y = frame
    fitted = FeatureSelector("fisher", k=2).set_output(transform="pandas").fit(X, y)
    pd.testing.assert_frame_equal(fitted.transform(X), X[["c", "f"]])
    assert list(fitted.feature_names_in_[fitted.order_[:2]]) == ["f", "c"]
    np.testing.assert_array_equal(fitted.scores_, fsbench.rank("fisher", X, y).scores)
    assert list(pickle.loads(pickle.dumps(fitted)).get_feature_names_out()) == ["c", "f"]
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(X.iloc[:, ::-1])


def test_grid_search_reaches_the_selectors_own_parameters(frame):
    pipeline = Pipeline([("select", FeatureSelector(pick)), ("classify", KNeighborsClassifier())])
    search = GridSearchCV(pipeline, {"select__k": [1, 2], "select__column": [0, 5, 7]}, cv=3).fit(*frame)
    assert search.best_params_["select__column"] == 5
    assert clone(search.best_estimator_).get_params()["select__column"] == 5


def test_a_misspelt_parameter_is_refused(frame):
    with pytest.raises(InputError, match="Did you mean 'column'"):
        FeatureSelector(pick, k=1).set_params(colum=3).fit(*frame)


def test_sparse_input_stays_sparse(frame):
    X, y = frame
    reduced = FeatureSelector("fisher", k=2).fit_transform(sparse.csr_array(X.to_numpy()), y)
    np.testing.assert_array_equal(reduced.toarray(), X[["c", "f"]])


def test_input_too_large_to_hold_dense_is_refused_with_the_estimate():
    with pytest.raises(InputError, match=r"800\.0 GB"):
        FeatureSelector("fisher").fit(sparse.coo_array((10**5, 10**6)), np.arange(10**5) % 2)


@pytest.mark.parametrize("column", ["text", pd.Timestamp("2024-01-01")])
def test_text_and_dates_are_named_not_converted(frame, column):
    with pytest.raises(InputError, match="Column 'extra' holds"):
        FeatureSelector("fisher", k=2).fit(frame[0].assign(extra=column), frame[1])


def test_a_pipeline_stays_at_chance_on_noise():
    X, y = np.random.default_rng(0).normal(size=(100, 2000)), np.arange(100) % 2
    pipeline = Pipeline([("select", FeatureSelector("fisher", k=20)), ("classify", KNeighborsClassifier())])
    assert cross_val_score(pipeline, X, y).mean() < 0.62
