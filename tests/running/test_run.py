import json
import shutil

import numpy as np
import pytest

import fsbench
from fsbench.records.store import Store
from runs import exported, write_plugin

COUNTING = """
    @fsbench.selector(name="spread", supervised=False)
    def spread(X, y, *, power=1.0):
        assert y is None and not X.flags.writeable
        with open("calls", "a") as file:
            file.write("x")
        return X.std(axis=0) ** power
"""
SPREAD = ("run", "--plugin", "mine.py", "-s", "spread", "-d", "wine", "-j", "1")


def test_a_run_ends_with_a_table_and_a_page_and_a_second_computes_nothing(cli, tmp_path):
    first = cli("run", "-s", "FISHER", "-s", "fsso:Alpha=0.6", "-d", "Wine", "-d", "TOX_171", "--offline")
    assert "4 computed, 0 reused, 0 failed" in first.stdout
    assert first.stdout.endswith("results/README.md\n")
    assert first.stderr.count("Not run: TOX_171") == 1
    for label in "fisher", "fsso:alpha=0.6", "random", "all-features":
        assert label in first.stdout
    rows = exported(cli)
    assert [row["k"] for row in rows if row["selector"] == "fisher"] == ["1", "2", "3", "5", "10"] * 2
    assert all(0.4 < float(row["balanced_accuracy"]) <= 1 for row in rows)

    shutil.move(tmp_path / "results", tmp_path / "moved")
    assert "0 computed, 3 reused" in cli("run", "-s", "fisher", "-d", "wine", "--out", "moved").stdout
    record = Store(tmp_path / "moved").current()[0]
    assert record.versions["numpy"] == np.__version__
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "moved/records").rglob("*.json"))


def test_another_evaluation_reuses_the_rankings_and_a_damaged_one_is_computed_again(cli, tmp_path):
    write_plugin(tmp_path, COUNTING)
    cli(*SPREAD, "--sizes", "2,4")
    assert "3 computed" in cli(*SPREAD, "--sizes", "3", "--classifier", "knn").stdout
    assert (tmp_path / "calls").read_text() == "x" * 15
    before = exported(cli)

    shutil.rmtree(tmp_path / "results/records")
    for entry in (tmp_path / "results/cache").rglob("*.npz"):
        content = bytearray(entry.read_bytes())
        content[content.index(b"}") + 70] ^= 1
        entry.write_bytes(content)
    cli(*SPREAD, "--sizes", "3", "--classifier", "knn")
    assert (tmp_path / "calls").read_text() == "x" * 30
    assert exported(cli) == before


def test_each_seed_keeps_its_records_and_the_last_one_run_is_shown(cli):
    run = ("run", "-s", "random", "-d", "wine", "--sizes", "2", "-j", "1")
    cli(*run)
    cli(*run, "--seed", "1")
    assert {row["seed"] for row in exported(cli)} == {"1"}
    assert "0 computed" in cli(*run).stdout
    assert {row["seed"] for row in exported(cli)} == {"0"}
    assert {row["seed"] for row in exported(cli, "results", "--all")} == {"0", "1"}


def test_a_method_is_set_beside_published_records_without_computing_the_rest(cli, tmp_path):
    cli("run", "-s", "fisher", "-d", "wine", "--out", "published")
    published = exported(cli, "published")
    write_plugin(tmp_path, COUNTING)
    done = cli(*SPREAD, "--beside", "published")
    assert "1 computed, 2 reused" in done.stdout
    assert "fisher" in done.stdout
    assert (
        [row for row in exported(cli) if row["selector"] != "spread"]
        == published
        == exported(cli, "published")
    )


def test_python_takes_functions_and_data_in_memory_and_sees_changed_data(tmp_path):
    @fsbench.selector(name="=last", supervised=False)
    def last(X, y):
        return np.arange(X.shape[1], dtype=float)

    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 4))
    scores = []
    for column in 3, 0:
        data = fsbench.Dataset.of(X + 20 * np.outer(y, np.arange(4) == column), y)
        frame = fsbench.run(last, data, sizes=1, out=tmp_path, jobs=1)
        scores.append(frame.query("selector == '=last'").accuracy.mean())
    assert scores[0] == 1 > 0.7 > scores[1]


