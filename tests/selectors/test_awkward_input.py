"""Every built-in selector on input that breaks careless code."""

import re

import numpy as np
import pytest

import fsbench
from fsbench.registry.catalog import installed
from fsbench.selection import host
from fsbench.selection.contract import Selector

pytestmark = pytest.mark.filterwarnings("error")

SELECTORS = {selector.name: selector for selector in installed().all(Selector) if not selector.obstacle}
SCALE_FREE = set(SELECTORS) - {"dgufs", "inf-fs", "lrlmr", "trc", "variance"}


def table(n=24, d=8, classes=3):
    y = np.arange(n) % classes
    X = np.random.default_rng(1).normal(size=(n, d))
    X[:, d // 2] += 4 * y
    return X, y


def awkward_tables():
    X, y = table()
    wide, _ = table(d=60)
    yield "constant columns", np.insert(X, [0, 3], [0.1, 0], axis=1), y
    yield "only constant columns", np.full((24, 3), 0.1), y
    yield "one varying column", np.insert(X[:, :1], [0, 0], 7, axis=1), y
    yield "one column", X[:, :1], y
    yield "a class of one row", X, np.append(y[1:], 3)
    yield "a class of one row against one other", X, np.arange(24) == 5
    yield "three rows", X[:3], [0, 1, 1]
    yield "duplicate columns", np.tile(X[:, :2], 4), y
    yield "duplicate rows", np.tile(X[:4], (6, 1)), y
    yield "two different rows", np.tile(wide[:2], (12, 1)), y % 2
    yield "a perfect separator", np.column_stack([X, y]), y
    yield "zero rows", X * (y > 0)[:, None], y
    yield "binary", (wide > 1.5) * 1.0, y
    yield "many rows of few values", np.tile((X > 0) * 1.0, (5, 1)), np.tile(y, 5)
    yield "two columns", X[:, 3:5], y
    rng = np.random.default_rng(2)
    rare = rng.random(200) < 0.03
    levels = np.eye(12)[np.minimum(rng.geometric(0.5, 200), 11)]
    yield "rare levels and a rare class", np.column_stack([levels, levels[:, :3], rare]), rare
    yield "two columns of bits", levels[:, 1:3], rare
    for name, values in ("tall", X), ("wide", wide):
        yield f"{name}, huge offset", values + 1e12, y
        yield f"{name}, huge scale", values * 1e140, y
        yield f"{name}, tiny scale", values * 1e-140, y
        yield f"{name}, subnormal", values * 1e-310, y
        yield f"{name}, mixed scales", values * np.logspace(-100, 100, values.shape[1]), y


def awkward_regressions():
    X, y = table()
    rng = np.random.default_rng(3)
    yield "a target with one wild value", X, np.append(X[1:, 0], 1e9)
    yield "a target of huge offset", X, X[:, 0] + 1e12
    yield "a target of tiny scale", X, X[:, 0] * 1e-140
    yield "a target that is mostly 0", X, np.maximum(X[:, 0] - 1, 0)
    yield "a target that is a column", X, X[:, 0]
    for title, X, y in awkward_tables():
        yield title, X, y + rng.normal(size=len(y))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", SELECTORS)
def test_the_order_is_complete_and_constants_come_last(name, task):
    for title, X, y in awkward_regressions() if task == "regression" else awkward_tables():
        ranking = fsbench.rank(name, X, y, k=min(2, X.shape[1]), task=task)
        constant = np.ptp(X, axis=0) == 0
        assert sorted(ranking.order) == list(range(X.shape[1])), title
        assert list(constant[ranking.order]) == sorted(constant), title
        assert ranking.scores is None or not np.isnan(ranking.scores).any(), title


@pytest.mark.parametrize("name", sorted(SCALE_FREE))
@pytest.mark.parametrize("d", [8, 60])
def test_units_and_offsets_do_not_matter(name, d):
    X, y = table(d=d)
    X = np.round(X * 2**12) / 2**12  # So that the offset below loses no digit.
    expected = fsbench.rank(name, X, y, k=d).order
    for changed in X + 2.0**36, X * 2.0 ** np.linspace(-300, 300, d).round():
        assert np.array_equal(fsbench.rank(name, changed, y, k=d).order, expected)


@pytest.mark.parametrize("name", SELECTORS)
def test_every_grid_point_repeats_itself(name):
    X, y = table()
    for point in SELECTORS[name].grid_points({}):
        first, second = (fsbench.rank(name, X, y, k=3, seed=4, **point).order for _ in range(2))
        assert np.array_equal(first, second)


@pytest.mark.parametrize("name", [name for name, chosen in SELECTORS.items() if chosen.nested])
def test_stopping_early_changes_nothing(name):
    X, y = table(d=30)
    whole = fsbench.rank(name, X, y).order
    for k in 1, 7:
        assert np.array_equal(fsbench.rank(name, X, y, k=k).order[:k], whole[:k])


@pytest.mark.parametrize("name", SELECTORS)
def test_a_senseless_parameter_is_refused_by_name(name):
    X, y = table()
    for parameter, default in SELECTORS[name].defaults.items():
        for value in [-1, "many"] + [2.5] * (type(default) is int):
            with pytest.raises(fsbench.InputError, match=parameter):
                fsbench.rank(name, X, y, k=2, **{parameter: value})


@pytest.mark.parametrize("name", sorted(set(SELECTORS) - {"all-features", "random"}))
def test_in_a_protocol_no_copy_of_a_column_wins_by_its_position(name):
    X, y = table(n=60, d=3)
    rows = host.TrainingRows(X[:, [1, 1, 1, 1, 0, 2]], y)
    orders = [host.call(SELECTORS[name], rows, {}, 6, seed, seeded_ties=True).order for seed in range(6)]
    assert len({order[order < 4][0] for order in orders}) > 1


@pytest.mark.parametrize("name", sorted(set(SELECTORS) - {"sieve"}))
def test_a_published_method_has_its_reference(name):
    selector = SELECTORS[name]
    assert bool(selector.bibtex) == bool(selector.citation)
    if selector.bibtex:
        assert selector.bibtex.count("{") == selector.bibtex.count("}")
        assert re.search(r"year = {(\d+)}", selector.bibtex)[1] in selector.citation
