"""A plugin that crashes, hangs or exits costs its own results, and nothing else."""

import itertools
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fsbench.core.errors import InputError
from fsbench.records.store import Store
from fsbench.running import guarded
from fsbench.selection.contract import Selector
from runs import marked, start, wait_until, write_plugin

resource = pytest.importorskip("resource")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with Linux's C library"),
]

FAULTY = """
    import ctypes, subprocess, sys, time

    def leave_children():
        subprocess.Popen(["sleep", "600"])
        subprocess.Popen(["sleep", "600"], start_new_session=True)

    def faulty(function):
        # It passes the probe, so that each fault costs the test one worker and not two.
        def selector(X, y):
            return X[0] if X.shape[1] == 12 else function(X, y)
        return fsbench.selector(name=function.__name__)(selector)

    @faulty
    def raises(X, y):
        if not os.path.exists("men" + str("ded")):
            raise RuntimeError("no luck")
        return X.std(axis=0)

    @faulty
    def hangs(X, y):
        leave_children()
        open("hanging", "w").close()
        while True:
            ctypes.PyDLL(None).sleep(600)  # Holds the interpreter's lock.

    @fsbench.selector
    def segfaults(X, y):
        leave_children()
        ctypes.string_at(0)

    @faulty
    def exits(X, y):
        os._exit(0)

    @faulty
    def floods(X, y):
        while True:
            print("x" * 10000)

    @faulty
    def eats(X, y):
        hoard = [np.ones(10**7) for _ in range(20)]
        time.sleep(600)

    @fsbench.selector
    def overreaches(X, y):
        np.ones(10**15)

    @fsbench.selector
    def asks(X, y):
        input()

    @fsbench.selector
    def declines(X, y):
        raise fsbench.Skip("Too small for me.")

    @fsbench.selector(memory=lambda rows, columns, classes: 1e13)
    def needs_more(X, y):
        return X[0]

    @fsbench.selector
    def chats(X, y):
        os.write(1, b"hello")
        return X.std(axis=0)

    @fsbench.dataset(name="quits")
    def quits():
        sys.exit()

    @fsbench.dataset(name="blobs")
    def blobs():
        return fsbench.Clouds.of(np.random.default_rng(0).normal(size=(12, 20, 3)), np.arange(12) % 2)

    @fsbench.extractor
    def breaks(points):
        return points[0] if len(points) != 20 else ctypes.string_at(0)

    @fsbench.extractor
    def stalls(points):
        if len(points) == 20:
            hangs(np.ones((1, 1)), None)
        return points[0]
"""
RUN = ("run", "--plugin", "mine.py", "--sizes", "2", "--regressor", "ridge", "-j", "1", "--offline")


@pytest.fixture(autouse=True)
def _plugin(project, monkeypatch):
    write_plugin(project, FAULTY)
    np.savez("table.npz", X=np.random.default_rng(0).normal(size=(30, 4)), y=np.linspace(0, 1, 30))
    monkeypatch.setenv("TEST_MARK", str(project))
    yield
    wait_until(lambda: not marked(project), 10)


def outcomes():
    store = Store("results")
    logs = {record: store.log_path(record.selection) for record in store.current()}
    return {
        r.selector.name: (r.status, r.reason, log.read_text() if log.exists() else "")
        for r, log in logs.items()
    }


def test_one_bad_cell_costs_one_cell(run):
    expected = {
        "raises": ("failed", "RuntimeError: no luck", "mine.py"),
        "segfaults": ("failed", "SIGSEGV", "in segfaults"),
        "exits": ("failed", "exited with status 0", "status 0"),
        "floods": ("failed", "printed more than", "xxx"),
        "eats": ("out-of-memory", "more than 1 GB", "1 GB"),
        "overreaches": ("out-of-memory", "Unable to allocate", "mine.py"),
        "asks": ("failed", "EOFError", "mine.py"),
        "declines": ("skipped", "Too small for me.", ""),
        "needs_more": ("skipped", "It needs about", ""),
        "chats": ("ok", "", "hello"),
        "fisher": ("ok", "", ""),
    }
    run(list(expected), plugins="mine.py", memory="1GB")
    found = outcomes()
    for name, (status, reason, log) in expected.items():
        assert found[name][0] == status, found[name]
        assert reason in found[name][1]
        assert log in found[name][2]
        assert len(found[name][2]) < 100_000

    Path("mended").touch()
    again = run(["raises", "fisher"], plugins="mine.py")
    assert (again.computed, len(again.records), again.failed) == (1, 4, [])


