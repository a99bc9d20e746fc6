"""The protocol of `select`: inner folds choose the number of features, and outer folds score that choice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fsbench.core.arrays import Floats, Ints, is_sparse
from fsbench.core.errors import InputError
from fsbench.core.scaling import centred, squared_norms
from fsbench.data import splits
from fsbench.data.dataset import Dataset, Fold
from fsbench.evaluation import fair
from fsbench.evaluation.protocols import FAIR
from fsbench.evaluation.tallying import Tallier
from fsbench.evaluation.trial import Trial
from fsbench.learners.contract import Learner, Predictions
from fsbench.records.metrics import METRICS
from fsbench.records.tallies import Tally
from fsbench.selection import host
from fsbench.selection.contract import Ranking, Selector

SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200)
TOLERANCE = 0.005
"""The smallest size whose score is this close to the best is taken."""
ONE_INNER_FOLD_FROM_ROWS = 3000
"""From this many training rows on, one inner fold holds enough rows to compare the sizes."""
MAX_DENSE_VALUES = 50_000_000
"""All features of a sparse table are scored only up to this size, since the learners take dense columns."""

Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Chooser:
    """A selector, with the features that every subset must hold."""

    selector: Selector
    parameters: Mapping[str, Any]
    forced: Sequence[int] = ()

    def sizes(self, n_features: int) -> tuple[int, ...]:
        added = (0, *SIZES) if self.forced else SIZES
        return tuple(sorted({min(len(self.forced) + size, n_features) for size in added}))

    def subsets(self, trial: Trial, sizes: Sequence[int]) -> list[Ints]:
        if self.selector.depends_on_k:
            return [self.ranking(trial, size).order[:size] for size in sizes]
        order = self.ranking(trial, sizes[-1]).order
        return [order[:size] for size in sizes]

    def ranking(self, trial: Trial, size: int, seeded_ties: bool = True) -> Ranking:
        """Rank a trial's features, the forced ones first. The others compete on what they add to those."""
        rows = _adjusted(trial.training, self.forced) if self.forced else trial.training
        if self.selector.supervised and rows.y.min() == rows.y.max():
            return Ranking(self.forced_first(np.arange(rows.n_features)))
        k, seed = max(1, size - len(self.forced)), [trial.seed, trial.number, 0]
        ranking = host.call(self.selector, rows, self.parameters, k, seed, seeded_ties=seeded_ties)
        return replace(ranking, order=self.forced_first(ranking.order))

    def forced_first(self, order: Ints) -> Ints:
        return np.concatenate([np.array(self.forced, dtype=np.int64), order[~np.isin(order, self.forced)]])


@dataclass(frozen=True, eq=False)
class SizeCurve:
    """The cross-validated score at each size. The size is chosen on it, so its peak is optimistic."""

    sizes: tuple[int, ...]
    scores: Floats
    subsets: list[list[Ints]]
    """By (fold, size)."""

    @property
    def best(self) -> int:
        """The index of the smallest size that is as good as any."""
        scores = np.nan_to_num(self.scores, nan=-np.inf)
        return int(np.argmax(scores >= scores.max() - TOLERANCE))


