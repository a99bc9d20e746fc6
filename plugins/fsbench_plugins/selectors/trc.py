import numpy as np

import fsbench
from fsbench import Floats, Ints, Ranking
from fsbench_plugins.shared.classes import scatter, scatter_ratio
from fsbench_plugins.shared.rules import SHARE

ROUNDS = 20

BIBTEX = """@inproceedings{nie2008trace,
  author = {Nie, Feiping and Xiang, Shiming and Jia, Yangqing and Zhang, Changshui and Yan, Shuicheng},
  title = {Trace Ratio Criterion for Feature Selection},
  booktitle = {AAAI Conference on Artificial Intelligence},
  year = {2008},
}"""


@fsbench.selector(
    name="trc",
    shuffle_columns=True,
    citation="Nie, Xiang, Jia, Zhang & Yan, Trace ratio criterion for feature selection, AAAI 2008",
    bibtex=BIBTEX,
    rules={"keep": SHARE},
    departures=(
        "Like the released code, it searches only the best 90% of the columns by Fisher score; "
        "keep=1 gives the global optimum.",
        "It uses the Fisher-type graphs on raw columns, so it favours columns of small variance.",
    ),
)
def trc(X: Floats, y: Ints, k: int, *, keep: float = 0.9) -> Ranking:
    """The trace ratio criterion picks the k columns whose summed scatter between classes is largest against
    that within them."""
    between, within = scatter(X, y)
    by_fisher = np.argsort(-scatter_ratio(between, within), kind="stable")
    varying = by_fisher[within[by_fisher] > 0]
    pool = varying[: max(int(keep * X.shape[1] + 1e-9), k)]
    if not len(pool):
        return Ranking(by_fisher)

    between_pool, within_pool = between[pool], within[pool]
    ratio = between_pool[:k].sum() / within_pool[:k].sum()
    for _ in range(ROUNDS):
        gains = between_pool - ratio * within_pool
        best = np.argpartition(-gains, min(k, len(pool)) - 1)[:k]
        # Of the columns that tie at the cut, those early in the pool are taken.
        cut = gains[best].min()
        best = np.concatenate([np.flatnonzero(gains > cut), np.flatnonzero(gains == cut)])[:k]
        previous, ratio = ratio, between_pool[best].sum() / within_pool[best].sum()
        if abs(ratio - previous) < 1e-12 * max(ratio, 1):
            break

    by_gain = np.argsort(-gains, kind="stable")
    order = np.concatenate([pool[by_gain], varying[len(pool) :], np.flatnonzero(within == 0)])
    return Ranking(order, details={"ratio": float(ratio), "gains": gains[by_gain]})
