"""A scikit-learn estimator as a learner: the decorators `fsbench.classifier` and `fsbench.regressor`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fsbench.core.arrays import Floats
from fsbench.core.seeding import make_repeatable
from fsbench.learners.contract import Classifier, Learner, Predictions, Problem, Regressor
from fsbench.registry.plugin import Function, declare, first_paragraph

Factory = Callable[[], Any]


def classifier(*, name: str, citation: str = "") -> Callable[[Function], Function]:
    """Declare a function that returns a new scikit-learn classifier. It is fitted once for each subset."""
    return partial(_declare, Classifier, _classify, name, citation)


def regressor(*, name: str, citation: str = "") -> Callable[[Function], Function]:
    """Declare a function that returns a new scikit-learn regressor. It is fitted once for each subset."""
    return partial(_declare, Regressor, _regress, name, citation)


def _declare(
    kind: type[Learner],
    predict: Callable[[Factory, Problem], Predictions],
    name: str,
    citation: str,
    make: Function,
) -> Function:
    learner = kind(
        name=name,
        module=make.__module__,
        summary=first_paragraph(make),
        citation=citation,
        predict=partial(predict, make),
    )
    return declare(make, learner)


def _classify(make: Factory, problem: Problem) -> Predictions:
    classes = int(problem.y_train.max()) + 1
    if classes == 1:  # Many estimators refuse to fit it.
        return Predictions.of_one_class(problem)
    labels, scores = [], []
    for model, X_test in _fits(make, problem):
        labels.append(np.ravel(model.predict(X_test.copy())))
        scores.append(_class_scores(model, X_test.copy()))
    has_scores = all(np.shape(one) == (len(problem.X_test), classes) for one in scores)
    return Predictions(np.array(labels, dtype=np.int64)[:, None], np.array(scores) if has_scores else None)


def _regress(make: Factory, problem: Problem) -> Predictions:
    values = [np.ravel(model.predict(X_test.copy())) for model, X_test in _fits(make, problem)]
    return Predictions(np.array(values, dtype=np.float64)[:, None])


def _fits(make: Factory, problem: Problem) -> Iterator[tuple[Any, Floats]]:
    """Yield each size's fitted model and test rows. A model gets copies, since it may scale in place."""
    for size in problem.sizes:
        model = make()
        make_repeatable(model, problem.seed)
        fitted = model.fit(problem.X_train[:, :size].copy(), problem.y_train.copy())
        yield fitted, problem.X_test[:, :size]


def _class_scores(model: Any, X_test: Floats) -> Any:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X_test)
    if hasattr(model, "decision_function"):
        decisions = model.decision_function(X_test)
        return np.column_stack([-decisions, decisions]) if np.ndim(decisions) == 1 else decisions
    return None
