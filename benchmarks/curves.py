"""`predict_curve` beside scikit-learn and LightGBM, on one fold with the columns in Fisher order.

The SVM and KNN take 19 sizes and K = 2..10, as `paper` does. The forest and ridge take the sizes of `fair`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn import ensemble
from sklearn.linear_model import RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

import fsbench
from benchmarks.harness import Row, load, timed
from fsbench import Floats, Ints
from fsbench.core.scaling import Scaler
from fsbench.data.encoding import Encoding
from fsbench.data.splits import outer_folds
from fsbench.data.target import Task
from fsbench.data.validation import dense
from fsbench.evaluation import fair
from fsbench.learners.built_in import BOOSTING
from fsbench.learners.ridge import PENALTIES

KERNEL_SETS = "lymphoma", "TOX_171", "Isolet", "COIL20", "USPS"
FOREST_SETS = "TOX_171", "ORL", "Isolet", "PCMAC", "spambase", "satimage", "sick", "pol", "wheat"
RIDGE_SETS = "riboflavin", "wheat", "melting_point", "pol"
NEIGHBORS = range(2, 11)


@dataclass(frozen=True)
class Case:
    """A data set's first fold, with its columns standardised and in Fisher order."""

    task: Task
    train: Floats
    y_train: Any
    test: Floats
    y_test: Any
    sizes: list[int]

    @classmethod
    def of(cls, name: str) -> Self:
        data = load(name)
        fold = outer_folds(data, 0)[0]
        encoding = Encoding.fit(data.X[fold.train], data.categories)
        train, test = (dense(encoding.transform(data.X[rows]), name) for rows in (fold.train, fold.test))
        scaler, train = Scaler.fit_transform(train)
        order = fsbench.rank("fisher", train, data.y[fold.train], task=data.task).order
        train, test = train.take(order, axis=1), scaler.transform(test).take(order, axis=1)
        sizes = [size for size in fair.SIZES if size < len(order)]
        return cls(data.task, train, data.y[fold.train], test, data.y[fold.test], sizes)

    def ours(self, learner: str, **options: Any) -> Any:
        order = np.arange(self.train.shape[1])
        return fsbench.predict_curve(
            self.train, self.y_train, self.test, order, self.sizes, learner, task=self.task, **options
        )

    def refitted(self, model: Any) -> Any:
        fits = (model.fit(self.train[:, :size], self.y_train) for size in self.sizes)
        return np.array([fit.predict(self.test[:, : fit.n_features_in_]) for fit in fits])

    def score(self, predictions: Any) -> float:
        """Return the mean over the sizes of the balanced accuracy or R², in points."""
        metric = r2_score if self.task == "regression" else balanced_accuracy_score
        return 100 * float(np.mean([metric(self.y_test, one) for one in predictions]))


def warm_timed(work: Callable[[], Any]) -> tuple[float, Any]:
    work()
    return timed(work)


def svm_and_knn(case: Case) -> tuple[Ints, Ints]:
    return case.ours("svm"), case.ours("knn", neighbors=NEIGHBORS)


def kept_kernel(case: Case) -> tuple[Ints, Ints, Floats]:
    """Return the SVM's labels, KNN's labels, and the distances by (size, neighbour, test row)."""
    train, y, test = case.train, case.y_train, case.test
    gram, crossed = np.zeros((len(train), len(train))), np.zeros((len(test), len(train)))
    svm, knn, distances = [], [], []
    for start, size in pairwise([0, *case.sizes]):
        added = train[:, start:size]
        gram += added @ added.T
        crossed += test[:, start:size] @ added.T
        svm.append(SVC(kernel="precomputed").fit(gram, y).predict(crossed))
        index = NearestNeighbors(n_neighbors=11, algorithm="brute").fit(train[:, :size])
        lengths, nearest = index.kneighbors(test[:, :size])
        knn.append(np.eye(y.max() + 1)[y[nearest]].cumsum(axis=1).argmax(axis=2).T[1:-1])
        distances.append(lengths.T)
    return np.array(svm), np.array(knn), np.array(distances)


def kernel_row(name: str) -> Row:
    case = Case.of(name)
    case = replace(case, sizes=[case.train.shape[1] * step // 20 for step in range(1, 20)])
    seconds, (svm, knn) = warm_timed(partial(svm_and_knn, case))
    peer_seconds, (peer_svm, peer_knn, distances) = timed(partial(kept_kernel, case))
    untied = distances[:, 2:] > distances[:, 1:-1] * (1 + 1e-9)
    agreement = f"SVM {(svm == peer_svm).mean():.2%}, KNN {(knn == peer_knn)[untied].mean():.2%}"
    return Row("SVM and KNN", name, seconds, "scikit-learn, with a kept kernel", peer_seconds, 8, agreement)


def forest_rows(name: str) -> Iterator[Row]:
    case = Case.of(name)
    seconds, ours = warm_timed(partial(case.ours, "forest", balanced=True))
    if case.task == "regression":
        forests = ensemble.RandomForestRegressor(), ensemble.ExtraTreesRegressor()
    else:
        forests = ensemble.RandomForestClassifier(), ensemble.ExtraTreesClassifier()
        forests = [forest.set_params(class_weight="balanced") for forest in forests]
    runs = [timed(partial(case.refitted, forest.set_params(random_state=0)), 1) for forest in forests]
    fastest, best = min(run[0] for run in runs), max(case.score(run[1]) for run in runs)
    scores = f"scores {case.score(ours):.1f}, the better forest {best:.1f}"
    yield Row("The forest", name, seconds, "scikit-learn's faster forest", fastest, 5, scores)
    if not BOOSTING.obstacle:
        peer_seconds, boosted = timed(partial(case.ours, "boosting", balanced=True), 2)
        scores = f"scores {case.score(ours):.1f}, LightGBM {case.score(boosted):.1f}"
        yield Row("The forest", name, seconds, "LightGBM, 16 leaves", peer_seconds, None, scores)


def ridge_row(name: str) -> Row:
    case = Case.of(name)
    seconds, ours = warm_timed(partial(case.ours, "ridge"))
    peer_seconds, theirs = warm_timed(partial(case.refitted, RidgeCV(PENALTIES)))
    agreement = f"within {np.abs(ours - theirs).max() / case.y_train.std():.0e} of the target's spread"
    return Row("Ridge", name, seconds, "a loop of `RidgeCV`", peer_seconds, 20, agreement)


def measure() -> Iterator[Row]:
    yield from map(kernel_row, KERNEL_SETS)
    for name in FOREST_SETS:
        yield from forest_rows(name)
    yield from map(ridge_row, RIDGE_SETS)
