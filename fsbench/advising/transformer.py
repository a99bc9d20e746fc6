"""Any selector as a scikit-learn transformer."""

import numbers
import sys
import warnings
from collections.abc import Callable
from typing import Any, Self

import cloudpickle
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fsbench import tables
from fsbench.advising import advice
from fsbench.advising.screening import screened
from fsbench.core.arrays import Flags, Ints
from fsbench.core.errors import InputError
from fsbench.core.names import canonical
from fsbench.data import splits
from fsbench.data.dataset import Dataset
from fsbench.evaluation.nested import Chooser
from fsbench.registry.catalog import installed
from fsbench.registry.parameters import parse_spec
from fsbench.registry.plugin import Declarations
from fsbench.selection.contract import Selector
from fsbench.selection.host import resolve

_OWN_PARAMETERS = ("selector", "k", "seed", "task", "force_in")

# The selectors of the script that started this process as a worker, by name.
_from_parent: dict[str, Selector] = {}


class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the best `k` columns according to a selector, given by name or as a decorated function.

    With `k="auto"`, cross-validation chooses the number as `fsbench select` does. The task follows from the
    target unless `task` gives it, and `force_in` names columns that must be kept. Further keywords are the
    selector's own parameters, which `GridSearchCV` can search like any other.

    After `fit`, `order_` lists all columns, best first, `scores_` holds their scores or None, `k_` is the
    number kept, and `notes_` says what was left out or assumed. `transform` keeps the columns' order, and
    leaves text and missing values as they are.
    """

    def __init__(
        self,
        selector: Any = "sieve",
        k: int | str = 10,
        seed: int = 0,
        *,
        task: str | None = None,
        force_in: Any = (),
        **parameters: Any,
    ) -> None:
        self.selector = selector
        self.k = k
        self.seed = seed
        self.task = task
        self.force_in = force_in
        self._parameters = parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OWN_PARAMETERS} | self._parameters

    def set_params(self, **parameters: Any) -> Self:
        """The selector's own parameters are checked by `fit`, since the selector may still change."""
        for name in parameters.keys() & _OWN_PARAMETERS:
            setattr(self, name, parameters.pop(name))
        self._parameters = self._parameters | parameters
        return self

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Rank the columns. Rows with the same value in `groups` stay in one fold while k is chosen."""
        selector, parameters = self._resolved()
        self._check_settings()
        uses_target = selector.needs_labels or self.k == "auto"
        if y is None and uses_target:
            raise InputError(f"{selector.name} requires y to be passed, but the target y is None.")
        # scikit-learn would turn a column of dates into numbers, and refuse one of text.
        is_frame = hasattr(X, "iloc")
        X = validate_data(self, X, skip_check_array=is_frame, accept_sparse=True, ensure_all_finite=False)
        data, columns, row_name = self._table(X, y if uses_target else None, groups)
        data, slips = screened(data, row_name)
        chooser = Chooser(selector, parameters, self._forced(data, columns))
        self.k_ = self._count(data, chooser)
        ranking = advice.rank_all_rows(data, chooser, self.k_, self.seed, seeded_ties=False)
        left_out = np.delete(np.arange(self.n_features_in_), columns)
        self.order_ = np.concatenate([columns[ranking.order], left_out])
        self.scores_ = None
        if ranking.scores is not None:
            self.scores_ = np.full(self.n_features_in_, -np.inf)
            self.scores_[columns] = ranking.scores
        self.notes_ = (*data.notes, *slips, *ranking.notes)
        self.support_: Flags = np.isin(np.arange(self.n_features_in_), self.order_[: self.k_])
        return self

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns. A DataFrame that holds anything but numbers stays a DataFrame."""
        if not hasattr(X, "iloc") or X.ndim != 2 or all(dtype.kind in "biuf" for dtype in X.dtypes):
            return super().transform(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return X.iloc[:, self.get_support(indices=True)]

    def _check_settings(self) -> None:
        is_count = isinstance(self.k, numbers.Integral) and not isinstance(self.k, bool) and self.k >= 1
        if not is_count and self.k != "auto":
            raise InputError(f"k must be a whole number from 1 up, or 'auto', not {self.k!r}.")
        if not isinstance(self.seed, numbers.Integral) or self.seed < 0:
            raise InputError(f"seed must be a whole number from 0 up, not {self.seed!r}.")

    def _resolved(self) -> tuple[Selector, dict[str, Any]]:
        spec, given = parse_spec(self.selector) if isinstance(self.selector, str) else (self.selector, {})
        if isinstance(spec, str):
            spec = _from_parent.get(canonical(spec), spec)
        selector, _ = resolve(spec, installed())
        return selector, selector.checked(given | self._parameters)

    def _table(self, X: Any, y: Any, groups: Any) -> tuple[Dataset, Ints, Callable[[int], str]]:
        """Return the data set, its features' places among X's columns, and a way to name a row."""
        task = self.task
        if y is None:  # The selector never sees this stand-in.
            y, task = np.arange(X.shape[0]) % 2, "classification"
        if hasattr(X, "iloc"):
            reading = tables.from_frame(X, y, tables.TableOptions(task=task), groups)
            return reading.data, reading.columns, reading.row_name
        data = Dataset.of(X, y, task=task, groups=groups)
        return data, np.arange(data.n_features), lambda row: f"row {row}"

    def _forced(self, data: Dataset, columns: Ints) -> list[int]:
        given = [self.force_in] if isinstance(self.force_in, str | numbers.Integral) else self.force_in
        names = {column: data.feature_name(feature) for feature, column in enumerate(columns.tolist())}
        return advice.forced_features(data, [names.get(one, str(one)) for one in given])

    def _count(self, data: Dataset, chooser: Chooser) -> int:
        if self.k == "auto":
            validation = advice.cross_validation(data, chooser, None, self.seed)
            curve = validation.curve(splits.outer_folds(validation.data, self.seed))
            return curve.sizes[curve.best]
        if int(self.k) < len(chooser.forced):
            raise InputError(f"k is {self.k}, but {len(chooser.forced)} columns are forced in.")
        if int(self.k) > data.n_features:
            warnings.warn(f"k is {self.k}, so all {data.n_features} columns are kept.", stacklevel=3)
        return min(int(self.k), data.n_features)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __getstate__(self) -> dict[str, Any]:
        """Take the script's own selectors along before fitting, since a worker cannot find them by name."""
        state = dict(super().__getstate__())
        if not hasattr(self, "support_"):
            declared = Declarations(sys.modules["__main__"]).fsbench_plugins()
            own = _from_parent | {canonical(one.name): one for one in declared if isinstance(one, Selector)}
            state["_script_selectors"] = cloudpickle.dumps(own)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if pickled := state.pop("_script_selectors", None):
            _from_parent.update(cloudpickle.loads(pickled))
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        try:
            tags.target_tags.required = self.k == "auto" or self._resolved()[0].needs_labels
        except InputError:  # `fit` reports it.
            tags.target_tags.required = True
        return tags
