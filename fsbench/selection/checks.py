"""Trying a selector on the inputs that break selectors, and saying how to mend it."""

import traceback
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.core.errors import ContractError, Skip
from fsbench.registry.catalog import installed
from fsbench.registry.fingerprint import source_files
from fsbench.selection import host
from fsbench.selection.contract import Ranking, Selector

_TALL_ROWS = 4000


@dataclass(frozen=True)
class Finding:
    check: str
    status: str
    """`ok`, `note` for what is allowed but worth knowing, or `failed`."""
    message: str = ""


def check(selector: Any) -> None:
    """Raise an error that says how to mend each way in which a selector breaks its contract."""
    chosen, given = host.resolve(selector, installed())
    if failed := [f"{f.check}: {f.message}" for f in findings(chosen, given) if f.status == "failed"]:
        raise ContractError("\n".join(failed))


def findings(selector: Selector, parameters: dict[str, Any]) -> Iterator[Finding]:
    """One for each check. A selector that fails on ordinary input is tried on nothing harder."""
    probe = _Probe(selector, parameters)
    for place, (title, attempt, remedy) in enumerate(_CHECKS):
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                note = attempt(probe)
        except Skip as error:
            yield Finding(title, "note", f"It declines this input: {error}")
        except (Exception, SystemExit) as error:
            yield Finding(title, "failed", _explain(error, selector, remedy))
            if place == 0:
                return
        else:
            if arithmetic := [w for w in caught if w.category is RuntimeWarning]:
                note = note or f"It warns, and would in each fold: {arithmetic[0].message}. {remedy}"
            yield Finding(title, "note" if note else "ok", note or "")


def _explain(error: BaseException, selector: Selector, remedy: str) -> str:
    if isinstance(error, ContractError):
        return str(error)
    own = set(source_files(selector.module).values())
    frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).resolve() in own]
    place = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    if "read-only" in str(error) or "readonly" in str(error):
        remedy = (
            "X and y are shared with other selectors. Write `X = X - mean`, not `X -= mean`, or copy them."
        )
    elif not selector.supervised and "NoneType" in str(error):
        remedy = "An unsupervised selector gets y=None. Ask for `n_classes`, or declare supervised=True."
    return f"{type(error).__name__}{place}: {str(error).rstrip('.')}. {remedy}"


def _sample(rows: int = 60, columns: int = 12, seed: int = 0) -> tuple[Floats, Ints]:
    """Positive values in three classes, which the columns 1 and 4 give away."""
    y = np.arange(rows) % 3
    X = np.random.default_rng(seed).uniform(1, 2, (rows, columns))
    X[:, 1:5:3] += 2 * y[:, None]
    return X, y


@dataclass(frozen=True)
class _Probe:
    selector: Selector
    parameters: dict[str, Any]

    def rank(self, X: Floats, y: Ints, k: int = 3, **more: Any) -> Ranking:
        rows = host.TrainingRows(X, y)
        return host.call(self.selector, rows, self.parameters | more, min(k, X.shape[1]), 0)

    def answer(self) -> None:
        self.rank(*_sample())

    def direction(self) -> str | None:
        X, y = _sample()
        order = self.rank(X, y).order
        if self.selector.supervised and set(order[-2:]) == {1, 4}:
            raise ContractError(
                "It ranks last the two columns that give the class away. Larger scores must be better, and "
                "an order lists the best first: negate p-values and costs, or reverse the order."
            )
        if self.selector.supervised and not {1, 4} & set(order[:3]):
            return (
                "Neither of two columns that give the class away is among its first three. An order lists "
                "column indices, best first; it is not each column's rank."
            )
        return None

    def repeatable(self) -> None:
        first = self.rank(*_sample())
        self.rank(*_sample(seed=1))
        for again in (self.rank(*_sample()) for _ in range(2)):
            old, new = (np.zeros(1) if one.scores is None else one.scores for one in (first, again))
            if not np.array_equal(first.order, again.order) or not np.allclose(old, new, rtol=1e-9, atol=0):
                raise ContractError(
                    "Two calls with the same input and seed gave different answers. Name `rng` after X and y "
                    "and draw from it alone, not from np.random or random; keep no state between calls."
                )

    def untouched(self) -> None:
        given = _sample()
        self.rank(*given)
        if not all(map(np.array_equal, given, _sample())):
            raise ContractError("It changed X or y, which other selectors share. Work on X.copy().")

    def constant(self) -> None:
        X, y = _sample()
        X[:, 0], X[:, 7], X[:, 8], X[:, 9] = 0, 0.1, X[:, 2], y
        self.rank(X, y)

    def tiny(self) -> None:
        X, y = _sample(24)
        self.rank(X, np.concatenate([y[:-3], [3, 4, 4]]))
        self.rank(X[:4], y[:4] % 2)

    def wide(self) -> None:
        self.rank(*_sample(15, 600))

    def tall(self) -> str | None:
        X, y = _sample(_TALL_ROWS, 5)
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
        X, y = _sample()
        orders = {k: self.rank(X, y, k).order[:k] for k in (1, 5, X.shape[1])}
        if self.selector.nested and any(
            (order != orders[X.shape[1]][:k]).any() for k, order in orders.items()
        ):
            raise ContractError("Its first columns change as k grows, so it must not declare nested=True.")
        self.rank(X[:, :2], y)

    def grid(self) -> None:
        for point in self.selector.grid_points(self.parameters) if self.selector.grid else ():
            self.rank(*_sample(), **point)

    def travels(self) -> None:
        cloudpickle.dumps(self.selector)


_CHECKS: tuple[tuple[str, Callable[[_Probe], str | None], str], ...] = (
    ("a valid answer", _Probe.answer, "It gets X as rows by columns of float64, and y as classes from 0."),
    ("larger is better", _Probe.direction, "Keep no state between calls."),
    ("same seed, same answer", _Probe.repeatable, "Keep no state between calls."),
    ("input untouched", _Probe.untouched, "Work on X.copy()."),
    (
        "constant and repeated columns",
        _Probe.constant,
        "A variance may be 0, overall or within classes, and a covariance matrix singular. Add a small term "
        "before dividing or inverting; constant columns are put last for you.",
    ),
    (
        "tiny classes",
        _Probe.tiny,
        "A class may have one row. Cap neighbours and folds at what the class has, and avoid ddof=1.",
    ),
    ("wide input", _Probe.wide, "With more columns than rows, X.T @ X is singular: add a ridge term."),
    ("tall input", _Probe.tall, "There may be fewer columns than you expect: cap sizes at X.shape[1]."),
    ("any k", _Probe.sizes, "k runs from 1 to X.shape[1], and X may have as few as two columns."),
    ("its grid", _Probe.grid, "Each combination on the grid must run."),
    (
        "sent to a worker",
        _Probe.travels,
        "Open files, locks and connections inside the function, not beside it.",
    ),
)
