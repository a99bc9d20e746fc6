"""The workflow's own shell steps, run offline in a small repository."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fsbench.records.store import Store
from report.invented import record, records, stored
from report.reading import by_selector, tables

WORKFLOW = yaml.safe_load(
    (Path(__file__).parents[2] / ".github/workflows/leaderboard.yml").read_text("utf-8")
)
STEPS = {step["name"]: step["run"] for step in WORKFLOW["jobs"]["benchmark"]["steps"] if "run" in step}
# The real command, with "everything" cut down to one small data set.
SMALL_FSBENCH = f"""#!/usr/bin/env bash
words="${{*/--all/-d wine -s fisher $PLUGIN}}"
exec {shlex.quote(sys.executable)} -m fsbench ${{words/--suite paper/-d wine}}
"""
PLUGIN = """import fsbench

@fsbench.selector(name="spread", supervised=False)
def spread(X, y):
    return X.std(axis=0)
"""

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("git"), reason="needs a runner's tools"
)


class Runner:
    def __init__(self, home):
        self.home, self.repository = home, home / "repository"
        self.board = self.repository / "leaderboard"
        self.repository.mkdir()
        (home / "fsbench").write_text(SMALL_FSBENCH)
        (home / "fsbench").chmod(0o755)
        (home / "python").symlink_to(sys.executable)
        self.shell("git init -q")

    def shell(self, script, status=0, **variables):
        env = os.environ | {
            "PATH": f"{self.home}:{os.environ['PATH']}",
            "BASE": "HEAD",
            "PUBLISHED": WORKFLOW["jobs"]["benchmark"]["env"]["PUBLISHED"],
            "REQUIRED_DATA": "wine",
            "PAPER_SELECTORS": "fisher",
            "RUNNER_TEMP": str(self.home),
            "GITHUB_OUTPUT": str(self.home / "output"),
            "GITHUB_STEP_SUMMARY": str(self.home / "summary.md"),
        }
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=self.repository, env=env | variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def commit(self):
        self.shell(
            "git add leaderboard && git -c user.name=test -c user.email=test@example.org commit -qm records"
        )

    def job(self, **variables):
        (self.home / "summary.md").unlink(missing_ok=True)
        for name, script in STEPS.items():
            if name != "Install":
                self.shell(script, **variables)
        return (self.home / "summary.md").read_text("utf-8")


@pytest.fixture
def runner(tmp_path):
    made = Runner(tmp_path)
    stored(
        made.board, records({"far": {"kept": 0.9, "edited": 0.8, "dropped": 0.7}}, about={"synthetic": True})
    )
    made.commit()
    return made


def test_only_the_publish_job_may_write_and_it_checks_out_nothing():
    assert WORKFLOW["permissions"] == {"contents": "read"}
    assert [name for name, job in WORKFLOW["jobs"].items() if "permissions" in job] == ["publish"]
    assert not any("checkout" in step.get("uses", "") for step in WORKFLOW["jobs"]["publish"]["steps"])


def test_the_tests_run_on_linux_macos_and_windows():
    job = WORKFLOW["jobs"]["test"]
    assert job["runs-on"] == "${{ matrix.os }}"
    assert [name.split("-")[0] for name in job["strategy"]["matrix"]["os"]] == ["ubuntu", "macos", "windows"]


@pytest.mark.slow
def test_a_push_and_then_a_pull_request_with_a_plugin(runner):
    assert "9 cells added, 0 changed and 0 removed." in runner.job()
    assert (runner.board / "datasets/far.md").exists()

    # A fresh checkout, with the cache restored.
    runner.shell("git clean -qfdx leaderboard")
    (runner.repository / "spread.py").write_text(PLUGIN)
    summary = runner.job(PLUGIN="--plugin spread.py -s spread")
    assert "1 cell added, 0 changed and 0 removed." in summary
    assert by_selector(tables(summary)[0])["spread"]["Before"] == "new"
    runner.shell("fsbench leaderboard leaderboard --check")


def test_a_pull_requests_own_records_override_the_published_ones(runner):
    edited = record("edited", "far", 0.6, about={"synthetic": True})
    stored(runner.board, [edited])
    Store(runner.board).path(edited).with_name("dropped.json").unlink()
    runner.commit()
    runner.shell(STEPS["Start from the published records"], BASE="HEAD^1")
    assert runner.shell("git status --porcelain leaderboard").stdout == ""
    runner.shell(STEPS["Write the job summary"])
    assert "0 cells added, 1 changed and 1 removed." in (runner.home / "summary.md").read_text("utf-8")


def test_the_job_fails_without_the_rows_of_the_fetched_data_set(runner):
    done = runner.shell(STEPS["Require the rows of the fetched data set"], status=1, REQUIRED_DATA="far")
    assert "far has no results under: paper, tuned" in done.stderr
