"""Time and peak memory on large generated input.

    python -m benchmarks.scale sizes|sparse|classes [SELECTOR...]

`sizes` and `sparse` time one ranking, and `classes` a whole run on one split. Each figure comes from a
process of its own, whose peak includes the interpreter and the data.
"""

import os
import resource
import sys
import tempfile
import time
from dataclasses import replace

import numpy as np
from scipy import sparse

import fsbench
from benchmarks.harness import python
from fsbench.data.dataset import Fold
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

SHAPES = {
    "sizes": ((25_000, 256, 10), (100_000, 256, 10), (200, 25_000, 4), (200, 100_000, 4)),
    "sparse": ((16_000, 100_000, 2), (16_000, 100_000, 0)),
    "classes": ((35_708, 512, 55),),
}
"""Each table has a column for each of these rows, columns and classes. No classes means regression."""
SHAPENET_TEST_ROWS = 10_261
VALUES_PER_SPARSE_ROW = 100


def generated(rows: int, columns: int, classes: int) -> fsbench.Dataset:
    """Return correlated columns, and classes whose sizes fall off as they do in real collections."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(2, classes + 2)
    y = rng.choice(classes, rows, p=shares / shares.sum())
    factors = rng.normal(size=(classes, 64))[y] + rng.normal(size=(rows, 64))
    X = factors @ (rng.normal(size=(64, columns)) / 8)
    for block in np.array_split(X, 50):
        block += 0.5 * rng.normal(size=block.shape)
    return fsbench.Dataset.of(X, y)


def generated_counts(rows: int, columns: int, classes: int) -> fsbench.Dataset:
    """Return sparse counts, and a noisy target that follows the first 40 columns."""
    rng = np.random.default_rng(0)
    X = sparse.random_array(
        (rows, columns), density=min(VALUES_PER_SPARSE_ROW / columns, 0.2), rng=rng
    ).tocsr()
    X.data = np.ceil(3 * X.data)
    quantity = X[:, :40].sum(axis=1) + rng.normal(size=rows)
    return fsbench.Dataset.of(X, quantity.argsort().argsort() * classes // rows if classes else quantity)


def peak_gigabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def one_ranking(name: str, small: fsbench.Dataset, data: fsbench.Dataset) -> str:
    fsbench.rank(name, small.X, small.y, k=5)
    start = time.process_time()
    try:
        mark = " (with a note)" if fsbench.rank(name, data.X, data.y, k=200).notes else ""
    except fsbench.Skip as reason:
        return f"skipped after {time.process_time() - start:.1f} s: {reason}"
    return f"{time.process_time() - start:.1f} s, {peak_gigabytes(resource.RUSAGE_SELF):.1f} GB{mark}"


def one_run(name: str, data: fsbench.Dataset, training_rows: int) -> str:
    """Return the CPU time and the peak of the worker that ranks and scores."""
    split = replace(data, folds=(Fold(np.arange(training_rows), np.arange(training_rows, len(data.y))),))
    with tempfile.TemporaryDirectory() as folder:
        fsbench.run(name, [split], out=folder, jobs=1, offline=True, strict=True)
    times = os.times()
    seconds = times.children_user + times.children_system
    return f"{seconds:.1f} s, {peak_gigabytes(resource.RUSAGE_CHILDREN):.1f} GB"


def one(table: str, name: str, rows: int, columns: int, classes: int) -> str:
    if table == "classes":
        return one_run(name, generated(rows + SHAPENET_TEST_ROWS, columns, classes), rows)
    generate = generated_counts if table == "sparse" else generated
    return one_ranking(name, generate(300, 20, classes), generate(rows, columns, classes))


def main(table: str, *names: str) -> None:
    one_thread = os.environ | {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "NUMBA")}
    heads = [f"{n:,} x {d:,}" + ("" if classes else ", regression") for n, d, classes in SHAPES[table]]
    print("| Selector |", " | ".join(heads), "|\n|---|" + "---|" * len(heads))
    usable = [
        selector.name
        for selector in installed().all(Selector)
        if not (selector.reference or selector.obstacle) and (selector.sparse or table != "sparse")
    ]
    for name in names or usable:
        cells = [
            python("-m", "benchmarks.scale", "one", table, name, *shape, env=one_thread).strip()
            for shape in SHAPES[table]
        ]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "one":
        print(one(sys.argv[2], sys.argv[3], *map(int, sys.argv[4:])))
    else:
        main(*sys.argv[1:])
