"""A scikit-learn selector, score function or estimator with importances, as a selector."""

import inspect
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.errors import ContractError
from fsbench.core.scaling import standardized
from fsbench.core.seeding import make_repeatable, seeded_function
from fsbench.data import validation
from fsbench.data.target import TASKS
from fsbench.selection.contract import OFFERED, Ranking, selector

# The host sets these: the seed, the threads and the number of features.
_NOT_PARAMETERS = ("random_state", "n_jobs", "verbose", "n_features_to_select", *OFFERED)
_LINEAR = ("sklearn.linear_model", "sklearn.svm", "sklearn.discriminant_analysis")
_REGRESSION_SCORES = ("f_regression", "r_regression", "mutual_info_regression")


def wrap(method: Any, name: str | None = None, **declared: Any) -> Callable[..., Any]:
    """Make a selector of a scikit-learn selector, score function or estimator with importances.

        forest = fsbench.wrap(RandomForestClassifier(200), name="forest")

    The estimator's settings become the selector's parameters. A linear model gets standardised columns
    unless `standardize` is set to false. A regressor gets a numeric target as it is, and a selector that
    chooses how many columns to keep reports that set. Further keywords are those of `fsbench.selector`.
    """
    method = method() if inspect.isclass(method) else method
    if not hasattr(method, "get_params") and not callable(method):
        raise ContractError(f"Cannot wrap {method!r}. Give a scikit-learn estimator or a score function.")
    settings = _settings(method)
    parts = [method, *settings.values()]
    is_linear = any(type(part).__module__.startswith(_LINEAR) for part in parts)
    own = {key: value for key, value in settings.items() if _is_parameter(key, value)}
    defaults = {**own, "standardize": is_linear and not hasattr(method, "steps")}

    def wrapped(X: Floats, y: Any, rng: Any = None, k: int | None = None, **given: Any) -> Any:
        standardize = given.pop("standardize", defaults["standardize"])
        return _answer(method, X, y, k, int(np.random.default_rng(rng).integers(2**31)), standardize, given)

    asked = ["X", "y", "rng", *(["k"] if _needs_k(_last_step(method)) else [])]
    kinds = inspect.Parameter
    wrapped.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [kinds(argument, kinds.POSITIONAL_OR_KEYWORD) for argument in asked]
        + [kinds(key, kinds.KEYWORD_ONLY, default=value) for key, value in defaults.items()]
    )
    fields = {
        "summary": f"{_title(method)}, wrapped.",
        "supervised": _title(_last_step(method)) != "VarianceThreshold",
        "tasks": TASKS if _takes_numbers(parts) else ("classification",),
        "shuffle_columns": True,
        "module": sys._getframe(1).f_globals.get("__name__", "__main__"),
    }
    return selector(name=name or _title(method), **fields | declared)(wrapped)


def _title(method: Any) -> str:
    named = method.func if isinstance(method, partial) else method
    return str(getattr(named, "__name__", type(named).__name__))


def _settings(method: Any) -> dict[str, Any]:
    if hasattr(method, "get_params"):
        return dict(method.get_params())
    arguments = list(inspect.signature(method).parameters.values())[2:]
    return {
        argument.name: argument.default for argument in arguments if argument.default is not argument.empty
    }


def _is_parameter(key: str, value: Any) -> bool:
    is_plain = (
        value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))
    )
    return is_plain and key.isidentifier() and key.rpartition("__")[2] not in _NOT_PARAMETERS


def _last_step(model: Any) -> Any:
    return model.steps[-1][1] if hasattr(model, "steps") else model


def _takes_numbers(parts: list[Any]) -> bool:
    """Say whether a method with these parts fits a regressor or scores for regression."""
    # Comparing names spares a plain score function the import of scikit-learn.
    ancestors = {ancestor.__name__ for part in parts for ancestor in type(part).__mro__}
    has_regressor = "RegressorMixin" in ancestors and "ClassifierMixin" not in ancestors
    return has_regressor or any(_title(part) in _REGRESSION_SCORES for part in parts)


def _is_told_size(model: Any) -> bool:
    """Say whether the number of features is a setting of this selector, which fsbench then takes over."""
    if _title(model) == "SequentialFeatureSelector":
        return model.tol is None or model.n_features_to_select != "auto"
    return _title(model) in ("SelectKBest", "RFE")


