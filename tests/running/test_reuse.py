"""What a run takes from stored records, and what it loads and writes to find that out."""

import shutil

import pandas as pd
import pytest

import fsbench
from fsbench.data.manifest import Manifest
from fsbench.records.store import Store
from fsbench.registry.catalog import Registry
from fsbench.running.cards import data_card
from fsbench.running.plan import Planner
from fsbench.running.request import Listener, Request
from fsbench.running.versions import Versions
from runs import write_plugin

pytestmark = pytest.mark.slow

COUNTED = """
@fsbench.selector(grid={"power": [1, 2]})
def counted(X, y, *, power=1):
    if X.shape[1] in (13, 26):
        with open(os.environ["CALLS"], "a") as calls:
            calls.write(".")
    return fsbench.rank("fisher", X, y).scores ** power
"""
QUICK = {"jobs": 1, "offline": True, "classifiers": "knn", "sizes": [2, 4]}


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Work in a folder with a plugin, and say how often that has ranked wine since the last look."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CALLS", str(log := tmp_path / "calls"))
    write_plugin(tmp_path, COUNTED)

    def count():
        made = len(log.read_text()) if log.exists() else 0
        log.write_text("")
        return made

    return count


def run(selectors="counted", plugins="mine.py", **options):
    frame = fsbench.run(selectors, "wine", plugins=plugins, **QUICK | options)
    assert set(frame.status) == {"ok"}
    return frame.drop(columns="seconds")


def test_a_learner_or_a_size_is_added_without_ranking_again(calls):
    run()
    assert calls() == 15 + 1
    shutil.rmtree("results/cache")
    more = {"classifiers": ["knn", "forest"], "sizes": [2, 4, 9]}
    run(classifiers=more["classifiers"])
    grown = run(**more)
    assert calls() == 0
    pd.testing.assert_frame_equal(grown, run(**more, fresh=True))
    assert calls() == 15 + 1


def test_beside_scores_published_selections_even_without_their_selector(calls):
    other = {"classifiers": "forest", "sizes": [3]}
    run(["counted", "variance"], out="published")
    expected = run(["counted", "mi", "variance"], **other, out="expected")
    calls()
    pd.testing.assert_frame_equal(
        run("mi", plugins=(), beside="published", **other).sort_values("selector", ignore_index=True),
        expected.sort_values("selector", ignore_index=True),
    )
    named = run(["mi", "counted"], beside="published", out="named")
    assert set(named.selector) == {"random", "all-features", "mi", "counted"}
    assert calls() == 0


def test_sweeps_display_names_seeds_and_clustering(calls):
    frame = run(["Mine=counted:power=1|2", "counted"], seed=[0, 1], clustering=True)
    assert set(frame.selector) == {"random", "all-features", "counted", "counted:power=2"}
    assert set(frame.seed) == {0, 1} and frame.kmeans_nmi.notna().all()
    shown = {(record.selector.display_name, record.setting.seed) for record in Store("results").current()}
    assert shown == {(name, seed) for name in ("", "Mine (power=1)", "Mine (power=2)") for seed in (0, 1)}


def test_a_data_set_is_loaded_only_if_a_cell_needs_it(tmp_path, monkeypatch):
    loaded, locate = [], Manifest._locate
    fsbench.run("fisher", ["wine", "diabetes"], out=tmp_path, **QUICK)
    monkeypatch.setattr(
        Manifest, "_locate", lambda self, *rest: loaded.append(self.about.name) or locate(self, *rest)
    )
    fsbench.run("fisher", ["wine", "diabetes"], out=tmp_path, **QUICK)
    assert loaded == []
    frame = fsbench.run("fisher", ["wine", "diabetes"], out=tmp_path, regressors="ridge", **QUICK)
    assert loaded == ["diabetes"]
    assert set(zip(frame.task, frame.classifier, strict=True)) == {
        ("classification", "knn"),
        ("regression", "ridge"),
    }


def test_planning_writes_nothing(tmp_path):
    data = fsbench.Dataset.of([[0, 1], [1, 0], [2, 2], [3, 1]] * 3, [0, 1] * 6)
    planner = Planner(
        Request(selectors=["fisher"], out=tmp_path),
        Registry(),
        Store(tmp_path),
        Versions(None, tmp_path),
        Listener(print),
    )
    assert len(planner.plan(data_card(data)).cells) == 3
    assert list(tmp_path.iterdir()) == []
