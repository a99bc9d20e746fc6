import numpy as np

import fsbench
from fsbench import Floats
from fsbench_plugins.shared.graph import neighbour_graph, squared_distances
from fsbench_plugins.shared.rules import COUNT
from fsbench_plugins.shared.scaling import reciprocal, standardized

MAX_PRODUCTS = 1e13


@fsbench.selector(
    name="laplacian",
    supervised=False,
    citation="He, Cai & Niyogi, Laplacian score for feature selection, NIPS 2005",
    rules={"neighbors": COUNT},
    departures=(
        "Columns are standardised first, and the heat kernel's width is the mean squared length of an edge.",
        "The score is 1 minus the paper's, so that larger is better.",
    ),
    memory=lambda n, d, classes: 8 * (3 * n * d + 512 * n),
)
def laplacian(X: Floats, y: None, *, neighbors: int = 5) -> Floats:
    """Laplacian score: the columns that change least between neighbouring rows, for their variance."""
    n, d = X.shape
    # Ranking a distance costs about as much as 256 products.
    if n * n * (d + 256) > MAX_PRODUCTS:
        raise fsbench.Skip(
            f"laplacian compares every pair of rows, which is too slow for this many rows of {d:,} columns. "
            "Run it on a sample of the rows."
        )
    Z = standardized(X)
    graph = neighbour_graph(squared_distances(Z), n, neighbors + 1).tocoo()
    is_edge = graph.row != graph.col
    if not is_edge.any():
        return np.zeros(d)

    lengths = np.empty(graph.nnz)
    step = max(2**16 // d, 1)
    for start in range(0, graph.nnz, step):
        edges = slice(start, start + step)
        gaps = Z[graph.row[edges]] - Z[graph.col[edges]]
        lengths[edges] = np.vecdot(gaps, gaps)
    graph.data = is_edge * np.exp(-lengths / (lengths[is_edge].mean() or 1.0))

    degrees = graph.sum(axis=1)
    Z -= degrees @ Z / degrees.sum()
    agreement = np.einsum("ij,ij->j", Z, graph.tocsr() @ Z)
    scores: Floats = agreement * reciprocal(np.einsum("i,ij,ij->j", degrees, Z, Z))
    return scores
