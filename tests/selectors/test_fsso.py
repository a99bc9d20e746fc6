"""The branches of FSSO that the oracle does not reach, on cases small enough to work by hand."""

import fsbench

# Standardised, both columns are -1 or 1. The centres are (0, -1) and (0, 1), and every row lies 1 from its
# own, so none is outside its body. Every row has R = (1 - 0, 0 - 2), of mean -0.5 and deviation 1.5.
SQUARE = [[0, 0], [2, 0], [0, 2], [2, 2]], [0, 0, 1, 1]


def test_with_no_row_outside_its_body_all_rows_are_used():
    ranking = fsbench.rank("fsso", *SQUARE)
    assert list(ranking.order) == [1, 0]
    assert list(ranking.scores) == [0.5, 1]
    assert ranking.details["kept"] == 2
    assert len(ranking.details["outliers"]) == 0


def test_a_later_round_without_outliers_stops():
    # 1 > -0.5 + 0.5 x 1.5 removes column 0. Every row then sits on its centre.
    ranking = fsbench.rank("fsso", *SQUARE, beta=0.5)
    assert list(ranking.order) == [1, 0]
    assert ranking.details["kept"] == 1


def test_with_no_specific_outlier_the_rows_outside_their_body_are_used():
    # Each class's first row lies 2 from its centre, against a radius of 1.69, and 2.83 from the other centre.
    # Its R is (-2, 2, 0). Over all rows D would be (-2, 0.8, 0.89), and the order 0, 1, 2.
    X = [[label, b, c] for label in (0, 1) for b, c in [(3, 0), (0, 1), (0, -1), (0, 1), (0, -1)]]
    ranking = fsbench.rank("fsso", X, [0] * 5 + [1] * 5, alpha=1)
    assert list(ranking.order) == [0, 2, 1]
    assert len(ranking.details["outliers"]) == 0


def test_nothing_is_removed_when_every_column_is_redundant():
    # Both centres are 0. R is (1.41, 0) in one class and (0, 1.41) in the other, and the threshold 1.06.
    ranking = fsbench.rank("fsso", [[-1, 0], [1, 0], [0, -1], [0, 1]], [0, 0, 1, 1], beta=0.5)
    assert list(ranking.order) == [0, 1]
    assert ranking.details["kept"] == 2
