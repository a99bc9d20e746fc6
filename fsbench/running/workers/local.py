"""Cells on this machine's cores."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from pathlib import Path

from fsbench.data.dataset import Dataset
from fsbench.running import machine
from fsbench.running.cell import Cell
from fsbench.running.workers.pool import Limits, Pool, job_for
from fsbench.running.workers.worker import Outcome


def compute(
    cells: Iterable[tuple[Cell, Dataset]],
    plugin_files: Sequence[Path],
    limits: Limits,
    cache: Path,
    jobs: int | None,
) -> Generator[Outcome, None, None]:
    """Yield each outcome as it comes. Closing the generator stops the workers."""
    slots = jobs or machine.cores()
    pool = Pool(plugin_files, cache, limits, slots, machine.memory_budget())
    threads = ThreadPoolExecutor(slots)
    running: set[Future[Outcome]] = set()
    try:
        # Taking the next cell may load a data set, so only a few are taken ahead of their turn.
        for cell, data in cells:
            running.add(threads.submit(pool.run, job_for(cell, data), data))
            if len(running) > 2 * slots:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
