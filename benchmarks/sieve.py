"""`sieve` beside scikit-learn's random forest on the data sets that shaped it, and alone on a tall table."""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import fsbench
from benchmarks.harness import Row, load, timed
from fsbench.data.encoding import Encoding
from fsbench.data.validation import dense
from fsbench_plugins.shared.development import DEVELOPMENT_SETS, DEVELOPMENT_TABLES

PEER = "scikit-learn's default random forest"


def compare(name: str) -> Row:
    data = load(name)
    X = dense(Encoding.fit(data.X, data.categories).transform(data.X), PEER)
    forest = RandomForestRegressor() if data.task == "regression" else RandomForestClassifier()
    seconds = timed(partial(fsbench.rank, "sieve", X, data.y, task=data.task), repeats=2)[0]
    return Row("`sieve`", name, seconds, PEER, timed(partial(forest.fit, X, data.y), repeats=2)[0])


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    fsbench.rank("sieve", rng.normal(size=(40, 60)), np.arange(40) % 2)
    rows = [compare(name) for name in (*DEVELOPMENT_SETS, *DEVELOPMENT_TABLES)]
    yield from rows
    ours, theirs = (row.seconds for row in rows), (row.peer_seconds or 0 for row in rows)
    yield Row("`sieve`", "the median", statistics.median(ours), PEER, statistics.median(theirs), target=1)

    X = rng.normal(size=(100_000, 256))
    seconds = timed(partial(fsbench.rank, "sieve", X, X[:, :40].argmax(axis=1)))[0]
    yield Row("`sieve`", "100,000 x 256, 40 classes", seconds)
