"""Forward selection by a merit that changes with each column chosen."""

from collections.abc import Callable

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking


def check_size(name: str, operations: float, limit: float) -> None:
    if operations > limit:
        raise fsbench.Skip(
            f"{name} reads the whole table for each column that it picks, which is too slow for this many. "
            "Ask for fewer columns."
        )


def forward(
    relevance: Floats, candidates: Ints, k: int, merits_after: Callable[[int, Ints], Floats]
) -> Ranking:
    """Start with the most relevant candidate. `merits_after(chosen, others)` then scores those that are left.

    After the k-th, the others follow in the order of their last merits, and then those that were no
    candidates.
    """
    chosen: list[int] = []
    merits = relevance[candidates]
    while len(candidates):
        # Merits that differ by rounding alone go to the lower index.
        best = merits.max()
        place = int(np.argmax(merits >= best - 1e-11 * abs(best) - 1e-14))
        chosen.append(int(candidates[place]))
        candidates = np.delete(candidates, place)
        if len(chosen) == k or not len(candidates):
            candidates = candidates[np.argsort(-np.delete(merits, place), kind="stable")]
            break
        merits = merits_after(chosen[-1], candidates)
    listed = np.concatenate([np.array(chosen, dtype=np.int64), candidates])
    return Ranking(np.concatenate([listed, np.setdiff1d(np.arange(len(relevance)), listed)]))
