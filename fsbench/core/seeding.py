"""Making other people's estimators follow the run's seed, on one thread."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any


def make_repeatable(estimator: Any, seed: int) -> None:
    """Set each unset `random_state` to the seed and each `n_jobs` to 1, in nested estimators too."""
    if not hasattr(estimator, "get_params"):
        return
    settings = estimator.get_params()
    for key, value in settings.items():
        path, _, name = key.rpartition("__")
        if name == "random_state" and value is None:
            estimator.set_params(**{key: seed})
        elif name == "n_jobs":
            # None is one thread in scikit-learn, which warns of any other value where it ignores the setting.
            owner = type(settings.get(path, estimator))
            if value is not None or not owner.__module__.startswith("sklearn."):
                estimator.set_params(**{key: 1})
        elif name == "score_func":
            estimator.set_params(**{key: seeded_function(value, seed)})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed  # A splitter has no set_params.


def seeded_function(function: Callable[..., Any], seed: int) -> Callable[..., Any]:
    """Give the seed to a function whose `random_state` is unset."""
    argument = inspect.signature(function).parameters.get("random_state")
    return partial(function, random_state=seed) if argument and argument.default is None else function
