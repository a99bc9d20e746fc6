"""Generated data sets whose relevant, redundant and noise columns are known.

They draw from `RandomState`, whose stream numpy never changes, so their digests stay the same.
"""

import numpy as np

import fsbench
from fsbench import Floats, Ints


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


def _hidden_among_noise(
    relevant: Floats, y: Ints, copies: int, noise: int, rng: np.random.RandomState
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
        X[:, shuffled].round(5), y, feature_names=[names[i] for i in shuffled], truth=truth[shuffled]
    )
