import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench.records.store import Store
from runs import command, exported, score_of, start, wait_until, write_files, write_plugin

pytestmark = pytest.mark.usefixtures("project")
slow = pytest.mark.slow

COUNTING = """
    @fsbench.selector(name="spread", supervised=False)
    def spread(X, y, *, power=1.0):
        assert y is None and not X.flags.writeable
        with open("calls", "a") as file:
            file.write("x" if X.shape[1] == 4 else "")
        return X.std(axis=0) ** power
"""


@slow
def test_a_run_ends_with_a_table_and_a_page_and_a_second_computes_nothing(project):
    usual = ("--offline", "--classifier", "knn", "-j", 1)
    first = command("run", "-s", "FISHER", "-s", "fsso:Alpha=0.6", "-d", "Wine", "-d", "TOX_171", *usual)
    assert "4 computed, 0 reused, 0 failed" in first
    assert first.endswith(f"{Path('results/README.md')}\n")
    assert first.count("Not run: TOX_171") == 1
    for label in "fisher", "fsso:alpha=0.6", "random", "all-features":
        assert label in first
    rows = exported()
    assert [row["k"] for row in rows if row["selector"] == "fisher"] == ["1", "2", "3", "5", "10"]
    assert all(0.4 < float(row["balanced_accuracy"]) <= 1 for row in rows)

    shutil.move("results", "moved")
    assert "0 computed, 3 reused" in command("run", "-s", "fisher", "-d", "wine", "--out", "moved", *usual)
    assert Store("moved").current()[0].selection.versions["numpy"] == np.__version__
    assert not any(str(project) in path.read_text() for path in Path("moved/records").rglob("*.json"))


@slow
def test_rankings_are_reused_unless_they_are_damaged_or_the_run_is_fresh(run, project):
    def calls_in_a_run(**options):
        Path("calls").write_text("")
        run("spread", plugins="mine.py", **options)
        return len(Path("calls").read_text())

    write_plugin(project, COUNTING)
    rankings = calls_in_a_run()
    before = exported()
    assert rankings >= 15
    assert calls_in_a_run(fresh=True) == rankings
    shutil.rmtree("results/records")
    assert calls_in_a_run(regressors="knn") == 0

    shutil.rmtree("results/records")
    for entry in Path("results/cache").rglob("*.npz"):
        content = bytearray(entry.read_bytes())
        content[content.index(b"\n", content.index(b"'shape'")) + 1] ^= 1
        entry.write_bytes(content)
    assert calls_in_a_run() == rankings
    assert exported() == before


@slow
def test_each_seed_keeps_its_records_and_an_interrupted_one_hides_nothing(run, project):
    np.savez("table.npz", X=run.table.X, y=run.table.y)
    run("random", "table.npz")
    shown = exported()
    waits = """
        import time

        @fsbench.selector
        def waits(X, y):
            time.sleep(600 if X.shape[1] == 4 else 0)
            return X[0]
    """
    write_plugin(project, waits)
    options = ("--sizes", 1, "--regressor", "ridge", "-j", 1, "--offline", "--seed", 1)
    process = start(project, "run", "--plugin", "mine.py", "-s", "waits", "-d", "table.npz", *options)
    try:
        wait_until(lambda: len(Store("results").all()) == 4)
    finally:
        process.terminate()
        process.wait()
    assert exported() == shown

    assert run("random", "table.npz", seed=1).computed == 0
    assert {row["seed"] for row in exported()} == {"1"}
    assert run("random", "table.npz").computed == 0
    assert exported() == shown
    assert {row["seed"] for row in exported("results", "--all")} == {"0", "1"}


@slow
def test_a_method_is_set_beside_published_records_without_computing_the_rest(run, project):
    run("fisher", out="published")
    published = exported("published")
    write_plugin(project, COUNTING)
    finished = run("spread", plugins="mine.py", beside="published")
    assert (finished.computed, len(finished.records)) == (1, 3)
    assert [record.selector.name for record in finished.beside] == ["fisher"]
    assert [row for row in exported() if row["selector"] != "spread"] == published == exported("published")


@slow
def test_changed_data_is_seen_and_two_files_of_one_name_are_two_data_sets(run):
    @fsbench.selector(name="=last", supervised=False)
    def last(X, y):
        return np.arange(X.shape[1], dtype=float)

    def scores_after_saving(name, telling):
        Path(name).parent.mkdir(exist_ok=True)
        frame = pd.DataFrame(run.table.X, columns=list("abcd"))
        frame.assign(y=frame[telling] + np.linspace(0, 0.5, 30)).to_csv(name, index=False)
        run(last, name, target="y")
        return {
            r.data.about.title: score_of(r) > 0.8
            for r in Store("results").current()
            if r.selector.name == "=last"
        }

    assert scores_after_saving("a/data.csv", "d") == {"data.csv": True}
    assert scores_after_saving("a/data.csv", "a") == {"data.csv": False}
    assert scores_after_saving("b/data.csv", "d") == {"data.csv": False, "data.csv (2)": True}


