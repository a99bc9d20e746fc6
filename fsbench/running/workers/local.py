"""Cells on this machine's cores."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from fsbench.data.dataset import Dataset
from fsbench.running import machine
from fsbench.running.cell import Cell
from fsbench.running.workers.pool import Limits, Pool, job_for
from fsbench.running.workers.worker import Outcome


def compute(
    cells: Sequence[tuple[Cell, Dataset]],
    plugin_files: Sequence[Path],
    limits: Limits,
    cache: Path,
    jobs: int | None,
) -> Generator[Outcome, None, None]:
    """Each outcome as it comes. Closing the generator stops the workers."""
    slots = min(jobs or machine.cores(), len(cells))
    pool = Pool(plugin_files, cache, limits, slots, machine.memory_budget())
    threads = ThreadPoolExecutor(slots)
    try:
        for future in as_completed([threads.submit(pool.run, job_for(cell), data) for cell, data in cells]):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
