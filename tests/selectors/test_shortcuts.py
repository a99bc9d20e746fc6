"""The blocked, sparse and sampled paths, which the oracle's small cases do not take, and the limits."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import fsbench

pytestmark = pytest.mark.filterwarnings("error")


def table(n, d, shares=(0.5, 0.3, 0.2)):
    rng = np.random.default_rng(2)
    y = rng.choice(len(shares), n, p=shares)
    return rng.normal(size=(n, d)) + rng.normal(size=(len(shares), d))[y] / 2, y


def range_scaled(X):
    U = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    distances = cdist(U, U, "cityblock")
    np.fill_diagonal(distances, np.nan)
    return U, distances


def plain_relieff(X, y, neighbors):
    U, distances = range_scaled(X)
    scores = 0
    for i, own in enumerate(y):
        for label in np.unique(y):
            members = np.flatnonzero((y == label) & (np.arange(len(y)) != i))
            nearest = members[np.argsort(distances[i, members], kind="stable")[:neighbors]]
            weight = -1 if label == own else np.sum(y == label) / np.sum(y != own)
            scores += weight * np.abs(U[nearest] - U[i]).sum(axis=0) / max(len(nearest), 1)
    return scores / len(y)


def plain_multisurf(X, y):
    U, distances = range_scaled(X)
    scores = 0
    for i, own in enumerate(y):
        near = distances[i] < np.nanmean(distances[i]) - np.nanstd(distances[i]) / 2
        for sign, side in (-1, near & (y == own)), (1, near & (y != own)):
            scores += sign * np.abs(U[side] - U[i]).sum(axis=0) / max(side.sum(), 1)
    return scores / len(y)


@pytest.mark.parametrize("cells", [2**24, 5000])
@pytest.mark.parametrize("kind", ["continuous", "discrete", "nearly tied", "long"])
def test_relieff_in_blocks_is_the_plain_method(monkeypatch, cells, kind):
    monkeypatch.setattr("fsbench_plugins.selectors.relieff.BLOCK_CELLS", cells)
    monkeypatch.setattr("fsbench_plugins.selectors.relieff.GROUP_ROWS", 50)
    X, y = table(301, 1100 if kind == "long" else 13, (0.55, 0.3, 0.1, 0.03, 0.02))
    y[7] = 5
    if kind == "discrete":
        X = X.round()
    elif kind == "nearly tied":
        X = (X > 0) + X * 1e-9
    found = fsbench.rank("relieff", X, y, neighbors=7).scores
    np.testing.assert_allclose(found, plain_relieff(X, y, 7), atol=1e-13)


@pytest.mark.parametrize("cells", [2**24, 5000])
@pytest.mark.parametrize("shape", [(301, 13), (41, 1100)])
def test_multisurf_is_the_plain_method(monkeypatch, cells, shape):
    monkeypatch.setattr("fsbench_plugins.selectors.multisurf.BLOCK_CELLS", cells)
    X, y = table(*shape)
    np.testing.assert_allclose(fsbench.rank("multisurf", X, y).scores, plain_multisurf(X, y), atol=1e-6)


@pytest.mark.slow
def test_the_number_of_threads_does_not_change_relieff():
    script = (
        "import fsbench, numpy as np; X = np.random.default_rng(0).normal(size=(900, 9));"
        "print(fsbench.rank('relieff', X, np.arange(900) % 4).scores.tobytes().hex())"
    )
    one, three = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": t, "NUMBA_NUM_THREADS": t}
        )
        for t in "13"
    )
    assert one == three


@pytest.mark.parametrize("name", ["rlsr", "lrlmr"])
def test_sparse_counts_give_the_answer_of_the_direct_form(monkeypatch, name):
    X = np.random.default_rng(3).poisson(0.05, size=(50, 200))
    y = np.arange(50) % 3
    found = fsbench.rank(name, X, y).scores
    monkeypatch.setattr(f"fsbench_plugins.selectors.{name}.dual_is_cheaper", lambda *_: False)
    np.testing.assert_allclose(found, fsbench.rank(name, X, y).scores, atol=1e-8 * found.max())


@pytest.mark.parametrize("shape", [(30, 600), (400, 300)])
def test_inf_fs_in_tiles_is_the_direct_form(monkeypatch, shape):
    from scipy.stats import spearmanr

    monkeypatch.setattr("fsbench_plugins.selectors.inf_fs.STORED_BYTES", 300_000)
    X = table(*shape)[0].round(1)
    spread = (X.std(axis=0) - X.std(axis=0).min()) / np.ptp(X.std(axis=0))
    A = (np.maximum.outer(spread, spread) + 1 - np.abs(spearmanr(X).statistic)) / 2
    walks = np.linalg.inv(np.eye(len(A)) - 0.99 / np.linalg.eigvalsh(A)[-1] * A)
    np.testing.assert_allclose(fsbench.rank("inf-fs", X).scores, walks.sum(axis=1) - 1, rtol=1e-9)


def test_lrlmr_says_when_it_samples(monkeypatch):
    X, y = table(120, 6)
    whole = fsbench.rank("lrlmr", X, y)
    monkeypatch.setattr("fsbench_plugins.selectors.lrlmr.MAX_ROWS", 50)
    sampled = fsbench.rank("lrlmr", X, y)
    assert whole.notes == ()
    assert "seeded sample" in sampled.notes[0]
    assert not np.allclose(sampled.scores, whole.scores)


@pytest.mark.parametrize("name", ["relieff", "multisurf", "laplacian"])
def test_sampled_anchors_find_the_same_top_columns_and_are_reported(monkeypatch, name):
    X, y = table(1500, 12)
    X[:, [2, 5, 9]] += 4 * y[:, None]
    whole = fsbench.rank(name, X, y)
    monkeypatch.setattr("fsbench_plugins.shared.sampling.MAX_PAIRS", 0)
    monkeypatch.setattr("fsbench_plugins.shared.sampling.LEAST_ANCHORS", 400)
    sampled = fsbench.rank(name, X, y)
    assert set(sampled.order[:3]) == set(whole.order[:3]) == {2, 5, 9}
    assert 0 < np.abs(sampled.scores - whole.scores).max() < 0.1 * whole.scores.max()
    assert whole.notes == ()
    assert "seeded sample" in sampled.notes[0]

    monkeypatch.setattr("fsbench_plugins.shared.sampling.MAX_OPERATIONS", 1e6)
    with pytest.raises(fsbench.Skip, match="too slow"):
        fsbench.rank(name, X, y)


@pytest.mark.parametrize(("n", "beta", "alpha"), [(501, 0.5, 1e3), (501, 0.9, 100), (35_708, 0.5, 1e5)])
def test_dgufs_raises_alpha_on_many_rows_and_says_so(n, beta, alpha):
    X = table(n, 4)[0] * [3, 0, 1, 10]
    ranking = fsbench.rank("dgufs", X, k=2, beta=beta)
    assert ranking.details["alpha"] == alpha
    assert "smallest norm" in ranking.notes[0]
    assert list(ranking.order) == [2, 0, 3, 1]
    assert fsbench.rank("dgufs", X[:40], k=2).notes == ()


@pytest.mark.parametrize("alpha", [0.01, 0.1, 1, 10])
def test_dgufs_shortcuts_agree_with_iterating(monkeypatch, alpha):
    tables = [table(40, 12)[0] + offset for offset in (0, 1, 10)]
    found = [fsbench.rank("dgufs", X, k=4, alpha=alpha).order for X in tables]
    monkeypatch.setattr("fsbench_plugins.selectors.dgufs._cannot_swap", lambda *_: False)
    monkeypatch.setattr("fsbench_plugins.selectors.dgufs._first_choice_stands", lambda *_: False)
    assert np.array_equal(found, [fsbench.rank("dgufs", X, k=4, alpha=alpha).order for X in tables])


@pytest.mark.parametrize(
    ("spec", "shape"),
    [
        ("inf-fs", (4, 300_000)),
        ("dgufs:alpha=10", (2001, 3)),
    ],
)
def test_input_that_would_take_too_long_is_skipped_with_the_reason(spec, shape):
    with pytest.raises(fsbench.Skip, match="too slow"):
        fsbench.rank(spec, np.random.default_rng(0).random(shape), np.arange(shape[0]) % 2, k=1)
