"""Sieve's second stage: picking the first columns one at a time, by what they add in all three views."""

from typing import Protocol

import numpy as np

from fsbench import Floats, Ints
from fsbench_plugins.selectors.sieve.linear import Discriminant, LeastSquares
from fsbench_plugins.selectors.sieve.neighbours import Neighbours
from fsbench_plugins.selectors.sieve.table import Prepared
from fsbench_plugins.selectors.sieve.trees import Stumps

HEAD = 25
TRIALS = 24
LONGEST_START = 8


class View(Protocol):
    """A cheap stand-in for a kind of learner. Its gains are in log-likelihood, or in R² for a quantity."""

    def fit(self, chosen: Ints) -> object:
        """Model the target on these columns."""

    def slopes(self, candidates: Ints) -> Floats:
        """Return an estimate of each candidate's gain that is cheap enough for the whole pool."""

    def gains(self, candidates: Ints) -> Floats:
        """Return how much better the model would be with each candidate."""


def search_forward(pool: Prepared, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return the answer's first columns and their gains. The pool starts with the neighbour view's best."""
    neighbours = Neighbours(pool, rng)
    linear = LeastSquares(pool) if pool.task == "regression" else Discriminant(pool)
    views: tuple[View, ...] = neighbours, linear, Stumps(pool)
    everything = np.arange(len(pool.columns))
    nothing, gains = everything[:0], np.zeros(min(HEAD, len(everything)))

    def extended(chosen: Ints, size: int, allowed: Ints) -> Ints:
        while len(chosen) < min(size, len(allowed)):
            neighbours.draw()
            for view in views:
                view.fit(chosen)
            trials = np.setdiff1d(allowed, chosen, assume_unique=True)
            if len(trials) > TRIALS:
                slopes = np.mean([view.slopes(trials) for view in views], axis=0)
                trials = np.sort(trials[np.argsort(-slopes, kind="stable")[:TRIALS]])
            trial_gains = np.mean([view.gains(trials) for view in views], axis=0)
            gains[len(chosen)] = trial_gains.max()
            chosen = np.append(chosen, trials[trial_gains.argmax()])
        return chosen

    # One column at a time cannot enter an interaction, so a start that is better as a whole replaces it.
    start = extended(nothing, LONGEST_START, everything)
    sizes = range(2, len(start) + 1)
    leads = [neighbours.fit(everything[:size]) - neighbours.fit(start[:size]) for size in sizes]
    if max(leads, default=0) > 0.8 / np.sqrt(len(neighbours.anchors)):
        size = sizes[np.argmax(leads)]
        start = extended(nothing, size, everything[:size])
    return extended(start, HEAD, everything), gains
