"""What a careful user would write with the peers to compare six selectors. It prints their mean scores.

It ranks inside each fold, scales on training rows, weights the classes, and scores one random order and all
features beside the selectors.
"""

import json
import sys
from collections import defaultdict

import celer
import mrmrs
import numpy as np
import polars
from sklearn import ensemble, feature_selection
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, LinearSVR


def best_first(scores):
    return np.argsort(-np.nan_to_num(scores), kind="stable")


def trees(is_numeric):
    if is_numeric:
        return ensemble.ExtraTreesRegressor(max_features=0.5, random_state=0)
    return ensemble.ExtraTreesClassifier(class_weight="balanced", random_state=0)


def lasso(Z, y, is_numeric):
    if is_numeric:
        return np.abs(celer.Lasso(0.05 * np.abs(y @ Z).max() / len(y)).fit(Z, y).coef_)
    cost = 1 / (0.05 * np.abs(np.eye(y.max() + 1)[y].T @ Z).max())
    models = OneVsRestClassifier(LogisticRegression(C=cost, l1_ratio=1, solver="liblinear")).fit(Z, y)
    return np.linalg.norm([model.coef_[0] for model in models.estimators_], axis=0)


def elimination(Z, y, is_numeric):
    order, left = np.arange(Z.shape[1]), Z.shape[1]
    while left > 1:
        if is_numeric:
            model = LinearSVR(C=10 / left, epsilon=0.1, loss="squared_epsilon_insensitive")
        else:
            model = SVC(C=10 / left, kernel="linear", class_weight="balanced")
        weights = np.atleast_2d(model.fit(Z[:, order[:left]], y).coef_)
        order[:left] = order[best_first(np.square(weights).sum(axis=0))]
        left -= max(int(0.15 * left), 1)
    return order


def orders(X, Z, y, is_numeric, most, rng):
    y, task = (scale(y), "regression") if is_numeric else (y, "classification")
    test = feature_selection.f_regression if is_numeric else feature_selection.f_classif
    varying = np.flatnonzero(np.ptp(Z, axis=0))  # mrmrs refuses a constant column.
    frame = polars.DataFrame(Z[:, varying])
    picks = mrmrs.mrmr(frame, polars.Series(y), int(most), task)
    return {
        "fisher": best_first(test(Z, y)[0]),
        "variance": best_first(X.var(axis=0)),
        "mrmr": varying[[frame.get_column_index(pick.name) for pick in picks]],
        "lasso": best_first(lasso(Z, y, is_numeric)),
        "svm-rfe": elimination(Z, y, is_numeric),
        "forest": best_first(trees(is_numeric).fit(Z, y).feature_importances_),
        "random": rng.permutation(Z.shape[1]),
    }


def learners(is_numeric):
    if is_numeric:
        return RidgeCV(np.logspace(-4, 6, 21)), KNeighborsRegressor(), trees(is_numeric)
    return SVC(kernel="linear", class_weight="balanced"), KNeighborsClassifier(), trees(is_numeric)


def mean_scores(X, y, is_test, repeats, sizes):
    is_numeric, rng = y.dtype.kind == "f", np.random.default_rng(0)
    predicted = defaultdict(lambda: np.zeros_like(y))
    for test, repeat in zip(is_test, repeats, strict=True):
        Z = StandardScaler().fit(X[~test]).transform(X)
        ranked = orders(X[~test], Z[~test], y[~test], is_numeric, sizes[-1], rng)
        subsets = {(name, size): order[:size] for name, order in ranked.items() for size in sizes}
        for (name, size), kept in (subsets | {("all-features", 0): slice(None)}).items():
            for place, model in enumerate(learners(is_numeric)):
                model.fit(Z[~test][:, kept], y[~test])
                predicted[name, size, place, repeat][test] = model.predict(Z[test][:, kept])
    scores = defaultdict(list)
    for (name, *_), values in predicted.items():
        scores[name].append((r2_score if is_numeric else balanced_accuracy_score)(y, values))
    return {name: np.mean(values) for name, values in scores.items()}


print(json.dumps([mean_scores(**np.load(path)) for path in sys.argv[1:]]))