def _needs_k(model: Any) -> bool:
    """Say whether it searches for a set of a given size, in which nothing says which column is best."""
    if _title(model) == "RFE":
        return bool(model.step != 1)
    return _title(model) == "SequentialFeatureSelector" and _is_told_size(model)


def _answer(
    method: Any, X: Floats, y: Any, k: int | None, seed: int, standardize: bool, given: dict[str, Any]
) -> Any:
    # Constant columns come last anyway, and scikit-learn warns of each.
    varying = np.flatnonzero(~validation.constant_columns(X))
    if len(varying) < 2:
        return Ranking(varying)
    columns = X[:, varying]
    if standardize:
        columns = standardized(columns)
    is_chosen = None
    if hasattr(method, "get_params"):
        model = _fitted(method, columns, y, k, seed, given)
        found = _read(model)
        if hasattr(_last_step(model), "get_support") and not _is_told_size(_last_step(model)):
            is_chosen = np.zeros(X.shape[1], dtype=bool)
            is_chosen[varying] = _last_step(model).get_support()
    else:
        found = seeded_function(partial(method, **given), seed)(columns, y)
        found = found[0] if isinstance(found, tuple) else found
    if isinstance(found, Ranking):
        return _chosen_first(varying[found.order], None, is_chosen)
    if np.shape(found) != varying.shape:
        raise ContractError(
            f"{_title(method)} gave scores of shape {np.shape(found)} for {len(varying)} columns."
        )
    scores = np.full(X.shape[1], -np.inf)
    scores[varying] = found
    return (
        scores if is_chosen is None else _chosen_first(np.argsort(-scores, kind="stable"), scores, is_chosen)
    )


def _chosen_first(order: Ints, scores: Floats | None, is_chosen: Flags | None) -> Ranking:
    """Return a ranking that starts with the selector's own set, if it chose one."""
    if is_chosen is None:
        return Ranking(order, scores)
    return Ranking(order[np.argsort(~is_chosen[order], kind="stable")], scores, selected=int(is_chosen.sum()))


def _fitted(method: Any, X: Floats, y: Any, k: int | None, seed: int, given: dict[str, Any]) -> Any:
    from sklearn.base import clone

    model = clone(method).set_params(**given)
    make_repeatable(model, seed)
    last = _last_step(model)
    if _title(last) == "SelectKBest":
        last.set_params(k="all")
    elif _is_told_size(last):
        last.set_params(n_features_to_select=min(k or 1, X.shape[1] - 1))
    return model.fit(X, y)


def _read(model: Any) -> Any:
    """Return scores or an order, from wherever a fitted model keeps them."""
    if hasattr(model, "steps"):
        names = [f"x{column}" for column in range(model.n_features_in_)]
        if len(model) > 1 and list(model[:-1].get_feature_names_out(names)) != names:
            raise ContractError("The steps of a wrapped pipeline must keep the columns, as a scaler does.")
        return _read(model[-1])
    if hasattr(model, "ranking_"):
        # Elimination gives all survivors rank 1, and the last fit tells them apart.
        weights = np.zeros(len(model.ranking_))
        if hasattr(model, "estimator_") and getattr(model, "importance_getter", None) == "auto":
            weights[model.support_] = _read(model.estimator_)
        return Ranking(np.lexsort((-weights, model.ranking_)))
    if hasattr(model, "feature_importances_"):
        return model.feature_importances_
    if hasattr(model, "coef_"):
        weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
        return np.linalg.norm(np.atleast_2d(weights), axis=0)
    if hasattr(model, "best_estimator_"):
        return _read(model.best_estimator_)
    if hasattr(model, "get_support"):
        for attribute in "scores_", "variances_":
            if hasattr(model, attribute):
                return getattr(model, attribute)
        if getattr(model, "importance_getter", None) == "auto":
            return _read(model.estimator_)
        return Ranking(np.argsort(~model.get_support(), kind="stable"))
    raise ContractError(
        f"{_title(model)} has no feature_importances_, coef_, scores_ or ranking_ once fitted, so it cannot "
        "rank features. Wrap SequentialFeatureSelector(it) instead, or use a linear kernel."
    )
