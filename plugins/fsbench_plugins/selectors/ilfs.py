import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import reciprocal, squared_norms
from fsbench_plugins.shared.classes import class_moments
from fsbench_plugins.shared.scores import by_score

ROUNDS = 15
BLOCK_VALUES = 2**16

BIBTEX = """@inproceedings{roffo2017latent,
  author = {Roffo, Giorgio and Melzi, Simone and Castellani, Umberto and Vinciarelli, Alessandro},
  title = {Infinite Latent Feature Selection: A Probabilistic Latent Graph-Based Ranking Approach},
  booktitle = {IEEE International Conference on Computer Vision},
  year = {2017},
}"""


@fsbench.selector(
    name="ilfs",
    citation="Roffo, Melzi, Castellani & Vinciarelli, Infinite latent feature selection, ICCV 2017",
    bibtex=BIBTEX,
    grid={"tokens": (3, 6)},
    rules={"tokens": (lambda value: value in range(3, 101), "a whole number from 3 to 100")},
    departures=(
        "It follows the authors' FSLib 6.2, whose EM leaves the token counts out of one step; "
        "other releases disagree with it.",
        "Columns are ranked by the log-odds of relevance. In exact arithmetic that is the order of the "
        "paper's graph energy, which rounding flattens.",
    ),
)
def ilfs(X: Floats, y: Ints, *, tokens: int = 6) -> Ranking:
    """Infinite latent feature selection fits a two-topic mixture to how near each value lies to its own
    class's mean."""
    counts = _token_counts(X, y, tokens)
    alive = counts.any(axis=0)
    scores = np.full(X.shape[1], -np.inf)
    if alive.any():
        relevant, irrelevant = _mixture(counts[:, alive].astype(np.float64), len(X))
        with np.errstate(divide="ignore"):
            scores[alive] = np.log(relevant) - np.log(irrelevant)
    return by_score(scores, counts=counts)


def _token_counts(X: Floats, y: Ints, tokens: int) -> Ints:
    """Return counts by (token, column). A column with a value on every class's mean has only zeros."""
    means = class_moments(X, y)[0]
    counts = np.empty((tokens, X.shape[1]), dtype=np.int64)
    width = max(BLOCK_VALUES // len(X), 16)
    for start in range(0, X.shape[1], width):
        block = slice(start, start + width)
        counts[:, block] = _histograms(X[:, block] - X[0, block], y, means[:, block], tokens)
    return counts


def _histograms(X: Floats, y: Ints, means: Floats, tokens: int) -> Ints:
    # The squared distances to all class means sum to this, so no loop over classes is needed.
    middle = means[0] + (means - means[0]).mean(axis=0)
    to_all = len(means) * (X - middle) ** 2 + squared_norms(means - middle)
    alive = to_all.min(axis=0) > 0
    shares = (X - means[y]) ** 2
    np.divide(shares, to_all, out=shares, where=alive)

    high = shares.max(axis=0)
    span = high - shares.min(axis=0)
    span[span <= 1e-12 * high] = 0
    # Steps count down from the maximum, which has its own token. The margin absorbs rounding at an edge.
    steps = np.ceil((high - shares) * (reciprocal(span) * (tokens - 1)) - 1e-12).astype(np.int64)
    cells = np.maximum(tokens - 1 - steps, 0) * X.shape[1] + np.arange(X.shape[1])
    counts: Ints = np.bincount(cells.ravel(), minlength=tokens * X.shape[1]).reshape(tokens, -1) * alive
    return counts


def _mixture(counts: Floats, n: int) -> Floats:
    """Return probabilities by (topic, column). The first topic's saturate at 1, so both are carried."""
    tokens = len(counts)
    split = tokens - (35 * tokens + 50) // 100 - 1
    topics: Floats = np.array([counts[split:].sum(axis=0), counts[:split].sum(axis=0)]) / n
    slope = np.linspace(5000, 1, tokens)
    emissions = np.array([slope, slope[::-1]]) / slope.sum()
    seen = counts > 0
    previous = -999.0
    mixed = emissions.T @ topics
    for _ in range(ROUNDS):
        inverse = np.divide(1.0, mixed, out=np.zeros(mixed.shape), where=seen)
        topics, emissions = (
            topics * (emissions @ (counts * inverse)) / n,
            emissions * (topics @ inverse.T),
        )
        emissions *= reciprocal(emissions.sum(axis=1, keepdims=True))
        mixed = emissions.T @ topics
        likelihood = float(counts[seen] @ np.log(mixed[seen]))
        if abs(likelihood - previous) < 1e-6:
            break
        previous = likelihood
    return topics