def test_a_hang_in_native_code_times_out(run):
    # However slow the machine is, nothing but the hang has to finish, or even start, within the limit.
    run("random")
    run("hangs", plugins="mine.py", timeout=0.5)
    assert outcomes()["hangs"][:2] == ("timeout", "It ran for more than 0.5 s. --timeout sets that limit.")


def test_a_crash_exit_or_hang_on_import_costs_that_plugin(project, monkeypatch):
    faults = {"crash": "ctypes.string_at(0)", "leave": "os._exit(0)", "hang": "time.sleep(600)"}
    for name, fault in faults.items():
        write_plugin(project, f"import ctypes, time\n{fault}", f"{name}.py")
    with guarded.guarding() as workers:
        registry = workers.registry(["crash.py", "leave.py", "mine.py"])
        monkeypatch.setattr(guarded, "LONGEST_IMPORT", 0.5)
        registry.add_file(Path("hang.py"))
    crash, leave, hang = registry.problems[-3:]
    assert "crash.py failed to load" in crash and "SIGSEGV" in crash
    assert "exited with status 0" in leave and "more than 0.5 s" in hang
    assert registry.find(Selector, "chats")


def test_a_data_set_that_exits_and_an_extractor_that_crashes_cost_their_own_cells(project):
    inputs = ("-d", "table.npz", "-d", "quits", "-d", "blobs", "--extractor", "breaks")
    process = start(project, *RUN, "-s", "random", *inputs)
    assert process.wait() == 1
    said = Path("fsbench.err").read_text()
    assert "Not run: quits. It called sys.exit()." in said
    assert "Not run: blobs. The extractor breaks failed. Its process was ended by SIGSEGV" in said
    assert outcomes()["random"][0] == "ok"


@pytest.mark.parametrize(
    ("stop", "arguments"),
    [
        (signal.SIGINT, ("-s", "hangs", "-d", "table.npz")),
        (signal.SIGKILL, ("-s", "hangs", "-d", "table.npz")),
        (signal.SIGTERM, ("-s", "random", "-d", "blobs", "--extractor", "stalls")),
    ],
)
def test_a_stopped_run_keeps_its_cells_and_leaves_no_process(run, project, stop, arguments):
    finishes = 2 if "table.npz" in arguments else 0
    process = start(project, *RUN, *arguments)
    try:
        wait_until(lambda: Path("hanging").exists() and len(outcomes()) == finishes)
        with pytest.raises(InputError, match="Another run is writing"):
            run("fisher")
    finally:
        process.send_signal(stop)
    assert process.wait(30) == (-9 if stop == signal.SIGKILL else 130)
    assert "Traceback" not in Path("fsbench.err").read_text()
    if finishes:
        assert run("random", "table.npz", sizes=2).computed == 0


def test_a_full_disk_gives_a_message_and_no_partial_record(run, project):
    run("random", "table.npz", sizes=2)
    full = subprocess.run(
        [sys.executable, "-B", "-m", "fsbench", *RUN, "-s", "chats", "-d", "table.npz"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert full.returncode == 2
    assert "File too large: results/records" in full.stderr
    assert set(outcomes()) == {"random", "all-features"}
    assert not list(project.rglob("*.partial"))


def test_workers_are_reused_and_cells_that_need_much_memory_take_turns(run, project, monkeypatch):
    write_plugin(
        project,
        """
        from fsbench.running.machine import memory_budget

        @fsbench.selector(memory=lambda *shape: 0.6 * memory_budget())
        def large(X, y, *, tag=0):
            import threadpoolctl, time
            assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info())
            if tag:
                with open("turns", "a") as file:
                    print(tag, os.getpid(), file=file)
            time.sleep(0.02)
            return X.std(axis=0)
        """,
    )
    for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        monkeypatch.setenv(variable, "4")
    assert not run("large:tag=1|2|3", plugins="mine.py", jobs=2).failed
    tags, pids = zip(*(line.split() for line in Path("turns").read_text().splitlines()), strict=True)
    assert sorted(tag for tag, _ in itertools.groupby(tags)) == ["1", "2", "3"]
    assert len(set(pids)) <= 2


def test_a_plugin_can_use_joblib_and_its_childrens_time_counts(run, project):
    write_plugin(
        project,
        """
        import time
        from joblib import Parallel, delayed

        def spread(column):
            start = time.process_time()
            while time.process_time() - start < 0.015:
                pass
            return column.std()

        @fsbench.selector
        def parallel(X, y):
            return Parallel(2)(delayed(spread)(column) for column in X.T)
        """,
    )
    (record,) = (one for one in run("parallel", plugins="mine.py").records if not one.selector.reference)
    assert record.status == "ok" and record.selection.seconds >= 0.05
