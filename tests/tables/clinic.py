"""One small table, and the ways of saving it."""

import csv
import io

import numpy as np

NAMES = ["age", "dose µg", "delta", "count"]


def values(rows=24):
    rng = np.random.default_rng(0)
    columns = [
        rng.integers(20, 80, rows),
        rng.normal(3000, 900, rows).round(2),
        rng.normal(0, 2, rows).round(3),
        rng.integers(0, 30_000, rows),
    ]
    return np.column_stack(columns), np.array(["healthy", "sick"])[np.arange(rows) % 2]


def cells(rows=24, number=lambda value: str(value).removesuffix(".0")):
    X, y = values(rows)
    return [[*NAMES, "label"]] + [
        [*map(number, row), label] for row, label in zip(X.tolist(), y, strict=True)
    ]


def text(table, separator=",", **dialect):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, **{"lineterminator": "\n", **dialect}).writerows(table)
    return written.getvalue()


def assert_clean(data, rows=24, names=NAMES):
    X, y = values(rows)
    np.testing.assert_array_equal(data.X, X)
    assert [data.classes[code] for code in data.y] == list(y)
    assert data.feature_names == (names and tuple(names))
