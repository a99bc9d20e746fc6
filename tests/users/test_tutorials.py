"""The tutorials, run from the docs' own code blocks."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import fsbench

DOCS = Path(__file__).parents[2] / "docs"
# pip installs offline, and into a folder of this test's own.
SHELL = """
set -e
fsbench() { "$PYTHON" -m fsbench "$@"; }
pytest() { "$PYTHON" -m pytest -p no:cacheprovider "$@"; }
pip() { "$PYTHON" -m pip "$@" --no-build-isolation --no-deps --no-index --no-cache-dir --target site; }
"""


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Do as a reader would: save each block that names its file, run the others, and return the output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHON", sys.executable)

    def follow(page):
        session, printed = {"__name__": "__main__"}, []
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S):
            if named := re.match(r"# (append to )?(\S+\.\w+)\n", code):
                with Path(named[2]).open("a" if named[1] else "w") as file:
                    file.write(code)
            elif language == "python":
                exec(code, session)
            else:
                done = subprocess.run(["bash", "-c", SHELL + code], capture_output=True, text=True)
                assert done.returncode == 0, code + done.stdout + done.stderr
                printed.append(done.stdout)
        return session, printed

    return follow


def test_own_data(follow):
    session, (selected, _, genes) = follow("own-data.md")
    reduced = pd.read_csv("reduced.csv")
    assert {"barrel", "flavanoids", "cultivar"} <= set(reduced) and len(reduced) == 178
    assert "flavanoids" in selected and "keep each group together" in selected
    assert any("flavanoids" in page.read_text() for page in Path("results").rglob("*.md"))
    assert session["best"].score(session["data"].X, session["data"].y) > 0.9
    assert json.loads(genes)["features"] == ["flavanoids", "proline", "od280/od315_of_diluted_wines"]


def test_python(follow):
    session, _ = follow("python.md")
    assert {"bmi", "s5"} <= set(session["kept"].get_feature_names_out())
    assert set(session["frame"].selector) == {"fisher", "lasso", "random", "all-features"}
    assert "spread" in Path("paper/experiments.tex").read_text("utf-8")


def copy_published(*data_sets):
    """Lay out these data sets' committed records as in a clone."""
    for part in "latest", *(f"fair/{name}" for name in data_sets):
        shutil.copytree(DOCS.parent / "leaderboard/records" / part, Path("fsbench/leaderboard/records", part))


def test_plugins(follow, cli):
    copy_published("wine")
    _, (first, packaged, beside, extras) = follow("plugins.md")
    assert "All checks passed" in first and "spread" in Path("results/README.md").read_text()
    assert "2 passed" in packaged
    assert "Cells: 1 computed" in beside and "fsso" in Path("comparison/README.md").read_text()
    assert "3 computed" in extras and fsbench.read_table("heights.npz").X.shape[1] == 12
    assert cli("check", "wrapped.py", "complete.py").stdout.count("a valid answer") == 4

    Path("clinic.csv").write_text("x,z,diagnosis\n" + "1,5,a\n2,4,b\n" * 6)
    found = {"PYTHONPATH": str(Path("my-method").resolve()), "FSBENCH_DATA": str(Path.cwd())}
    found["PYTHONPATH"] += os.pathsep + os.environ["PYTHONPATH"]
    assert "clinic" in cli("run", "-s", "my-method", "-d", "clinic", "--strict", env=found).stdout


@pytest.mark.parametrize(
    ("name", "message"),
    [("../up", "cannot name a package"), ("Inf_FS", "already in use"), ("mine", "exists")],
)
def test_new_refuses_a_bad_name_and_keeps_what_is_there(cli, tmp_path, name, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("precious")
    assert message in cli("new", name, status=2).stderr
    assert [path.name for path in tmp_path.rglob("*.*")] == ["README.md"]
