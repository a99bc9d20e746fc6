"""Plugins that are broken, clash or change, in real runs."""

import os
import re

import pytest

pytestmark = pytest.mark.slow

QUICK = ("-d", "diabetes", "--regressor", "ridge", "--sizes", 2, "-j", 1, "--offline")
PLUGIN = """
import fsbench
{imports}

@fsbench.selector(name="{name}", supervised=False)
def method(X, y):
    return (X**3).sum(axis=0) * {factor}
"""


def install(site, package, **modules):
    """What pip leaves behind: the package, and metadata with its entry point."""
    for folder in site / package, site / f"{package}-1.dist-info":
        folder.mkdir(parents=True)
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
    (folder / "entry_points.txt").write_text(f"[fsbench]\n{package} = {package}\n")
    for name, code in modules.items():
        (site / package / f"{name}.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])}


def test_broken_and_clashing_plugins_are_reported_and_the_others_work(cli, tmp_path):
    install(tmp_path / "site", "broken", __init__="import no_such_library")
    install(tmp_path / "site", "aardvark", __init__=PLUGIN.format(imports="", name="Fisher", factor="None"))
    install(tmp_path / "site", "leaving", __init__="import os; os._exit(3)")
    env = install(tmp_path / "site", "sound", __init__=PLUGIN.format(imports="", name="sound", factor=1))
    (tmp_path / "quits.py").write_text("raise SystemExit('no licence')")
    done = cli("run", "--plugin", "quits.py", "-s", "sound", "-s", "fisher", *QUICK, env=env)
    assert "4 computed, 0 reused, 0 failed" in done.stdout
    problems = "broken failed to load.*no_such_library", "'Fisher' of aardvark is left out", "no licence"
    for problem in *problems, "leaving failed to load.*status 3":
        assert len(re.findall(problem, done.stderr)) == 1


def test_an_edit_recomputes_that_plugins_cells_and_no_others(cli, tmp_path):
    packaged = PLUGIN.format(imports="from .helper import FACTOR", name="packaged", factor="FACTOR")
    env = install(tmp_path / "site", "mine", __init__=packaged, helper="FACTOR = +1", unused="")
    (tmp_path / "loose.py").write_text(PLUGIN.format(imports="", name="loose", factor="+1"))

    def run():
        command = "run", "--plugin", "loose.py", "-s", "loose", "-s", "packaged", *QUICK
        computed = re.search(r"(\d+) computed", cli(*command, env=env).stdout)[1]
        rows = cli("export", "results").stdout.splitlines()
        scores = {name: [row for row in rows if f",{name}," in row] for name in ("loose", "packaged")}
        return int(computed), scores

    count, before = run()
    assert count == 4
    (tmp_path / "site/mine/unused.py").write_text("NEW = 1")
    (tmp_path / "site/mine/helper.py").write_text("FACTOR = -1")
    count, between = run()
    assert count == 1 and between["loose"] == before["loose"] and between["packaged"] != before["packaged"]
    (tmp_path / "site/mine/unused.py").write_text("NEW = 2")
    (tmp_path / "loose.py").write_text(PLUGIN.format(imports="", name="loose", factor="-1"))
    count, after = run()
    assert count == 1 and after["packaged"] == between["packaged"] and after["loose"] != before["loose"]