def test_own_data_sets_and_classifiers_plug_in_and_their_names_stay_text(cli, tmp_path):
    write_plugin(
        tmp_path,
        """
        @fsbench.dataset(name="=SUM(A1)")
        def toy():
            return np.random.default_rng(0).random((30, 4)), ["a", "a", "b"] * 10

        @fsbench.classifier(name="majority")
        def majority():
            from sklearn.dummy import DummyClassifier
            return DummyClassifier()
        """,
    )
    cli("run", "--plugin", "mine.py", "-s", "random", "-d", "=SUM(A1)", "--classifier", "majority", "-j", "1")
    found = {
        (row["dataset"], row["classifier"], row["accuracy"], row["balanced_accuracy"])
        for row in exported(cli)
    }
    assert found == {("'=SUM(A1)", "majority", "0.666667", "0.5")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "Say what to run"),
        (["rnu"], "Did you mean 'run'?"),
        (["run", "-s", "fishr"], "Did you mean 'fisher'?"),
        (["run", "-s", "fsso:alhpa=1"], "Did you mean 'alpha'?"),
        (["run", "-s", "fsso:alpha=high"], "must be a number"),
        (["run", "-s", "fsso:alpha=7"], "alpha must be"),
        (["run", "-d", "lymphona"], "Did you mean 'lymphoma'?"),
        (["run", "-d", "gone.csv"], "does not exist"),
        (["run", "--suite", "embeded"], "Did you mean 'embedded'?"),
        (["run", "-d", "wine", "--protocol", "fiar"], "Did you mean 'fair'?"),
        (["run", "-d", "wine", "--sizes", "5,x"], "whole numbers"),
        (["run", "-d", "wine", "--memory", "lots"], "like 4GB"),
        (["run", "-d", "wine", "--shard", "0/2"], "from 1 to N"),
        (["run", "-d", "wine", "--jobs", "0"], "from 1 up"),
        (["export", "nowhere"], "holds no records"),
    ],
)
def test_a_slip_gets_a_message_and_writes_nothing(cli, tmp_path, arguments, message):
    assert message in cli(*arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_list_shows_every_kind_of_plugin(cli):
    words = set(cli("list").stdout.split())
    assert {"fsso", "dgufs", "all-features", "CLL_SUB_111", "ModelNet40", "dgcnn", "svm", "knn"} <= words


def test_a_damaged_record_is_never_read_and_a_newer_one_is_never_overwritten(cli, tmp_path):
    run = ("run", "-s", "random", "-d", "wine", "--sizes", "2", "-j", "1")
    cli(*run)
    before = exported(cli)
    path = next((tmp_path / "results").rglob("random.json"))
    whole = path.read_text()
    for damaged in whole[: len(whole) // 2], whole.replace('"rows": 178', '"rows": 179'):
        path.write_text(damaged)
        assert "random.json is cut off or damaged" in cli("export", status=2).stderr
    assert "1 computed" in cli(*run).stdout
    assert exported(cli) == before

    path.write_text(newer := json.dumps(json.loads(whole) | {"format": 2}))
    assert "upgrade fsbench" in cli(*run, status=2).stderr
    assert path.read_text() == newer


def test_a_wrong_data_folder_is_one_error(cli):
    assert cli("run", "--all", status=2, env={"FSBENCH_DATA": "nowhere"}).stderr.count("not a folder") == 1


def test_the_users_own_files_in_the_results_folder_are_kept(cli, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/.gitignore").write_text("mine")
    cli("run", "-d", "TOX_171", "--offline", "--out", ".")
    assert (tmp_path / "logs/.gitignore").read_text() == "mine"
