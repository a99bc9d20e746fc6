"""Selectors through `fsbench.rank`, each beside its fastest peer, on all rows of a data set."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import fast_select
import mrmrs
import numpy as np
import polars
from fast_select.mutual_information import _mi_pair_cpu
from scipy.special import expit
from scipy.stats import spearmanr
from skfeature.function.information_theoretical_based import CMIM, JMI
from skfeature.function.similarity_based.trace_ratio import trace_ratio
from sklearn.feature_selection import f_classif

import fsbench
from benchmarks.harness import Row, load, timed
from fsbench import Floats, Ints, Ranking

SMALL = ("lymphoma", "TOX_171", "Isolet")
ORACLE = Path(__file__).parents[1] / "tests" / "oracle" / "selectors" / "wide.npz"


@dataclass(frozen=True)
class Match:
    spec: str
    peer: str
    run_peer: Callable[[Any, Ints], Any]
    agreement: Callable[[Ranking, Any], str]
    target: float
    data: tuple[str, ...] = SMALL
    k: int | None = None
    for_both: Callable[[Floats], Any] = np.asarray
    for_peer: Callable[[Floats], Any] = np.asarray
    """These two convert X, and are not timed."""
    judge: Callable[[Any, Ints], Any] | None = None
    """It gives the answer to compare with, in place of the peer."""


def scores_agree(ours: Ranking, theirs: Floats) -> str:
    return f"scores within {np.abs(ours.scores - theirs).max() / np.abs(theirs).max():.0e} of the largest"


def picks_agree(ours: Ranking, theirs: Any) -> str:
    return f"{np.isin(theirs, ours.order[: len(theirs)]).sum()} of {len(theirs)} columns"


def energies_agree(ours: Ranking, theirs: Floats) -> str:
    relevance = expit(ours.scores)
    return scores_agree(
        Ranking(ours.order, 99 * relevance * relevance.sum() / (relevance @ relevance)), theirs
    )


def oracle_agrees(name: str, *_: Any) -> str:
    """Compare with the stored oracle, for a peer that computes something else."""
    case = np.load(ORACLE)
    order = fsbench.rank(name, case["X"], case["y"], k=50).order
    return (
        picks_agree(Ranking(order), case["fsso_rank" if name == "fsso" else "trc_k50_rank"][:50])
        + " (oracle)"
    )


def thirds(X: Floats) -> Ints:
    """Bin X as the peers need it. Ours gets the same integers, and still pays for binning them."""
    low, high = np.quantile(X, [1 / 3, 2 / 3], axis=0)
    return (low < X).astype(np.int64) + (high < X)


def relief(method: Any, X: Floats, y: Ints, **options: int) -> Floats:
    # By default it takes a column of few values for a category, which is slower and another method.
    return method(discrete_limit=1, backend="cpu", n_jobs=1, **options).fit(X, y).feature_importances_


def anova(X: Floats, y: Ints) -> Floats:
    classes = y.max() + 1
    return f_classif(X, y)[0] * (classes - 1) / (len(y) - classes)


def bits(X: Floats) -> Ints:
    return np.ascontiguousarray((X.mean(axis=0) <= X).T, dtype=np.int32)


def information(columns: Ints, y: Ints) -> Floats:
    """Call the peer's compiled kernel, since its public wrapper spends most of its time checking input."""
    codes = y.astype(np.int32)
    return np.array(
        [_mi_pair_cpu(column.astype(np.int32, copy=False), codes, np.log(2)) for column in columns]
    )


def mrmr_by_f(frame: polars.DataFrame, y: Ints) -> list[int]:
    picks = mrmrs.mrmr(frame, polars.Series(y), 50, "classification")
    return [frame.get_column_index(pick.name) for pick in picks]


def mrmr_by_information(X: Ints, y: Ints) -> Ints:
    return fast_select.mRMR(50, method="MID", backend="cpu").fit(X, y).top_features_


def plain_jmi(X: Ints, y: Ints) -> list[int]:
    """skfeature-chappers weighs redundancy by constants, so its picks are not JMI's."""
    chosen, sums = [int(information(X.T, y).argmax())], np.zeros(X.shape[1])
    while len(chosen) < 10:
        sums += information(3 * X.T + X[:, chosen[-1]], y)
        sums[chosen] = -np.inf
        chosen.append(int(sums.argmax()))
    return chosen


def walks(A: Floats) -> Floats:
    return np.linalg.solve(np.eye(len(A)) - 0.99 / np.linalg.eigvalsh(A)[-1] * A, np.ones(len(A))) - 1


