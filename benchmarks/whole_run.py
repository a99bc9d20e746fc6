"""A `fair` run beside the script that a careful user would write, on the same folds and one core each."""

import io
import json
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, load, python, timed
from fsbench.data.splits import outer_folds
from fsbench.evaluation import fair

SELECTORS = ("fisher", "variance", "mrmr", "lasso", "svm-rfe", "forest")
DATA = ("colon", "digits", "spambase", "diabetes", "music_origin", "permeability")


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def save(name: str, path: Path) -> None:
    data = load(name)
    folds = outer_folds(data, 0)
    is_test = [np.isin(np.arange(len(data.y)), fold.test) for fold in folds]
    repeats = [fold.repeat for fold in folds]
    np.savez(path, X=data.X, y=data.y, is_test=is_test, repeats=repeats, sizes=fair.sizes(data.n_features))


def measure() -> Iterator[Row]:
    once = partial(timed, repeats=1, clock=children_seconds)
    run = ("-m", "fsbench", "run", "--jobs", 1, *(f"--selector={name}" for name in SELECTORS))
    with tempfile.TemporaryDirectory() as scratch:
        python(*run, "-d", "wine", "-d", "synthetic_regression", "--out", f"{scratch}/warm-up")
        sets = (f"--dataset={name}" for name in DATA)
        seconds = once(partial(python, *run, *sets, "--out", f"{scratch}/results"))[0]
        rows = pd.read_csv(io.StringIO(python("-m", "fsbench", "export", f"{scratch}/results")))
        files = [Path(scratch, f"{name}.npz") for name in DATA]
        for name, file in zip(DATA, files, strict=True):
            save(name, file)
        # Without -P, the selectors.py beside the script would shadow the standard library's.
        script = "-P", "-W", "ignore", Path(__file__).with_name("_user_script.py")
        peer_seconds, printed = once(partial(python, *script, *files))
    ours = rows.groupby(["dataset", "selector"])["score"].mean().unstack().loc[list(DATA), list(SELECTORS)]
    gaps = 100 * (ours - pd.DataFrame(json.loads(printed), index=DATA)[list(SELECTORS)]).stack()
    agreement = (
        f"scores differ by {gaps.abs().median():.1f} points in the median, {gaps.abs().max():.1f} at most"
    )
    yield Row(
        "`fsbench run`", "six selectors, six data sets", seconds, "a script", peer_seconds, 10, agreement
    )
