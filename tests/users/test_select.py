import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsbench
from fsbench import Dataset, InputError
from fsbench.advising import advice
from fsbench.advising.summary import summarised
from fsbench.data.splits import outer_folds
from fsbench.evaluation.nested import Chooser
from fsbench.registry.catalog import installed
from fsbench.selection.host import resolve
from fsbench.tables import TableOptions, read, reduced

FORMULA = "=HYPERLINK(1)"


def planted(rows=120, columns=40):
    """Each of the columns 3, 11 and 20 marks one of four classes, so all three are needed."""
    y = np.arange(rows) % 4
    X = np.random.default_rng(0).normal(size=(rows, columns))
    X[:, [3, 11, 20]] += np.eye(4)[y, 1:] * [9, 8, 7]
    return X.round(3), y


def advise(data, selector="fisher", **options):
    return advice.advise(data, Chooser(*resolve(selector, installed())), **options)


def held_out(data, **options):
    return summarised(advise(data, **options))["held_out"]["selected"]


@pytest.fixture
def table(tmp_path):
    X, y = planted()
    frame = pd.DataFrame(X, columns=[f"gene {j}" for j in range(40)]).rename(columns={"gene 11": FORMULA})
    frame.insert(0, "id", [f"{row:04}" for row in range(len(y))])
    frame["label"] = np.array(["@a", "b", "c, d", "-1"])[y]
    frame.loc[5, "gene 3"] = np.nan
    frame.to_csv(tmp_path / "table.csv", index=False)
    return frame


def test_json_with_the_default_selector(cli, table):
    done = cli("select", "table.csv", "--target", "label", "--format", "json")
    answer = json.loads(done.stdout)
    assert (answer["selector"], sorted(answer["features"])) == ("sieve", [FORMULA, "gene 20", "gene 3"])
    scores = {name: figures["balanced_accuracy"] for name, figures in answer["held_out"].items()}
    assert scores["selected"] > 0.95 and scores["random"] < 0.5 < scores["all"]
    assert done.stderr.count("1 missing value") == 1 and "identifiers: 'id'" in done.stderr


def test_text_and_the_reduced_table(cli, table, tmp_path):
    printed = cli("select", "table.csv", "--target", "label", "-s", "fisher", "-o", "small.csv").stdout
    assert "fisher keeps 3" in printed and "gene 20" in printed and "Better than a random choice" in printed
    small = pd.read_csv(tmp_path / "small.csv", dtype={"id": str})
    assert sorted(small) == sorted(["id", f"'{FORMULA}", "gene 20", "gene 3", "label"])
    pd.testing.assert_frame_equal(small[["id", "gene 3"]], table[["id", "gene 3"]])
    assert small["label"][:4].tolist() == ["'@a", "b", "c, d", "-1"]


@pytest.mark.slow
def test_csv_from_a_plugin_that_prints(cli, table, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import fsbench\n@fsbench.selector\ndef spread(X, y, *, sign=1):\n"
        "    print('hello')\n    return X.std(axis=0) / sign\n"
        "@fsbench.selector\ndef broken(X, y):\n    return 1 / 0\n"
        "@fsbench.selector\ndef quits(X, y):\n    import os; os._exit(0)\n"
    )
    common = "select", "table.csv", "--target", "label", "--plugin", "mine.py", "-k", "2"
    rows = list(csv.DictReader(io.StringIO(cli(*common, "-s", "spread:sign=2", "--format", "csv").stdout)))
    assert [row["feature"] for row in rows] == ["gene 3", f"'{FORMULA}"]
    assert float(rows[1]["score"]) == pytest.approx(table[FORMULA].std(ddof=0) / 2)
    assert "broken failed. ZeroDivisionError" in cli(*common, "-s", "broken", status=1).stderr
    assert "quits failed. Its process exited" in cli(*common, "-s", "quits", status=1).stderr


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".tsv"])
def test_the_reduced_table_reads_back(table, tmp_path, suffix):
    reading = read(tmp_path / "table.csv", TableOptions(target="label"))
    reduced.write_reduced(reading, np.array([11, 3]), tmp_path / f"small{suffix}")
    again = fsbench.read_table(tmp_path / f"small{suffix}", target="label")
    np.testing.assert_array_equal(again.X, reading.data.X[:, [11, 3]])
    if suffix == ".xlsx":
        cell = openpyxl.load_workbook(tmp_path / "small.xlsx").active["B1"]
        assert (cell.value, cell.data_type) == (FORMULA, "s")


def test_no_file_is_lost(cli, table, tmp_path):
    (tmp_path / "link.csv").symlink_to("table.csv")
    (tmp_path / "old.csv").write_text("precious")
    before = (tmp_path / "table.csv").read_bytes()
    common = "select", "table.csv", "--target", "label", "-s", "fisher"
    assert "never overwritten" in cli(*common, "-o", "link.csv", "--force", status=2).stderr
    assert "--force" in cli(*common, "-o", "old.csv", status=2).stderr
    assert ((tmp_path / "table.csv").read_bytes(), (tmp_path / "old.csv").read_text()) == (before, "precious")


def test_the_estimate_is_that_of_a_scikit_learn_pipeline():
    data = Dataset.of(*planted())
    expected = []
    for classifier in SVC(kernel="linear"), KNeighborsClassifier():
        model = make_pipeline(fsbench.FeatureSelector("fisher", k=2), StandardScaler(), classifier)
        folds = outer_folds(data, 0)
        labels = [model.fit(data.X[f.train], data.y[f.train]).predict(data.X[f.test]) for f in folds]
        truth = np.concatenate([data.y[fold.test] for fold in folds])
        expected.append(balanced_accuracy_score(truth, np.concatenate(labels)))
    estimate = held_out(data, k=2)
    assert [estimate["svm"], estimate["knn"]] == pytest.approx(expected, abs=0.006)
    assert estimate["score"] == pytest.approx(np.mean([estimate[name] for name in ("svm", "knn", "forest")]))


def test_noise_stays_at_chance_although_k_is_chosen():
    scores = []
    for seed in range(3):
        noise = Dataset.of(np.random.default_rng(seed).normal(size=(60, 500)), np.arange(60) % 2)
        scores.append(held_out(noise)["score"])
    assert np.mean(scores) < 0.57


def test_groups_keep_a_subject_from_giving_its_class_away():
    subjects = np.arange(200) // 5
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 30))[subjects] + 0.01 * rng.normal(size=(200, 30))
    leaky, grouped = (held_out(Dataset.of(X, subjects % 2, groups=groups)) for groups in (None, subjects))
    assert leaky["score"] > 0.85
    assert grouped["score"] < 0.62


def test_a_selector_whose_sets_depend_on_k():
    data = Dataset.of(*planted())
    given = advise(data, "trc")
    assert list(given.chosen) == list(fsbench.rank("trc", data.X, data.y, k=3).order[:3])


def test_many_rows_are_sampled_for_the_estimate_only(monkeypatch):
    monkeypatch.setattr(advice, "MAX_ESTIMATE_ROWS", 60)
    data = Dataset.of(*planted())
    given = advise(data, k=3)
    np.testing.assert_array_equal(given.scores, fsbench.rank("fisher", data.X, data.y).scores[given.chosen])
    assert "sample of 60 rows" in given.notes[0]


def test_what_cannot_be_done_is_said():
    X, y = planted()
    with pytest.raises(InputError, match="from 1 to the 40 features"):
        advise(Dataset.of(X, y), k=41)
    with pytest.raises(InputError, match="Two groups are too few"):
        advise(Dataset.of(X, y, groups=np.arange(120) // 60))
