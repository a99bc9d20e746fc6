"""A handle on one worker process, which holds each job to its limits."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, cast

import psutil

from fsbench.running.workers import guard
from fsbench.running.workers.job import Assignment, Outcome

MAX_OUTPUT = 16_000_000
LOG_BYTES = 64_000
GRACE_SECONDS = 300
"""The most that a job may spend on starting and compiling before that counts against its timeout."""
POLL_SECONDS = 0.05
# One thread each: the cells fill the cores, and sums come out the same whatever their number.
THREAD_LIMITS = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "BLIS")),
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
# A session or a process group of their own keeps Ctrl-C from a worker and its guard.
_APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class Worker:
    def __init__(self, shipped_copies: Mapping[Path, Path], cache: Path) -> None:
        self.origins: frozenset[str] = frozenset()
        """The files and packages of the plugins that it has run."""
        mark = uuid.uuid4().hex
        self._process = psutil.Popen(
            [sys.executable, "-P", "-u", "-m", "fsbench.running.workers.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONHASHSEED": "0", guard.MARK: mark},
            **_APART,
        )
        self._guard = subprocess.Popen(
            [sys.executable, "-P", guard.__file__, str(self._process.pid), mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **_APART,
        )
        self._outbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._log, self._printed, self._data_digest = b"", 0, ""
        self._children: list[psutil.Process] = []
        self._children_listed = time.monotonic()
        self._threads = [
            threading.Thread(target=pump, daemon=True) for pump in (self._drain, self._receive, self._send)
        ]
        for thread in self._threads:
            thread.start()
        self._outbox.put((sys.path[:], shipped_copies, cache))

    def run(self, assignment: Assignment, memory: float, is_cancelled: Callable[[], bool]) -> Outcome:
        """After a failure the worker is stopped, since the plugin may have left it in any state."""
        job, data = assignment.job, assignment.data
        self.origins |= job.origins
        self._log, self._printed = b"", 0
        is_new = data is not None and data.digest != self._data_digest
        self._outbox.put((job, data if is_new else None))
        self._data_digest = data.digest if data else self._data_digest
        try:
            outcome = self._watch(assignment, memory, is_cancelled)
        except BaseException:
            self.stop()
            raise
        has_failed = outcome.status not in ("ok", "skipped")
        # Memory that a plugin kept must not be charged to the next job.
        if has_failed or self._resident() > max(memory / 2, 1e9):
            self.stop()
        log = self._log.decode(errors="replace")
        return outcome._replace(log=f"{log}\n{outcome.value}\n" if has_failed else log)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._outbox.put(None)
        cast(IO[bytes], self._guard.stdin).close()
        self._guard.wait()
        with contextlib.suppress(psutil.Error):  # In case the guard was itself killed.
            self._process.kill()
        self._process.wait()
        self._threads[0].join(timeout=1)

    def _watch(self, assignment: Assignment, memory: float, is_cancelled: Callable[[], bool]) -> Outcome:
        timeout = assignment.job.timeout
        started = last = time.monotonic()
        is_paused, excused = True, 0.0
        while True:
            try:
                kind, content = self._inbox.get(timeout=POLL_SECONDS)
            except queue.Empty:
                kind, content = "", None
            now = time.monotonic()
            if is_paused:
                excused = min(excused + now - last, GRACE_SECONDS)
            last = now
            if self._printed > MAX_OUTPUT:
                return Outcome("failed", f"It printed more than {MAX_OUTPUT / 1e6:.0f} MB.")
            if kind == "outcome":
                return cast(Outcome, content)._replace(
                    seconds=now - started - excused, preparing_seconds=excused
                )
            if kind in ("pause", "resume"):
                is_paused = kind == "pause"
            elif kind:
                assignment.listen(content)
            elif not self.is_alive:
                return Outcome("failed", _cause_of_death(self._process.returncode))
            if kind == "progress":
                started, excused = now, 0.0
            if now - started - excused > timeout:
                return Outcome("timeout", f"It ran for more than {timeout:g} s. --timeout sets that limit.")
            if self._resident() > memory:
                reason = f"It used more than {memory / 1e9:.3g} GB. --memory sets that limit."
                return Outcome("out-of-memory", reason)
            if is_cancelled():
                return Outcome("failed", "The run was stopped.")

    def _resident(self) -> int:
        """Return its memory with its children's. Listing those is slow, so it is done less often."""
        total = 0
        with contextlib.suppress(psutil.Error):
            if time.monotonic() - self._children_listed > 10 * POLL_SECONDS:
                self._children, self._children_listed = self._process.children(True), time.monotonic()
        for process in self._process, *self._children:
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _send(self) -> None:
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (message := self._outbox.get()) is not None:
                pickle.dump(message, pipe, protocol=5)
                pipe.flush()

    def _receive(self) -> None:
        with self._process.stdout as pipe:
            try:
                while True:
                    self._inbox.put(pickle.load(pipe))
            except (EOFError, OSError, pickle.UnpicklingError):
                pass  # It has died, which `_watch` sees.
            except Exception as error:
                self._inbox.put(("outcome", Outcome("failed", f"Its answer cannot be read: {error}.")))

    def _drain(self) -> None:
        with self._process.stderr as pipe:
            while chunk := pipe.read1(1 << 16):
                self._printed += len(chunk)
                self._log = (self._log + chunk)[-LOG_BYTES:]


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"Its process exited with status {status}."
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    hint = ", perhaps by the system for lack of memory" if name == "SIGKILL" else ""
    return f"Its process was ended by {name} ({signal.strsignal(-status)}){hint}."
