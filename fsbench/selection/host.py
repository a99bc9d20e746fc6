"""The chores that no selector should have to do: its input, its call, and the order of its ties."""

import numbers
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
) -> Ranking:
    """Run a selector on prepared rows, and return a checked ranking of all features.

    Ties go to the lower index, or with `seeded_ties` to an order that is drawn from the seed.
    """
    if k is None and selector.depends_on_k:
        raise InputError(f"{selector.name} picks another set for each number of features, so it needs k.")
    priority = np.arange(rows.n_features)
    if seeded_ties:
        priority = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0]).permutation(priority)
    shuffles = seeded_ties and selector.shuffle_columns
    wanted = rows.n_features if k is None else int(k)
    if rows.owners is None:
        return _rank_columns(selector, rows, parameters, wanted, seed, priority, shuffles)

    # k counts features, and a selector counts columns.
    columns = wanted
    if not selector.depends_on_k:
        widest = np.sort(np.bincount(rows.owners))[::-1]
        columns = int(widest[:wanted].sum())
    while True:
        ranking = _rank_columns(selector, rows, parameters, columns, seed, priority[rows.owners], shuffles)
        short = wanted - len(np.unique(rows.owners[ranking.order[:columns]]))
        if short <= 0:
            return answers.by_feature(ranking, rows.owners)
        columns = min(len(rows.owners), columns + max(short, columns // 4))


def _rank_columns(
    selector: Selector,
    rows: TrainingRows,
    parameters: Mapping[str, Any],
    k: int,
    seed: int | Sequence[int],
    priority: Ints,
    shuffles: bool,
) -> Ranking:
    X = rows.X if selector.sparse else validation.dense(rows.X, selector.name)
    y, task = _target_for(selector, rows)
    asked: dict[str, Any] = {"k": k, "task": task}
    if "rng" in selector.asks:
        asked["rng"] = np.random.default_rng(seed)
    if "n_classes" in selector.asks:
        asked["n_classes"] = int(rows.classes.max()) + 1
    shown = np.argsort(priority, kind="stable") if shuffles else np.arange(len(priority))
    if shuffles:
        X = take_columns(X, shown)
    offered = {name: asked[name] for name in selector.asks}
    answer = selector.function(_protected(X), None if y is None else _protected(y), **offered, **parameters)
    needed = k if "k" in offered else X.shape[1]
    ranking = answers.complete(selector.name, answer, rows.constant[shown], needed, priority[shown])
    if shuffles:
        scores = None if ranking.scores is None else ranking.scores[np.argsort(shown)]
        ranking = replace(ranking, order=shown[ranking.order], scores=scores)
    if (rows.task, task) == ("regression", "classification"):
        ranking = replace(ranking, notes=(*ranking.notes, QUANTILE_NOTE))
    return ranking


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
