"""The `fair` protocol: small subsets, default parameters, classes weighted equally, and nothing chosen."""

import math
from collections.abc import Sequence

import numpy as np

from fsbench.core.arrays import Flags, Ints
from fsbench.evaluation.experiment import Experiment, scores_of
from fsbench.evaluation.profiling import Profile
from fsbench.evaluation.tallying import Tallier
from fsbench.evaluation.trial import Trial
from fsbench.evaluation.validity import real_places
from fsbench.records.schema import Record, Selection, Subsets
from fsbench.selection.contract import Ranking

SIZES = (5, 10, 20, 50, 100, 200)
NEIGHBORS = (5,)
RANDOM_DRAWS = 10
FEWER_DRAWS_ABOVE_ROWS = 15_000
"""A larger table gets `RANDOM_DRAWS` random orders over all its folds together, not on each."""


def sizes(n_features: int) -> tuple[int, ...]:
    below = [size for size in SIZES if size < n_features]
    return tuple(below if len(below) >= 3 else [size for size in (1, 2, 3) if size < n_features] + below)


def evaluate(experiment: Experiment) -> Record:
    selection, learners = experiment.selection, list(experiment.learners.values())
    draws = range(_draws(experiment))
    profile = None if selection.status == "ok" else Profile(experiment)
    talliers = [Tallier(experiment.data) for _ in learners]
    first_draws, is_real = [], None
    for trial in experiment.trials():
        by_draw = []
        for draw in draws:
            rankings = _rankings(experiment, trial, draw)
            subsets = [ranking.order[:size] for ranking, size in zip(rankings, selection.sizes, strict=True)]
            if draw == 0:
                first_draws.append(rankings)
            if profile:
                profile.add(trial, draw, rankings)
            if first_draws[0][-1].selected is not None:
                subsets.append(_own_set(rankings[-1], selection.sizes[-1]))
            by_draw.append(trial.predict(subsets, learners, NEIGHBORS, balanced=True) if learners else [])
        for tallier, predictions in zip(talliers, zip(*by_draw, strict=True), strict=True):
            tallier.add(trial.fold, list(predictions))
        if profile and trial.number == 0:
            is_real = _real_places(experiment, trial)

    if profile:
        stored = None if selection.selector.reference else _stored(experiment, first_draws, is_real)
        selection = experiment.finished_selection(subsets=stored, **profile.fields(stored))
    has_own_size = first_draws[0][-1].selected is not None
    scores = [
        scores_of(selection, card, tallier.tally(), has_own_size=has_own_size)
        for card, tallier in zip(experiment.learners, talliers, strict=True)
    ]
    return Record(selection, tuple(scores))


def holds(selection: Selection, size: int) -> bool:
    """Say whether a stored selection has the subsets of this size."""
    if selection.subsets is None:
        return False
    return (
        size <= selection.subsets.features.shape[1] if selection.subsets.nested else size in selection.sizes
    )


def _draws(experiment: Experiment) -> int:
    if experiment.selection.selector.reference != "chance":
        return 1
    if len(experiment.data.y) > FEWER_DRAWS_ABOVE_ROWS:
        return math.ceil(RANDOM_DRAWS / len(experiment.folds))
    return RANDOM_DRAWS


def _rankings(experiment: Experiment, trial: Trial, draw: int) -> list[Ranking]:
    """Return a ranking for each size. The selector runs only for what no earlier selection holds."""
    known: dict[int, Ranking] = {}
    for earlier in experiment.earlier:
        known |= {
            size: _recalled(earlier, trial.number, size) for size in experiment.sizes if holds(earlier, size)
        }
    if missing := [size for size in experiment.sizes if size not in known]:
        assert experiment.ranker
        rankings = experiment.ranker.rankings(trial, experiment.parameters, missing, draw)
        known |= dict(zip(missing, rankings, strict=True))
    return [known[size] for size in experiment.sizes]


def _recalled(selection: Selection, fold: int, size: int) -> Ranking:
    subsets = selection.subsets
    assert subsets
    selected = subsets.own_sizes[fold] if subsets.own_sizes else None
    if not subsets.nested:
        subset = subsets.at(fold, selection.sizes)[selection.sizes.index(size)]
        return Ranking(subset.astype(np.int64))
    tied = None if subsets.tied is None else subsets.tied[fold]
    return Ranking(subsets.features[fold].astype(np.int64), selected=selected, tied=tied)


def _own_set(ranking: Ranking, otherwise: int) -> Ints:
    """Return the set of the selector's own size. A learner needs one feature even if it chose none."""
    return ranking.order[: otherwise if ranking.selected is None else max(1, ranking.selected)]


def _is_nested(experiment: Experiment) -> bool:
    if experiment.ranker:
        return not experiment.ranker.selector.depends_on_k
    return all(selection.subsets and selection.subsets.nested for selection in experiment.earlier)


def _real_places(experiment: Experiment, trial: Trial) -> Flags | None:
    """Return what validity is read from. Generated data needs none, as its true features are known."""
    if experiment.selection.selector.reference or experiment.data.about.synthetic:
        return None
    stored = (selection.subsets.is_real for selection in experiment.earlier if selection.subsets)
    if experiment.earlier:
        return max((flags for flags in stored if flags is not None), key=len, default=None)
    assert experiment.ranker
    return real_places(trial, experiment.ranker.selector, experiment.parameters, experiment.sizes)


def _stored(experiment: Experiment, folds: Sequence[Sequence[Ranking]], is_real: Flags | None) -> Subsets:
    """Keep a nested order down to the largest usual size, so that other sizes can be scored from it."""
    if not _is_nested(experiment):
        features = [
            np.concatenate([one.order[:size] for one, size in zip(rankings, experiment.sizes, strict=True)])
            for rankings in folds
        ]
        return Subsets(features=np.array(features), nested=False, is_real=is_real)
    last = [rankings[-1] for rankings in folds]
    own_sizes = [] if last[0].selected is None else [len(_own_set(one, experiment.sizes[-1])) for one in last]
    depth = min(max(SIZES[-1], experiment.sizes[-1], *own_sizes), *(len(one.order) for one in last))
    tied = None
    if all(one.tied is not None for one in last):
        # One place more shows whether the deepest subset ends inside a tie.
        tied = np.array([np.append(one.tied, False)[: depth + 1] for one in last])  # type: ignore[arg-type]
    features = [one.order[:depth] for one in last]
    return Subsets(
        features=np.array(features), nested=True, tied=tied, own_sizes=tuple(own_sizes), is_real=is_real
    )
