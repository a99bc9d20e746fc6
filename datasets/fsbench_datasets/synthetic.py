"""Generated data sets whose relevant, redundant and noise columns are known.

They draw from `RandomState`, whose stream numpy never changes, so their digests stay the same.
"""

from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ints
from fsbench.data.target import Task


def wide() -> fsbench.Dataset:
    rng = np.random.RandomState(1)
    y = np.arange(120) % 3
    shifts = np.linspace(1.6, 0.9, 10) * (y[:, None] == np.arange(10) % 3)
    return _hidden_among_noise(shifts + rng.standard_normal(shifts.shape), y, copies=2, noise=470, rng=rng)


def interactions() -> fsbench.Dataset:
    rng = np.random.RandomState(2)
    first, second = np.arange(240) % 2, np.arange(240) // 2 % 2
    y = first ^ second
    signal = np.column_stack([4.0 * first, 4.0 * second, 0.8 * y, 0.8 * y])
    return _hidden_among_noise(signal + rng.standard_normal(signal.shape), y, copies=1, noise=22, rng=rng)


def regression() -> fsbench.Dataset:
    rng = np.random.RandomState(3)
    relevant = rng.standard_normal((160, 5))
    linear = (relevant[:, :4] * [1.5, -1.2, 1.0, -0.8]).sum(axis=1)
    y = linear + 0.8 * relevant[:, 4] ** 2 + rng.standard_normal(160)
    return _hidden_among_noise(relevant, y.round(5), copies=1, noise=50, rng=rng, task="regression")


def imbalanced() -> fsbench.Dataset:
    rng = np.random.RandomState(4)
    y = (np.arange(1000) % 20 == 0).astype(np.int64)
    shifts = np.linspace(1.2, 0.8, 5) * y[:, None]
    return _hidden_among_noise(shifts + rng.standard_normal(shifts.shape), y, copies=0, noise=35, rng=rng)


def mixed() -> fsbench.Dataset:
    """Generate numbers and categories. Noise of many levels misleads a selector that rewards fine splits."""
    import pandas as pd

    rng = np.random.RandomState(5)
    rows = 240
    y = np.arange(rows) % 2

    def category(codes: Ints) -> list[str]:
        return [f"level_{code:02}" for code in codes]

    def telling_codes(levels: int) -> Ints:
        # Odd levels go with one class, so the codes would say little if they were taken for numbers.
        is_odd = y ^ (rng.random_sample(rows) < 0.25)
        return 2 * rng.randint(levels // 2, size=rows) + is_odd

    columns: dict[str, Any] = {}
    for i, levels in enumerate([4, 8]):
        columns[f"relevant_number_{i}"] = (y + rng.standard_normal(rows)).round(5)
        columns[f"relevant_category_{i}"] = category(telling_codes(levels))
    for i, levels in enumerate([2, 2, 3, 4, 6, 8, 15, 30]):
        columns[f"noise_number_{i}"] = rng.standard_normal(rows).round(5)
        columns[f"noise_category_{i}"] = category(rng.randint(levels, size=rows))
    frame = pd.DataFrame(columns).mask(rng.random_sample((rows, len(columns))) < 0.05)
    truth = np.concatenate([np.arange(4), np.full(16, -1)]).astype(np.int64)
    shuffled = rng.permutation(len(columns))
    return fsbench.Dataset.of(frame.iloc[:, shuffled], y, task="classification", truth=truth[shuffled])


def _hidden_among_noise(
    relevant: Floats,
    y: Ints | Floats,
    copies: int,
    noise: int,
    rng: np.random.RandomState,
    task: Task = "classification",
) -> fsbench.Dataset:
    rows, count = relevant.shape
    repeated = np.tile(np.arange(count), copies)
    redundant = relevant[:, repeated] + 0.3 * rng.standard_normal((rows, len(repeated)))
    X = np.hstack([relevant, redundant, rng.standard_normal((rows, noise))])
    # Neither a column's spread nor its place may give it away.
    X = (X - X.mean(axis=0)) / X.std(axis=0) * rng.uniform(0.5, 2, X.shape[1])
    shuffled = rng.permutation(X.shape[1])
    truth = np.concatenate([np.arange(count), repeated, np.full(noise, -1)]).astype(np.int64)
    names = [f"relevant_{i}" for i in range(count)]
    names += [f"copy_{i // count}_of_{source}" for i, source in enumerate(repeated)]
    names += [f"noise_{i}" for i in range(noise)]
    return fsbench.Dataset.of(
        X[:, shuffled].round(5),
        y,
        task=task,
        feature_names=[names[i] for i in shuffled],
        truth=truth[shuffled],
    )
