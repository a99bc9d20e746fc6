"""Each selector against the outputs of other programs. tests/oracle/selectors/README.md names them."""

from pathlib import Path

import numpy as np
import pytest

import fsbench

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["tall", "wide", "ties"], scope="module")
def case(request):
    return dict(np.load(Path(__file__).parents[1] / "oracle" / "selectors" / f"{request.param}.npz"))


def rank(case, name, **parameters):
    return fsbench.rank(name, case["X"], case["y"], **parameters)


def assert_close(found, expected, tolerance):
    finite = np.isfinite(expected)
    assert np.array_equal(found[~finite], expected[~finite])
    assert np.abs(found[finite] - expected[finite]).max() <= tolerance * np.abs(expected[finite]).max()


def assert_descends(case, scores, order, tolerance):
    in_order = scores[order[np.ptp(case["X"], axis=0)[order] > 0]]
    slack = tolerance * np.abs(scores[np.isfinite(scores)]).max()
    assert (in_order[1:] <= in_order[:-1] + slack).all()


def assert_matches(case, ranking, prefix, tolerance):
    assert_close(ranking.scores, case[f"{prefix}_score"], tolerance)
    assert_descends(case, case[f"{prefix}_score"], ranking.order, tolerance)
    if f"{prefix}_rank" in case:
        assert_descends(case, ranking.scores, case[f"{prefix}_rank"], tolerance)


@pytest.mark.parametrize(
    ("prefix", "name", "parameters", "tolerance"),
    [
        ("fisher", "fisher", {}, 1e-9),
        ("qmi_mean", "mi", {}, 1e-9),
        ("qmi_zero", "mi", {"threshold": "zero"}, 1e-9),
        ("inffs", "inf-fs", {}, 1e-8),
        ("inffs_a02", "inf-fs", {"alpha": 0.2}, 1e-8),
        ("ilfs", "ilfs", {}, 1e-8),
    ],
)
def test_scores(case, prefix, name, parameters, tolerance):
    assert_matches(case, rank(case, name, **parameters), prefix, tolerance)


def test_relieff(case):
    assert_matches(case, rank(case, "relieff", neighbors=int(case["relieff_neighbours"])), "relieff", 1e-9)


def test_inf_fs_of_2020(case):
    ranking = rank(case, "inf-fs", version=2020)
    assert_close(ranking.scores - 1, case["inffs2020u_score"] - 1, 1e-8)
    assert_descends(case, ranking.scores - 1, case["inffs2020u_rank"], 1e-8)


def test_ilfs_counts_and_energy(case):
    ranking = rank(case, "ilfs")
    assert np.array_equal(ranking.details["counts"], case["ilfs_counts"])
    relevance = 1 / (1 + np.exp(-ranking.scores))
    assert_close(99 * relevance * relevance.sum() / (relevance @ relevance), case["ilfs_energy"], 1e-9)


@pytest.mark.parametrize(("prefix", "keep"), [("trc", 0.9), ("trc_full", 1)])
def test_trc(case, prefix, keep):
    for k in case["ks"]:
        ranking = rank(case, "trc", k=k, keep=keep)
        assert set(ranking.order[:k]) == set(case[f"{prefix}_k{k}_rank"][:k])
        assert ranking.details["ratio"] == pytest.approx(case[f"{prefix}_k{k}_lambda"], rel=1e-9)
        if keep < 1:
            assert_close(ranking.details["gains"], case[f"trc_k{k}_sorted"], 1e-9)


@pytest.mark.parametrize("prefix", ["rlsr", "rlsr_semi"])
def test_rlsr(case, prefix):
    ranking = rank(case, "rlsr", standardize=False, labelled=case.get(f"{prefix}_labelled"))
    assert_matches(case, ranking, prefix, 1e-6)
    assert_close(ranking.details["objective"], case[f"{prefix}_obj"], 1e-6)


@pytest.mark.parametrize(
    ("prefix", "parameters"),
    [("lrlmr", {}), ("lrlmr_alt", {"alpha": 0.01, "beta": 0.01, "gamma": 100, "neighbors": 10})],
)
def test_lrlmr(case, prefix, parameters):
    assert_matches(case, rank(case, "lrlmr", start=case["lrlmr_V0"], **parameters), prefix, 1e-7)


@pytest.mark.parametrize(
    ("prefix", "parameters"), [("dgufs", {}), ("dgufs_active", {"alpha": 0.01, "beta": 0.1})]
)
def test_dgufs(case, prefix, parameters, monkeypatch):
    with_shortcut = {k: rank(case, "dgufs", k=k, **parameters).order for k in case["ks"]}
    monkeypatch.setattr("fsbench_plugins.selectors.dgufs._cannot_swap", lambda *_: False)
    for k in case["ks"]:
        ranking = rank(case, "dgufs", k=k, **parameters)
        assert np.array_equal(ranking.order, with_shortcut[k])
        norms = case[f"{prefix}_k{k}_rownorm"]
        assert set(ranking.order[:k]) == set(np.flatnonzero(norms))
        np.testing.assert_allclose(ranking.details["norms"], norms, rtol=1e-7)
        assert ranking.details["trace"] == pytest.approx(case[f"{prefix}_k{k}_traceL"], rel=1e-7)


@pytest.mark.parametrize(("prefix", "parameters"), [("fsso", {}), ("fsso_b2", {"alpha": 0.6, "beta": 2})])
def test_fsso(case, prefix, parameters):
    ranking = rank(case, "fsso", **parameters)
    assert np.array_equal(ranking.order, case[f"{prefix}_rank"])
    assert np.array_equal(ranking.details["outliers"], case[f"{prefix}_outliers"])
    assert ranking.details["kept"] == case[f"{prefix}_kept"]
