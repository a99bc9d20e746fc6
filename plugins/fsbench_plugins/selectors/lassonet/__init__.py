from collections.abc import Callable

import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench.core.scaling import standardized
from fsbench.data.target import TASKS
from fsbench_plugins.selectors.lassonet.network import SkipNetwork
from fsbench_plugins.shared.rules import COUNT, POSITIVE
from fsbench_plugins.shared.sampling import limit_rows
from fsbench_plugins.shared.scores import by_score
from fsbench_plugins.shared.target import TargetValues, row_weights, standardized_target

MAX_ROWS = 20_000
BATCH = 128
MOMENTUM = 0.9
MAX_RATE = 0.1
STABLE_RATE = 3.0
"""Times the curvature, the rate stays below this. With this momentum, descent diverges from 3.8 up."""
FIRST_PENALTY = 0.5
STEPS_PER_ROUND = 10
"""Between rounds, the columns that have left are removed and the rate is set again."""

BIBTEX = """@article{lemhadri2021lassonet,
  author = {Lemhadri, Ismael and Ruan, Feng and Abraham, Louis and Tibshirani, Robert},
  title = {{LassoNet}: A Neural Network with Feature Sparsity},
  journal = {Journal of Machine Learning Research},
  volume = {22},
  year = {2021},
}"""


@fsbench.selector(
    name="lassonet",
    tasks=TASKS,
    shuffle_columns=True,
    citation="Lemhadri, Ruan, Abraham & Tibshirani, LassoNet: a neural network with feature sparsity, "
    "JMLR 22, 2021",
    bibtex=BIBTEX,
    grid={"hierarchy": (1.0, 10.0)},
    rules={
        "hidden": COUNT,
        "hierarchy": POSITIVE,
        "growth": (lambda value: 1e-4 <= value <= 1, "from 0.0001 to 1"),
    },
    departures=(
        "The network, the penalty and the proximal step are the authors'. Columns are standardised, and "
        "classes count equally.",
        f"The path is shorter than theirs: it takes the longest stable steps on batches of {BATCH} rows, has "
        "no separate dense fit, and raises the penalty whenever the weights have stopped shrinking quickly.",
        f"Above {MAX_ROWS:,} rows it runs on a seeded sample of that many.",
    ),
    shaped_by=(
        "breast_cancer",
        "colon",
        "diabetes",
        "digits",
        "Isolet",
        "lung_discrete",
        "ORL",
        "tecator",
        "TOX_171",
        "warpAR10P",
        "Yale",
    ),
    memory=lambda n, d, classes: 16 * min(n, MAX_ROWS) * d + 20 * (100 + classes) * d,
)
def lassonet(
    X: Floats,
    y: TargetValues,
    task: str,
    rng: np.random.Generator,
    *,
    hidden: int = 100,
    hierarchy: float = 10.0,
    growth: float = 0.02,
) -> Ranking:
    """LassoNet ranks columns by how long they last in a neural network while a penalty on its inputs
    grows."""
    X, y, notes = limit_rows(X, y, task, MAX_ROWS, rng)
    Z = standardized(X).astype(np.float32)
    alive = np.flatnonzero(Z.any(axis=0))
    Z = Z.take(alive, axis=1)
    targets = standardized_target(y)[:, None] if task == "regression" else np.eye(y.max() + 1)[y]
    targets = targets.astype(np.float32)
    draw_batch = _batches(row_weights(y, task), rng)
    network = SkipNetwork(len(alive), hidden, targets.shape[1], rng)

    scores = np.zeros(X.shape[1])
    penalty, step, size = FIRST_PENALTY, 0, np.inf
    while len(alive):
        rate = min(MAX_RATE, STABLE_RATE / network.curvature(Z[draw_batch()[0]]))
        for _ in range(STEPS_PER_ROUND):
            step += 1
            rows, weights = draw_batch()
            network.descend(Z[rows], targets[rows], weights, rate, MOMENTUM)
            # Momentum lengthens the steps, so the penalty's step is lengthened to match.
            norms = network.shrink(penalty * rate / (1 - MOMENTUM), hierarchy)
            is_used = norms > 0
            # A score counts the steps that a column lasted, and its fraction orders those that left together.
            scores[alive[is_used]] = step + np.tanh(norms[is_used], dtype=np.float64)
            previous_size, size = size, norms.sum()
            if size >= (1 - growth / 2) * previous_size:
                penalty *= 1 + growth
        if not is_used.all():
            alive, Z = alive[is_used], Z.compress(is_used, axis=1)
            network.keep(is_used)
    return by_score(scores, notes)


def _batches(weights: Floats, rng: np.random.Generator) -> Callable[[], tuple[Ints | slice, Floats]]:
    """Return a function that gives a batch's rows and their weights. A small table is one batch."""
    shares = weights / weights.sum()
    if len(shares) <= BATCH:
        return lambda: (slice(None), shares.astype(np.float32))
    # Drawing by weight, in place of weighting the draws, keeps a row of a rare class from jolting the step.
    limits, equal = np.cumsum(shares[:-1]), np.full(BATCH, 1 / BATCH, dtype=np.float32)
    return lambda: (np.searchsorted(limits, rng.random(BATCH)), equal)
