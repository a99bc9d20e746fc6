"""`fsbench leaderboard`, and what it does to a folder."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsbench.core.errors import InputError
from fsbench.records.schema import Absence
from fsbench.records.store import Store
from fsbench.report.changes import changes
from fsbench.report.figures.chart import Chart
from fsbench.report.pages import check_writable, drift, write_pages
from fsbench.report.site import render
from fsbench.report.terminal import summary
from report.invented import record, records, stored
from report.reading import by_selector, tables, words

SKILLS = {data: {"good": 0.9, "poor": poor, "random": 0.6} for data, poor in (("one", 0.8), ("two", 0.5))}


@pytest.fixture
def folder(tmp_path):
    return stored(tmp_path / "board", records(SKILLS))


@pytest.mark.slow
def test_check_names_each_file_that_drifted_and_writes_nothing(cli, folder):
    assert cli("leaderboard", "board", env={"PYTHONHASHSEED": "1"}).stdout.strip().endswith("README.md")
    cli("leaderboard", "board", "--check", env={"PYTHONHASHSEED": "2"})
    page = folder / "datasets/one.md"
    page.write_text(page.read_text("utf-8").replace("90.0", "99.0"), "utf-8")
    (folder / "figures/scores-real.svg").unlink()
    lines = cli("leaderboard", "board", "--check", status=1).stdout.splitlines()
    assert lines == ["board/datasets/one.md differs", "board/figures/scores-real.svg is missing"]
    assert "99.0" in page.read_text("utf-8")


def test_a_folder_without_records_is_bad_input(cli, tmp_path):
    assert "holds no records" in cli("leaderboard", ".", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_only_changed_pages_are_written_and_only_our_stale_ones_removed(folder):
    write_pages(folder)
    (folder / "datasets/notes.md").write_text("mine")
    shutil.copy(folder / "figures/sizes-two.svg", folder / "figures/for-my-talk.svg")
    untouched = (folder / "figures/sizes-one.svg").stat().st_ino
    shutil.rmtree(folder / "records/fair/two")
    assert f"{folder / 'datasets/two.md'} no longer belongs" in drift(folder)
    write_pages(folder)
    assert sorted(path.name for path in (folder / "datasets").iterdir()) == ["notes.md", "one.md"]
    assert (folder / "figures/for-my-talk.svg").exists()
    assert not (folder / "figures/sizes-two.svg").exists()
    assert (folder / "figures/sizes-one.svg").stat().st_ino == untouched
    assert drift(folder) == []


@pytest.mark.parametrize("name", ["README.md", "selectors/good.md", "figures"])
def test_a_users_own_file_is_never_replaced(folder, name):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        write_pages(folder)
    assert (folder / name).read_text() == "mine"
    assert not (folder / "datasets").exists()


def test_a_run_can_refuse_before_it_starts(tmp_path):
    check_writable(tmp_path / "new")
    (tmp_path / "README.md").write_text("# My project")
    with pytest.raises(InputError, match="not written by fsbench"):
        check_writable(tmp_path)


def test_windows_line_ends_from_git_are_no_drift(folder):
    front = write_pages(folder)
    front.write_bytes(front.read_bytes().replace(b"\n", b"\r\n"))
    assert drift(folder) == []


def test_absent_data_sets_are_listed_with_the_remedy(tmp_path):
    Store(tmp_path).save_absence(Absence("Far_away", "Run `fsbench fetch Far_away`."))
    assert "Far_away: Run fsbench fetch Far_away." in words(write_pages(tmp_path).read_text("utf-8"))


def heavy_imports_of_the_end_of_a_run(folder):
    script = (
        "import sys, pathlib; from fsbench.records.store import Store; "
        "from fsbench.report import pages, terminal; folder = pathlib.Path(sys.argv[1]); "
        "pages.write_pages(folder); terminal.summary(Store(folder).current(), folder); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, folder], text=True).split()
    return {"pandas", "matplotlib", "sklearn", "scipy", "numba"} & set(loaded)


def test_an_unchanged_folder_imports_nothing_heavy(folder):
    write_pages(folder)
    summary(Store(folder).current(), folder)
    assert not heavy_imports_of_the_end_of_a_run(folder)


def test_the_stamps_never_hide_a_change(folder):
    front, first = write_pages(folder), summary(records(SKILLS), folder)
    page = front.read_text("utf-8")
    front.write_text(page + "An edit.", "utf-8")
    (folder / "figures/sizes-one.svg").unlink()
    write_pages(folder)
    assert drift(folder) == []
    assert summary(records(SKILLS), folder) == first
    assert summary(records(SKILLS)[:3], folder).startswith("On one,")
    stored(folder, [record("poor", "two", 1.0)])
    assert write_pages(folder).read_text("utf-8") != page
    assert summary(Store(folder).current(), folder) != first


def test_a_figure_is_checked_by_its_data_and_not_by_its_bytes(folder, monkeypatch):
    with monkeypatch.context() as other_matplotlib:
        other_matplotlib.setattr(Chart, "svg", lambda _: "<svg>drawn otherwise</svg>")
        write_pages(folder)
    assert drift(folder) == []
    figure = folder / "figures/sizes-one.svg"
    figure.write_text(figure.read_text("utf-8")[:-9], "utf-8")
    stored(folder, [record("poor", "two", 0.52)])
    assert {f"{folder / 'figures' / name}.svg differs" for name in ("sizes-one", "sizes-two")} <= set(
        drift(folder)
    )


def test_a_new_plugin_is_compared_on_the_data_sets_that_it_ran_on(cli, folder, tmp_path):
    stored(tmp_path / "after", [*records(SKILLS), record("plugin", "two", 0.8)])
    printed = cli("leaderboard", "after", "--against", "board").stdout
    table = by_selector(tables(printed)[0])
    moves = {name: (row["Before"], row["Place"], row["Change"]) for name, row in table.items()}
    assert moves == {
        "good": ("1", "1", ""),
        "plugin": ("new", "2", ""),
        "random": ("2", "3", ""),
        "poor": ("3", "4", ""),
    }
    assert "1 cell added, 0 changed and 0 removed." in printed
    assert "](" not in printed
    assert not (tmp_path / "after/README.md").exists()


def test_changed_and_unchanged_results():
    before = records(SKILLS)
    assert "No result has changed." in changes(before, before)
    after = records(SKILLS | {"two": SKILLS["two"] | {"poor": 0.7}})
    assert by_selector(tables(changes(before, after))[0])["poor"]["Change"] == "+10.00"


def test_a_new_data_set_does_not_pass_for_a_better_selector():
    printed = changes(records(SKILLS), records(SKILLS | {"easy": dict.fromkeys(SKILLS["one"], 1.0)}))
    assert {row["Change"] for row in tables(printed)[0]} == {""}
    assert "Left out, as new: easy." in printed


CELLS = st.dictionaries(
    st.tuples(
        st.sampled_from(["fsso", "relieff", "random", "all-features"]),
        st.sampled_from(["TOX_171", "IntrA", "generated", "prices"]),
        st.sampled_from(["fair", "fair", "paper", "tuned"]),
    ),
    st.sampled_from([0.0, 0.7, 1.0, "failed"]),
    min_size=1,
    max_size=14,
)


@pytest.mark.slow
@settings(max_examples=10)
@given(cells=CELLS, folds=st.sampled_from([1, 5]), sizes=st.sampled_from([(5,), (5, 150)]))
def test_any_ragged_board_renders(tmp_path_factory, cells, folds, sizes):
    made = [
        record(
            name,
            data,
            skill,
            protocol=kind,
            folds=folds,
            task="regression" if data == "prices" else "classification",
            sizes=sizes,
            about={"synthetic": data == "generated"},
        )
        for (name, data, kind), skill in cells.items()
    ]
    pages = render(Store(stored(tmp_path_factory.mktemp("ragged"), made)))
    assert {f"selectors/{name}.md" for name, _, _ in cells} <= set(pages)
    for content in pages.values():
        if isinstance(content, str):
            assert not re.search(r"\bnan\b", content, re.IGNORECASE)
        else:
            assert ElementTree.fromstring(content.svg()).get("viewBox")
    assert summary(made).startswith("On ")
    assert changes(made[::2], made[1:]).startswith("# ")
