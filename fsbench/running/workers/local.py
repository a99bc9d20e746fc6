"""Jobs on this machine's cores."""

from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait

from fsbench.running.workers.job import Assignment, Outcome
from fsbench.running.workers.pool import Pool


def compute(
    assignments: Iterable[Assignment], pool: Pool
) -> Generator[tuple[Assignment, Outcome], None, None]:
    """Yield each outcome as it comes. Closing the generator stops the workers."""
    threads = ThreadPoolExecutor(pool.slots)
    running: set[Future[tuple[Assignment, Outcome]]] = set()
    try:
        # Taking the next one may load a data set, so only a few are taken ahead of their turn.
        for assignment in assignments:
            running.add(threads.submit(lambda one: (one, pool.run(one)), assignment))
            if len(running) > 2 * pool.slots:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
