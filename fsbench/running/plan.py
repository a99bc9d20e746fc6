"""Which cells a request means on a data set, and how much of each is stored. Planning writes nothing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion
from fsbench.evaluation import fair, protocols
from fsbench.learners.contract import Learner
from fsbench.records.codec import Damaged
from fsbench.records.reading import read_record, read_selection, selection_files, settings_in
from fsbench.records.schema import DataCard, LearnerCard, Record, Selection, SelectorCard, Setting
from fsbench.records.store import Store
from fsbench.registry.catalog import Registry
from fsbench.running import entrants
from fsbench.running.cards import selection_key
from fsbench.running.cell import Cell
from fsbench.running.entrants import Entrant
from fsbench.running.request import Listener, Request
from fsbench.running.versions import Versions


@dataclass
class Plan:
    """The work on one data set."""

    data: DataCard
    learners: dict[LearnerCard, Learner]
    reused: list[Record] = field(default_factory=list)
    """These are stored here or in the published folder. Some may lack scores, which a cell then adds."""
    cells: list[Cell] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class Planner:
    def __init__(
        self, request: Request, registry: Registry, store: Store, versions: Versions, listener: Listener
    ) -> None:
        self._request, self._store, self._versions = request, store, versions
        if canonical(request.protocol) not in protocols.PROTOCOLS:
            hint = suggestion(request.protocol, protocols.PROTOCOLS)
            known = ", ".join(protocols.PROTOCOLS)
            raise InputError(f"No protocol is called {request.protocol!r}.{hint} There are: {known}.")
        self.protocol = protocols.PROTOCOLS[canonical(request.protocol)]
        self.entrants = entrants.entrants(
            request.selectors, self.protocol, registry, versions, listener.notice
        )
        self._learners = entrants.learners(request, self.protocol, registry, versions)
        self._shard, self._shards = request.shard_place()
        self._published = None if request.beside is None else Store(request.beside).require()

    def watch_named_files(self) -> None:
        """List the files that the plugins and their parameters name. This writes to the cache."""
        for entrant in self.entrants:
            self._versions.of(entrant.selector).watch_named_files(entrant.parameters.values())
        for learner in (one for listed in self._learners.values() for one in listed.values()):
            self._versions.of(learner).watch_named_files()

    def plan(self, data: DataCard) -> Plan:
        if data.features < 2:
            raise InputError(f"{data.about.title} has one feature, so there is nothing to select.")
        plan = Plan(data, self._learners[data.task])
        if self._request.sizes and min(self._request.sizes) > data.features:
            plan.notices.append(
                f"{data.about.title} has only {data.features} features, so it keeps the usual sizes."
            )
        for seed in self._request.seeds:
            setting = self._setting(data, seed)
            for entrant in self.entrants:
                self._add(plan, self._selection(data, entrant.card, setting), entrant)
            for card in self._published_others(plan, setting):
                self._add(plan, self._selection(data, card, setting), None)
        return plan

    def _setting(self, data: DataCard, seed: int) -> Setting:
        custom = tuple(sorted(set(map(int, self._request.sizes))))
        return Setting(
            protocol=self.protocol.name,
            seed=seed,
            sizes=custom or self.protocol.sizes(data.features),
            custom_sizes=bool(custom),
            evaluation=protocols.VERSION,
            metric=self.protocol.metrics[data.task],
        )

    def _selection(self, data: DataCard, selector: SelectorCard, setting: Setting) -> Selection:
        """Describe a selection that is still to be made."""
        fitting = tuple(size for size in setting.sizes if size <= data.features)
        sizes = (data.features,) if selector.reference == "whole" else fitting
        return Selection(
            key=selection_key(data, selector, setting),
            data=data,
            selector=selector,
            setting=setting,
            sizes=sizes or self.protocol.sizes(data.features),
            status="skipped",
        )

    def _add(self, plan: Plan, wanted: Selection, entrant: Entrant | None) -> None:
        # By name, so that shards agree whatever data and records each one has.
        shard = int(digest(plan.data.about.title, wanted.selector.label), 16) % self._shards
        is_fresh = self._request.fresh and entrant is not None
        stored = None if is_fresh else self._stored(plan, wanted)
        if entrant and shard != self._shard:
            return
        if stored:
            plan.reused.append(stored)
            missing = [card for card in plan.learners if card not in stored.learners]
            if not missing and not self._lacks_clusters(stored.selection):
                return
        earlier = [] if is_fresh else list(self._earlier(wanted))
        is_held = all(any(fair.holds(one, size) for one in earlier) for size in wanted.sizes)
        if entrant is None and not (is_held and shard == self._shard):
            return
        if stored and not self._lacks_clusters(stored.selection):
            wanted, earlier = stored.selection, [stored.selection]
        else:
            missing = list(plan.learners)
        cell = Cell(
            pending=Record.pending(wanted, missing),
            selector=entrant.selector if entrant else None,
            parameters=entrant.parameters if entrant else {},
            learners=[plan.learners[card] for card in missing],
            earlier=earlier,
            fresh=is_fresh,
            clusters_every_size=self._request.clustering,
        )
        plan.cells.append(cell)

    def _lacks_clusters(self, selection: Selection) -> bool:
        values = selection.measures.get("kmeans_nmi", ()) if selection.data.classes else ()
        return self._request.clustering and None in values

    def _stores(self) -> list[Store]:
        return [self._store, self._published] if self._published else [self._store]

    def _stored(self, plan: Plan, wanted: Selection) -> Record | None:
        """Return the finished selection with those of the plan's scores that either folder has for it."""
        found = []
        for path in (path for store in self._stores() if (path := store.path(wanted)).exists()):
            try:
                record = read_record(path, skip_damaged_scores=True)
            except Damaged:
                plan.notices.append(f"The record {path} is damaged, and is computed again.")
                continue
            if self._serves(record.selection, wanted) and record.selection.status == "ok":
                found.append(record)
        if not found:
            return None
        selection = found[0].selection
        scores = {
            one.learner: one
            for record in reversed(found)
            for one in record.scores
            if one.status == "ok"
            and one.selection == selection.identity
            and self._versions.are_unchanged(set(one.files_read) - set(selection.files_read))
        }
        # The wording of a manifest or a docstring can change while the figures stay.
        selection = replace(selection, data=wanted.data, selector=wanted.selector)
        return Record(selection, tuple(scores[card] for card in plan.learners if card in scores))

    def _serves(self, stored: Selection, wanted: Selection) -> bool:
        """A published selector that only stands beside the entrants is taken as it is."""
        is_entered = any(entrant.card.label == wanted.selector.label for entrant in self.entrants)
        return stored.key == wanted.key and (
            not is_entered or self._versions.are_unchanged(stored.files_read)
        )

    def _earlier(self, wanted: Selection) -> Iterator[Selection]:
        """Yield the same selection at any sizes, from either folder."""
        name = self._store.path(wanted).name
        for store in self._stores():
            for folder in settings_in(store.home(wanted.data, self.protocol.name)):
                found = _readable(folder / name)
                if found and self._serves(found, wanted) and found.subsets:
                    yield found

    def _published_others(self, plan: Plan, setting: Setting) -> list[SelectorCard]:
        """Return the published selectors that stand beside the entrants: all, unless some are entrants."""
        if self._published is None:
            return []
        cards, data = {}, plan.data
        for folder in settings_in(self._published.home(data, self.protocol.name)):
            for found in filter(None, map(_readable, selection_files(folder))):
                is_same = found.key == selection_key(data, found.selector, setting)
                if is_same and found.status == "ok" and not self._published.is_stale(found):
                    cards[found.selector.label] = found.selector
        if not cards:
            plan.notices.append(
                f"{self._published.folder} has no {self.protocol.name} records of {data.about.title} with "
                "this copy, seed and version of the evaluation, so none stand beside yours."
            )
        entered = {entrant.card.label for entrant in self.entrants}
        names_some = bool(self._request.selectors) and any(
            label in entered for label, card in cards.items() if not card.reference
        )
        return [] if names_some else [card for label, card in cards.items() if label not in entered]


def _readable(path: Path) -> Selection | None:
    with suppress(Damaged, FileNotFoundError):
        return read_selection(path)
    return None
