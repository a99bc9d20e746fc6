"""Trying a selector on the inputs that break selectors, and saying how to mend it."""

import traceback
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import ContractError, Skip
from fsbench.registry.catalog import installed
from fsbench.registry.libraries import is_user_file
from fsbench.selection import host
from fsbench.selection.contract import Ranking, Selector

_TALL_ROWS = 4000
_TELLING_COLUMNS = {1, 4}


@dataclass(frozen=True)
class CheckResult:
    title: str
    status: Literal["ok", "note", "failed"]
    """A note is for what is allowed but worth knowing."""
    message: str = ""


def check(selector: Any) -> None:
    """Raise an error that says how to mend each way in which a selector breaks its contract."""
    results = all_checks(*host.resolve(selector, installed()), run_check)
    if failed := [f"{result.title}: {result.message}" for result in results if result.status == "failed"]:
        raise ContractError("\n".join(failed))


def all_checks(
    selector: Selector,
    parameters: dict[str, Any],
    run: Callable[[Selector, dict[str, Any], str], CheckResult],
) -> Iterator[CheckResult]:
    """Have `run` make each check. A selector that fails on ordinary input is tried on nothing harder."""
    is_declared = {"a numeric target": "regression" in selector.tasks, "sparse input": selector.sparse}
    for place, title in enumerate(title for title in _CHECKS if is_declared.get(title, True)):
        yield (result := run(selector, parameters, title))
        if place == 0 and result.status == "failed":
            return


def run_check(selector: Selector, parameters: dict[str, Any], title: str) -> CheckResult:
    attempt, remedy = _CHECKS[title]
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            note = attempt(_Attempts(selector, parameters))
    except Skip as error:
        return CheckResult(title, "note", f"It declines this input: {error}")
    except (Exception, SystemExit) as error:
        return CheckResult(title, "failed", _explain(error, selector, remedy))
    if arithmetic := [warning for warning in caught if warning.category is RuntimeWarning]:
        note = note or f"It warns, and would in each fold: {arithmetic[0].message}. {remedy}"
    return CheckResult(title, "note" if note else "ok", note or "")


def _explain(error: BaseException, selector: Selector, remedy: str) -> str:
    if isinstance(error, ContractError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_user_file(frame.filename)]
    place = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    if "read-only" in str(error) or "readonly" in str(error):
        remedy = (
            "X and y are shared with other selectors. Write `X = X - mean`, not `X -= mean`, or copy them."
        )
    elif not selector.supervised and "NoneType" in str(error):
        remedy = "An unsupervised selector gets y=None. Ask for `n_classes`, or declare supervised=True."
    return f"{type(error).__name__}{place}: {str(error).rstrip('.')}. {remedy}"


def sample_table(rows: int = 60, columns: int = 12, seed: int = 0) -> tuple[Floats, Ints]:
    """Return positive values in three classes, which the columns 1 and 4 give away."""
    y = np.arange(rows) % 3
    X = np.random.default_rng(seed).uniform(1, 2, (rows, columns))
    X[:, 1:5:3] += 2 * y[:, None]
    return X, y


def sample_ranking(selector: Selector, parameters: dict[str, Any], X: Any, y: Any, k: int = 3) -> Ranking:
    """Rank with y as classes if it holds integers and the selector takes classes, and else as a quantity."""
    if y.dtype.kind == "i" and "classification" in selector.tasks:
        rows = host.TrainingRows(X, y)
    else:
        rows = host.TrainingRows(X, y.astype(np.float64), "regression")
    return host.call(selector, rows, parameters, min(k, X.shape[1]), 0)


