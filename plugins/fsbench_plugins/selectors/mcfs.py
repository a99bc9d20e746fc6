import warnings
from typing import Any

import numpy as np

import fsbench
from fsbench import Floats, Ranking
from fsbench.core.scaling import standardized
from fsbench_plugins.shared.gram import GramRows
from fsbench_plugins.shared.graph import neighbour_graph, squared_distances
from fsbench_plugins.shared.greedy import check_size
from fsbench_plugins.shared.lars import least_angle
from fsbench_plugins.shared.rules import COUNT
from fsbench_plugins.shared.sampling import uniform_sample

MAX_ROWS = 2000
SAMPLED = f"It ran on a seeded sample of {MAX_ROWS:,} training rows."
MAX_PRODUCTS = 1e12
DENSE_ROWS = 600
MAX_ITERATIONS = 100

BIBTEX = """@inproceedings{cai2010unsupervised,
  author = {Cai, Deng and Zhang, Chiyuan and He, Xiaofei},
  title = {Unsupervised Feature Selection for Multi-Cluster Data},
  booktitle = {ACM SIGKDD International Conference on Knowledge Discovery and Data Mining},
  year = {2010},
}"""


@fsbench.selector(
    name="mcfs",
    supervised=False,
    shuffle_columns=True,
    citation="Cai, Zhang & He, Unsupervised feature selection for multi-cluster data, KDD 2010",
    bibtex=BIBTEX,
    grid={"neighbors": (5, 10)},
    rules={"neighbors": COUNT},
    departures=(
        "Columns are standardised first. Edges weigh 1, and there is an eigenvector for each class.",
        "Columns with no weight follow by their largest correlation with an eigenvector.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    memory=lambda n, d, classes: 24 * min(n, MAX_ROWS) * (d + MAX_ROWS) + 2e8,
)
def mcfs(
    X: Floats, y: None, k: int, n_classes: int, rng: np.random.Generator, *, neighbors: int = 5
) -> Ranking:
    """Multi-cluster feature selection ranks columns by their largest weight in sparse regressions on the
    rows' spectral embedding."""
    notes = (SAMPLED,) if len(X) > MAX_ROWS else ()
    Z = standardized(X[uniform_sample(len(X), MAX_ROWS, rng)])
    n, d = Z.shape
    check_size("mcfs", n_classes * min(k, n) * n * d, MAX_PRODUCTS)
    graph = neighbour_graph(squared_distances(Z), n, neighbors + 1)
    correlations = _embedding(graph, min(n_classes, n - 1), rng).T @ Z
    gram = GramRows(Z)
    scores = np.max([np.abs(least_angle(gram, one, min(k, n - 1)).weights) for one in correlations], axis=0)
    return Ranking(np.lexsort((-np.abs(correlations).max(axis=0), -scores)), scores, notes)


def _embedding(graph: Any, count: int, rng: np.random.Generator) -> Floats:
    """Return the graph's smoothest eigenvectors after the constant one, by (row, vector)."""
    from scipy.linalg import eigh
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import lobpcg

    n = graph.shape[0]
    roots: Floats = np.sqrt(graph.sum(axis=1))
    constant = (roots / np.linalg.norm(roots))[:, None]
    walk = diags_array(1 / roots) @ graph @ diags_array(1 / roots)
    # A graph of several parts has more vectors of eigenvalue 1, so the constant one is set aside first.
    vectors: Floats
    if n <= max(DENSE_ROWS, 30 * count):
        vectors = eigh(walk.toarray() - 3 * constant * constant.T, subset_by_index=(n - count, n - 1))[1]
    else:
        # It warns where it stops short of the tolerance, when the vectors are smooth enough all the same.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            start = rng.standard_normal((n, count))
            vectors = lobpcg(walk, start, Y=constant, tol=1e-4, maxiter=MAX_ITERATIONS)[1]
    return vectors / roots[:, None]
