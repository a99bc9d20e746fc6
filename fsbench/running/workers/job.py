"""What goes to a worker, and what comes back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fsbench.core.errors import InputError

if TYPE_CHECKING:
    from fsbench.data.dataset import Dataset
    from fsbench.records.schema import Status
    from fsbench.registry.observer import Observer

Listen = Callable[[Any], None]
"""It gets what a job tells while it runs: each `FileUse`, and whatever goes to `Workplace.tell`."""


@dataclass(frozen=True, kw_only=True)
class Job:
    pickled: bytes
    """A function of a `Workplace`. It stays pickled, so that only the worker needs the plugin's code."""
    timeout: float
    memory: float | None = None
    """The limit in bytes. Without one it gets a share of the machine's."""
    memory_need: float = 0.0
    origins: frozenset[str] = frozenset()
    """The files and packages of its plugins, but for the built-in ones."""
    files: Mapping[str, str | None] = field(default_factory=dict)
    """The files that those plugins are known to read, with their digests, and to write, with none."""


@dataclass(frozen=True)
class Workplace:
    """What a job finds in its worker."""

    data: Any
    cache: Path
    """Rankings are kept in this folder."""
    observer: "Observer | None"
    tell: Callable[..., None]
    """It sends the run its arguments as a sign of progress, which starts the timeout anew."""


class Outcome(NamedTuple):
    status: "Status"
    value: Any
    """The function's result, or else the reason why there is none."""
    log: str = ""
    error: type[InputError] | None = None
    """The kind of error, if the function raised one that users see as a message."""
    seconds: float = 0.0
    """The time that it took, but for starting and compiling."""
    preparing_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Assignment:
    """A job with what stays on this side of the worker."""

    job: Job
    data: "Dataset | None" = None
    listen: Listen = lambda message: None
