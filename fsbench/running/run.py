"""A whole run: plan, compute, store, render."""

import sys
from contextlib import closing
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.core.errors import InputError, Unavailable
from fsbench.core.names import suggestion
from fsbench.records.schema import Absence, Record
from fsbench.records.store import Store
from fsbench.registry.catalog import Registry
from fsbench.report.pages import check_writable, write_pages
from fsbench.running.inputs import Inputs
from fsbench.running.ledger import Ledger
from fsbench.running.plan import Planner
from fsbench.running.request import Listener, Request
from fsbench.running.schedule import Schedule
from fsbench.running.workers import local
from fsbench.running.workers.pool import Limits
from fsbench.tables import TableOptions

if TYPE_CHECKING:
    import pandas as pd

FAILURES = ("failed", "timeout", "out-of-memory")
LISTS = (
    "selectors",
    "datasets",
    "suites",
    "plugins",
    "classifiers",
    "regressors",
    "extractors",
    "sizes",
    "seeds",
)


@dataclass(frozen=True)
class Finished:
    records: list[Record]
    beside: list[Record]
    computed: int
    absences: list[Absence]
    problems: list[str]
    """Plugins that did not load."""
    page: Path

    @property
    def failed(self) -> list[Record]:
        return [record for record in self.records if record.status in FAILURES]

    @property
    def is_whole(self) -> bool:
        return not self.absences and not self.problems and all(r.status == "ok" for r in self.records)


def run(selectors: Any = (), datasets: Any = (), *, strict: bool = False, **options: Any) -> "pd.DataFrame":
    """Do what `fsbench run` does, and return this run's rows of `fsbench export`.

    A selector is a name such as `fsso:alpha=0.6`, or a decorated function. A data set is a name, a path or a
    `Dataset`. Leaving either out means all. The options are the command's; those that can be repeated there
    are plural here (`suites`, `plugins`, `classifiers`, `regressors`, `extractors`), but for `seed`, which
    takes a number or a list.
    """
    from fsbench.analysis.export import export_frame

    request = request_from({"selectors": selectors, "datasets": datasets, **options})
    finished = execute(request, Listener(lambda message: print(message, file=sys.stderr)))
    if strict and not finished.is_whole:
        raise Unavailable(f"Some data sets, plugins or cells are missing. {finished.page} says which.")
    return export_frame(finished.records + finished.beside)


def request_from(options: dict[str, Any]) -> Request:
    options = {"seeds" if name == "seed" else name: value for name, value in options.items()}
    table = {field.name for field in fields(TableOptions)}
    known = table | {field.name for field in fields(Request)} - {"table"}
    if unknown := sorted(options.keys() - known):
        raise InputError(f"A run has no option {unknown[0]!r}.{suggestion(unknown[0], known)}")
    given = {name: value for name, value in options.items() if name not in table and value is not None}
    for name in given.keys() & LISTS:
        is_one = isinstance(given[name], str) or not hasattr(given[name], "__iter__")
        given[name] = (given[name],) if is_one else tuple(given[name])
    return Request(**given, table=TableOptions(**{name: options[name] for name in table & options.keys()}))


def execute(request: Request, listener: Listener) -> Finished:
    registry = Registry(request.plugins).reported(listener.notice)
    store = Store(request.out)
    planner, inputs = Planner(request, registry, store, listener), Inputs(request, registry, store, listener)
    limits = Limits(request.timeout, request.memory_bytes())
    entered = {entrant.card.label for entrant in planner.entrants}
    check_writable(store.folder)
    with store.locked():
        ledger = Ledger(store, entered, listener.notice)
        schedule = Schedule(request, inputs, planner, ledger, listener.notice)
        _compute(schedule, request, limits, store, ledger, listener)
        records, beside = ledger.close(inputs.absences)
        page = write_pages(store.folder)
    computed = sum(record.selector.label in entered for record in ledger.computed)
    return Finished(records, beside, computed, inputs.absences, registry.problems, page)


def _compute(
    schedule: Schedule, request: Request, limits: Limits, store: Store, ledger: Ledger, listener: Listener
) -> None:
    plugins = [Path(file).resolve() for file in request.plugins]
    if not request.scheduler:
        outcomes = local.compute(schedule, plugins, limits, store.cache.resolve() / "rankings", request.jobs)
    elif cells := list(schedule):
        from fsbench.running.workers import cluster

        outcomes = cluster.compute(cells, plugins, limits, request.scheduler, listener.notice)
    else:
        return
    with closing(outcomes), listener.progress("Cells") as progress:
        if schedule.total:
            progress(0, schedule.total)
        for record, log in outcomes:
            ledger.add(record, log)
            progress(len(ledger.computed), schedule.total)
