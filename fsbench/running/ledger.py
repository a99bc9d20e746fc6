"""All that a run writes to its folder of records, and its account of the cells."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fsbench.core.storage import write_text
from fsbench.data.dataset import Dataset
from fsbench.records.reading import with_learners
from fsbench.records.schema import Absence, LearnerCard, Record
from fsbench.records.store import Store
from fsbench.running.plan import Plan


class Ledger:
    def __init__(self, store: Store, entered: set[str], notice: Callable[[str], None]) -> None:
        """`entered` holds the labels of the run's own selectors. Any others are published ones."""
        self._store, self._entered, self._notice = store, entered, notice
        self._records: dict[Path, Record] = {}
        self._learners: dict[str, list[LearnerCard]] = {}
        self._marked: set[str] = set()
        self.computed: list[Record] = []

    def open(self, plan: Plan, data: Dataset | None) -> None:
        """Store what a plan reuses. There is data if the plan has cells."""
        self._learners[plan.data.about.title] = list(plan.learners)
        for message in plan.notices:
            self._notice(message)
        for record in plan.reused:
            self._keep(record)
        if data and data.feature_names:
            for selection in {cell.pending.setting: cell.pending.selection for cell in plan.cells}.values():
                self._store.save_feature_names(selection, data.feature_names)

    def add(self, record: Record, log: str) -> None:
        """Store a cell's outcome, with what it printed."""
        self._keep(record)
        self.computed.append(record)
        log_path = self._store.log_path(record.selection)
        if log:
            write_text(log_path, log)
        else:
            log_path.unlink(missing_ok=True)
        if record.status != "ok":
            where = f" Log: {log_path}" if log else ""
            cell = f"{record.selector.label} on {record.data.about.title}"
            self._notice(f"{cell}: {record.status}. {record.reason}{where}")

    def close(self, absences: list[Absence]) -> tuple[list[Record], list[Record]]:
        """Make reports show this run. Return its own records, and the published ones beside them.

        Only now do earlier settings give way, so that an interrupted run hides nothing.
        """
        by_title = defaultdict(list)
        for record in self._records.values():
            title = record.data.about.title
            if whole := with_learners(record, self._learners[title]):
                by_title[title].append(whole)
        for records in by_title.values():
            self._store.show(records)
        recorded = {card.about.name for card in self._store.data_cards()} if absences else set()
        for absence in absences:
            if absence.name not in recorded:
                self._store.save_absence(absence)
        records = [record for listed in by_title.values() for record in listed]
        records.sort(key=lambda record: (record.data.about.title, record.selector.label, record.setting.seed))
        own = [record for record in records if record.selector.label in self._entered]
        return own, [record for record in records if record.selector.label not in self._entered]

    def _keep(self, record: Record) -> None:
        selection = record.selection
        self._store.save(record, self._learners[record.data.about.title])
        if selection.selector.label in self._entered and selection.selector.name not in self._marked:
            self._marked.add(selection.selector.name)
            self._store.mark_latest(selection)
        path = self._store.path(selection)
        held = self._records[path].scores if path in self._records else ()
        kept = [scores for scores in held if scores.selection == selection.identity]
        self._records[path] = replace(record, scores=(*kept, *record.scores))
