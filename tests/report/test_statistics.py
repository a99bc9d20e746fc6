import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fsbench.analysis import numbers, rank_tests, statistics
from fsbench.analysis.statistics import Interval

SCORES = np.random.default_rng(0).normal(np.linspace(0, 2, 7), size=(12, 7)).round()


def test_ranks_and_friedman_match_scipy_with_ties():
    ranked = rank_tests.ranks(SCORES)
    assert (ranked == stats.rankdata(-SCORES, axis=1)).all()
    assert rank_tests.friedman(ranked) == pytest.approx(stats.friedmanchisquare(*SCORES.T).pvalue)


def test_friedman_finds_nothing_when_all_tie():
    assert rank_tests.friedman(rank_tests.ranks(np.ones((6, 3)))) == 1


@pytest.mark.parametrize("selectors", [2, 5, 21, 100])
def test_critical_difference_matches_the_studentised_range(selectors):
    q = stats.studentized_range.ppf(0.95, selectors, np.inf) / np.sqrt(2)
    expected = q * np.sqrt(selectors * (selectors + 1) / (6 * 14))
    assert rank_tests.critical_difference(selectors, 14) == pytest.approx(expected, abs=1e-6)


def test_bars_join_the_pairs_that_scikit_posthocs_cannot_separate():
    import scikit_posthocs

    means = rank_tests.ranks(SCORES).mean(axis=0)
    order = np.argsort(means)
    joined = np.eye(7, dtype=bool)
    for first, last in rank_tests.cliques(list(means[order]), rank_tests.critical_difference(7, 12)):
        joined[first : last + 1, first : last + 1] = True
    assert not joined.all()
    assert (joined == (scikit_posthocs.posthoc_nemenyi_friedman(SCORES[:, order]).to_numpy() >= 0.05)).all()


def test_cliques_are_the_longest_runs():
    assert rank_tests.cliques([1, 2, 2.5, 4, 9], 2) == [(0, 2), (1, 3)]


def test_corrected_t_on_a_worked_example():
    # Variance 2.5, so the error is sqrt(2.5 * (1/5 + 1/4)) = 1.06066; t(4) = 2.776445.
    interval = statistics.corrected_t(np.array([1.0, 2, 3, 4, 5]), 1 / 4)
    assert (interval.mean, interval.half) == pytest.approx((3, 2.944865))


def test_bootstrap_matches_scipy_drawing_within_classes():
    rng = np.random.default_rng(1)
    groups = [rng.integers(-1, 2, size) * rng.random(size) + 0.1 for size in (200, 60, 25)]
    drawn = stats.bootstrap(
        groups,
        lambda *samples, axis: np.mean([sample.mean(axis=axis) for sample in samples], axis=0),
        n_resamples=10_000,
        method="percentile",
        random_state=rng,
    ).confidence_interval
    interval = statistics.bootstrap(np.concatenate(groups), np.repeat([4, 0, 2], [200, 60, 25]))
    assert interval.mean - interval.half == pytest.approx(drawn.low, abs=0.05 * interval.half)
    assert interval.mean + interval.half == pytest.approx(drawn.high, abs=0.05 * interval.half)


def test_one_test_row_per_class_gives_no_interval_and_so_no_win():
    assert statistics.bootstrap(np.ones(2), np.arange(2)).sign == 0


def test_the_interval_over_data_sets_is_students():
    gains = [0.02, 0.11, 0.05, -0.01, 0.08]
    interval = statistics.across([Interval(gain, 0.01) for gain in gains])
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    assert (interval.mean - interval.half, interval.mean + interval.half) == pytest.approx(expected)


def test_two_noisy_data_sets_that_agree_by_luck_prove_nothing():
    interval = statistics.across([Interval(0.02, 0.06), Interval(0.02, 0.08)])
    assert (str(interval), interval.sign) == ("+2.0 ± 5.0", 0)


@given(st.integers(0, 999), st.sampled_from([-3e-16, 0, 3e-16]))
def test_the_last_bits_never_decide_a_half(tenths, noise):
    assert numbers.percent((tenths + 0.5) / 1000 + noise) == f"{(tenths + 1) / 10:.1f}"


def test_number_formats():
    assert [numbers.points(value) for value in (-1e-5, 1e-5, 0.0312, -0.2)] == ["0.0", "0.0", "+3.1", "-20.0"]
    shown = [numbers.seconds(value) for value in (0, 0.0123, 0.456, 7.89, 123.4, None)]
    assert shown == ["<0.001", "0.012", "0.46", "7.9", "123", "n/a"]


def test_friedman_with_two_selectors_counts_the_wins():
    # Seven wins, one loss and a tie: (7 - 1)² / 8 = 4.5.
    scores = np.array([[1, 0]] * 7 + [[0, 1], [1, 1]], dtype=float)
    assert rank_tests.friedman(rank_tests.ranks(scores)) == pytest.approx(stats.chi2.sf(4.5, 1))


def test_wilcoxon_with_holms_correction_matches_scikit_posthocs():
    import scikit_posthocs

    scores = np.random.default_rng(2).normal(np.linspace(0, 2, 6), size=(20, 6))
    expected = scikit_posthocs.posthoc_wilcoxon(scores.T, p_adjust="holm").to_numpy()
    assert rank_tests.pairwise_wilcoxon(scores) == pytest.approx(expected)
    assert (rank_tests.pairwise_wilcoxon(np.ones((6, 2))) == 1).all()
