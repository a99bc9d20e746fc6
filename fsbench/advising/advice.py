"""Which features to keep, how many, and how well that does on rows that had no part in the choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fsbench.advising import leaks
from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.core.names import canonical, suggestion
from fsbench.core.text import one_line
from fsbench.data import splits
from fsbench.data.dataset import Dataset, Fold
from fsbench.evaluation.nested import Chooser, CrossValidation, Progress, SizeCurve
from fsbench.evaluation.trial import Trial
from fsbench.learners import built_in
from fsbench.records.tallies import Tally
from fsbench.selection.contract import Ranking

MAX_ESTIMATE_ROWS = 5_000
LEARNERS = {
    "classification": (built_in.SVM, built_in.KNN, built_in.FOREST),
    "regression": (built_in.RIDGE, built_in.KNN_REGRESSOR, built_in.FOREST_REGRESSOR),
}


@dataclass(frozen=True, eq=False)
class Advice:
    data: Dataset
    chooser: Chooser
    chosen: Ints
    """These are the features to keep, best first, from a ranking of all rows."""
    scores: Floats | None
    """The selector's score of each chosen feature."""
    curve: SizeCurve
    held_out: dict[str, list[Tally]]
    """Each learner's tally for `selected`, for `random` and, unless it is too large, for `all`."""
    folds: str
    test_to_train: float
    notes: tuple[str, ...]
    leaks: dict[int, float]
    """The features that give the target away alone, each with its score."""
    without_leaks: "Advice | None" = None
    """The advice for the table without those features, if it has any others."""

    @property
    def fold_shares(self) -> Floats:
        """For each chosen feature, the share of folds in which it was among as many best ones."""
        step = self.curve.best
        return np.asarray(np.mean([np.isin(self.chosen, fold[step]) for fold in self.curve.subsets], axis=0))


def advise(
    data: Dataset,
    chooser: Chooser,
    k: int | None = None,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = lambda done, total: None,
) -> Advice:
    advice = _advice(data, chooser, k, seed, threads, progress)
    kept = np.delete(np.arange(data.n_features), list(advice.leaks))
    if not advice.leaks or not kept.size:
        return advice
    chooser = replace(chooser, forced=np.searchsorted(kept, chooser.forced).tolist())

    def second_half(done: int, total: int) -> None:
        progress(total + done, 2 * total)

    other = _advice(data.with_features(kept), chooser, k and min(k, len(kept)), seed, threads, second_half)
    return replace(advice, without_leaks=other)


def cross_validation(data: Dataset, chooser: Chooser, k: int | None, seed: int) -> CrossValidation:
    """Set up the choice among all sizes, or of `k` alone, on a sample if the table is tall."""
    if k is not None and not max(1, len(chooser.forced)) <= k <= data.n_features:
        least = f"the {len(chooser.forced)} that are forced in" if chooser.forced else "1"
        raise InputError(
            f"k must be from {least} to the {data.n_features:,} features of {data.about.name}, not {k}."
        )
    sizes = chooser.sizes(data.n_features) if k is None else (k,)
    return CrossValidation(sample(data, seed), chooser, LEARNERS[data.task], sizes, seed)


def rank_all_rows(data: Dataset, chooser: Chooser, size: int, seed: int, seeded_ties: bool = True) -> Ranking:
    rows = np.arange(len(data.y))
    return chooser.ranking(Trial(data, Fold(rows, rows[:0]), 0, seed), size, seeded_ties)


def forced_features(data: Dataset, names: Sequence[str]) -> list[int]:
    """Look up features by name, in any letter case. A name that is not one may list several, with commas."""
    known = [data.feature_name(feature) for feature in range(data.n_features)] if names else []
    places = {canonical(name): place for place, name in enumerate(known)} | {
        n: p for p, n in enumerate(known)
    }
    found = []
    for given in names:
        for name in [given] if given in places or canonical(given) in places else given.split(","):
            if (place := places.get(name.strip(), places.get(canonical(name)))) is None:
                raise InputError(
                    f"{name.strip()!r} cannot be forced in, as it is not among the features."
                    f"{suggestion(name, known)} If it was left out, name it with --keep too."
                )
            found.append(place)
    return list(dict.fromkeys(found))


def sample(data: Dataset, seed: int) -> Dataset:
    """Return about `MAX_ESTIMATE_ROWS` rows at most. More would cost time and tell little.

    The classes stay in proportion, except that a rare one keeps enough rows to be learnt and tested.
    """
    if len(data.y) <= MAX_ESTIMATE_ROWS:
        return data
    counts = np.bincount(data.strata)
    floors = np.minimum(counts, max(splits.FOLDS, MAX_ESTIMATE_ROWS // (4 * len(counts))))
    quotas = np.maximum(floors, counts * MAX_ESTIMATE_ROWS // len(data.y))
    rng = np.random.default_rng(seed)
    rows = [rng.permutation(np.flatnonzero(data.strata == code))[:quota] for code, quota in enumerate(quotas)]
    return data.take(np.sort(np.concatenate(rows)))


def _advice(
    data: Dataset, chooser: Chooser, k: int | None, seed: int, threads: int, progress: Progress
) -> Advice:
    validation = replace(cross_validation(data, chooser, k, seed), threads=threads)
    folds = splits.outer_folds(validation.data, seed)
    curve, held_out = validation.nested(folds, progress)
    size = curve.sizes[curve.best]
    ranking = rank_all_rows(data, chooser, size, seed)
    chosen = ranking.order[:size]
    notes = [one_line(note) for note in ranking.notes]
    if validation.data is not data:
        notes.append(
            f"k and the estimate come from a sample of {len(validation.data.y):,} rows, the ranking from all."
        )
    if "all" not in held_out:
        notes.append("All features together are not scored, as a dense copy of them would be too large.")
    return Advice(
        data=data,
        chooser=chooser,
        chosen=chosen,
        scores=None if ranking.scores is None else ranking.scores[chosen],
        curve=curve,
        held_out=held_out,
        folds=splits.describe(validation.data, folds),
        test_to_train=sum(len(fold.test) for fold in folds) / sum(len(fold.train) for fold in folds),
        notes=tuple(notes),
        leaks=leaks.find(validation, folds, chosen),
    )
