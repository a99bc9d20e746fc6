"""What a subset is like, beyond the score that it gives."""

import warnings
from collections.abc import Sequence

import numpy as np

from fsbench.core.arrays import Flags, Floats, Ints
from fsbench.core.scaling import reciprocal, squared_norms
from fsbench.records.tallies import confusion_counts

NAMES = ("stability", "redundancy", "recovery", "kmeans_accuracy", "kmeans_nmi", "ties", "validity")
KMEANS_STARTS = 3


def stability(subsets: Sequence[Ints], columns: int) -> float | None:
    """Return the index of Nogueira et al. (JMLR 2018): 1 for equal subsets, about 0 for random ones."""
    share = np.mean([len(subset) for subset in subsets]) / columns
    if len(subsets) < 2 or share == 1:
        return None
    chosen = np.bincount(np.concatenate(subsets), minlength=columns) / len(subsets)
    variance = (chosen * (1 - chosen)).mean() * len(subsets) / (len(subsets) - 1)
    return float(1 - variance / (share * (1 - share)))


def redundancy(centred: Floats, owners: Ints) -> float | None:
    """Return the mean absolute correlation between two columns of different features."""
    is_pair = owners[:, None] != owners
    if not is_pair.any():
        return None
    scale = reciprocal(np.sqrt(squared_norms(centred)))
    return float(np.abs(centred.T @ centred * scale * scale[:, None]).mean(where=is_pair))


def tied_share(tied: Flags, size: int) -> float:
    """Return the share of a subset that ties with a feature outside it, and so was chosen by the seed."""
    if size >= len(tied) or not tied[size]:
        return 0.0
    return float(size - np.flatnonzero(~tied[:size])[-1]) / size


def recovery(subset: Ints, truth: Ints) -> float:
    """Return the share of true features found, of as many as the subset could hold. A copy counts too."""
    found = np.unique(truth[subset])
    return float((found >= 0).sum() / min(len(subset), truth.max() + 1))


def cluster_counts(train: Floats, y_train: Ints, test: Floats, y_test: Ints, classes: int, seed: int) -> Ints:
    """Return the confusion counts of k-means on the test rows.

    Clusters are fitted and matched to classes on the training rows, since a supervised selector has seen
    those rows' labels.
    """
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # Discrete data may have fewer distinct rows than classes.
        model = KMeans(len(np.unique(y_train)), n_init=KMEANS_STARTS, random_state=seed % 2**32).fit(train)
    names = linear_sum_assignment(confusion_counts(y_train, model.labels_, classes).T, maximize=True)[1]
    return confusion_counts(y_test, names[model.predict(test)], classes)


def normalised_information(counts: Ints) -> float:
    """Return the mutual information over the mean of the two entropies."""

    def entropy(tally: Ints) -> float:
        shares = tally[tally > 0] / tally.sum()
        return float(-(shares * np.log(shares)).sum())

    apart = entropy(counts.sum(axis=0)) + entropy(counts.sum(axis=1))
    return max(0.0, 2 * (apart - entropy(counts)) / apart) if apart else 1.0
