"""However a run is spread or interrupted, it exports the same figures."""

import json
import random
import time

import pytest

from runs import exported, marked, start, wait_until, write_plugin

PLUGIN = """
    import time
    from jitter import jitter

    @fsbench.selector
    def shaky(X, y, rng):
        while os.path.exists(os.environ.get("GATE", "")):
            open(os.environ["GATE"] + "-" + os.environ["NODE"], "w").close()
            time.sleep(0.05)
        return X.std(axis=0) * jitter(rng, X.shape[1])

    @fsbench.selector
    def hangs(X, y):
        time.sleep(600)
"""
SELECTORS = [word for name in ("shaky", "fisher", "trc", "lrlmr") for word in ("-s", name)]
RUN = (
    "run",
    "--plugin",
    "mine.py",
    *SELECTORS,
    "-d",
    "wine",
    "-d",
    "synthetic_interactions",
    "--sizes",
    "2,5",
)


def prepare(folder):
    write_plugin(folder, PLUGIN)
    (folder / "jitter.py").write_text("def jitter(rng, count):\n    return rng.random(count)\n")


@pytest.fixture(scope="module")
def one_job(tmp_path_factory):
    prepare(folder := tmp_path_factory.mktemp("one_job"))
    assert start(folder, *RUN, "-j", "1").wait() == 0
    return folder / "results"


@pytest.fixture
def expected(one_job, cli, tmp_path):
    prepare(tmp_path)
    rows = exported(cli, one_job)
    assert len(rows) == 2 * 2 * (5 * 2 + 1)
    return rows


def test_two_jobs(expected, cli):
    cli(*RUN, "-j", "2")
    assert exported(cli) == expected


def test_merged_shards_and_a_merge_that_conflicts(expected, cli, tmp_path):
    for shard in "12":
        cli(*RUN, "--shard", f"{shard}/2", "--out", shard, "-j", "1")
    assert len(expected) - len(exported(cli, "1")) == len(exported(cli, "2")) not in (0, len(expected))
    cli("merge", "1", "2", "--out", "results")
    assert exported(cli) == expected

    (tmp_path / "jitter.py").write_text("def jitter(rng, count):\n    return 1\n")
    edited = ("run", "--plugin", "mine.py", "-s", "shaky", "-d", "wine", "-j", "1", "--out", "3")
    cli(*edited, "--sizes", "2,5", "--beside", "results")
    assert "shaky on wine has different code" in cli("merge", "3", "--out", "results", status=2).stderr
    cli(*edited, "--sizes", "3")
    assert "wine differs in data, seed, sizes" in cli("merge", "3", "--out", "results", status=2).stderr
    assert exported(cli) == expected


def test_a_run_killed_at_twenty_random_moments(expected, cli, tmp_path):
    rng = random.Random(0)

    def files():
        return sum(1 for _ in (tmp_path / "results").rglob("*.npz"))

    for attempt in range(20):
        before, run = files(), start(tmp_path, *RUN, "-j", "1")
        if attempt % 2:  # Half of the kills fall while it starts, and half while it writes.
            wait_until(lambda: files() > before or run.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.03 if attempt % 2 else 1.2))
        run.kill()
        run.wait()
    wait_until(lambda: not marked(tmp_path), 10)
    cli(*RUN)
    assert exported(cli) == expected


def test_dask_with_no_shared_files_a_timeout_and_a_lost_worker(expected, cli, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    cluster, gate = tmp_path / "cluster", tmp_path / "gate"
    cluster.mkdir()
    gate.touch()
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    common = (*local, "--scheduler-file", "address.json")
    monkeypatch.setenv("GATE", str(gate))
    nodes = {"scheduler": start(cluster, "scheduler", "--port", "0", *common, module="dask")}
    try:
        for name in "ab":
            monkeypatch.setenv("NODE", name)
            options = ("--nthreads", "1", "--no-nanny", "--local-directory", name, "--memory-limit", "4GB")
            nodes[name] = start(cluster, "worker", *options, *common, module="dask")
        wait_until(lambda: (cluster / "dask.err").read_text().count("Registered to") == 2)
        address = json.loads((cluster / "address.json").read_text())["address"]

        run = nodes["run"] = start(tmp_path, *RUN, "--scheduler", address)
        wait_until(lambda: list(tmp_path.glob("gate-*")))
        nodes[next(tmp_path.glob("gate-*")).name[-1]].kill()
        gate.unlink()
        assert run.wait(300) == 0, (tmp_path / "fsbench.err").read_text()
        assert exported(cli) == expected

        late = cli(*RUN, "-s", "hangs", "--timeout", "0.5", "--scheduler", address, status=1)
        assert late.stderr.count(": timeout.") == 2
        assert "shaky" not in late.stderr
    finally:
        for process in nodes.values():
            process.kill()
            process.wait()
    wait_until(lambda: not marked(cluster), 10)


def test_a_scheduler_address_that_makes_no_sense(cli):
    pytest.importorskip("distributed")
    done = cli("run", "-d", "wine", "--scheduler", "what://127.0.0.1:1", status=2)
    assert "Cannot reach a Dask scheduler" in done.stderr
