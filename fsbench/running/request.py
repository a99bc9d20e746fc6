"""What a run is asked to do."""

import math
import numbers
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fsbench.core.errors import InputError
from fsbench.tables import TableOptions

DEFAULT_TIMEOUT = 3600.0


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `fsbench run`. No selectors, or no data sets and no suites, means all of them."""

    selectors: Sequence[Any] = ()
    datasets: Sequence[Any] = ()
    suites: Sequence[str] = ()
    protocol: str = "fair"
    out: str | Path = "results"
    plugins: Sequence[str | Path] = ()
    classifiers: Sequence[Any] = ()
    regressors: Sequence[Any] = ()
    extractors: Sequence[str] = ()
    device: str = "cpu"
    sizes: Sequence[int] = ()
    seeds: Sequence[int] = (0,)
    fresh: bool = False
    clustering: bool = False
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    memory: str | None = None
    offline: bool = False
    beside: str | Path | None = None
    scheduler: str | None = None
    shard: str | None = None
    table: TableOptions = field(default_factory=TableOptions)

    def __post_init__(self) -> None:
        jobs = [] if self.jobs is None else [self.jobs]
        for name, values, least in ("seed", self.seeds, 0), ("jobs", jobs, 1), ("sizes", self.sizes, 1):
            for value in values:
                if not isinstance(value, numbers.Integral) or value < least:
                    raise InputError(f"{name} takes whole numbers from {least} up, not {value!r}.")
        object.__setattr__(self, "seeds", sorted(set(map(int, self.seeds))) or [0])
        if not 0 < self.timeout <= math.inf:
            raise InputError(f"timeout must be a positive number of seconds, not {self.timeout!r}.")

    def memory_bytes(self) -> float | None:
        if self.memory is None:
            return None
        match = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt])(i?)b?", str(self.memory).strip().lower())
        if not match or not float(match[1]):
            raise InputError(f"Cannot read {self.memory!r} as a memory size. Write it like 4GB or 500MB.")
        return float(float(match[1]) * (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1))

    def shard_place(self) -> tuple[int, int]:
        """This shard's index from 0, and the number of shards."""
        match = re.fullmatch(r"(\d+)/(\d+)", (self.shard or "1/1").strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"Write the shard as I/N with I from 1 to N, such as 1/4, not {self.shard!r}.")
        return int(match[1]) - 1, int(match[2])


Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Listener:
    """Where a run tells what it is doing."""

    notice: Callable[[str], None]
    progress: Callable[[str], AbstractContextManager[Progress]] = lambda _: nullcontext(lambda *_: None)
