"""What a selector declares and what it answers."""

import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.errors import ContractError, InputError
from fsbench.data.target import TASKS, Task
from fsbench.registry.parameters import checked, defaults_of, require_defaults
from fsbench.registry.plugin import Function, Plugin, declare, first_paragraph

OFFERED = ("k", "rng", "n_classes", "task")
"""What a selector may ask for after `X` and `y`, by naming it."""

Rule = tuple[Callable[[Any], bool], str]
"""A test of a parameter's value, and the words that finish "must be ..."."""


@dataclass(frozen=True, eq=False)
class Ranking:
    order: Ints
    """Column indices, best first. A selector may stop after `k`; the host adds the rest."""
    scores: Floats | None = None
    """One per column, in column order. Larger is better."""
    notes: tuple[str, ...] = ()
    """Where the selector was not exact, or did something else that a report must say."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """By-products for callers of `fsbench.rank`. They are not stored."""
    selected: int | None = None
    """For a selector that chooses how many to keep: the first this many of `order` are its own set."""
    tied: Flags | None = None
    """The host fills this in where there are scores: whether each place ties with the one before it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Selector(Plugin):
    kind = "selector"

    function: Callable[..., Any]
    supervised: bool = True
    tasks: Sequence[Task] = ("classification",)
    """Without regression here, a numeric target reaches it as quantile classes."""
    sparse: bool = False
    """It takes a `csr_array`. Otherwise it gets a dense copy of sparse input."""
    shuffle_columns: bool = False
    """It breaks ties by position, so protocols hand it the columns in a seeded random order."""
    nested: bool = False
    """It asks for `k` only to stop early: its first k columns are the same for any larger k."""
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    rules: Mapping[str, Rule] = field(default_factory=dict)
    departures: Sequence[str] = ()
    """Where it departs from its paper, and what a reader of its results must know."""
    shaped_by: Sequence[str] = ()
    """The data sets that had a part in its design, on which its results are favoured."""
    memory: Callable[[int, int, int], float] | None = None
    """Bytes that it needs beyond X, given rows, columns and classes."""
    reference: str = ""
    """`chance` for random orders and `whole` for all features: yardsticks, shown beside every selector."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if ":" in self.name:
            raise ContractError(f"The name {self.name!r} holds a colon, which introduces parameters.")
        if not self.tasks or not set(self.tasks) <= set(TASKS):
            raise ContractError(f"{self.name}'s tasks must list {' or '.join(TASKS)}, not {self.tasks!r}.")
        arguments = list(inspect.signature(self.function).parameters.values())
        if len([a for a in arguments if a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD)]) < 2:
            raise ContractError(f"{self.name} must take X and y first. An unsupervised selector gets y=None.")
        for argument in arguments[2:]:
            if argument.kind is argument.POSITIONAL_OR_KEYWORD and argument.name not in OFFERED:
                raise ContractError(
                    f"{self.name} asks for {argument.name!r}, but only {', '.join(OFFERED)} are on offer. "
                    f"If it is a parameter, make it keyword-only: (X, y, *, {argument.name}=...)."
                )
        require_defaults(self.name, self.defaults)
        for point in self.grid_points({}):
            self.checked(point)

    @cached_property
    def asks(self) -> tuple[str, ...]:
        named = inspect.signature(self.function).parameters
        return tuple(name for name in named if name in OFFERED and name not in self.defaults)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Its parameters. A keyword-only `task` is one too, since the word has many other uses."""
        given = defaults_of(self.function)
        return {name: value for name, value in given.items() if name not in OFFERED or name == "task"}

    @property
    def needs_labels(self) -> bool:
        return self.supervised or "n_classes" in self.asks

    @property
    def depends_on_k(self) -> bool:
        return "k" in self.asks and not self.nested

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        values = checked(self.name, self.defaults, given)
        for name, (holds, wording) in self.rules.items():
            if name in values and not _passes(holds, values[name]):
                raise InputError(f"{self.name}'s {name} must be {wording}, not {values[name]!r}.")
        return values

    def grid_points(self, fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Each combination on the grid. A parameter that the user fixed is not searched."""
        free = {name: values for name, values in self.grid.items() if name not in fixed}
        return [dict(zip(free, point, strict=True), **fixed) for point in itertools.product(*free.values())]


def _passes(holds: Callable[[Any], bool], value: Any) -> bool:
    try:
        return bool(holds(value))
    except TypeError:  # Text where the rule compares numbers.
        return False


@overload
def selector(function: Function, /) -> Function: ...
@overload
def selector(*, name: str | None = None, **declared: Any) -> Callable[[Function], Function]: ...
def selector(function: Any = None, /, *, name: str | None = None, **declared: Any) -> Any:
    """Declare a function as a selector. The keywords are the fields of `Selector`."""

    def decorate(function: Function) -> Function:
        fields = {"summary": first_paragraph(function), "module": function.__module__, **declared}
        for listed in "departures", "tasks", "shaped_by":
            if isinstance(fields.get(listed), str):
                fields[listed] = (fields[listed],)
        return declare(function, Selector(name=name or function.__name__, function=function, **fields))

    if isinstance(function, str):
        name, function = function, None
    return decorate if function is None else decorate(function)
