import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import standardized
from fsbench.data.target import TASKS
from fsbench_plugins.shared.rules import COUNT
from fsbench_plugins.shared.sampling import limit_rows
from fsbench_plugins.shared.scores import by_score, rounded
from fsbench_plugins.shared.target import TargetValues, standardized_target

MAX_LEVELS = 5
MAX_ROWS = 20_000
JITTER = 1e-10

BIBTEX = r"""@article{kraskov2004estimating,
  author = {Kraskov, Alexander and St{\"o}gbauer, Harald and Grassberger, Peter},
  title = {Estimating Mutual Information},
  journal = {Physical Review E},
  volume = {69},
  year = {2004},
}"""


@fsbench.selector(
    name="knn-mi",
    tasks=TASKS,
    citation="Kraskov, Stögbauer & Grassberger, Estimating mutual information, Physical Review E 69, 2004",
    bibtex=BIBTEX,
    grid={"neighbors": (3, 10)},
    rules={"neighbors": COUNT},
    departures=(
        f"A column of at most {MAX_LEVELS} values is discrete, as a class is. A discrete and a continuous "
        "variable get the estimator of Ross (2014), and two discrete ones are counted, as in scikit-learn.",
        "Estimates below 0 are kept, since they still order the columns.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
)
def knn_mi(X: Floats, y: TargetValues, task: str, rng: np.random.Generator, *, neighbors: int = 3) -> Ranking:
    """Mutual information by nearest neighbours estimates, in nats and without bins, how much each column
    tells of the target."""
    from scipy.special import digamma

    X, y, notes = limit_rows(X, y, task, MAX_ROWS, rng)
    n = len(y)
    digammas = digamma(np.maximum(np.arange(n + 1), 1))
    # The estimators assume that no two values are equal. All columns share one jitter, so that copies tie.
    column_jitter, target_jitter = JITTER * rng.standard_normal((2, n))
    if task == "regression":
        target = _Variable(standardized_target(y), target_jitter, MAX_LEVELS)
    else:
        target = _Variable(y.astype(np.float64), target_jitter, n)
    columns = (_Variable(values, column_jitter, MAX_LEVELS) for values in standardized(X).T)
    scores = rounded(np.array([_information(column, target, neighbors, digammas) for column in columns]))
    return by_score(scores, notes)


class _Variable:
    """This is a column or the target. It has `codes` if it is discrete, and is otherwise put in order."""

    def __init__(self, values: Floats, jitter: Floats, max_levels: int) -> None:
        self.values = values + jitter
        self.order = np.argsort(self.values)
        self.ascending = self.values[self.order]
        is_new = np.diff(values[self.order]) != 0
        self.levels = np.count_nonzero(is_new) + 1
        self.codes: Ints | None = None
        if self.levels <= max_levels:
            self.codes = np.zeros(len(values), dtype=np.int64)
            self.codes[self.order[1:]] = np.cumsum(is_new)


def _information(first: _Variable, second: _Variable, neighbors: int, digammas: Floats) -> float:
    if first.codes is not None and second.codes is not None:
        return _by_counting(first.codes, second.codes)
    if first.codes is not None:
        return _by_ross(first.codes, second, neighbors, digammas)
    if second.codes is not None:
        return _by_ross(second.codes, first, neighbors, digammas)
    return _by_kraskov(first, second, neighbors, digammas)


def _by_counting(first: Ints, second: Ints) -> float:
    pairs = first * (second.max() + 1) + second
    ratios = (
        np.bincount(pairs)[pairs] * len(pairs) / (np.bincount(first)[first] * np.bincount(second)[second])
    )
    return float(np.log(ratios).mean().round(12))


def _by_ross(codes: Ints, continuous: _Variable, neighbors: int, digammas: Floats) -> float:
    """Compare each row's distance to its neighbours of the same level with the density of all rows."""
    codes, ascending, sizes = codes[continuous.order], continuous.ascending, np.bincount(codes)
    if sizes.min() == 1:
        # A row that is alone in its level has no neighbour, and is left out.
        has_company = sizes[codes] > 1
        codes, ascending, sizes = codes[has_company], ascending[has_company], sizes[sizes > 1]
    if not len(codes):
        return 0.0
    by_level = np.argsort(codes.astype(np.uint16), kind="stable")
    total = _sum_ross_terms(ascending, by_level, sizes, neighbors, digammas)
    return float(digammas[len(codes)] + total / len(codes))


def _by_kraskov(first: _Variable, second: _Variable, neighbors: int, digammas: Floats) -> float:
    """Compare each row's distance to its neighbours in both variables with their densities one by one."""
    # Neighbours are sought along the first variable, which is slow through a run of equal values.
    if first.levels < second.levels:
        first, second = second, first
    n = len(first.values)
    neighbors = min(neighbors, n - 1)
    places = np.empty(n, dtype=np.int64)
    places[second.order] = np.arange(n)
    partners = second.values[first.order]
    total = _sum_kraskov_terms(
        first.ascending, partners, second.ascending, places[first.order], np.empty(neighbors), digammas
    )
    return float(digammas[n] + digammas[neighbors] + total / n)


@fsbench.compiled
def _sum_ross_terms(
    ascending: Floats, by_level: Ints, sizes: Ints, neighbors: int, digammas: Floats
) -> float:
    total, start = 0.0, 0
    for size in sizes:
        count, stop, low = min(neighbors, size - 1), start + size, start
        for member in range(start, stop):
            # A row and its neighbours are a run of count + 1 members, which only ever slides upwards.
            value = ascending[by_level[member]]
            while (
                low + count + 1 < stop
                and ascending[by_level[low + count + 1]] - value < value - ascending[by_level[low]]
            ):
                low += 1
            radius = max(value - ascending[by_level[low]], ascending[by_level[low + count]] - value)
            total -= digammas[_count_nearer(ascending, by_level[member], radius)]
        total += size * (digammas[count] - digammas[size])
        start = stop
    return total


@fsbench.compiled
def _sum_kraskov_terms(
    ascending: Floats,
    partners: Floats,
    partners_ascending: Floats,
    places: Ints,
    nearest: Floats,
    digammas: Floats,
) -> float:
    """`partners` holds the second variable in the order of the first, and `places` its ranks."""
    total, last = 0.0, len(nearest) - 1
    for row in range(len(ascending)):
        for rank in range(len(nearest)):
            nearest[rank] = np.inf
        for direction in -1, 1:
            other = row + direction
            while 0 <= other < len(ascending) and abs(ascending[other] - ascending[row]) < nearest[last]:
                distance = max(abs(ascending[other] - ascending[row]), abs(partners[other] - partners[row]))
                if distance < nearest[last]:
                    for rank in range(last, 0, -1):
                        nearest[rank] = min(nearest[rank], max(nearest[rank - 1], distance))
                    nearest[0] = min(nearest[0], distance)
                other += direction
        total -= digammas[_count_nearer(ascending, row, nearest[last])]
        total -= digammas[_count_nearer(partners_ascending, places[row], nearest[last])]
    return total


@fsbench.compiled
def _count_nearer(ascending: Floats, place: int, radius: float) -> int:
    """Count the values strictly within the radius of the one at this place, itself included."""
    below = above = place
    stride = 1
    while stride < len(ascending):
        stride *= 2
    while stride:
        lower, upper = max(below - stride, 0), min(above + stride, len(ascending) - 1)
        below = lower if ascending[place] - ascending[lower] < radius else below
        above = upper if ascending[upper] - ascending[place] < radius else above
        stride //= 2
    return above - below + 1
