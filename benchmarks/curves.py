"""`predict_curve` beside scikit-learn: 19 sizes, SVM and K = 2..10, on one fold in Fisher order."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC

import fsbench
from benchmarks.harness import Row, load, timed
from fsbench import Floats, Ints
from fsbench.data.splits import outer_folds
from fsbench.evaluation import search
from fsbench.evaluation.trial import Trial

TARGETS = {"lymphoma": 50, "TOX_171": 50, "Isolet": 15, "COIL20": 15, "USPS": 6, "ModelNet40": 15}
NEIGHBORS = range(2, 11)

Labels = tuple[Ints, Ints]


def ours(train: Floats, y: Ints, test: Floats, order: Ints, sizes: tuple[int, ...]) -> Labels:
    curve = partial(fsbench.predict_curve, train, y, test, order, sizes)
    return curve("svm"), curve("knn", NEIGHBORS)


def plain(train: Floats, y: Ints, test: Floats, order: Ints, sizes: tuple[int, ...]) -> Labels:
    svm, knn = [], []
    for size in sizes:
        seen, unseen = train[:, order[:size]], test[:, order[:size]]
        svm.append(SVC(kernel="linear").fit(seen, y).predict(unseen))
        knn.append([KNeighborsClassifier(k).fit(seen, y).predict(unseen) for k in NEIGHBORS])
    return np.array(svm), np.array(knn)


def clever(train: Floats, y: Ints, test: Floats, order: Ints, sizes: tuple[int, ...]) -> Labels:
    gram, crossed = np.zeros((len(train), len(train))), np.zeros((len(test), len(train)))
    svm, knn = [], []
    for start, size in pairwise([0, *sizes]):
        added = train[:, order[start:size]]
        gram += added @ added.T
        crossed += test[:, order[start:size]] @ added.T
        svm.append(SVC(kernel="precomputed").fit(gram, y).predict(crossed))
        index = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(train[:, order[:size]])
        voters = y[index.kneighbors(test[:, order[:size]], return_distance=False)]
        knn.append(np.eye(y.max() + 1)[voters].cumsum(axis=1).argmax(axis=2).T[1:])
    return np.array(svm), np.array(knn)


def untied(train: Floats, test: Floats, order: Ints, sizes: tuple[int, ...]) -> np.ndarray:
    """By (size, K, test row): where the K-th and the next neighbour do not tie."""
    clear = []
    for size in sizes:
        index = NearestNeighbors(n_neighbors=11, algorithm="brute").fit(train[:, order[:size]])
        distances = index.kneighbors(test[:, order[:size]])[0].T
        clear.append(distances[2:] > distances[1:-1] * (1 + 1e-9))
    return np.array(clear)


def measure() -> Iterator[Row]:
    for name, target in TARGETS.items():
        data = load(name)
        trial = Trial(data, outer_folds(data, 0)[0], 0)
        train, test = trial.standardised(np.arange(data.X.shape[1]))
        order, sizes = fsbench.rank("fisher", train, trial.y_train).order, search.sizes(train.shape[1])
        problem = train, trial.y_train, test, order
        ours(*problem, sizes[:1])
        seconds, (svm, knn) = timed(partial(ours, *problem, sizes))
        clear = untied(train, test, order, sizes)
        for peer, work, least in ("a plain loop", plain, target), ("a kept kernel, one query", clever, 2):
            peer_seconds, (peer_svm, peer_knn) = timed(partial(work, *problem, sizes))
            agreement = f"SVM {(svm == peer_svm).mean():.2%}, KNN {(knn == peer_knn)[clear].mean():.2%}"
            yield Row(
                "`predict_curve`", name, seconds, f"scikit-learn, {peer}", peer_seconds, least, agreement
            )
