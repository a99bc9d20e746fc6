import math

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.arrays import Flags
from fsbench.data.target import TASKS
from fsbench.learners.forest import importances
from fsbench_plugins.shared.rules import COUNT, FRACTION, OPTIONAL_COUNT
from fsbench_plugins.shared.sampling import limit_rows
from fsbench_plugins.shared.target import TargetValues

MAX_ROWS = 5000
MAX_ROWS_PER_TREE = 1000
LEAST_SHADOWS = 5
LAYOUTS = 4
"""A forest needs few layouts of its columns here, since every round draws new ones."""
COLUMNS_AT_ONCE = 32

BIBTEX = """@article{kursa2010boruta,
  author = {Kursa, Miron B. and Rudnicki, Witold R.},
  title = {Feature Selection with the {Boruta} Package},
  journal = {Journal of Statistical Software},
  volume = {36},
  year = {2010},
}"""


@fsbench.selector(
    name="boruta",
    tasks=TASKS,
    shuffle_columns=True,
    citation="Kursa & Rudnicki, Feature selection with the Boruta package, Journal of Statistical "
    "Software 36, 2010",
    bibtex=BIBTEX,
    grid={"depth": (3, 5, 10)},
    rules={"alpha": FRACTION, "rounds": COUNT, "trees": OPTIONAL_COUNT, "depth": OPTIONAL_COUNT},
    departures=(
        "It has BorutaPy's two-step test and its shallow trees, with the impurity importance of the forest "
        "learner's extremely randomised trees. It has fewer rounds and trees than BorutaPy, and a tree draws "
        f"at most {MAX_ROWS_PER_TREE:,} rows.",
        "Its set holds the confirmed columns, and the undecided ones whose median importance is above "
        "that of the best shadow.",
        "The method gives no order. Here columns go by how long they lasted, and then by mean importance.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    shaped_by=("Isolet", "ORL", "Yale"),
    memory=lambda n, d, classes: 80 * min(n, MAX_ROWS) * d,
)
def boruta(
    X: Floats,
    y: TargetValues,
    task: str,
    rng: np.random.Generator,
    *,
    alpha: float = 0.05,
    rounds: int = 30,
    trees: int | None = None,
    depth: int | None = None,
) -> Ranking:
    """Boruta keeps every column that a forest finds more important than shuffled copies of the columns, more
    often than chance allows."""
    X, y, notes = limit_rows(X, y, task, MAX_ROWS, rng)
    d = X.shape[1]
    # A tree needs a few leaves for each class.
    depth = depth or (7 if task == "regression" else 4 + math.ceil(math.log2(y.max() + 1)))
    is_alive, is_confirmed = np.ptp(X, axis=0) > 0, np.zeros(d, dtype=bool)
    hits, lasted = np.zeros(d, dtype=np.int64), np.zeros(d, dtype=np.int64)
    history, best_shadows = np.zeros((rounds, d)), np.zeros(rounds)
    done = 0
    while done < rounds and (is_alive & ~is_confirmed).any():
        alive = np.flatnonzero(is_alive)
        scores = importances(
            _with_shadows(X, alive, rng),
            y,
            task=task,
            seed=int(rng.integers(2**32)),
            trees=trees or _enough_trees(2 * len(alive), depth),
            max_rows=MAX_ROWS_PER_TREE,
            max_depth=depth,
            layouts=LAYOUTS,
        )
        history[done, alive], best_shadows[done] = scores[: len(alive)], scores[len(alive) :].max()
        hits += history[done] > best_shadows[done]
        done += 1
        lasted[alive] = done
        is_confirmed[alive] |= _are_significant(hits[alive], done, alpha)
        is_alive[alive] = is_confirmed[alive] | ~_are_significant(done - hits[alive], done, alpha)

    is_chosen = is_confirmed.copy()
    if done:
        is_chosen |= is_alive & (np.median(history[:done], axis=0) > np.median(best_shadows[:done]))
    order = np.lexsort((-history.sum(axis=0), -lasted, ~is_chosen))
    return Ranking(order, notes=notes, selected=int(is_chosen.sum()), details={"confirmed": is_confirmed})


def _with_shadows(X: Floats, alive: Ints, rng: np.random.Generator) -> Floats:
    """Return the live columns, followed by a shuffled copy of each, or several if they are few."""
    table = X.take(np.tile(alive, 1 + math.ceil(LEAST_SHADOWS / len(alive))), axis=1)
    _shuffle_last_columns(table, rng.random((len(X), table.shape[1] - len(alive)), dtype=np.float32))
    return table


@fsbench.compiled
def _shuffle_last_columns(table: Floats, draws: Floats) -> None:
    """Shuffle one column for each column of uniform draws, by Fisher and Yates. numpy's way is slower."""
    rows, count = draws.shape
    offset = table.shape[1] - count
    for first in range(0, count, COLUMNS_AT_ONCE):
        for row in range(rows):
            for place in range(first, min(first + COLUMNS_AT_ONCE, count)):
                other = np.uint64(np.int64(draws[row, np.uint64(place)] * (row + 1.0)))
                column = np.uint64(offset + place)
                table[row, column], table[other, column] = table[other, column], table[row, column]


def _enough_trees(columns: int, depth: int) -> int:
    """Return enough trees to try each column a few dozen times on the way from the root to a leaf."""
    return min(max(math.ceil(30 * math.sqrt(columns) / depth), 40), 500)


def _are_significant(counts: Ints, trials: int, alpha: float) -> Flags:
    """Mark the counts that a fair coin would hardly reach.

    The test is corrected twice: for the columns by Benjamini and Hochberg, and for the rounds by Bonferroni.
    """
    chances = np.array([math.comb(trials, count) / 2**trials for count in range(trials + 1)])
    p_values = np.cumsum(chances[::-1])[::-1][counts]
    ascending = np.sort(p_values)
    discoveries = ascending[ascending <= alpha * np.arange(1, len(counts) + 1) / len(counts)]
    return p_values <= min(discoveries.max(initial=-1), alpha / trials)
