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
from fsbench.report.pages import check_writable, write_pages
from fsbench.running import machine
from fsbench.running.dispatch import Dispatcher
from fsbench.running.forecast import Forecast
from fsbench.running.guarded import Guarded
from fsbench.running.inputs import Inputs
from fsbench.running.ledger import Ledger
from fsbench.running.plan import Planner
from fsbench.running.request import Listener, Request
from fsbench.running.schedule import Schedule
from fsbench.running.versions import Versions
from fsbench.running.workers.pool import Pool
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
    failed_extractions: int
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
    store, slots = Store(request.out), request.jobs or machine.cores()
    with Pool(slots, machine.memory_budget(), store.cache.resolve() / "rankings") as pool:
        guarded = Guarded(pool, request.timeout, request.memory_bytes())
        registry = guarded.registry(request.plugins).reported(listener.notice)
        inputs, versions = Inputs(request, registry, store, guarded, listener), Versions(guarded, store.cache)
        planner = Planner(request, registry, store, versions, listener)
        entered = {entrant.card.label for entrant in planner.entrants}
        check_writable(store.folder)
        with store.locked():
            planner.watch_named_files()
            ledger = Ledger(store, entered, listener.notice)
            schedule = Schedule(request, inputs, planner, ledger, listener.notice)
            outcomes = Dispatcher(request, versions).compute(schedule, pool, listener.notice)
            with closing(outcomes), listener.progress("Cells") as progress:
                forecast = Forecast(listener.notice)
                may_reuse = schedule.is_guess and bool(request.beside or store.homes())
                forecast.announce(schedule.total.cells, schedule.cells_to_download, may_reuse)
                if schedule.total.cells:
                    progress(0, schedule.total.cells)
                for record, outcome in outcomes:
                    ledger.add(record, outcome.log)
                    progress(len(ledger.computed), schedule.total.cells)
                    forecast.add(record.data, outcome, schedule.total.effort)
            records, beside = ledger.close(inputs.absences)
            page = write_pages(store.folder)
    computed = sum(record.selector.label in entered for record in ledger.computed)
    return Finished(
        records, beside, computed, inputs.absences, inputs.failed_extractions, registry.problems, page
    )
