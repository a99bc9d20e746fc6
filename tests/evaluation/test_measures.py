import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score
from sklearn.preprocessing import scale

from fsbench.evaluation import measures
from fsbench.evaluation.tallying import class_aucs
from fsbench.records.metrics import accuracy
from fsbench.records.tallies import confusion_counts


def test_stability_of_a_worked_example():
    # Shares 1, 2/3, 1/3, 0 give unbiased variances 0, 1/3, 1/3, 0. Their mean, 1/6, is 2/3 of 1/2 x 1/2.
    assert measures.stability(np.array([[0, 1], [0, 1], [0, 2]]), 4) == pytest.approx(1 / 3)


def test_stability_is_one_for_equal_subsets_and_zero_for_random_ones():
    rng = np.random.default_rng(0)
    assert measures.stability([np.arange(5)] * 4, 50) == 1
    assert measures.stability([rng.permutation(50)[:10] for _ in range(300)], 50) == pytest.approx(
        0, abs=0.01
    )


def test_redundancy_is_the_mean_absolute_correlation():
    X = np.random.default_rng(0).normal(size=(40, 600)).cumsum(axis=1)
    expected = np.abs(np.corrcoef(X.T))[np.triu_indices(600, 1)].mean()
    assert measures.redundancy(scale(X), np.arange(600)) == pytest.approx(expected)


def test_recovery_counts_a_feature_and_its_copy_once():
    truth = np.array([0, 0, 1, 2, -1, -1])
    assert measures.recovery(np.array([0, 1]), truth) == 1 / 2
    assert measures.recovery(np.array([1, 2, 4, 5]), truth) == 2 / 3


def test_normalised_information_matches_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=200)
    found = np.where(rng.random(200) < 0.6, truth, rng.integers(3, size=200))
    expected = normalized_mutual_info_score(truth, found)
    assert measures.normalised_information(confusion_counts(truth, found, 4)) == pytest.approx(expected)


def test_clusters_are_named_after_their_classes_even_if_one_has_no_training_rows():
    y = np.tile([3, 0, 1], 20)
    X = 10.0 * y[:, None] + np.random.default_rng(0).normal(size=(60, 2))
    assert accuracy(measures.cluster_counts(X[:45], y[:45], X[45:], y[45:], classes=4, seed=0)) == 1


@pytest.mark.parametrize("levels", [2, 5, 10**6])
def test_the_auc_of_each_class_counts_ties_by_half(levels):
    rng = np.random.default_rng(levels)
    scores, truth = rng.integers(levels, size=(2, 50, 4)).astype(np.float32), rng.integers(3, size=50)
    expected = [[*(roc_auc_score(truth == c, size[:, c]) for c in range(3)), np.nan] for size in scores]
    np.testing.assert_allclose(class_aucs(scores, truth), expected)
