import pickle
import subprocess
import sys
import textwrap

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


def test_a_selector_that_needs_too_large_a_dense_copy_is_refused_with_the_estimate():
    with pytest.raises(InputError, match=r"relieff needs dense input.*800\.0 GB"):
        FeatureSelector("relieff").fit(sparse.coo_array((10**5, 10**6)), np.arange(10**5) % 2)


@pytest.fixture
def houses():
    """The price follows the district and the area, some areas are missing, and the ids rise with it."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["noise", "area", "other"])
    X["district"] = rng.choice(["north", "south", "east", "west"], 200)
    X["colour"] = pd.Categorical(rng.choice(["red", "blue", None], 200))
    y = X.area + X.district.map({"north": 3, "south": 0, "east": -3, "west": 1}) + rng.normal(0, 0.3, 200)
    X.loc[::17, "area"] = np.nan
    X.insert(0, "house_id", y.rank().astype(int))
    X["sold"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(X.house_id, "D")
    return X, y


def test_categories_missing_values_and_a_numeric_target(houses):
    X, y = houses
    fitted = FeatureSelector(k="auto").fit(X, y)
    assert (fitted.k_, list(X.columns[fitted.order_[:2]])) == (2, ["district", "area"])
    assert sorted(fitted.order_) == list(range(7)) and list(X.columns[fitted.order_[-2:]]) == [
        "house_id",
        "sold",
    ]
    pd.testing.assert_frame_equal(fitted.transform(X), X[["area", "district"]])
    assert fsbench.rank("fisher", X.drop(columns=["house_id", "sold"]), y).order[:2].tolist() == [3, 1]


def test_forced_columns_come_first(houses):
    for forced in "colour", [5]:
        fitted = FeatureSelector("fisher", k=2, force_in=forced).fit(*houses)
        assert list(fitted.get_feature_names_out()) == ["district", "colour"]


def test_groups_keep_k_from_growing_to_recognise_subjects():
    rng = np.random.default_rng(0)
    subjects = np.arange(240) // 6
    y = subjects % 2
    X = rng.normal(size=(40, 30))[subjects] + 0.01 * rng.normal(size=(240, 30))
    X[:, 0] = 2.5 * y + rng.normal(size=240)
    leaky, grouped = (FeatureSelector("fisher", k="auto").fit(X, y, groups=g).k_ for g in (None, subjects))
    assert grouped < 3 < leaky


@pytest.mark.slow
def test_grid_search_in_two_processes_finds_a_scripts_selector_by_name(tmp_path):
    script = """
        import numpy as np, fsbench
        from sklearn.model_selection import GridSearchCV
        from sklearn.naive_bayes import GaussianNB
        from sklearn.pipeline import make_pipeline

        @fsbench.selector(name="last", supervised=False)
        def last(X, y):
            return np.arange(X.shape[1]) * 1.0

        y = np.arange(60) % 2
        X = np.random.default_rng(0).normal(size=(60, 4)) * [9, 1, 1, 1] + np.outer(y, [0, 0, 0, 5])
        model = make_pipeline(fsbench.FeatureSelector(k=1), GaussianNB())
        grid = {"featureselector__selector": ["variance", "last"]}
        print(*GridSearchCV(model, grid, n_jobs=2, error_score="raise").fit(X, y).best_params_.values())
    """
    (tmp_path / "search.py").write_text(textwrap.dedent(script))
    assert subprocess.check_output([sys.executable, "search.py"], cwd=tmp_path, text=True) == "last\n"


def test_a_pipeline_stays_at_chance_on_noise():
    X, y = np.random.default_rng(0).normal(size=(100, 2000)), np.arange(100) % 2
    pipeline = Pipeline([("select", FeatureSelector("fisher", k=20)), ("classify", KNeighborsClassifier())])
    assert cross_val_score(pipeline, X, y).mean() < 0.62
