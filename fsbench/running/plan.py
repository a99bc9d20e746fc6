"""Which cells a request means, and which of them are already done."""

from dataclasses import dataclass, field, replace
from typing import Any

from fsbench.core.arrays import digest
from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion
from fsbench.data.dataset import Dataset
from fsbench.evaluation import protocols
from fsbench.learners.classifiers import KNN, SVM, Classifier
from fsbench.records.codec import Damaged
from fsbench.records.schema import Record, SelectorCard, Setting
from fsbench.records.store import Store
from fsbench.registry.catalog import Registry
from fsbench.running.cell import Cell, code_digest, data_card, key, selector_card
from fsbench.running.request import Listener, Request
from fsbench.selection.contract import Selector
from fsbench.selection.host import resolve


@dataclass
class Plan:
    done: list[Record] = field(default_factory=list)
    waiting: list[tuple[Cell, Dataset]] = field(default_factory=list)
    beside: list[Record] = field(default_factory=list)
    """Published records of other selectors, in the same settings."""


class Planner:
    def __init__(self, request: Request, registry: Registry, store: Store, listener: Listener) -> None:
        self.request, self.store, self.listener = request, store, listener
        self.protocol = canonical(request.protocol)
        if self.protocol not in protocols.PROTOCOLS:
            hint = suggestion(request.protocol, protocols.PROTOCOLS)
            known = ", ".join(protocols.PROTOCOLS)
            raise InputError(f"No protocol is called {request.protocol!r}.{hint} There are: {known}.")
        self.entrants = _entrants(request, registry)
        named = {registry.find(Classifier, name) for name in request.classifiers} or {SVM, KNN}
        self.classifiers = sorted(named, key=lambda c: (c is not SVM, c is not KNN, c.name))
        own = [code_digest(classifier) for classifier in self.classifiers if classifier not in (SVM, KNN)]
        self.classifier_code = digest(own) if own else ""
        self.shard, self.shards = request.shard_place()
        self.published = None if request.beside is None else Store(request.beside).require()
        self.plan = Plan()

    def add(self, data: Dataset) -> None:
        setting, card = self._setting(data), data_card(data, self.request.seed)
        waiting = len(self.plan.waiting)
        for selector, given, entrant in self.entrants:
            blank = Record(
                key=key(card, entrant, setting),
                data=card,
                selector=entrant,
                setting=setting,
                status="skipped",
            )
            # By name, so that shards agree whatever data and records each one has.
            if int(digest(card.about.title, entrant.label), 16) % self.shards != self.shard:
                continue
            if found := self._finished(blank):
                self.plan.done.append(found)
            else:
                self.plan.waiting.append((Cell(blank, selector, given, self.classifiers), data))
        if len(self.plan.waiting) > waiting:
            for note in data.notes:
                self.listener.notice(f"{card.about.title}: {note}")
        if self.published:
            self._copy_others(self.published, blank)
        self.store.show(blank)

    def _setting(self, data: Dataset) -> Setting:
        columns, custom = data.X.shape[1], sorted(set(map(int, self.request.sizes)))
        if columns < 2:
            raise InputError(f"{data.about.title} has one feature, so there is nothing to select.")
        sizes = [size for size in custom if size <= columns]
        if custom and not sizes:
            self.listener.notice(
                f"{data.about.title} has only {columns} features, so it keeps the usual sizes."
            )
        return Setting(
            protocol=self.protocol,
            seed=int(self.request.seed),
            sizes=tuple(sizes) or protocols.PROTOCOLS[self.protocol].sizes(columns),
            custom_sizes=bool(sizes),
            classifiers=tuple(classifier.name for classifier in self.classifiers),
            evaluation=protocols.VERSION,
            classifier_code=self.classifier_code,
        )

    def _finished(self, blank: Record) -> Record | None:
        for store in filter(None, [self.store, self.published]):
            try:
                found = store.stored(blank)
            except Damaged:
                self.listener.notice(f"The record {store.path(blank)} is damaged, and is computed again.")
                continue
            if found and found.key == blank.key and found.status == "ok":
                # A manifest's wording can change while the figures stay.
                if store is not self.store or found.data != blank.data:
                    self.store.save(found := replace(found, data=blank.data))
                return found
        return None

    def _copy_others(self, published: Store, blank: Record) -> None:
        others = published.beside(blank)
        if not others:
            self.listener.notice(
                f"{published.folder} has no {self.protocol} records of {blank.data.about.title} with this "
                "copy, seed, sizes and classifiers, so none stand beside yours."
            )
        entered = {entrant.label for _, _, entrant in self.entrants}
        for record in others:
            if record.selector.label not in entered:
                self.plan.beside.append(record)
                if not self.store.path(record).exists():
                    self.store.save(record)


def _entrants(request: Request, registry: Registry) -> list[tuple[Selector, dict[str, Any], SelectorCard]]:
    """The references always run, and first, since random orders take longest."""
    everyone = registry.all(Selector)
    asked = [resolve(spec, registry) for spec in request.selectors] or [(one, {}) for one in everyone]
    entrants: dict[str, tuple[Selector, dict[str, Any], SelectorCard]] = {}
    for selector, given in [*((one, {}) for one in everyone if one.reference), *asked]:
        card = selector_card(selector, given)
        if entrants.setdefault(card.label, (selector, given, card))[0] is not selector:
            raise InputError(f"Two selectors are called {card.label!r}. Rename one.")
    return list(entrants.values())
