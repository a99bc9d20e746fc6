"""Checking what a selector returned, and making one full order of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.errors import ContractError
from fsbench.selection.contract import Ranking


def complete(name: str, answer: Any, constant: Flags, needed: int, priority: Ints) -> Ranking:
    """Return a checked ranking of all columns, with the constant ones last.

    Where the selector left the order open, the column with the lower `priority` comes first.
    """
    if isinstance(answer, Ranking):
        ranking, levels = _from_order(name, answer, constant, needed)
    else:
        ranking, levels = _from_scores(name, answer, constant)
    order = ranking.order
    levels[constant[order]] = len(order)
    if len(order) > 1 and not (levels[1:] > levels[:-1]).all():
        places = np.lexsort((priority[order], levels))
        order, levels = order[places], levels[places]
    selected = ranking.selected and int((~constant[ranking.order[: ranking.selected]]).sum())
    tied = None if ranking.scores is None else np.concatenate([[False], levels[1:] == levels[:-1]])
    return replace(ranking, order=order, tied=tied, selected=selected)


def in_table_order(ranking: Ranking, shown: Ints) -> Ranking:
    """Number the columns as the table does, for a selector that saw them in the order `shown`."""
    scores = None
    if ranking.scores is not None:
        scores = np.empty(len(shown))
        scores[shown] = ranking.scores
    return replace(ranking, order=shown[ranking.order], scores=scores)


def by_feature(ranking: Ranking, owners: Ints) -> Ranking:
    """Turn a ranking of columns into one of features. Each ranks where its best column does."""
    ranked = owners[ranking.order]
    firsts = np.sort(np.unique(ranked, return_index=True)[1])
    ranking = replace(
        ranking, order=ranked[firsts], selected=ranking.selected and int((firsts < ranking.selected).sum())
    )
    if ranking.scores is None or ranking.tied is None:
        return ranking
    scores = np.full(len(firsts), -np.inf)
    np.maximum.at(scores, owners, ranking.scores)
    levels = np.cumsum(~ranking.tied)[firsts]
    return replace(ranking, scores=scores, tied=np.concatenate([[False], levels[1:] == levels[:-1]]))


def _from_scores(name: str, answer: Any, constant: Flags) -> tuple[Ranking, Ints]:
    """Return a ranking, and a rising level for each of its places. Places that tie share a level."""
    scores = _checked_scores(name, answer, constant)
    order = np.argsort(-scores)
    ranked = scores[order]
    is_whole = np.asarray(answer).dtype.kind in "iu"
    if is_whole and len(order) > 2 and np.array_equal(ranked[::-1], np.arange(len(order))):
        raise ContractError(
            f"{name} returned each column index once, which looks like an order, not scores. "
            "Return fsbench.Ranking(order=...) for an order, or floats for scores."
        )
    return Ranking(order, scores), _run_numbers(ranked)


def _from_order(name: str, answer: Ranking, constant: Flags, needed: int) -> tuple[Ranking, Ints]:
    scores = None if answer.scores is None else _checked_scores(name, answer.scores, constant)
    listed = _checked_order(name, answer.order, constant, needed if answer.selected is None else 0)
    if answer.selected is not None and answer.selected not in range(len(listed) + 1):
        raise ContractError(f"{name} selected {answer.selected} columns, but its order lists {len(listed)}.")
    levels = np.arange(len(listed))
    if scores is not None:
        # Equal scores in column order are a tie that a stable sort broke. Any other order was meant.
        runs = _run_numbers(scores[listed])
        is_meant = np.isin(runs, runs[1:][(runs[1:] == runs[:-1]) & (listed[1:] < listed[:-1])])
        levels = np.where(is_meant, levels, np.searchsorted(runs, runs))
    is_listed = np.zeros(len(constant), dtype=bool)
    is_listed[listed] = True
    order = np.concatenate([listed, np.flatnonzero(~is_listed)])
    levels = np.concatenate([levels, np.full(len(order) - len(listed), len(listed))])
    notes = (answer.notes,) if isinstance(answer.notes, str) else tuple(map(str, answer.notes))
    return replace(answer, order=order, scores=scores, notes=notes), levels


def _run_numbers(values: Floats) -> Ints:
    """Number the runs of equal values, from 0."""
    numbers = np.zeros(len(values), dtype=np.int64)
    np.cumsum(values[1:] != values[:-1], out=numbers[1:])
    return numbers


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
    if (undefined := np.isnan(scores)).any():
        if (faulty := np.flatnonzero(undefined & ~constant)).size:
            raise ContractError(
                f"{name} gave NaN as the score of {faulty.size} columns, first column {faulty[0]}. "
                "Look for a division by zero, and give a column that cannot be scored -inf."
            )
        scores[undefined] = -np.inf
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
    return order
