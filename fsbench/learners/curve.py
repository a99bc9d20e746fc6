"""`fsbench.predict_curve`: one learner's predictions for the nested subsets of the caller's own order."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats, Ints, Matrix, is_sparse
from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.data.encoding import Encoding
from fsbench.data.target import Target, Task
from fsbench.learners import built_in
from fsbench.learners.contract import Classifier, Learner, Problem, Regressor
from fsbench.registry.catalog import installed
from fsbench.registry.plugin import Declarations

KINDS: dict[Task, type[Learner]] = {"classification": Classifier, "regression": Regressor}


def predict_curve(
    X_train: Any,
    y_train: Any,
    X_test: Any,
    order: Any,
    sizes: Iterable[int],
    classifier: Any = "svm",
    neighbors: int | Iterable[int] = 5,
    *,
    task: Task | None = None,
    seed: int = 0,
    balanced: bool = False,
) -> Any:
    """Predict the test rows from the first `size` columns of `order`, for each size. X is used as given.

    `classifier` names the learner for either task. Without `task`, a learner that serves only one task
    decides it, and otherwise the target does. `balanced` weights the classes equally.

    The shape is (sizes, test rows), or (sizes, neighbors, test rows) for KNN with several values of K.
    """
    train, test = _matrices(X_train, X_test)
    rows, columns = train.shape
    learners = _learners_by_task(classifier)
    target = Target.of(y_train, rows, task or (next(iter(learners)) if len(learners) == 1 else None))
    if target.task not in learners:
        (other,) = learners.values()
        raise InputError(f"{other.name} is a {other.kind}, so it cannot serve the task {target.task}.")
    learner = learners[target.task]
    learner.require()

    ranked = _whole_numbers(getattr(order, "order", order), "order", 0, columns - 1)
    if np.bincount(ranked).max() > 1:
        raise InputError("order lists a column more than once.")
    rising, places = np.unique(_whole_numbers(sizes, "sizes", 1, len(ranked)), return_inverse=True)
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise InputError(f"seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    train, test = _finite_columns(train, test, ranked[: rising[-1]], learner.name)
    problem = Problem(
        X_train=train,
        y_train=target.y,
        X_test=test,
        sizes=rising,
        neighbors=_whole_numbers(neighbors if learner.uses_neighbors else 1, "neighbors", 1, rows),
        balanced=balanced,
        seed=int(seed),
    )
    values = learner.predict(problem).values[places]
    if target.task == "classification":
        values = target.labels[values]
    return values if learner.uses_neighbors and isinstance(neighbors, Iterable) else values[:, 0]


def _matrices(X_train: Any, X_test: Any) -> tuple[Matrix, Matrix]:
    train, test = validation.as_matrix(X_train), validation.as_matrix(X_test)
    if test.shape[1] != train.shape[1]:
        raise InputError(f"X_train has {train.shape[1]} columns, but X_test has {test.shape[1]}.")
    are_named = hasattr(X_train, "columns") and hasattr(X_test, "columns")
    if are_named and list(X_train.columns) != list(X_test.columns):
        raise InputError("X_train and X_test must have the same columns, in the same order.")
    return train, test


def _learners_by_task(wanted: object) -> dict[Task, Learner]:
    """Find the classifier and the regressor that answer to a name. A built-in one needs no other plugin."""
    own = [plugin for plugin in Declarations(built_in).fsbench_plugins() if plugin.name == wanted]
    if own:
        return {task: one for task, kind in KINDS.items() for one in own if isinstance(one, kind)}
    found, errors = {}, []
    for task, kind in KINDS.items():
        try:
            found[task] = installed().find(kind, wanted)
        except InputError as error:
            errors.append(error)
    if not found:
        raise next((error for error in errors if "Did you mean" in str(error)), errors[0])
    return found


def _finite_columns(train: Matrix, test: Matrix, columns: Ints, learner: str) -> tuple[Floats, Floats]:
    """Copy out these columns as arrays, with missing values filled from the training rows."""
    any_missing = [validation.has_missing(X) for X in (train, test)]
    train, test = (
        validation.dense(X[:, columns], learner) if is_sparse(X) else np.take(X, columns, axis=1)
        for X in (train, test)
    )
    if not any(any_missing):
        return train, test
    encoding = Encoding.fit(train, {})
    return encoding.transform(train), encoding.transform(test)


def _whole_numbers(given: Any, name: str, least: int, most: int) -> Ints:
    values = (
        given if isinstance(given, np.ndarray) else np.array(list(given) if np.iterable(given) else [given])
    )
    is_whole = values.ndim == 1 and values.size and values.dtype.kind in "iu"
    if not is_whole or values.min() < least or values.max() > most:
        raise InputError(f"{name} must list whole numbers from {least} to {most}.")
    return values.astype(np.int64)