def direct_inf_fs(X: Floats, y: Ints) -> Floats:
    spread = (X.std(axis=0) - X.std(axis=0).min()) / np.ptp(X.std(axis=0))
    return walks((np.maximum.outer(spread, spread) + 1 - np.abs(spearmanr(X).statistic)) / 2)


def direct_ilfs(X: Floats, y: Ints) -> Floats:
    relevance = expit(fsbench.rank("ilfs", X, y).scores)
    return walks(np.outer(relevance, relevance))


def direct_solves(name: str, X: Floats, y: Ints) -> Any:
    with patch(f"fsbench_plugins.selectors.{name}.dual_is_cheaper", return_value=False):
        return fsbench.rank(name, X, y).scores


FEW_ROUNDS = {"rlsr": 10, "lrlmr": 1}
"""Both sides stop after 10 of the 100 solves, since the direct form takes minutes for all."""
ALL = (*SMALL, "USPS")
DIRECT, WIDE = "the direct d x d form", ("TOX_171",)
TEN = {"mode": "index", "n_selected_features": 10}

MATCHES = [
    Match(
        "relieff", "fast-select", partial(relief, fast_select.ReliefF, n_neighbors=10), scores_agree, 2, ALL
    ),
    Match("multisurf", "fast-select", partial(relief, fast_select.MultiSURF), scores_agree, 2, ALL),
    Match("fisher", "`f_classif`", anova, scores_agree, 2),
    Match("fsso", "`f_classif`", anova, partial(oracle_agrees, "fsso"), 0.2, ALL),
    Match("mi", "fast-select", information, scores_agree, 2, for_peer=bits),
    Match("mrmr", "mrmrs", mrmr_by_f, picks_agree, 2, k=50, for_peer=polars.DataFrame),
    Match(
        "mrmr:criterion=mi,bins=3", "fast-select", mrmr_by_information, picks_agree, 2, k=50, for_both=thirds
    ),
    Match(
        "trc",
        "skfeature-chappers",
        partial(trace_ratio, n_selected_features=50, mode="index", style="fisher"),
        partial(oracle_agrees, "trc"),
        50,
        k=50,
    ),
    Match(
        "jmi:bins=3",
        "skfeature-chappers",
        partial(JMI.jmi, **TEN),
        picks_agree,
        50,
        k=10,
        for_both=thirds,
        judge=plain_jmi,
    ),
    Match(
        "cmim:bins=3", "skfeature-chappers", partial(CMIM.cmim, **TEN), picks_agree, 50, k=10, for_both=thirds
    ),
    Match("inf-fs", DIRECT, direct_inf_fs, scores_agree, 50, WIDE),
    Match("ilfs", DIRECT, direct_ilfs, energies_agree, 50, WIDE),
    Match("rlsr", DIRECT, partial(direct_solves, "rlsr"), scores_agree, 50, WIDE),
    Match("lrlmr", DIRECT, partial(direct_solves, "lrlmr"), scores_agree, 50, WIDE),
]


def compare(match: Match, name: str, X: Floats, y: Ints) -> Row:
    X = match.for_both(X)
    what = f"`{match.spec}`" + (f", k = {match.k}" if match.k else "")
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if match.spec in FEW_ROUNDS:
            stack.enter_context(
                patch(f"fsbench_plugins.selectors.{match.spec}.ROUNDS", FEW_ROUNDS[match.spec])
            )
            what += ", 10 solves"
        seconds, ours = timed(partial(fsbench.rank, match.spec, X, y, k=match.k))
        peer_seconds, theirs = timed(partial(match.run_peer, match.for_peer(X), y))
    agreement = (
        f"{match.agreement(ours, match.judge(X, y))} (definition)"
        if match.judge
        else match.agreement(ours, theirs)
    )
    return Row(what, name, seconds, match.peer, peer_seconds, match.target, agreement)


def measure_matches(matches: list[Match]) -> Iterator[Row]:
    tables = {name: load(name) for name in {name for match in matches for name in match.data}}
    for match in matches:
        # Both sides compile on a small table first.
        noise, target = np.random.default_rng(0).normal(size=(40, 60)), np.arange(40) % 2
        compare(match, "warm-up", noise, target.astype(tables[match.data[0]].y.dtype))
        for name in match.data:
            yield compare(match, name, tables[name].X, tables[name].y)


def measure() -> Iterator[Row]:
    yield from measure_matches(MATCHES)
    for name in "TOX_171", "ModelNet40":
        data = load(name)
        yield Row("`sieve`", name, timed(partial(fsbench.rank, "sieve", data.X, data.y))[0])
