"""Inputs that have hurt the users of other tools. The kinds of MATLAB file are in tests/tables."""

import io
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import fsbench
from fsbench import Dataset, InputError
from fsbench.core.errors import ContractError
from fsbench.data.dataset import Fold
from fsbench.evaluation.trial import Trial


def table(rows=45, columns=8):
    y = np.arange(rows) % 3
    X = np.random.default_rng(0).normal(size=(rows, columns))
    X[:, 2] += 3 * y
    return pd.DataFrame(X).add_prefix("f").assign(label=np.array(list("abc"))[y])


def exported(cli, folder="results"):
    return pd.read_csv(io.StringIO(cli("export", folder).stdout))


@pytest.mark.slow
def test_constant_columns_missing_values_and_tiny_classes_in_a_whole_run(cli, tmp_path):
    frame = table().assign(flat=7.0, spike=np.arange(45) == 9)
    frame.loc[[0, 1, 2], "label"] = ["one", "two", "two"]
    frame.loc[[4, 5, 6], "f1"] = np.nan
    frame.to_csv(tmp_path / "t.csv", index=False)
    done = cli("run", "-s", "fisher", "-s", "fsso", "-s", "mi", "-d", "t.csv", "--target", "label", "-j", 1)
    assert done.stderr.count("3 missing values") == done.stderr.count("one or two rows") == 1
    assert "Warning" not in done.stderr and not list((tmp_path / "results").rglob("*.log"))
    rows = exported(cli)
    assert set(rows.status) == {"ok"} and np.isfinite(rows[["accuracy", "balanced_accuracy"]]).all(axis=None)


def test_a_column_that_is_constant_only_in_the_training_rows_comes_last():
    frame = table().assign(f0=np.arange(45) == 44)
    data = Dataset.of(frame.drop(columns="label"), frame.label)
    trial = Trial(data, Fold(np.arange(40), np.arange(40, 45)), 0, seed=0)
    with warnings.catch_warnings(action="error"):
        assert fsbench.rank("fisher", trial.training.X, trial.training.y).order[-1] == 0
        assert np.isfinite(trial.standardized(np.arange(8))[1]).all()


def test_missing_values_get_the_median_of_the_training_rows():
    data = Dataset.of(np.c_[[1, 2, 9, np.nan, 100, 200, np.nan]], [0, 1, 0, 1, 0, 1, 0])
    trial = Trial(data, Fold(np.arange(4), np.arange(4, 7)), 0, seed=0)
    train, test, _ = trial.standardized(np.arange(1))
    assert trial.training.X[3, 0] == 2 and test[2, 0] == train[3, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"f5": [np.inf, *range(44)]}, "row 2 of 'f5' is infinite"),
        ({"label": "a"}, "only one class"),
        ({"label": [f"case {row}" for row in range(45)]}, "identifier.*all different"),
    ],
)
def test_errors_name_their_cause(tmp_path, change, message):
    table().assign(**change).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=message):
        fsbench.run("fisher", tmp_path / "t.csv", target="label", out=tmp_path / "results")


@pytest.mark.slow
def test_matlab_files_of_any_type_and_orientation_give_one_result(cli, tmp_path):
    X, y = np.random.default_rng(0).integers(100, 256, (30, 8)), np.arange(30) % 2
    savemat(tmp_path / "plain.mat", {"X": X.astype(float), "Y": y[:, None]})
    savemat(tmp_path / "other.mat", {"fea": X.T.astype(np.uint8), "gnd": y.astype(np.int8)})
    cli("run", "-s", "fisher", "-s", "trc", "-d", "plain.mat", "-d", "other.mat", "-j", 1)
    other, plain = (rows.accuracy.tolist() for _, rows in exported(cli).groupby("dataset"))
    assert other == plain


def test_scores_and_order_are_kept_apart():
    X, y = table().drop(columns="label"), table().label
    ranking = fsbench.rank("fisher", X, y)
    assert ranking.order[0] == ranking.scores.argmax() == 2
    for mistake in lambda X, y: np.argsort(X[0]), lambda X, y: fsbench.Ranking(order=X[0]):
        with pytest.raises(ContractError, match="scores"):
            fsbench.rank(fsbench.selector(mistake), X, y)


@pytest.mark.slow
def test_ties_follow_one_rule_whatever_the_number_of_jobs(cli, tmp_path):
    frame = table()
    tied = pd.concat([frame[["f0", "f2"]].add_suffix(f"_{copy}") for copy in range(20)], axis=1)
    assert list(fsbench.rank("fisher", tied, frame.label).order[:20]) == list(range(1, 40, 2))
    (tied > 0).astype(int).assign(label=frame.label).to_csv(tmp_path / "t.csv", index=False)
    results = []
    for jobs in 1, 2:
        cli("run", "-s", "fisher", "-s", "mi", "-d", "t.csv", "--target", "label", "-j", jobs, "--out", jobs)
        results.append(exported(cli, jobs)[["selector", "classifier", "k", "accuracy"]])
    pd.testing.assert_frame_equal(*results)


def test_tens_of_thousands_of_rows_need_no_matrix_of_rows_by_rows():
    rows = 20_000
    y = np.arange(rows) % 2
    X = np.random.default_rng(0).normal(size=(rows, 3)) + 8 * y[:, None] * [0, 1, 0]
    tracemalloc.start()
    try:
        for name in "fsso", "relieff":
            assert fsbench.rank(name, X, y).order[0] == 1
        for classifier in "svm", "knn":
            labels = fsbench.predict_curve(X, y, X[:5000], [1, 0, 2], [2], classifier)
            assert (labels == y[:5000]).mean() > 0.99
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows**2  # An eighth of such a matrix.


@pytest.mark.parametrize("name", ["mi", "jmi", "cmim"])
def test_discrete_estimators_bin_continuous_values(name):
    """Unbinned, every value is unique, and each column would seem to tell all about the class."""
    frame = table(300)
    assert fsbench.rank(name, frame.drop(columns="label"), frame.label, k=2).order[0] == 2


@pytest.mark.slow
def test_a_run_on_noise_stays_at_chance_and_selectors_see_only_training_rows(tmp_path):
    @fsbench.selector
    def watched(X, y):
        assert len(X) == 64
        return fsbench.rank("fisher", X, y).scores

    noise = Dataset.of(np.random.default_rng(0).normal(size=(80, 2000)), np.arange(80) % 2)
    rows = fsbench.run(watched, noise, out=tmp_path, jobs=1, sizes=[5, 20, 50], strict=True)
    assert 0.38 < rows[rows.selector == "watched"].balanced_accuracy.mean() < 0.62
