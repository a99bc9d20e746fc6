from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ranking
from fsbench.core.scaling import reciprocal
from fsbench_plugins.shared.graph import neighbour_graph, strips
from fsbench_plugins.shared.reweighted import Dual, dual_is_cheaper, solve_primal
from fsbench_plugins.shared.rules import COUNT, NOT_NEGATIVE, POSITIVE
from fsbench_plugins.shared.sampling import uniform_sample
from fsbench_plugins.shared.scores import by_score

ROUNDS = 10
SOLVES_PER_ROUND = 10
MAX_ROWS = 10_000
SAMPLED = (
    f"It ran on a seeded sample of {MAX_ROWS:,} training rows, since it needs the affinity of every pair."
)

BIBTEX = """@article{tang2019unsupervised,
  author = {Tang, Chang and others},
  title = {Unsupervised Feature Selection via Latent Representation Learning and Manifold Regularization},
  journal = {Neural Networks},
  volume = {117},
  year = {2019},
}"""


def _memory(n: int, d: int, classes: int) -> float:
    n = min(n, MAX_ROWS)
    return 8 * (n * n + 3 * n * d + 4 * min(2 * n, d) ** 2 + 4 * (n + d) * classes)


@fsbench.selector(
    name="lrlmr",
    shuffle_columns=True,
    supervised=False,
    citation="Tang et al., Unsupervised feature selection via latent representation learning and manifold "
    "regularization, Neural Networks 117, 2019",
    bibtex=BIBTEX,
    grid={"alpha": (0.01, 0.1, 1.0)},
    rules={"alpha": POSITIVE, "beta": NOT_NEGATIVE, "gamma": NOT_NEGATIVE, "neighbors": COUNT},
    departures=(
        "The authors' code could not be had. It follows an independent implementation, "
        "whose graph may differ from theirs.",
        "Rows are scaled to length 1, and the default weights are ours. The result depends on the seed.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    memory=_memory,
)
def lrlmr(
    X: Floats,
    y: None,
    n_classes: int,
    rng: np.random.Generator,
    *,
    alpha: float = 0.1,
    beta: float = 1.0,
    gamma: float = 1.0,
    neighbors: int = 5,
    start: Any = None,
) -> Ranking:
    """Latent representation learning with manifold regularisation fits a sparse regression to a
    factorisation of the rows' affinities.

    `start` is the first latent representation, rows by classes. By default it is drawn at random.
    """
    is_wide = dual_is_cheaper("lrlmr", min(len(X), MAX_ROWS), X.shape[1])
    latent = _first_latent(start, (len(X), n_classes), rng)
    notes = (SAMPLED,) if len(X) > MAX_ROWS else ()
    if notes:
        sample = uniform_sample(len(X), MAX_ROWS, rng)
        X, latent = X[sample], latent[sample]
    X = X * reciprocal(np.sqrt(np.vecdot(X, X)))[:, None]
    affinity = _affinity(X)
    smoothing = _smoothing(affinity, neighbors, gamma)
    dual = None
    if is_wide:
        # (M K + alpha I)^-1 = (K + alpha M^-1)^-1 M^-1, which is symmetric and so has a Cholesky factor.
        inverse = np.linalg.inv(smoothing.toarray())
        dual = Dual(X, noise=inverse)
    else:
        gram = X.T @ (smoothing @ X)

    weights = np.ones(X.shape[1])
    for remaining in reversed(range(ROUNDS)):
        targets = inverse @ latent if dual else X.T @ latent
        for _ in range(SOLVES_PER_ROUND):
            W = dual.solve(targets, weights, alpha) if dual else solve_primal(gram, targets, weights, alpha)
            weights = 2 * np.sqrt(np.vecdot(W, W) + 2.0**-52)
        if remaining:
            above = X @ W + 2 * beta * (affinity @ latent)
            below = latent + 2 * beta * (latent @ (latent.T @ latent))
            factors = np.divide(above, below, out=np.ones(below.shape), where=below != 0)
            factors[np.abs(factors) < 1e-8] += 1e-8
            latent = latent * factors

    scores = np.linalg.norm(W, axis=1)
    return by_score(scores, notes)


def _first_latent(start: Any, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    latent = rng.random(shape) if start is None else np.asarray(start)
    if latent.shape != shape or latent.dtype.kind not in "iuf" or not np.isfinite(latent).all():
        raise fsbench.InputError(f"lrlmr's start must be a table of numbers, {shape[0]} by {shape[1]}.")
    return latent.astype(np.float64)


def _affinity(X: Floats) -> Floats:
    """Return exp(-distance^2 / 2) for all pairs of rows."""
    affinity: Floats = X @ X.T
    halves = affinity.diagonal() / 2
    for rows in strips(len(X)):
        np.exp(affinity[rows] - halves - halves[rows, None], out=affinity[rows])
    return affinity


def _smoothing(affinity: Floats, neighbors: int, gamma: float) -> Any:
    """Return the sparse I + gamma L, where L is the neighbour graph's normalised Laplacian, of norm 1."""
    from scipy.sparse import diags_array, eye_array

    n = len(affinity)
    graph = neighbour_graph((-affinity[rows] for rows in strips(n)), n, neighbors + 1).tocoo()
    graph.data = affinity[graph.row, graph.col]
    scale = diags_array(graph.sum(axis=1) ** -0.5)
    laplacian = (eye_array(n) - scale @ graph @ scale).tocsr()
    return eye_array(n) + gamma / (np.linalg.norm(laplacian.data) or 1.0) * laplacian
