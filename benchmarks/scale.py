"""Time and peak memory on large generated input: `python -m benchmarks.scale sizes|classes [SELECTOR...]`.

Each figure comes from a process of its own, whose peak includes the interpreter and the data.
"""

import os
import resource
import sys
import time
from dataclasses import replace

import numpy as np

import fsbench
from benchmarks.harness import python
from fsbench.data.dataset import Fold
from fsbench.evaluation import fair
from fsbench.evaluation.experiment import Experiment
from fsbench.evaluation.ranker import Ranker
from fsbench.learners.built_in import KNN, SVM
from fsbench.registry.catalog import installed
from fsbench.selection.contract import Selector

RANKED_SHAPES = ((25_000, 256, 10), (100_000, 256, 10), (200, 25_000, 4), (200, 100_000, 4))
SHAPENET_SHAPE, SHAPENET_TEST_ROWS = (35_708, 512, 55), 10_261


def generated(rows: int, columns: int, classes: int) -> fsbench.Dataset:
    """Correlated columns, and classes whose sizes fall off as they do in real collections."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(2, classes + 2)
    y = rng.choice(classes, rows, p=shares / shares.sum())
    factors = rng.normal(size=(classes, 64))[y] + rng.normal(size=(rows, 64))
    X = factors @ (rng.normal(size=(64, columns)) / 8)
    for block in np.array_split(X, 50):
        block += 0.5 * rng.normal(size=block.shape)
    return fsbench.Dataset.of(X, y)


def one(task: str, name: str, rows: int, columns: int, classes: int) -> str:
    small = generated(300, 20, 3)
    fsbench.rank(name, small.X, small.y, k=5)
    data = generated(rows + SHAPENET_TEST_ROWS * (task == "cell"), columns, classes)
    start = time.process_time()
    try:
        if task == "cell":
            split = replace(data, folds=(Fold(np.arange(rows), np.arange(rows, len(data.y))),))
            ranker = Ranker(installed().find(Selector, name), seed=0)
            fair.evaluate(Experiment(split, ranker, {}, [SVM, KNN], fair.SIZES))
            mark = " (with a note)" * bool(ranker.notes)
        else:
            mark = " (with a note)" * bool(fsbench.rank(name, data.X, data.y, k=200).notes)
    except fsbench.Skip as reason:
        return f"skipped after {time.process_time() - start:.1f} s: {reason}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{time.process_time() - start:.1f} s, {peak / 1e9:.1f} GB{mark}"


def main(table: str, *names: str) -> None:
    task, shapes = {"sizes": ("rank", RANKED_SHAPES), "classes": ("cell", [SHAPENET_SHAPE])}[table]
    one_thread = os.environ | {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "NUMBA")}
    print(
        "| Selector |", " | ".join(f"{n:,} x {d:,}" for n, d, _ in shapes), "|\n|---|" + "---|" * len(shapes)
    )
    for name in names or [selector.name for selector in installed().all(Selector) if not selector.reference]:
        cells = [
            python("-m", "benchmarks.scale", task, name, *shape, env=one_thread).strip() for shape in shapes
        ]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1] in ("rank", "cell"):
        print(one(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])))
    else:
        main(*sys.argv[1:])
