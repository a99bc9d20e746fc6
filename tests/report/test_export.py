"""`fsbench export`."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from fsbench.cli import main
from fsbench.records.schema import Record, Subsets
from fsbench.records.store import Store
from report.invented import record, stored

FORMAT_1 = Path(__file__).parents[1] / "records/format-1"


def printed(folder, *options):
    done = CliRunner().invoke(main, ["export", str(folder), *options])
    assert done.exit_code == 0, done.output
    return done.stdout


def exported(folder, *options):
    return list(csv.DictReader(io.StringIO(printed(folder, *options))))


def with_subsets(made, subsets):
    selection = replace(made.selection, subsets=subsets)
    return Record(selection, tuple(replace(one, selection=selection.identity) for one in made.scores))


def test_the_released_columns_keep_their_places_and_figures():
    released = list(csv.reader(io.StringIO((FORMAT_1 / "export.csv").read_text())))
    now = list(csv.reader(io.StringIO(printed(FORMAT_1))))
    assert [line[: len(released[0])] for line in now] == released
    assert now[0][len(released[0]) :][:8] == ["task", "score", "auc", "mcc", "r2", "rmse", "ties", "validity"]


def test_each_task_has_its_own_metrics_and_a_failure_has_none(tmp_path):
    made = [record("=a", "classes", 0.9), record("=a", "prices", 0.75, task="regression")]
    rows = exported(stored(tmp_path, [*made, record("b", "prices", "failed", task="regression")]))
    columns = ("selector", "classifier", "k", "task", "score", "mcc", "r2", "rmse", "status")
    assert [tuple(rows[place][name] for name in columns) for place in (0, 6, 12)] == [
        ("'=a", "svm", "5", "classification", "0.9", "0.8", "", "", "ok"),
        ("'=a", "ridge", "5", "regression", "0.75", "", "0.75", "0.5", "ok"),
        ("b", "ridge", "", "regression", "", "", "", "", "failed"),
    ]


def test_by_fold_has_a_row_for_each_seed_repeat_and_fold(tmp_path):
    made = [record("a", "one", 0.8, exact=False, repeats=2, seed=seed, own_set=0.9) for seed in (0, 1)]
    folder = stored(tmp_path, [*made, record("b", "one", "failed")])
    by_fold = exported(folder, "--by", "fold")
    places = {tuple(row[name] for name in ("seed", "repeat", "fold", "classifier", "k")) for row in by_fold}
    assert len(by_fold) == len(places) == 2 * 10 * 2 * 4
    for pooled in (row for row in exported(folder) if row["status"] == "ok"):
        same = [row for row in by_fold if all(row[key] == pooled[key] for key in ("seed", "classifier", "k"))]
        assert np.mean([float(row["score"]) for row in same]) == pytest.approx(
            float(pooled["score"]), abs=1e-6
        )
        assert {row["own_size"] for row in same} == {pooled["own_size"]} == {str(pooled["k"] == "7")}


def test_by_fold_holds_both_tasks_and_each_folds_own_choice(tmp_path):
    made = [record("a", "classes", 0.9, protocol="tuned"), record("a", "prices", 0.75, task="regression")]
    rows = exported(stored(tmp_path, made), "--by", "fold")
    assert {(row["task"], row["test_rows"], row["score"]) for row in rows if row["k"] == "50"} == {
        ("classification", "20", "0.9"),
        ("regression", "20", "0.75"),
    }


def test_features_are_named_in_their_order(tmp_path):
    plain = {"sizes": (1, 2), "folds": 2}
    nested = with_subsets(
        record("a", "one", 0.8, **plain), Subsets(features=np.array([[2, 0], [1, 2]]), nested=True)
    )
    by_size = Subsets(features=np.array([[0, 1, 2], [1, 0, 2]]), nested=False)
    folder = stored(tmp_path, [nested, with_subsets(record("b", "two", 0.8, **plain), by_size)])
    Store(folder).save_feature_names(nested.selection, ("age", "=sex", "größe"))
    rows = [tuple(row.values())[:7] for row in exported(folder, "--features")]
    assert rows[:7] == [
        ("one", "a", "0", "0", "1", "größe", ""),
        ("one", "a", "0", "0", "2", "age", ""),
        ("one", "a", "0", "1", "1", "'=sex", ""),
        ("one", "a", "0", "1", "2", "größe", ""),
        ("two", "b", "0", "0", "1", "x0", "1"),
        ("two", "b", "0", "0", "1", "x1", "2"),
        ("two", "b", "0", "0", "2", "x2", "2"),
    ]


@pytest.mark.parametrize("options", [(), ("--by", "fold"), ("--features",)])
def test_an_empty_folder_exports_its_header(tmp_path, options):
    (tmp_path / "records").mkdir()
    assert printed(tmp_path, *options).startswith("dataset,selector,")
