"""The selectors that fit a model or an estimator, each beside the package that people use for it.

Both sides start from the raw table, so a peer that needs standardised columns pays for them, as ours does.
"""

import contextlib
import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import celer
import numpy as np
import skglm
from boruta import BorutaPy
from lassonet import LassoNetClassifier, LassoNetRegressor
from pyHSICLasso import HSICLasso
from sklearn import ensemble
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVR

from benchmarks.harness import Row
from benchmarks.selectors import Match, measure_matches, picks_agree
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.selectors.knn_mi import MAX_LEVELS

TOP = 10
NUMERIC = ("riboflavin", "tecator", "pol")


def is_numeric(y: Any) -> bool:
    return bool(y.dtype.kind == "f")


def top_agrees(ours: Ranking, theirs: Floats) -> str:
    return picks_agree(ours, np.argsort(-theirs)[:TOP])


def weights_agree(ours: Ranking, theirs: Floats) -> str:
    difference = np.abs(np.maximum(ours.scores, 0) - theirs).max()
    return f"scores within {difference / theirs.max():.0e} of the largest"


def sets_agree(ours: Ranking, theirs: Ints) -> str:
    shared = np.isin(theirs, ours.order[: ours.selected]).sum()
    return f"{shared} shared, of its {len(theirs)} and our {ours.selected}"


def penalized(model: Any, l1_ratio: float, X: Floats, y: Any) -> Floats:
    Z, target = scale(X), scale(y) if is_numeric(y) else y
    l1 = 0.05 * np.abs(target @ Z).max() / len(y)
    mixture = {"l1_ratio": l1_ratio} if l1_ratio < 1 else {}
    return np.abs(model(alpha=l1 / l1_ratio, **mixture).fit(Z, target).coef_).ravel()


def elimination(X: Floats, y: Any) -> Floats:
    """This is RFE's loop with our shrinking step, which RFE itself does not offer."""
    Z, kept, lasted = scale(X), np.arange(X.shape[1]), np.zeros(X.shape[1])
    while len(kept) > 1:
        cost = 10 / len(kept)
        if is_numeric(y):
            model = LinearSVR(C=cost, epsilon=0.1, loss="squared_epsilon_insensitive").fit(
                Z[:, kept], scale(y)
            )
        else:
            model = SVC(C=cost, kernel="linear", class_weight="balanced").fit(Z[:, kept], y)
        squares = np.square(np.atleast_2d(model.coef_)).sum(axis=0)
        kept = kept[np.argsort(-squares)[: len(kept) - max(int(0.15 * len(kept)), 1)]]
        lasted[kept] += 1
    return lasted


def extra_trees(X: Floats, y: Any) -> Floats:
    if is_numeric(y):
        return ensemble.ExtraTreesRegressor(max_features=0.5, random_state=0).fit(X, y).feature_importances_
    return (
        ensemble.ExtraTreesClassifier(class_weight="balanced", random_state=0).fit(X, y).feature_importances_
    )


def boruta(X: Floats, y: Any) -> Ints:
    """It gets our rounds, trees and depth, and the faster of scikit-learn's forests."""
    if is_numeric(y):
        forest = ensemble.ExtraTreesRegressor(max_depth=7, max_features=0.5)
    else:
        forest = ensemble.ExtraTreesClassifier(max_depth=5, class_weight="balanced")
    fitted = BorutaPy(forest, n_estimators=50, max_iter=31, random_state=0).fit(X, y)
    return np.flatnonzero(fitted.support_ | fitted.support_weak_)


def hsic_lasso(X: Floats, y: Any) -> list[int]:
    model = HSICLasso()
    model.input(np.array(X), np.array(y))
    with contextlib.redirect_stdout(io.StringIO()):
        (model.regression if is_numeric(y) else model.classification)(20, n_jobs=1)
    return model.get_index()


def neighbour_information(X: Floats, y: Any) -> Floats:
    is_discrete = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0) < MAX_LEVELS
    estimate = mutual_info_regression if is_numeric(y) else mutual_info_classif
    return estimate(X, y, discrete_features=is_discrete, random_state=0)


def lassonet(X: Floats, y: Any) -> Floats:
    model = (LassoNetRegressor if is_numeric(y) else LassoNetClassifier)(
        random_state=0, torch_seed=0, verbose=0
    )
    return model.fit(scale(X), scale(y) if is_numeric(y) else y).feature_importances_.numpy()


MATCHES = [
    Match("lasso", "celer", partial(penalized, celer.Lasso, 1), weights_agree, 2, (*NUMERIC, "wheat")),
    Match("lasso", "skglm", partial(penalized, skglm.Lasso, 1), weights_agree, 2, NUMERIC),
    Match(
        "lasso",
        "skglm",
        partial(penalized, skglm.SparseLogisticRegression, 1),
        weights_agree,
        2,
        ("madelon",),
    ),
    Match("elastic-net", "celer", partial(penalized, celer.ElasticNet, 0.5), weights_agree, 2, NUMERIC),
    Match(
        "elastic-net",
        "skglm",
        partial(penalized, skglm.ElasticNet, 0.5),
        weights_agree,
        2,
        (*NUMERIC, "wheat"),
    ),
    Match("svm-rfe", "scikit-learn", elimination, top_agrees, 2, ("TOX_171", "Yale", "digits", *NUMERIC)),
    Match(
        "forest:trees=100",
        "scikit-learn",
        extra_trees,
        top_agrees,
        5,
        ("TOX_171", "Isolet", "spambase", *NUMERIC),
    ),
    Match("boruta:trees=50", "Boruta", boruta, sets_agree, 10, ("breast_cancer", "Prostate_GE", "tecator")),
    Match("hsic-lasso", "pyHSICLasso", hsic_lasso, picks_agree, 5, ("Yale", "spambase", "tecator"), k=20),
    Match(
        "knn-mi",
        "scikit-learn",
        neighbour_information,
        weights_agree,
        5,
        ("Prostate_GE", "spambase", "tecator", "pol"),
    ),
    Match("lassonet", "lassonet", lassonet, top_agrees, 5, ("breast_cancer",)),
]


def measure() -> Iterator[Row]:
    return measure_matches(MATCHES)
