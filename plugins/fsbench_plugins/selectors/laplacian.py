import numpy as np

import fsbench
from fsbench import Floats, Ranking
from fsbench.core.scaling import reciprocal, standardized
from fsbench_plugins.shared.graph import neighbour_graph, squared_distances
from fsbench_plugins.shared.rules import COUNT
from fsbench_plugins.shared.sampling import ANCHORS, sample_anchors
from fsbench_plugins.shared.scores import by_score

BIBTEX = """@inproceedings{he2005laplacian,
  author = {He, Xiaofei and Cai, Deng and Niyogi, Partha},
  title = {Laplacian Score for Feature Selection},
  booktitle = {Advances in Neural Information Processing Systems},
  year = {2005},
}"""


@fsbench.selector(
    name="laplacian",
    supervised=False,
    citation="He, Cai & Niyogi, Laplacian score for feature selection, NIPS 2005",
    bibtex=BIBTEX,
    rules={"neighbors": COUNT},
    departures=(
        "Columns are standardised first, and the heat kernel's width is the mean squared length of an edge.",
        "The score is 1 minus the paper's, so that larger is better.",
        ANCHORS,
    ),
    memory=lambda n, d, classes: 8 * (3 * n * d + 512 * n),
)
def laplacian(X: Floats, y: None, rng: np.random.Generator, *, neighbors: int = 5) -> Ranking:
    """The Laplacian score prefers the columns that change least between neighbouring rows,
    for their variance."""
    n, d = X.shape
    # Ranking a distance costs about as much as 256 products.
    is_anchor, notes = sample_anchors("laplacian", n, d + 256, rng)
    Z = standardized(X[np.argsort(~is_anchor, kind="stable")])
    graph = neighbour_graph(squared_distances(Z, int(is_anchor.sum())), n, neighbors + 1).tocoo()
    is_edge = graph.row != graph.col
    if not is_edge.any():
        return by_score(np.zeros(d))

    lengths = np.empty(graph.nnz)
    step = max(2**16 // d, 1)
    for start in range(0, graph.nnz, step):
        edges = slice(start, start + step)
        differences = Z[graph.row[edges]] - Z[graph.col[edges]]
        lengths[edges] = np.vecdot(differences, differences)
    graph.data = is_edge * np.exp(-lengths / (lengths[is_edge].mean() or 1.0))

    degrees = graph.sum(axis=1)
    Z -= degrees @ Z / degrees.sum()
    agreement = np.einsum("ij,ij->j", Z, graph.tocsr() @ Z)
    scores = agreement * reciprocal(np.einsum("i,ij,ij->j", degrees, Z, Z))
    return by_score(scores, notes)
