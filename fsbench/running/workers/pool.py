"""The workers of one machine, which take cells as their memory allows."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from fsbench.data.dataset import Dataset
from fsbench.running.cell import Cell
from fsbench.running.workers.worker import Job, Outcome, Worker

IDLE_WORKER_BYTES = 4e8


@dataclass(frozen=True)
class Limits:
    """For each cell."""

    timeout: float
    memory: float | None


def job_for(cell: Cell, data: Dataset) -> Job:
    return Job(cell.pending, cloudpickle.dumps(cell), cell.memory_need(data))


class Pool:
    """`run` blocks, and is called from up to `slots` threads at once."""

    def __init__(
        self, plugin_files: Sequence[Path], cache: Path, limits: Limits, slots: int, budget: float
    ) -> None:
        self._plugin_files, self._cache, self._limits = plugin_files, cache, limits
        self._slots, self._budget = slots, budget
        self._idle: list[Worker] = []
        self._claims: list[float] = []
        self._changed = threading.Condition()
        self._is_closed = False

    def run(self, job: Job, data: Dataset, is_cancelled: Callable[[], bool] = lambda: False) -> Outcome:
        claim = job.memory_need + IDLE_WORKER_BYTES
        memory = self._limits.memory or min(self._budget, max(self._budget / self._slots, 2 * claim, 2e9))
        if job.memory_need > memory:
            reason = f"It needs about {job.memory_need / 1e9:.3g} GB, and the limit is {memory / 1e9:.3g} GB."
            return Outcome.without_result(job, "skipped", f"{reason} --memory sets that limit.")
        with self._changed:
            self._changed.wait_for(lambda: not self._claims or sum(self._claims) + claim <= self._budget)
            if self._is_closed:
                return Outcome.without_result(job, "failed", "The run was stopped.")
            worker = self._take_worker()
            self._claims.append(claim)
        try:
            return worker.run(
                job, data, self._limits.timeout, memory, lambda: self._is_closed or is_cancelled()
            )
        finally:
            with self._changed:
                self._claims.remove(claim)
                self._idle.append(worker)
                self._changed.notify_all()

    def close(self) -> None:
        """Stop the cells in flight and every worker."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._claims)
            while self._idle:
                self._idle.pop().stop()

    def _take_worker(self) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).is_alive:
                return worker
            worker.stop()
        return Worker(self._plugin_files, self._cache)
