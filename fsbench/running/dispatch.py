"""From cells to the workers' jobs, and from the jobs' outcomes to records."""

import functools
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace

import cloudpickle

from fsbench.core.text import one_line
from fsbench.data.dataset import Dataset
from fsbench.records.schema import Record
from fsbench.running.cell import Cell, package_digest
from fsbench.running.request import Request
from fsbench.running.versions import Versions
from fsbench.running.workers import local
from fsbench.running.workers.job import Assignment, Job, Outcome
from fsbench.running.workers.pool import Pool


class Dispatcher:
    def __init__(self, request: Request, versions: Versions) -> None:
        self._request, self._versions = request, versions
        self._cells: dict[Assignment, Cell] = {}
        self._package_digest = functools.cache(package_digest)

    def compute(
        self, cells: Iterable[tuple[Cell, Dataset]], pool: Pool, notice: Callable[[str], None]
    ) -> Generator[tuple[Record, Outcome], None, None]:
        """Yield each cell's record and outcome. Closing the generator stops the workers."""
        assignments = (self._assignment(cell, data) for cell, data in cells)
        if not self._request.scheduler:
            outcomes = local.compute(assignments, pool)
        elif listed := list(assignments):
            from fsbench.running.workers import cluster

            pool.close()
            outcomes = cluster.compute(listed, self._request.scheduler, notice)
        else:
            return
        with closing(outcomes):
            for assignment, outcome in outcomes:
                yield self._record(self._cells.pop(assignment), outcome), outcome

    def _assignment(self, cell: Cell, data: Dataset) -> Assignment:
        foreign = [plugin for plugin in cell.plugins if not plugin.is_built_in]
        versions = [self._versions.of(plugin) for plugin in foreign]
        # What another machine has cached may come from files that only it can see.
        is_fresh = cell.fresh or bool(self._request.scheduler and cell.selector in foreign)
        sent = replace(
            cell,
            fresh=is_fresh,
            location=self._versions.of(cell.selector).location if cell.selector else "",
            # On this machine, a worker itself notices an edit to a user's code.
            sources=[
                self._package_digest(plugin) if plugin.is_built_in or self._request.scheduler else None
                for plugin in cell.plugins
            ],
        )
        job = Job(
            pickled=cloudpickle.dumps(sent.compute),
            timeout=self._request.timeout,
            memory=self._request.memory_bytes(),
            memory_need=cell.memory_need(data),
            origins=frozenset(plugin.origin for plugin in foreign),
            files={name: content for version in versions for name, content in version.files.items()},
        )

        def listen(message: object) -> None:
            for version in versions:
                version.listen(message)

        assignment = Assignment(job, data, listen)
        self._cells[assignment] = cell
        return assignment

    def _record(self, cell: Cell, outcome: Outcome) -> Record:
        if outcome.status != "ok":
            return cell.pending.without_result(outcome.status, one_line(outcome.value))
        record: Record = outcome.value
        selection = record.selection
        if cell.selector:
            selection = replace(selection, files_read=self._versions.files_read([cell.selector]))
        files_read = self._versions.files_read(cell.plugins)
        return Record(selection, tuple(replace(scores, files_read=files_read) for scores in record.scores))