@dataclass(frozen=True, eq=False)
class CrossValidation:
    data: Dataset
    chooser: Chooser
    learners: Sequence[Learner]
    sizes: tuple[int, ...]
    seed: int
    threads: int = 1

    @property
    def metric(self) -> str:
        return FAIR.metrics[self.data.task]

    def curve(self, folds: Sequence[Fold]) -> SizeCurve:
        trials = (Trial(self.data, fold, number, self.seed) for number, fold in enumerate(folds))
        return self._curve(folds, list(map(self._along_sizes, trials)))

    def nested(self, folds: Sequence[Fold], progress: Progress) -> tuple[SizeCurve, dict[str, list[Tally]]]:
        """Return the curve, and each learner's held-out tally for `selected`, `random` and `all`."""
        outcomes = []
        with threadpool_limits(1), ExitStack() as stack:
            pool = ThreadPoolExecutor(self.threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            # With the inner choices as jobs of their own, five folds keep two threads busy to the end.
            jobs = [
                pool.submit(self._outer_fold, fold, number, pool.submit(self._inner_choice, fold))
                for number, fold in enumerate(folds)
            ]
            for job in jobs:
                outcomes.append(job.result())
                progress(len(outcomes), len(folds))
        curves, held_out = zip(*outcomes, strict=True)
        tallies = {name: self.tallies(folds, [fold[name] for fold in held_out]) for name in held_out[0]}
        return self._curve(folds, curves), tallies

    def predict(self, trial: Trial, subsets: Sequence[Ints]) -> list[Predictions]:
        return trial.predict(subsets, self.learners, fair.NEIGHBORS, balanced=True)

    def tallies(self, folds: Sequence[Fold], predicted: Iterable[list[list[Predictions]]]) -> list[Tally]:
        """Tally predictions that go by (fold, draw, learner)."""
        talliers = [Tallier(self.data) for _ in self.learners]
        for fold, draws in zip(folds, predicted, strict=True):
            for tallier, own in zip(talliers, zip(*draws, strict=True), strict=True):
                tallier.add(fold, [Predictions(one.values) for one in own])
        return [tallier.tally() for tallier in talliers]

    def _along_sizes(self, trial: Trial) -> tuple[list[Ints], list[Predictions]]:
        subsets = self.chooser.subsets(trial, self.sizes)
        return subsets, self.predict(trial, subsets)

    def _curve(
        self, folds: Sequence[Fold], along: Sequence[tuple[list[Ints], list[Predictions]]]
    ) -> SizeCurve:
        tallies = self.tallies(folds, ([predictions] for _, predictions in along))
        scores = np.mean([METRICS[self.metric].by_size(tally) for tally in tallies], axis=0)
        return SizeCurve(self.sizes, scores, [subsets for subsets, _ in along])

    def _outer_fold(
        self, fold: Fold, number: int, inner_choice: Future[int]
    ) -> tuple[Any, dict[str, list[list[Predictions]]]]:
        data, trial = self.data, Trial(self.data, fold, number, self.seed)
        along, step = self._along_sizes(trial), inner_choice.result()
        rng = np.random.default_rng([self.seed, number])
        draws = [
            self.chooser.forced_first(rng.permutation(data.n_features)) for _ in range(fair.RANDOM_DRAWS)
        ]
        subsets = {"selected": [along[0][step]], "random": [order[: self.sizes[step]] for order in draws]}
        if not is_sparse(data.X) or len(data.y) * data.n_features <= MAX_DENSE_VALUES:
            subsets["all"] = [np.arange(data.n_features)]
        return along, {name: [self.predict(trial, [one]) for one in sets] for name, sets in subsets.items()}

    def _inner_choice(self, fold: Fold) -> int:
        """Return the index of the size that this fold's training rows alone would choose."""
        if len(self.sizes) == 1:
            return 0
        units = splits.inseparable(self.data)
        if units is not None and np.ptp(units[fold.train]) == 0:
            raise InputError(
                "Two groups are too few both to choose k and to test the choice. Give k with -k."
            )
        return self.curve(splits.inner_folds(self.data, fold, self.seed, ONE_INNER_FOLD_FROM_ROWS)).best


def _adjusted(rows: host.TrainingRows, forced: Sequence[int]) -> host.TrainingRows:
    """Take from each column, and from a numeric target, what a linear fit on the forced features explains."""
    if is_sparse(rows.X):  # The remainders would be dense.
        return rows
    owners = np.arange(rows.n_features) if rows.owners is None else rows.owners
    X = centred(rows.X)
    covariates = X[:, np.isin(owners, forced)]
    covariates /= np.maximum(np.abs(covariates).max(axis=0), 1e-300)
    inverse, before = np.linalg.pinv(covariates, rcond=1e-10), squared_norms(X)
    X -= covariates @ (inverse @ X)
    # Each column keeps its level, for selectors that need positive values, unless only rounding is left.
    X[:, squared_norms(X) <= 1e-16 * before] = 0
    X += rows.X.mean(axis=0)
    y = rows.y - covariates @ (inverse @ rows.y) if rows.task == "regression" else rows.y
    return replace(rows, X=X, y=y)