@slow
def test_own_data_sets_and_classifiers_plug_in_follow_the_seed_and_their_names_stay_text(run, project):
    write_plugin(
        project,
        """
        @fsbench.dataset(name="=SUM(A1)")
        def toy():
            return np.random.default_rng(0).random((30, 4)), ["a", "a", "b"] * 10

        @fsbench.classifier(name="majority")
        def majority():
            from sklearn.dummy import DummyClassifier
            return DummyClassifier()

        @fsbench.classifier(name="guess")
        def guess():
            from sklearn.dummy import DummyClassifier
            return DummyClassifier(strategy="uniform")
        """,
    )
    for out in "one", "two":
        run("random", "=SUM(A1)", plugins="mine.py", classifiers=["majority", "guess"], out=out)
    rows = [row for row in exported("one") if row["classifier"] == "majority"]
    found = {(row["dataset"], row["accuracy"], row["balanced_accuracy"]) for row in rows}
    assert found == {("'=SUM(A1)", "0.666667", "0.5")}
    assert exported("one") == exported("two")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to run"),
        (["-s", "fishr"], "Did you mean 'fisher'?"),
        (["-s", "fsso:alhpa=1"], "Did you mean 'alpha'?"),
        (["-s", "fsso:alpha=high"], "must be a number"),
        (["-s", "fsso:alpha=7"], "alpha must be"),
        (["-d", "lymphona"], "Did you mean 'lymphoma'?"),
        (["-d", "gone.csv"], "does not exist"),
        (["--suite", "embeded"], "Did you mean 'embedded'?"),
        (["-d", "wine", "--protocol", "fiar"], "Did you mean 'fair'?"),
        (["-d", "wine", "--sizes", "5,x"], "whole numbers"),
        (["-d", "wine", "--memory", "lots"], "like 4GB"),
        (["-d", "wine", "--shard", "0/2"], "from 1 to N"),
        (["-d", "wine", "--jobs", "0"], "from 1 up"),
    ],
)
def test_a_slip_gets_a_message_and_writes_nothing(project, arguments, message):
    assert message in command("run", "--offline", *arguments, status=2)
    assert not list(project.iterdir())


def test_a_slip_in_another_command(project):
    assert "Did you mean 'run'?" in command("rnu", status=2)
    assert "holds no records" in command("export", "nowhere", status=2)
    assert not list(project.iterdir())


def test_list_shows_every_kind_of_plugin():
    words = set(command("list").split())
    assert {"fsso", "dgufs", "all-features", "CLL_SUB_111", "ModelNet40", "dgcnn", "svm", "knn"} <= words


@slow
def test_a_damaged_record_is_never_read_and_a_newer_one_is_never_overwritten(run):
    run("random")
    before = exported()
    path = next(Path("results/records/fair").rglob("random.json"))
    whole = path.read_text()
    for damaged in whole[: len(whole) // 2], whole.replace('"rows":30', '"rows":31'):
        path.write_text(damaged)
        assert "random.json is cut off or damaged" in command("export", status=2)
    assert run("random").computed == 1
    assert exported() == before

    path.write_text(newer := json.dumps(json.loads(whole) | {"format": 99}))
    with pytest.raises(fsbench.InputError, match="upgrade fsbench"):
        run("random")
    assert path.read_text() == newer


def test_a_wrong_data_folder_is_one_error(monkeypatch):
    monkeypatch.setenv("FSBENCH_DATA", "nowhere")
    assert command("run", "--all", "--offline", status=2).count("not a folder") == 1


@slow
def test_the_users_own_files_in_the_results_folder_are_kept(run):
    names = [
        "logs/.gitignore",
        "cache/dl/.big.iso.partial",
        "records/2024/.notes.partial",
        "datasets/notes.md",
    ]
    own = dict.fromkeys(names, "mine") | {
        "records/2024/jan/a/visit.json": "{}",
        "records/absent/ann.json": "{}",
    }
    write_files(own)
    np.savez("table.npz", X=run.table.X, y=run.table.y)
    arguments = ("run", "-s", "random", "-d", "table.npz", "-d", "TOX_171", "--offline", "--sizes", 1)
    for computed in 2, 0:
        assert f"{computed} computed" in command(*arguments, "--regressor", "ridge", "--out", ".")
    assert {name: Path(name).read_text() for name in own} == own

    write_files({"other/README.md": "mine"})
    assert "README.md" in command(*arguments, "--out", "other", status=2)
    assert Path("other/README.md").read_text() == "mine"
