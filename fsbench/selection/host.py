"""The chores that no selector should have to do: input, the call, the answer and its order."""

import numbers
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.errors import ContractError, InputError
from fsbench.data import validation
from fsbench.registry.catalog import Registry, installed
from fsbench.registry.parameters import parse_spec
from fsbench.selection.contract import Ranking, Selector

VERSION = 1
"""Part of every key. Raise it when a change here can alter a ranking."""


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """All that a selector may see: finite values, and classes numbered from 0 with none absent."""

    X: Floats
    y: Ints | None

    @cached_property
    def constant(self) -> Flags:
        return validation.constant_columns(self.X)


def rank(
    selector: Any, X: Any, y: Any = None, k: int | None = None, seed: int = 0, **parameters: Any
) -> Ranking:
    """Rank the columns of X with a selector, given by name or as a decorated function.

    `.order` lists every column, best first, and `.scores` has one value per column, or is None.
    Empty cells are filled with their column's median.
    """
    chosen, given = resolve(selector, installed())
    given |= chosen.checked(parameters)
    matrix = validation.as_matrix(X)
    if validation.has_gaps(matrix, getattr(X, "columns", None)):
        warnings.warn(f"{np.isnan(matrix).sum()} empty cells were filled with column medians.", stacklevel=2)
        matrix = validation.filled(matrix)[0]
    if chosen.needs_labels and y is None:
        use = "labels" if chosen.supervised else "number of classes"
        raise InputError(f"{chosen.name} needs y, for the {use}.")
    codes = validation.class_labels(y, len(matrix))[1] if chosen.needs_labels else None
    if k is not None and not (isinstance(k, numbers.Integral) and 1 <= k <= matrix.shape[1]):
        raise InputError(f"k must be a whole number from 1 to the {matrix.shape[1]} columns, not {k!r}.")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    return call(chosen, TrainingRows(matrix, codes), given, k, seed)


def resolve(spec: Any, registry: Registry) -> tuple[Selector, dict[str, Any]]:
    """A selector and its checked parameters, from `name:a=1,b=2` or a decorated function."""
    name, given = parse_spec(spec) if isinstance(spec, str) else (spec, {})
    selector = registry.find(Selector, name)
    return selector, selector.checked(given)


def call(
    selector: Selector,
    rows: TrainingRows,
    parameters: Mapping[str, Any],
    k: int | None,
    seed: int | Sequence[int],
) -> Ranking:
    """Run a selector on prepared rows, and return a checked ranking of all columns."""
    if k is None and selector.depends_on_k:
        raise InputError(f"{selector.name} picks another set for each number of features, so it needs k.")
    wanted = rows.X.shape[1] if k is None else int(k)
    asked: dict[str, Any] = {}
    if "k" in selector.asks:
        asked["k"] = wanted
    if "rng" in selector.asks:
        asked["rng"] = np.random.default_rng(seed)
    if "n_classes" in selector.asks and rows.y is not None:
        asked["n_classes"] = int(rows.y.max()) + 1
    labels = _read_only(rows.y) if selector.supervised and rows.y is not None else None
    answer = selector.function(_read_only(rows.X), labels, **asked, **parameters)
    return _complete(selector.name, answer, rows.constant, wanted if "k" in asked else rows.X.shape[1])


def _read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


def _complete(name: str, answer: Any, constant: Flags, needed: int) -> Ranking:
    """Equal scores go to the lower index, and constant columns go last."""
    if isinstance(answer, Ranking):
        scores = None if answer.scores is None else _checked_scores(name, answer.scores, constant)
        order = _checked_order(name, answer.order, constant, needed)
        notes = (answer.notes,) if isinstance(answer.notes, str) else tuple(map(str, answer.notes))
        ranking = replace(answer, order=order, scores=scores, notes=notes)
    else:
        scores = _checked_scores(name, answer, constant)
        order = np.argsort(-scores)
        # The default sort is several times faster, and as good where nothing ties.
        if (scores[order[1:]] == scores[order[:-1]]).any():
            order = np.argsort(-scores, kind="stable")
        if len(order) > 2 and np.asarray(answer).dtype.kind in "iu":
            _refuse_indices(name, scores, order)
        ranking = Ranking(order, scores)
    if not constant.any():
        return ranking
    last = constant[order]
    return replace(ranking, order=np.concatenate([order[~last], order[last]]))


def _refuse_indices(name: str, scores: Floats, order: Ints) -> None:
    if np.array_equal(scores[order[::-1]], np.arange(len(order))):
        raise ContractError(
            f"{name} returned each column index once, which looks like an order, not scores. "
            "Return fsbench.Ranking(order=...) for an order, or floats for scores."
        )


def _checked_scores(name: str, answer: Any, constant: Flags) -> Floats:
    try:
        scores = np.asarray(answer)
    except ValueError:
        scores = np.asarray(None)
    if scores.dtype.kind not in "biuf" or scores.shape != constant.shape:
        found = f"{scores.dtype} of shape {scores.shape}" if scores.ndim else type(answer).__name__
        raise ContractError(
            f"{name} must return one score for each of the {len(constant)} columns, "
            f"or fsbench.Ranking(order=...), but it returned {found}."
        )
    scores = scores.astype(np.float64)
    if (gaps := np.isnan(scores)).any():
        if (faulty := np.flatnonzero(gaps & ~constant)).size:
            raise ContractError(
                f"{name} gave NaN as the score of {faulty.size} columns, first column {faulty[0]}. "
                "Look for a division by zero, and give a column that cannot be scored -inf."
            )
        scores[gaps] = -np.inf
    return scores


def _checked_order(name: str, answer: Any, constant: Flags, needed: int) -> Ints:
    order = np.asarray(answer)
    if order.ndim != 1 or (order.size and order.dtype.kind not in "iu"):
        raise ContractError(
            f"{name}'s order must list column indices, but it is {order.dtype} of shape {order.shape}. "
            "If these are scores, return them without a Ranking."
        )
    order = order.astype(np.int64)
    if ((order < 0) | (order >= len(constant))).any():
        raise ContractError(f"{name}'s order holds an index outside 0 to {len(constant) - 1}.")
    listed = np.bincount(order, minlength=len(constant))
    if listed.max() > 1:
        raise ContractError(f"{name}'s order lists column {listed.argmax()} more than once.")
    if len(order) < min(needed, int((~constant).sum())):
        raise ContractError(
            f"{name}'s order lists {len(order)} columns where {needed} are needed. "
            "List them all, or ask for `k` and list that many."
        )
    return np.concatenate([order, np.flatnonzero(listed == 0)])
