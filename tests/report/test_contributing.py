"""What CONTRIBUTING.md and docs/publishing.md promise of the workflow."""

import re
import tomllib
from pathlib import Path

import pytest

from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector
from report.test_workflow import STEPS, runner  # noqa: F401
from report.test_workflow import pytestmark as needs_a_runners_tools


def test_the_workflow_installs_what_every_selector_needs():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    (gathered,) = project["optional-dependencies"]["selectors"]
    extras = set(re.findall(r"[\w-]+", gathered.removeprefix("fsbench")))
    ours = [one for one in installed().all(Selector) if one.module.startswith("fsbench_plugins.")]
    assert {selector.extra for selector in ours if selector.requires} <= extras
    assert extras <= project["optional-dependencies"].keys()
    assert ".[selectors]" in STEPS["Install"]


@pytest.mark.slow
@needs_a_runners_tools
def test_a_job_that_runs_out_of_time_fails_and_sets_its_records_aside(runner):  # noqa: F811
    (runner.repository / "endless.py").write_text(
        "import time, fsbench\n\n@fsbench.selector(name='endless')\ndef endless(X, y):\n    time.sleep(600)\n"
    )
    runner.shell(STEPS["Start from the published records"])
    runner.shell("fsbench run --all --offline --out leaderboard")
    limited = {"COMPUTE_SECONDS": "3", "PLUGIN": "--offline --plugin endless.py -s endless"}
    assert "Time ran out" in runner.shell(STEPS["Compute the missing and stale cells"], 1, **limited).stdout
    runner.shell(STEPS["Set the records aside for the next run"])
    assert list(runner.repository.glob(".cache/published/records/fair/wine/*/fisher.json"))