@dataclass(frozen=True)
class _Attempts:
    """Each method raises an error if its check fails, and may return a note."""

    selector: Selector
    parameters: dict[str, Any]

    def rank(self, X: Any, y: Any, k: int = 3, **more: Any) -> Ranking:
        return sample_ranking(self.selector, self.parameters | more, X, y, k)

    def answer(self) -> None:
        self.rank(*sample_table())

    def direction(self) -> str | None:
        return self._judge_order(self.rank(*sample_table()).order)

    def _judge_order(self, order: Ints) -> str | None:
        if self.selector.supervised and set(order[-2:]) == _TELLING_COLUMNS:
            raise ContractError(
                "It ranks last the two columns that give the target away. Larger scores must be better, and "
                "an order lists the best first: negate p-values and costs, or reverse the order."
            )
        if self.selector.supervised and not _TELLING_COLUMNS & set(order[:3]):
            return (
                "Neither of two columns that give the target away is among its first three. An order lists "
                "column indices, best first; it is not each column's rank."
            )
        return None

    def numeric_target(self) -> str | None:
        X, y = sample_table()
        return self._judge_order(self.rank(X, np.random.default_rng(1).normal(y - 1.0, 0.1)).order)

    def sparse(self) -> str | None:
        from scipy.sparse import csr_array

        X, y = sample_table()
        X[X < 1.6] = 0
        X[:, 0] = 0
        if set(self.rank(csr_array(X), y).order[:3]) != set(self.rank(X, y).order[:3]):
            return "It chooses other columns from a sparse matrix than from the same values in an array."
        return None

    def repeatable(self) -> None:
        first = self.rank(*sample_table())
        self.rank(*sample_table(seed=1))
        for again in (self.rank(*sample_table()) for _ in range(2)):
            old, new = (np.zeros(1) if one.scores is None else one.scores for one in (first, again))
            if not np.array_equal(first.order, again.order) or not np.allclose(old, new, rtol=1e-9, atol=0):
                raise ContractError(
                    "Two calls with the same input and seed gave different answers. Name `rng` after X and y "
                    "and draw from it alone, not from np.random or random; keep no state between calls."
                )

    def untouched(self) -> None:
        given = sample_table()
        self.rank(*given)
        if not all(map(np.array_equal, given, sample_table())):
            raise ContractError("It changed X or y, which other selectors share. Work on X.copy().")

    def constant(self) -> None:
        X, y = sample_table()
        X[:, 0], X[:, 7], X[:, 8], X[:, 9] = 0, 0.1, X[:, 2], y
        self.rank(X, y)

    def tiny(self) -> None:
        X, y = sample_table(24)
        self.rank(X, np.concatenate([y[:-3], [3, 4, 4]]))
        self.rank(X[:4], y[:4] % 2)

    def wide(self) -> None:
        self.rank(*sample_table(15, 600))

    def tall(self) -> str | None:
        X, y = sample_table(_TALL_ROWS, 5)
        tracemalloc.start()
        try:
            self.rank(X, y)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        if peak < 8 * _TALL_ROWS**2 or self.selector.memory:
            return None
        return (
            f"It took {peak / 1e6:,.0f} MB for {_TALL_ROWS:,} rows, like a matrix of rows by rows. Work "
            "in blocks of rows, or declare memory=lambda rows, columns, classes: ... in bytes."
        )

    def sizes(self) -> None:
        X, y = sample_table()
        orders = {k: self.rank(X, y, k).order[:k] for k in (1, 5, X.shape[1])}
        if self.selector.nested and any(
            (order != orders[X.shape[1]][:k]).any() for k, order in orders.items()
        ):
            raise ContractError("Its first columns change as k grows, so it must not declare nested=True.")
        self.rank(X[:, :2], y)

    def grid(self) -> None:
        for point in self.selector.grid_points(self.parameters) if self.selector.grid else ():
            self.rank(*sample_table(), **point)

    def travels(self) -> None:
        cloudpickle.dumps(self.selector)


_CHECKS: dict[str, tuple[Callable[[_Attempts], str | None], str]] = {
    "a valid answer": (_Attempts.answer, "It gets X as rows by columns of float64, and y as classes from 0."),
    "larger is better": (_Attempts.direction, "Keep no state between calls."),
    "same seed, same answer": (_Attempts.repeatable, "Keep no state between calls."),
    "input untouched": (_Attempts.untouched, "Work on X.copy()."),
    "constant and repeated columns": (
        _Attempts.constant,
        "A variance may be 0, overall or within classes, and a covariance matrix singular. Add a small term "
        "before dividing or inverting; constant columns are put last for you.",
    ),
    "tiny classes": (
        _Attempts.tiny,
        "A class may have one row. Cap neighbours and folds at what the class has, and avoid ddof=1.",
    ),
    "wide input": (_Attempts.wide, "With more columns than rows, X.T @ X is singular: add a ridge term."),
    "tall input": (_Attempts.tall, "There may be fewer columns than you expect: cap sizes at X.shape[1]."),
    "a numeric target": (
        _Attempts.numeric_target,
        "It declares regression, so y may be any floats. Name `task` after X and y to tell the two apart.",
    ),
    "sparse input": (
        _Attempts.sparse,
        "It declares sparse=True, so X may be a scipy csr_array, in which a column may be empty.",
    ),
    "any k": (_Attempts.sizes, "k runs from 1 to X.shape[1], and X may have as few as two columns."),
    "its grid": (_Attempts.grid, "Each combination on the grid must run."),
    "sent to a worker": (
        _Attempts.travels,
        "Open files, locks and connections inside the function, not beside it.",
    ),
}
"""Each check's title, with its attempt and the remedy for an error in it."""
