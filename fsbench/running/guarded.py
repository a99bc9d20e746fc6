"""Running other people's code outside cells: importing it, loading its data, checking it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from fsbench.core.errors import PluginFailure
from fsbench.core.storage import cache_folder
from fsbench.core.text import one_line
from fsbench.data.source import Access, DataSource
from fsbench.registry.catalog import Registry, file_registry, forget_user_code
from fsbench.registry.plugin import Plugin
from fsbench.running import machine
from fsbench.running.request import DEFAULT_TIMEOUT
from fsbench.running.workers.job import Assignment, Job, Listen, Outcome, Workplace
from fsbench.running.workers.pool import Pool

SHORTEST_TIMEOUT = 15.0
"""A timeout that suits a quick cell may not be enough to import a library."""
LONGEST_IMPORT = 300.0


class Guarded:
    """It calls functions in the workers of a pool, where a crash or a hang cannot take the command along."""

    def __init__(self, pool: Pool, timeout: float = DEFAULT_TIMEOUT, memory: float | None = None) -> None:
        self.pool, self.memory = pool, memory
        self.timeout = max(timeout, SHORTEST_TIMEOUT)

    def registry(self, files: Iterable[str | Path] = ()) -> Registry:
        return Registry(files, try_import=self._try_import)

    def load(self, source: DataSource, access: Access) -> Any:
        if source.is_built_in or pickling_fault(source):
            return source.load(access)
        return result_of(self.run(source.origin, partial(_load, source, access)))

    def run(
        self,
        origin: str,
        function: Callable[[Workplace], Any],
        listen: Listen = lambda message: None,
        **limits: Any,
    ) -> Outcome:
        """Call a function with the user's modules newly imported. `limits` are further fields of `Job`."""
        limits = {"timeout": self.timeout, "memory": self.pool.budget, **limits}
        return self._run(origin, partial(_from_scratch, cloudpickle.dumps(function)), listen, **limits)

    def run_as_cell(self, origin: str, function: Callable[[Workplace], Any], timeout: float) -> Outcome:
        """Call a function with the modules as earlier calls left them. Importing them is not timed."""
        return self._run(origin, function, lambda message: None, timeout=timeout)

    def _run(
        self, origin: str, function: Callable[[Workplace], Any], listen: Listen, **limits: Any
    ) -> Outcome:
        job = Job(pickled=cloudpickle.dumps(function), origins=frozenset([origin]), **limits)
        return self.pool.run(Assignment(job, listen=listen))

    def _try_import(self, code: Path | str) -> str:
        origin = str(code) if isinstance(code, Path) else code.partition(".")[0]
        outcome = self.run(origin, partial(_import, code), timeout=min(self.timeout, LONGEST_IMPORT))
        return "" if outcome.status == "ok" else str(outcome.value)


@contextmanager
def guarding(timeout: float = DEFAULT_TIMEOUT) -> Iterator[Guarded]:
    """Provide workers for a command that runs no cells."""
    with Pool(1, machine.memory_budget(), cache_folder()) as pool:
        yield Guarded(pool, timeout)


def pickling_fault(plugin: Plugin) -> str:
    """Say why a plugin cannot go to a worker, as when a notebook's function uses an open connection."""
    try:
        cloudpickle.dumps(plugin)
    except Exception as error:
        return str(error) or type(error).__name__
    return ""


def result_of(outcome: Outcome, who: str = "") -> Any:
    """Return what a function returned, or raise what it raised. Any other end is a `PluginFailure`."""
    if outcome.status == "ok":
        print(outcome.log, end="", file=sys.stderr)
        return outcome.value
    if outcome.error:
        raise outcome.error(outcome.value)
    raise PluginFailure(f"{who} failed. {one_line(outcome.value, 1000)}" if who else outcome.value)


def _from_scratch(pickled: bytes, place: Workplace) -> Any:
    """The function is unpickled here, so that the imports which that causes are observed and timed."""
    _forget(place)
    try:
        return cloudpickle.loads(pickled)(place)
    finally:
        _forget(place)


def _forget(place: Workplace) -> None:
    forget_user_code()
    if place.observer:
        place.observer.forget()


def _import(code: Path | str, place: Workplace) -> None:
    """An ordinary error is left for the command's own import to report."""
    if isinstance(code, Path):
        file_registry(code)
    else:
        Registry(alone=True).add_module(code)


def _load(source: DataSource, access: Access, place: Workplace) -> Any:
    return source.load(access)
