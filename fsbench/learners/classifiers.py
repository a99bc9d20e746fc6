"""Classifiers as plugins, and `predict_curve`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.registry.catalog import installed
from fsbench.registry.plugin import Function, Plugin, declare, first_paragraph

Curve = Callable[[Floats, Ints, Floats, Ints, Ints, Ints], Ints]
"""(X_train, y_train, X_test, order, rising sizes, neighbors) -> class codes by (size, K, test row)."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Classifier(Plugin):
    kind = "classifier"

    curve: Curve
    uses_neighbors: bool = False
    """Without it, the curve's second axis has length one."""


def classifier(*, name: str, citation: str = "") -> Callable[[Function], Function]:
    """Declare a function that returns a new scikit-learn classifier. It is fitted once for each subset."""

    def decorate(make: Function) -> Function:
        about: dict[str, Any] = {
            "summary": first_paragraph(make),
            "citation": citation,
            "module": make.__module__,
        }
        return declare(make, Classifier(name=name, curve=partial(_refit, make), **about))

    return decorate


def _refit(
    make: Callable[[], Any], X_train: Floats, y_train: Ints, X_test: Floats, order: Ints, sizes: Ints, _: Ints
) -> Ints:
    subsets = [order[:size] for size in sizes]
    return np.array([[make().fit(X_train[:, kept], y_train).predict(X_test[:, kept])] for kept in subsets])


def _svm(X_train: Floats, y_train: Ints, X_test: Floats, order: Ints, sizes: Ints, _: Ints) -> Ints:
    from fsbench.learners import svm

    return svm.predict(X_train, y_train, X_test, order, sizes)[:, None]


def _knn(X_train: Floats, y_train: Ints, X_test: Floats, order: Ints, sizes: Ints, neighbors: Ints) -> Ints:
    from fsbench.learners import knn

    return knn.predict(X_train, y_train, X_test, order, sizes, neighbors)


SVM = Classifier(name="svm", module=__name__, curve=_svm, summary="Linear SVM, C = 1, one against one.")
KNN = Classifier(
    name="knn", module=__name__, curve=_knn, uses_neighbors=True, summary="Euclidean nearest neighbours."
)


def predict_curve(
    X_train: Any,
    y_train: Any,
    X_test: Any,
    order: Any,
    sizes: Iterable[int],
    classifier: Any = "svm",
    neighbors: int | Iterable[int] = 5,
) -> Any:
    """The labels predicted from the first `size` columns of `order`, for each size. X is used as given.

    The shape is (sizes, test rows), or (sizes, neighbors, test rows) for KNN with several values of K.
    """
    built_in = {"svm": SVM, "knn": KNN}.get(classifier) if isinstance(classifier, str) else None
    chosen = built_in or installed().find(Classifier, classifier)
    train, test = validation.as_matrix(X_train), validation.as_matrix(X_test)
    rows, columns = train.shape
    if test.shape[1] != columns:
        raise InputError(f"X_train has {columns} columns, but X_test has {test.shape[1]}.")
    if hasattr(X_train, "columns") and list(getattr(X_test, "columns", X_train.columns)) != list(
        X_train.columns
    ):
        raise InputError("X_train and X_test must have the same columns, in the same order.")
    if validation.has_gaps(train) | validation.has_gaps(test):
        train, test = validation.filled(train, test)
    classes, codes = validation.class_labels(y_train, rows)
    ranked = _whole_numbers(getattr(order, "order", order), "order", 0, columns - 1)
    if np.bincount(ranked).max() > 1:
        raise InputError("order lists a column more than once.")
    rising, places = np.unique(_whole_numbers(sizes, "sizes", 1, len(ranked)), return_inverse=True)
    counts = _whole_numbers(neighbors if chosen.uses_neighbors else 1, "neighbors", 1, rows)
    labels = classes[chosen.curve(train, codes, test, ranked, rising, counts)[places]]
    return labels if chosen.uses_neighbors and isinstance(neighbors, Iterable) else labels[:, 0]


def _whole_numbers(given: Any, name: str, least: int, most: int) -> Ints:
    values = (
        given if isinstance(given, np.ndarray) else np.array(list(given) if np.iterable(given) else [given])
    )
    is_whole = values.ndim == 1 and values.size and values.dtype.kind in "iu"
    if not is_whole or values.min() < least or values.max() > most:
        raise InputError(f"{name} must list whole numbers from {least} to {most}.")
    return values.astype(np.int64)
