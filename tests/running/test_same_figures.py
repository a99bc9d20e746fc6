"""However a run is spread or interrupted, it exports the same figures."""

import json
import random
import time
from pathlib import Path

import numpy as np
import pytest

import fsbench
from runs import command, exported, marked, start, wait_until, write_files, write_plugin

pytestmark = pytest.mark.slow

PLUGIN = """
    import pathlib, time
    from jitter import jitter

    @fsbench.selector
    def shaky(X, y, rng):
        while "NODE" in os.environ and os.path.exists(os.environ["GATE"]):
            open(os.environ["GATE"] + "-" + os.environ["NODE"], "w").close()
            time.sleep(0.05)
        power = np.loadtxt(pathlib.Path(__file__).with_name("power.txt"))
        return X.std(axis=0) * jitter(rng, X.shape[1]) ** power

    @fsbench.selector
    def hangs(X, y):
        time.sleep(0 if X.shape[1] == 12 else 600)
        return X[0]
"""
OPTIONS = {
    "selectors": ["shaky", "fisher", "variance"],
    "datasets": ["a.npz", "b.npz"],
    "plugins": "mine.py",
    "sizes": [1, 3],
}
RUN = (
    "run",
    "--plugin",
    "mine.py",
    "-s",
    "shaky",
    "-s",
    "fisher",
    "-s",
    "variance",
    "-d",
    "a.npz",
    "-d",
    "b.npz",
)
RUN += ("--sizes", "1,3", "--regressor", "ridge", "--offline")
_one_job = []


@pytest.fixture
def expected(run, project):
    """The figures of one job on its own. They are computed once."""
    write_plugin(project, PLUGIN)
    write_files({"jitter.py": "def jitter(rng, count):\n    return rng.random(count)\n", "power.txt": "2"})
    for seed, name in enumerate(OPTIONS["datasets"]):
        X = np.random.default_rng(seed).normal(size=(30, 5))
        np.savez(name, X=X, y=X[:, 0] + X[:, 1] / 2)
    if not _one_job:
        run(**OPTIONS, out="one_job")
        _one_job.extend(exported("one_job"))
    assert len(_one_job) == 2 * (4 * 2 + 1)
    return _one_job


def test_two_jobs(expected, run):
    run(**OPTIONS, jobs=2)
    assert exported() == expected


def test_merged_shards_and_a_merge_that_conflicts(expected, run):
    for shard in "12":
        run(**OPTIONS, shard=f"{shard}/2", out=shard)
    assert len(expected) - len(exported("1")) == len(exported("2")) not in (0, len(expected))
    command("merge", "1", "2", "--out", "results")
    assert exported() == expected

    write_files({"jitter.py": "def jitter(rng, count):\n    return 1\n"})
    run("shaky", "a.npz", plugins="mine.py", sizes=[1, 3], beside="results", out="3")
    assert "shaky on a.npz has different code" in command("merge", "3", "--out", "results", status=2)
    run("random", "a.npz", sizes=2, out="4")
    assert "a.npz differs in data, seed, sizes" in command("merge", "4", "--out", "results", status=2)
    assert exported() == expected


def test_a_run_killed_at_random_moments(expected, run, project):
    rng = random.Random(0)

    def files():
        return sum(1 for path in Path("results").rglob("*") if path.suffix in (".npz", ".json"))

    for attempt in range(8):
        before, process = files(), start(project, *RUN, "-j", "1")
        if attempt % 4:  # Some kills fall while it starts, and most while it writes.
            wait_until(lambda: files() > before + 5 or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.03 if attempt % 4 else 1.2))
        process.kill()
        process.wait()
    wait_until(lambda: not marked(project), 10)
    run(**OPTIONS)
    assert exported() == expected


def test_dask_with_no_shared_files_a_timeout_and_a_lost_worker(expected, run, project):
    pytest.importorskip("distributed")
    cluster, gate = project.with_name("cluster"), project.with_name("gate")
    cluster.mkdir()
    gate.touch()
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    common = (*local, "--scheduler-file", "address.json")
    nodes = {"scheduler": start(cluster, "scheduler", "--port", "0", *common, module="dask")}
    try:
        for name in "ab":
            options = ("--nthreads", "1", "--no-nanny", "--local-directory", name, "--memory-limit", "4GB")
            variables = {"NODE": name, "GATE": str(gate)}
            nodes[name] = start(cluster, "worker", *options, *common, module="dask", env=variables)
        wait_until(lambda: (cluster / "dask.err").read_text().count("Registered to") == 2)
        address = json.loads((cluster / "address.json").read_text())["address"]

        process = nodes["run"] = start(project, *RUN, "--scheduler", address)
        wait_until(lambda: list(project.parent.glob("gate-*")))
        nodes[next(project.parent.glob("gate-*")).name[-1]].kill()
        gate.unlink()
        assert process.wait(300) == 0, Path("fsbench.err").read_text()
        assert exported() == expected

        late = run(**OPTIONS | {"selectors": ["shaky", "hangs"]}, timeout=0.5, scheduler=address)
        assert [(one.selector.name, one.status) for one in late.failed] == [("hangs", "timeout")] * 2
        assert late.computed == 2
    finally:
        for process in nodes.values():
            process.kill()
            process.wait()
    wait_until(lambda: not marked(cluster), 10)


def test_a_scheduler_address_that_makes_no_sense(run):
    pytest.importorskip("distributed")
    with pytest.raises(fsbench.InputError, match="Cannot reach a Dask scheduler"):
        run("random", scheduler="what://127.0.0.1:1")
