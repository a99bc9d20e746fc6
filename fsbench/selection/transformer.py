"""Any selector as a scikit-learn transformer."""

import numbers
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fsbench.core.arrays import Flags
from fsbench.core.errors import InputError
from fsbench.data import validation
from fsbench.registry.catalog import installed
from fsbench.selection.host import rank, resolve


class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the best `k` columns according to a selector, given by name or as a decorated function.

    Further keywords are the selector's own parameters, which `GridSearchCV` can search like any other.
    After `fit`, `order_` lists all columns, best first, `scores_` holds their scores or None, and `notes_`
    holds what the selector had to say. `transform` keeps the columns' order, and leaves gaps as they are.
    """

    def __init__(self, selector: Any = "sieve", k: int = 10, seed: int = 0, **parameters: Any) -> None:
        self.selector = selector
        self.k = k
        self.seed = seed
        self._parameters = parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"selector": self.selector, "k": self.k, "seed": self.seed, **self._parameters}

    def set_params(self, **parameters: Any) -> Self:
        """The selector's own parameters are checked by `fit`, since the selector may still change."""
        for name in {"selector", "k", "seed"} & set(parameters):
            setattr(self, name, parameters.pop(name))
        self._parameters = self._parameters | parameters
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        selector, _ = resolve(self.selector, installed())
        if isinstance(self.k, bool) or not isinstance(self.k, numbers.Integral) or self.k < 1:
            raise InputError(f"k must be a whole number from 1 up, not {self.k!r}.")
        if len(shape := getattr(X, "shape", ())) == 2:
            validation.check_size(*shape)
        if y is None and selector.needs_labels:
            raise InputError(f"{selector.name} requires y to be passed, but the target y is None.")
        # scikit-learn would turn a column of dates into numbers, and not name one of text.
        is_frame = hasattr(X, "iloc")
        X = validate_data(self, X, skip_check_array=is_frame, accept_sparse=True, ensure_all_finite=False)
        if self.k > self.n_features_in_:
            warnings.warn(f"k is {self.k}, so all {self.n_features_in_} columns are kept.", stacklevel=2)
        count = min(int(self.k), self.n_features_in_)
        ranking = rank(self.selector, X, y, count, self.seed, **self._parameters)
        self.order_, self.scores_, self.notes_ = ranking.order, ranking.scores, ranking.notes
        self.support_: Flags = np.isin(np.arange(self.n_features_in_), ranking.order[:count])
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        try:
            tags.target_tags.required = resolve(self.selector, installed())[0].needs_labels
        except InputError:  # `fit` reports it.
            tags.target_tags.required = True
        return tags
