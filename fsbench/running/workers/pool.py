"""The workers of one machine, which take jobs as their memory allows."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from fsbench.running.workers.job import Assignment, Outcome
from fsbench.running.workers.worker import Worker

IDLE_WORKER_BYTES = 4e8


class Pool:
    """`run` blocks, and is called from several threads at once. Workers start when they are first needed."""

    def __init__(
        self, slots: int, budget: float, cache: Path, shipped_copies: Mapping[Path, Path] | None = None
    ) -> None:
        self.slots, self.budget = slots, budget
        self._cache, self._shipped_copies = cache, dict(shipped_copies or {})
        self._idle: list[Worker] = []
        self._claims: list[float] = []
        self._changed = threading.Condition()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, assignment: Assignment, is_cancelled: Callable[[], bool] = lambda: False) -> Outcome:
        job = assignment.job
        claim = job.memory_need + IDLE_WORKER_BYTES
        memory = job.memory or min(self.budget, max(self.budget / self.slots, 2 * claim, 2e9))
        if job.memory_need > memory:
            reason = f"It needs about {job.memory_need / 1e9:.3g} GB, and the limit is {memory / 1e9:.3g} GB."
            return Outcome("skipped", f"{reason} --memory sets that limit.")
        with self._changed:
            self._changed.wait_for(lambda: not self._claims or sum(self._claims) + claim <= self.budget)
            if self._is_closed:
                return Outcome("failed", "The run was stopped.")
            worker = self._take_worker(job.origins)
            self._claims.append(claim)
        try:
            return worker.run(assignment, memory, lambda: self._is_closed or is_cancelled())
        finally:
            with self._changed:
                self._claims.remove(claim)
                self._idle.append(worker)
                self._changed.notify_all()

    def close(self) -> None:
        """Stop the jobs in flight and every worker."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._claims)
            while self._idle:
                self._idle.pop().stop()

    def _take_worker(self, origins: frozenset[str]) -> Worker:
        """A worker that has run one plugin's code never runs another's, whatever that code left behind."""
        for worker in [worker for worker in self._idle if not worker.is_alive]:
            self._idle.remove(worker)
            worker.stop()
        fitting = [one for one in self._idle if not origins or one.origins in (origins, frozenset())]
        if fitting:
            worker = max(reversed(fitting), key=lambda one: one.origins == origins)
            self._idle.remove(worker)
            return worker
        if len(self._idle) + len(self._claims) > self.slots and self._idle:
            self._idle.pop(0).stop()
        return Worker(self._shipped_copies, self._cache)
