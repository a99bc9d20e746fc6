"""The selectors and learners that a request names."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fsbench.core.errors import InputError
from fsbench.core.names import canonical
from fsbench.data.target import Task
from fsbench.evaluation.protocols import Protocol
from fsbench.learners.contract import Classifier, Learner, Regressor
from fsbench.records.reading import listing_order
from fsbench.records.schema import LearnerCard, SelectorCard
from fsbench.registry.catalog import Registry
from fsbench.running.cards import learner_card, selector_card
from fsbench.running.request import Request
from fsbench.running.versions import Versions
from fsbench.selection.contract import Selector
from fsbench.selection.host import resolve


@dataclass(frozen=True, eq=False)
class Entrant:
    selector: Selector
    parameters: dict[str, Any]
    """These are the ones that the user set."""
    card: SelectorCard


def entrants(
    specs: Sequence[Any],
    protocol: Protocol,
    registry: Registry,
    versions: Versions,
    notice: Callable[[str], None],
) -> list[Entrant]:
    """The references always run, and first, since random orders take longest."""
    everyone = registry.all(Selector)
    if not specs:
        specs = [selector for selector in everyone if not selector.obstacle]
        for selector in (selector for selector in everyone if selector.obstacle):
            notice(f"Not run: {selector.obstacle}")
    found: dict[str, Entrant] = {}
    for spec in [*(selector for selector in everyone if selector.reference), *specs]:
        for entrant in _variants(spec, protocol, registry, versions):
            held = found.setdefault(entrant.card.label, entrant)
            if held.selector is not entrant.selector:
                raise InputError(f"Two selectors are called {entrant.card.label!r}. Rename one.")
            if entrant.card.display_name:
                found[entrant.card.label] = entrant
    shown = [entrant.card.display_name or entrant.card.label for entrant in found.values()]
    if repeated := [name for name in shown if shown.count(name) > 1]:
        raise InputError(f"Two selectors would be shown as {repeated[0]!r}. Give each a name of its own.")
    return list(found.values())


def learners(
    request: Request, protocol: Protocol, registry: Registry, versions: Versions
) -> dict[Task, dict[LearnerCard, Learner]]:
    """Return each task's learners. A task with none named gets the kinds that the other one has."""
    kinds: dict[Task, tuple[type[Learner], Sequence[Any]]] = {
        "classification": (Classifier, request.classifiers),
        "regression": (Regressor, request.regressors),
    }
    named = {task: [registry.find(kind, name) for name in names] for task, (kind, names) in kinds.items()}
    families = {learner.family for listed in named.values() for learner in listed} - {""} or protocol.families
    chosen = {}
    for task, (kind, _) in kinds.items():
        listed = named[task] or [learner for learner in registry.all(kind) if learner.family in families]
        for learner in listed:
            learner.require()
        cards = {learner_card(learner, versions.of(learner).code): learner for learner in listed}
        chosen[task] = {card: cards[card] for card in sorted(cards, key=listing_order)}
    return chosen


def _variants(spec: Any, protocol: Protocol, registry: Registry, versions: Versions) -> Iterator[Entrant]:
    """Read `Display name=selector:a=1|2,b=3`, in which a bar separates the values of a sweep."""
    display_name, specs = "", [spec]
    if isinstance(spec, str):
        head, colon, listed = spec.partition(":")
        if "=" in head and canonical(head) not in {canonical(one.name) for one in registry.all(Selector)}:
            display_name, _, head = (part.strip() for part in head.rpartition("="))
        choices = [
            [f"{key}{equals}{value}" for value in values.split("|")]
            for key, equals, values in (item.partition("=") for item in listed.split(","))
        ]
        specs = [f"{head}{colon}{','.join(items)}" for items in itertools.product(*choices)]
    variants = [resolve(one, registry) for one in specs]
    for selector, given in variants:
        swept = [
            f"{key}={str(value).removesuffix('.0')}"
            for key, value in given.items()
            if any(other[key] != value for _, other in variants)
        ]
        name = f"{display_name} ({', '.join(swept)})" if display_name and swept else display_name
        # Fixing a parameter at its default changes nothing, unless that takes it off a searched grid.
        searched = selector.grid if protocol.searches_grid else {}
        changed = {key: v for key, v in given.items() if key in searched or v != selector.defaults[key]}
        yield Entrant(selector, changed, selector_card(selector, changed, versions.of(selector).code, name))
