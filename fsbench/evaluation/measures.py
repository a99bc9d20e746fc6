"""What a subset is like, beyond the accuracy that it gives."""

import warnings
from collections.abc import Sequence

import numpy as np

from fsbench.core.arrays import Floats, Ints
from fsbench.records.metrics import confusion

KMEANS_STARTS = 3


def stability(subsets: Sequence[Ints], columns: int) -> float | None:
    """Nogueira, Sechidis and Brown's index (JMLR 2018): 1 for equal subsets, about 0 for random ones."""
    share = np.mean([len(subset) for subset in subsets]) / columns
    if len(subsets) < 2 or share == 1:
        return None
    chosen = np.bincount(np.concatenate(subsets), minlength=columns) / len(subsets)
    variance = (chosen * (1 - chosen)).mean() * len(subsets) / (len(subsets) - 1)
    return float(1 - variance / (share * (1 - share)))


def redundancy(standardised: Floats) -> float | None:
    """The mean absolute correlation between two different columns."""
    rows, columns = standardised.shape
    if columns < 2:
        return None
    total = -np.vdot(standardised, standardised)
    for start in range(0, columns, 512):
        total += np.abs(standardised[:, start : start + 512].T @ standardised).sum()
    return float(total / (rows * columns * (columns - 1)))


def recovery(subset: Ints, truth: Ints) -> float:
    """The share of true features found, of as many as the subset could hold. A copy counts too."""
    found = np.unique(truth[subset])
    return float((found >= 0).sum() / min(len(subset), truth.max() + 1))


def cluster_counts(train: Floats, y_train: Ints, test: Floats, y_test: Ints, classes: int, seed: int) -> Ints:
    """Confusion counts of k-means on the test rows.

    Clusters are fitted and matched to classes on the training rows, since a supervised selector has seen
    those rows' labels.
    """
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # Discrete data may have fewer distinct rows than classes.
        model = KMeans(len(np.unique(y_train)), n_init=KMEANS_STARTS, random_state=seed % 2**32).fit(train)
    names = linear_sum_assignment(confusion(y_train, model.labels_, classes).T, maximize=True)[1]
    return confusion(y_test, names[model.predict(test)], classes)


def normalised_information(counts: Ints) -> float:
    """Mutual information over the mean of the two entropies."""

    def entropy(tally: Ints) -> float:
        shares = tally[tally > 0] / tally.sum()
        return float(-(shares * np.log(shares)).sum())

    apart = entropy(counts.sum(axis=0)) + entropy(counts.sum(axis=1))
    return max(0.0, 2 * (apart - entropy(counts)) / apart) if apart else 1.0
