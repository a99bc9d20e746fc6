"""Reading large CSV files, and `fsbench select` as a whole process."""

import json
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars

import fsbench
from benchmarks.harness import Row, load, python, timed, wall_timed
from fsbench.evaluation.nested import SIZES

SHAPES = ((215_000, 100), (200, 100_000))
SELECT_SHAPES = ((900, 7), (300_000, 60))

# What `select` does, as a user of scikit-learn would write it, less the random draws and all features.
SCRIPT = """
import json, sys
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

table = pd.read_csv(sys.argv[1])
y = table.pop("label")
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
inner = StratifiedKFold(n_splits=3, shuffle=True, random_state=0)
scores = []
for classifier in SVC(kernel="linear"), KNeighborsClassifier():
    model = make_pipeline(SelectKBest(), StandardScaler(), classifier)
    grid = {"selectkbest__k": json.loads(sys.argv[2])}
    search = GridSearchCV(model, grid, cv=inner, scoring="balanced_accuracy")
    scores.append(cross_val_score(search, table.to_numpy(), y, cv=folds, scoring="balanced_accuracy").mean())
print(sum(scores) / 2)
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, columns in SHAPES:
            yield from _reading(path, rows, columns)
        yield _select(path, "TOX_171")
        for rows, columns in SELECT_SHAPES:
            yield _default_select(path, rows, columns)


def _reading(path: Path, rows: int, columns: int) -> Iterator[Row]:
    # Formatting every row would take longer than the benchmark, so a few repeat.
    values = np.random.default_rng(0).normal(size=(max(10, 100_000 // columns), columns)).round(6)
    lines = [",".join(map(str, row)) for row in values.tolist()]
    with path.open("w") as file:
        file.write("".join(f"f{column}," for column in range(columns)) + "label\n")
        file.writelines(f"{lines[row % len(lines)]},{'ab'[row % 2]}\n" for row in range(rows))
    seconds, data = timed(lambda: fsbench.read_table(path, target="label"))
    peer_seconds, X = timed(lambda: pd.read_csv(path).drop(columns="label").to_numpy())
    size = f"{rows:,} x {columns:,}, {path.stat().st_size / 1e6:.0f} MB"
    agreement = f"largest difference {np.abs(data.X - X).max():.0e}"
    yield Row("Reading a CSV file", size, seconds, "pandas.read_csv", peer_seconds, agreement=agreement)


def _select(path: Path, name: str) -> Row:
    data = load(name)
    pd.DataFrame(data.X).add_prefix("f").assign(label=data.y).to_csv(path, index=False)
    sizes = json.dumps([size for size in SIZES if size <= data.X.shape[1]])
    command = "select", path, "--target", "label", "-s", "fisher", "--format", "json"
    seconds, printed = wall_timed(lambda: python("-m", "fsbench", *command))
    peer_seconds, peer_score = wall_timed(lambda: python("-W", "ignore", "-c", SCRIPT, path, sizes))
    score = json.loads(printed)["held_out"]["selected"]["balanced_accuracy"]
    agreement = f"held-out balanced accuracy {score:.3f} and {float(peer_score):.3f}, on different folds"
    peer = "nested GridSearchCV"
    return Row("`fsbench select -s fisher`, whole process", name, seconds, peer, peer_seconds, 2, agreement)


def _default_select(path: Path, rows: int, columns: int) -> Row:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)).round(5)
    label = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=rows) > 0
    polars.DataFrame(X).with_columns(label=label).write_csv(path)
    all_cores = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    work = partial(python, "-m", "fsbench", "select", path, "--target", "label", env=all_cores)
    work()
    return Row("`fsbench select`, whole process", f"{rows:,} x {columns}", wall_timed(work, repeats=1)[0])
