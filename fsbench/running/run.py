"""A whole run: plan, compute, store, render."""

import sys
from contextlib import closing
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.core.errors import InputError, Unavailable
from fsbench.core.names import suggestion
from fsbench.core.storage import write_text
from fsbench.records.schema import Absence, Record
from fsbench.records.store import Store
from fsbench.records.tidy import COLUMNS, tidy_rows
from fsbench.registry.catalog import Registry
from fsbench.report.pages import check_writable, write_pages
from fsbench.running.inputs import Inputs
from fsbench.running.plan import Plan, Planner
from fsbench.running.request import Listener, Request
from fsbench.running.workers import local
from fsbench.running.workers.pool import Limits
from fsbench.tables import TableOptions

if TYPE_CHECKING:
    import pandas as pd

FAILURES = ("failed", "timeout", "out-of-memory")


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
    are plural here (`suites`, `plugins`, `classifiers`, `extractors`).
    """
    import pandas as pd

    request = request_from({"selectors": selectors, "datasets": datasets, **options})
    finished = execute(request, Listener(lambda message: print(message, file=sys.stderr)))
    if strict and not finished.is_whole:
        raise Unavailable(f"Some data sets, plugins or cells are missing. {finished.page} says which.")
    return pd.DataFrame(tidy_rows(finished.records + finished.beside), columns=list(COLUMNS))


def request_from(options: dict[str, Any]) -> Request:
    table = {field.name for field in fields(TableOptions)}
    known = table | {field.name for field in fields(Request)} - {"table"}
    for name in options.keys() - known:
        raise InputError(f"A run has no option {name!r}.{suggestion(name, known)}")
    given = {name: value for name, value in options.items() if name not in table and value is not None}
    for name in given.keys() & {
        "selectors",
        "datasets",
        "suites",
        "plugins",
        "classifiers",
        "extractors",
        "sizes",
    }:
        is_one = isinstance(given[name], str) or not hasattr(given[name], "__iter__")
        given[name] = (given[name],) if is_one else tuple(given[name])
    return Request(**given, table=TableOptions(**{name: options[name] for name in table & options.keys()}))


def execute(request: Request, listener: Listener) -> Finished:
    registry = Registry(request.plugins).reported(listener.notice)
    store = Store(request.out)
    planner, inputs = Planner(request, registry, store, listener), Inputs(request, registry, listener)
    limits = Limits(request.timeout, request.memory_bytes())
    check_writable(store.folder)
    with store.locked():
        for data in inputs:
            planner.add(data)
        plan = planner.plan
        recorded = store.data_set_names() if inputs.absences else set()
        for absence in inputs.absences:
            if absence.name not in recorded:
                store.save_absence(absence)
        computed = _compute(plan, request, limits, store, listener) if plan.waiting else []
        page = write_pages(store.folder)
    records = sorted(plan.done + computed, key=lambda r: (r.data.about.title, r.selector.label))
    return Finished(records, plan.beside, len(computed), inputs.absences, registry.problems, page)


def _compute(plan: Plan, request: Request, limits: Limits, store: Store, listener: Listener) -> list[Record]:
    # The largest data sets go first, so that no core idles through one long last cell.
    waiting = sorted(plan.waiting, key=lambda pair: -pair[1].X.size * len(pair[1].classes))
    plugins = [Path(file).resolve() for file in request.plugins]
    if request.scheduler:
        from fsbench.running.workers import cluster

        outcomes = cluster.compute(waiting, plugins, limits, request.scheduler, listener.notice)
    else:
        outcomes = local.compute(waiting, plugins, limits, store.cache.resolve() / "rankings", request.jobs)
    records = []
    with closing(outcomes), listener.progress("Cells") as progress:
        progress(0, len(waiting))
        for record, log in outcomes:
            store.save(record)
            log_path = store.log_path(record)
            if log:
                write_text(log_path, log)
            else:
                log_path.unlink(missing_ok=True)
            if record.status != "ok":
                where = f" Log: {log_path}" if log else ""
                cell = f"{record.selector.label} on {record.data.about.title}"
                listener.notice(f"{cell}: {record.status}. {record.reason}{where}")
            records.append(record)
            progress(len(records), len(waiting))
    return records
