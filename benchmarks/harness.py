"""Timing a feature beside its peer in one run.

Each module here has `measure()`, which yields a `Row` per comparison. `python -m benchmarks` runs them all.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from fsbench.data.dataset import Dataset
from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import installed

ENOUGH_SECONDS = 1.0


@dataclass(frozen=True)
class Row:
    what: str
    data: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None
    """The least ratio of the peer's time to ours."""
    agreement: str = ""
    """How closely the two answers agree, as measured."""


def timed(
    work: Callable[[], Any], repeats: int = 7, clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    """Return the best CPU time, and the answer. Slow work runs once, so warm it up on a small input first."""
    times: list[float] = []
    while len(times) < repeats and sum(times[1:]) < ENOUGH_SECONDS and min(times, default=0) < 3:
        start = clock()
        answer = work()
        times.append(clock() - start)
    return min(times), answer


wall_timed = partial(timed, clock=time.perf_counter)
"""This times whole processes, whose CPU time is not this one's."""


def python(*arguments: object, **options: Any) -> str:
    """Run a whole Python process, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    return str(subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout)


def load(name: str) -> Dataset:
    """A registered data set; point clouds come as the default extractor's features."""
    data = installed().find(DataSource, name).load(Access())
    if isinstance(data, Dataset):
        return data
    from fsbench.clouds.features import extract

    return extract(data, None, installed())
