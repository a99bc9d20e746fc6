"""A handle on one worker process, which holds each cell to its limits."""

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
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import psutil

from fsbench.core.text import one_line
from fsbench.data.dataset import Dataset
from fsbench.records.schema import Record, Status
from fsbench.running.workers import guard

MAX_OUTPUT = 16_000_000
LOG_BYTES = 64_000
GRACE_SECONDS = 300
"""The most that a cell may spend on starting and compiling before that counts against its timeout."""
POLL_SECONDS = 0.05
# One thread each: the cells fill the cores, and sums come out the same whatever their number.
THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "BLIS")


@dataclass(frozen=True)
class Job:
    """A cell on its way to a worker. It stays pickled, so only that process needs the plugin's code."""

    pending: Record
    pickled: bytes
    memory_need: float


class Outcome(NamedTuple):
    record: Record
    log: str = ""

    @classmethod
    def without_result(cls, job: Job, status: Status, reason: str, log: str = "") -> "Outcome":
        return cls(job.pending.without_result(status, one_line(reason)), log)


class Worker:
    def __init__(self, plugin_files: Sequence[Path], cache: Path) -> None:
        mark = uuid.uuid4().hex
        threads = {f"{library}_NUM_THREADS": "1" for library in THREAD_LIMITS}
        # Sessions of their own keep Ctrl-C from them, and let the worker's whole group be ended.
        self._process = psutil.Popen(
            [sys.executable, "-P", "-u", "-m", "fsbench.running.workers.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | threads | {"VECLIB_MAXIMUM_THREADS": "1", guard.MARK: mark},
            start_new_session=True,
        )
        self._guard = subprocess.Popen(
            [sys.executable, "-P", guard.__file__, str(self._process.pid), mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._outbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._log, self._printed, self._data_digest = b"", 0, ""
        self._children: list[psutil.Process] = []
        self._children_listed = time.monotonic()
        self._threads = [
            threading.Thread(target=pump, daemon=True) for pump in (self._drain, self._receive, self._send)
        ]
        for thread in self._threads:
            thread.start()
        self._outbox.put((sys.path, plugin_files, cache))

    def run(
        self, job: Job, data: Dataset, timeout: float, memory: float, is_cancelled: Callable[[], bool]
    ) -> Outcome:
        """After a failure the worker is stopped, since the plugin may have left it in any state."""
        self._log, self._printed = b"", 0
        self._outbox.put((job.pickled, None if self._data_digest == data.digest else data))
        self._data_digest = data.digest
        status, answer = self._watch(timeout, memory, is_cancelled)
        # Memory that a plugin kept must not be charged to the next cell.
        if status not in ("ok", "skipped") or self._resident() > max(memory / 2, 1e9):
            self.stop()
        log = self._log.decode(errors="replace")
        if status == "ok":
            return Outcome(answer, log)
        return Outcome.without_result(
            job, status, answer, log if status == "skipped" else f"{log}\n{answer}\n"
        )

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

    def _watch(self, timeout: float, memory: float, is_cancelled: Callable[[], bool]) -> tuple[Status, Any]:
        started = last = time.monotonic()
        paused, excused = True, 0.0
        while True:
            try:
                message = self._inbox.get(timeout=POLL_SECONDS)
            except queue.Empty:
                message = ()
            now = time.monotonic()
            excused, last = min(excused + paused * (now - last), GRACE_SECONDS), now
            if self._printed > MAX_OUTPUT:
                return "failed", f"It printed more than {MAX_OUTPUT / 1e6:.0f} MB."
            if len(message) == 2:
                return message
            if message:
                paused = message == ("pause",)
            elif not self.is_alive:
                return "failed", _cause_of_death(self._process.returncode)
            if now - started - excused > timeout:
                return "timeout", f"It ran for more than {timeout:g} s. --timeout sets that limit."
            if self._resident() > memory:
                return "out-of-memory", f"It used more than {memory / 1e9:.3g} GB. --memory sets that limit."
            if is_cancelled():
                return "failed", "The run was stopped."

    def _resident(self) -> int:
        """With its children's memory. Listing them is dear, so it is done less often."""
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
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                self._inbox.put(pickle.load(pipe))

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
