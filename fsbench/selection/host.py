"""The chores that no selector should have to do: its input, its call, and the order of its ties."""

import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Ints, Matrix, is_sparse, take_columns
from fsbench.core.errors import InputError, Skip
from fsbench.data import validation
from fsbench.data.encoding import Encoding
from fsbench.data.target import Target, Task, quantile_classes
from fsbench.registry.catalog import Registry, installed
from fsbench.registry.parameters import parse_spec
from fsbench.selection import answers
from fsbench.selection.contract import Ranking, Selector

VERSION = 2
"""This is part of every key. Raise it when a change here can alter a ranking."""

QUANTILE_NOTE = "It takes only classes, so it got the target cut at its quantiles into up to five."


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """All that a selector may see: finite columns, and a quantity or classes from 0 with none absent."""

    X: Matrix
    y: Any
    task: Task = "classification"
    owners: Ints | None = None
    """The feature of each column, where some feature has several."""
    _reordered: dict[bytes, Matrix] = field(default_factory=dict, init=False)

    def reordered(self, columns: Ints) -> Matrix:
        """Return the columns in this order. The last copy is kept, as each size and grid point needs it."""
        if (key := columns.tobytes()) not in self._reordered:
            self._reordered.clear()
            self._reordered[key] = take_columns(self.X, columns)
        return self._reordered[key]

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1] if self.owners is None else self.owners[-1] + 1)

    @cached_property
    def constant(self) -> Flags:
        return validation.constant_columns(self.X)

    @cached_property
    def classes(self) -> Ints:
        return quantile_classes(self.y) if self.task == "regression" else np.asarray(self.y)


def rank(
    selector: Any, X: Any, y: Any = None, k: int | None = None, seed: int = 0, **parameters: Any
) -> Ranking:
    """Rank the features of X with a selector, given by name or as a decorated function.

    `.order` lists every column of X, best first, and `.scores` has one value per column, or is None.
    A DataFrame may have text and category columns. Missing numbers are filled with their column's median.
    The task follows from y, unless `task="classification"` or `task="regression"` is given.
    """
    chosen, given = resolve(selector, installed())
    task = None if "task" in chosen.defaults else parameters.pop("task", None)
    given |= chosen.checked(parameters)
    matrix, categories = validation.as_features(X)
    is_incomplete = validation.has_missing(matrix, getattr(X, "columns", None))
    if is_incomplete and (missing := validation.count_missing(matrix, categories)):
        warnings.warn(f"{missing} missing values were filled with column medians.", stacklevel=2)
    rows = TrainingRows(matrix, None)
    if is_incomplete or categories:
        encoding = Encoding.fit(matrix, categories)
        rows = TrainingRows(encoding.transform(matrix), None, owners=encoding.owners if categories else None)
    if chosen.needs_labels:
        if y is None:
            use = "labels" if chosen.supervised else "number of classes"
            raise InputError(f"{chosen.name} needs y, for the {use}.")
        target = Target.of(y, matrix.shape[0], task, str(getattr(y, "name", "")))
        rows = replace(rows, y=target.y, task=target.task)
    if k is not None and not (isinstance(k, numbers.Integral) and 1 <= k <= rows.n_features):
        raise InputError(f"k must be a whole number from 1 to the {rows.n_features} columns, not {k!r}.")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    return call(chosen, rows, given, k, seed)


def resolve(spec: Any, registry: Registry) -> tuple[Selector, dict[str, Any]]:
    """Return a selector and its checked parameters, from `name:a=1,b=2` or a decorated function."""
    name, given = parse_spec(spec) if isinstance(spec, str) else (spec, {})
    selector = registry.find(Selector, name)
    selector.require()
    return selector, selector.checked(given)


def call(
    selector: Selector,
    rows: TrainingRows,
    parameters: Mapping[str, Any],
    k: int | None,
    seed: int | Sequence[int],
    *,
    seeded_ties: bool = False,
    around: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Ranking:
    """Run a selector on prepared rows, and return a checked ranking of all features.

    Ties go to the lower index, or with `seeded_ties` to an order that is drawn from the seed. The selector's
    own code, and none of the host's, runs within `around`.
    """
    if k is None and selector.depends_on_k:
        raise InputError(f"{selector.name} picks another set for each number of features, so it needs k.")
    priority = np.arange(rows.n_features)
    if seeded_ties:
        priority = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0]).permutation(priority)
    priority = priority if rows.owners is None else priority[rows.owners]
    shown = np.arange(len(priority))
    X = rows.X
    if seeded_ties and selector.shuffle_columns:
        shown = np.argsort(priority, kind="stable")
        X = rows.reordered(shown)
    X = X if selector.sparse else validation.dense(X, selector.name)
    y, task = _target_for(selector, rows)

    def rank_columns(wanted: int) -> Ranking:
        offers = _offers(selector, rows, wanted, task, seed)
        given = _protected(X), None if y is None else _protected(y)
        with around():
            answer = selector.function(*given, **offers, **parameters)
        needed = wanted if "k" in offers else len(shown)
        ranking = answers.complete(selector.name, answer, rows.constant[shown], needed, priority[shown])
        return answers.in_table_order(ranking, shown)

    wanted = rows.n_features if k is None else int(k)
    if rows.owners is None:
        ranking = rank_columns(wanted)
    else:
        ranking = _rank_features(rank_columns, rows.owners, wanted, selector.depends_on_k)
    if (rows.task, task) == ("regression", "classification"):
        ranking = replace(ranking, notes=(*ranking.notes, QUANTILE_NOTE))
    return ranking


def _rank_features(
    rank_columns: Callable[[int], Ranking], owners: Ints, wanted: int, depends_on_k: bool
) -> Ranking:
    """Ask for enough columns to cover the features that are wanted, since a selector counts columns."""
    widest_first = np.sort(np.bincount(owners))[::-1]
    columns = wanted if depends_on_k else int(widest_first[:wanted].sum())
    while True:
        ranking = rank_columns(columns)
        short = wanted - len(np.unique(owners[ranking.order[:columns]]))
        if short <= 0:
            return answers.by_feature(ranking, owners)
        columns = min(len(owners), columns + max(short, columns // 4))


def _offers(
    selector: Selector, rows: TrainingRows, k: int, task: Task, seed: int | Sequence[int]
) -> dict[str, Any]:
    """Return what the selector asks for after X and y."""
    makers: dict[str, Callable[[], Any]] = {
        "k": lambda: k,
        "task": lambda: task,
        "rng": lambda: np.random.default_rng(seed),
        "n_classes": lambda: int(rows.classes.max()) + 1,
    }
    return {name: makers[name]() for name in selector.asks}


def _target_for(selector: Selector, rows: TrainingRows) -> tuple[Any, Task]:
    """Return the target in the form that the selector takes, and the task that this form poses."""
    if not selector.supervised:
        return None, rows.task
    if rows.task in selector.tasks:
        return rows.y, rows.task
    if rows.task == "regression":
        return rows.classes, "classification"
    if rows.y.max() == 1:  # Two classes are a quantity of 0 and 1.
        return rows.y.astype(np.float64), "regression"
    raise Skip(f"{selector.name} takes only a numeric target or two classes.")


def _protected(array: Any) -> Any:
    """Return a form through which a selector cannot change what others will see."""
    if is_sparse(array):
        return array.copy()
    view = array.view()
    view.flags.writeable = False
    return view
