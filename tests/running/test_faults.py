import resource
import signal
import subprocess
import sys

import pytest

from fsbench.records.store import Store
from runs import marked, start, wait_until, write_plugin

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with Linux's C library")

FAULTY = """
    import ctypes, subprocess, time

    def leave_children():
        subprocess.Popen(["sleep", "600"])
        subprocess.Popen(["sleep", "600"], start_new_session=True)

    @fsbench.selector
    def raises(X, y):
        if not os.path.exists("mended"):
            raise RuntimeError("no luck")
        return X.std(axis=0)

    @fsbench.selector
    def hangs(X, y):
        leave_children()
        open("hanging", "w").close()
        while True:
            ctypes.PyDLL(None).sleep(600)  # Holds the interpreter's lock.

    @fsbench.selector
    def segfaults(X, y):
        leave_children()
        ctypes.string_at(0)

    @fsbench.selector
    def exits(X, y):
        os._exit(0)

    @fsbench.selector
    def floods(X, y):
        while True:
            print("x" * 10000)

    @fsbench.selector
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
        os._exit(1)

    @fsbench.selector
    def chats(X, y):
        os.write(1, b"hello")
        return X.std(axis=0)
"""
RUN = ("run", "--plugin", "mine.py", "-d", "wine", "--sizes", "2")


@pytest.fixture(autouse=True)
def _plugin(tmp_path):
    write_plugin(tmp_path, FAULTY)


def outcomes(folder):
    store = Store(folder / "results")
    logs = {record: store.log_path(record) for record in store.current()}
    return {
        r.selector.name: (r.status, r.reason, log.read_text() if log.exists() else "")
        for r, log in logs.items()
    }


def test_one_bad_cell_costs_one_cell(cli, tmp_path):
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
    selectors = [word for name in expected for word in ("-s", name)]
    cli(*RUN, *selectors, "--memory", "1GB", status=1, env={"TEST_MARK": str(tmp_path)})
    found = outcomes(tmp_path)
    for name, (status, reason, log) in expected.items():
        assert found[name][0] == status, found[name]
        assert reason in found[name][1]
        assert log in found[name][2]
        assert len(found[name][2]) < 100_000
    wait_until(lambda: not marked(tmp_path), 10)

    (tmp_path / "mended").touch()
    assert "1 computed, 3 reused, 0 failed" in cli(*RUN, "-s", "raises", "-s", "fisher").stdout


def test_a_hang_in_native_code_times_out(cli, tmp_path):
    cli(*RUN, "-s", "random", "-j", "1")
    cli(*RUN, "-s", "hangs", "--timeout", "0.5", status=1, env={"TEST_MARK": str(tmp_path)})
    assert outcomes(tmp_path)["hangs"][:2] == (
        "timeout",
        "It ran for more than 0.5 s. --timeout sets that limit.",
    )
    assert (tmp_path / "hanging").exists()
    wait_until(lambda: not marked(tmp_path), 10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_keeps_its_cells_and_leaves_no_process(cli, tmp_path, stop):
    run = start(tmp_path, *RUN, "-s", "hangs", "-j", "1")
    try:
        wait_until(lambda: (tmp_path / "hanging").exists() and len(outcomes(tmp_path)) == 2)
        assert "Another run is writing" in cli(*RUN, "-s", "fisher", status=2).stderr
    finally:
        run.send_signal(stop)
    assert run.wait(30) == (-9 if stop == signal.SIGKILL else 130)
    wait_until(lambda: not marked(tmp_path), 10)
    assert "Traceback" not in (tmp_path / "fsbench.err").read_text()
    assert "0 computed, 2 reused" in cli(*RUN, "-s", "random").stdout


def test_a_full_disk_gives_a_message_and_no_partial_record(cli, tmp_path):
    cli(*RUN, "-s", "random", "-j", "1")
    full = subprocess.run(
        [sys.executable, "-B", "-m", "fsbench", *RUN, "-s", "chats"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert full.returncode == 2
    assert "File too large: results/records" in full.stderr
    assert set(outcomes(tmp_path)) == {"random", "all-features"}
    assert not list(tmp_path.rglob("*.partial"))


def test_workers_are_reused_and_cells_that_need_much_memory_take_turns(cli, tmp_path):
    write_plugin(
        tmp_path,
        """
        from fsbench.running.machine import memory_budget

        @fsbench.selector(memory=lambda *shape: 0.6 * memory_budget())
        def large(X, y, *, tag=0):
            import threadpoolctl, time
            assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info())
            with open("turns", "a") as file:
                print(tag, os.getpid(), file=file)
            time.sleep(0.05)
            return X.std(axis=0)
        """,
    )
    threads = {"OMP_NUM_THREADS": "4", "OPENBLAS_NUM_THREADS": "4"}
    cli(*RUN, "-s", "large:tag=1", "-s", "large:tag=2", "-s", "large:tag=3", "-j", "2", env=threads)
    tags, pids = zip(*(line.split() for line in (tmp_path / "turns").read_text().splitlines()), strict=True)
    assert [len(set(tags[start : start + 15])) for start in (0, 15, 30)] == [1, 1, 1]
    assert len(set(pids)) <= 2
