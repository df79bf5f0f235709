import numpy as np
import pytest

from scoring.statistics.agreement import compute_agreement

# Shrout & Fleiss (1979), Table 2.
JUDGES = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)


def test_complete_ratings_give_published_two_way_iccs():
    result = compute_agreement(JUDGES)
    assert (result.model, result.n) == ("two-way", 6)
    assert (result.icc_single, result.icc_average) == pytest.approx((0.29, 0.62), abs=0.005)


def test_disjoint_raters_give_published_one_way_iccs():
    ratings = np.full((6, 8), np.nan)
    ratings[:3, :4], ratings[3:, 4:] = JUDGES[:3], JUDGES[3:]
    result = compute_agreement(ratings)
    assert result.model == "one-way"
    assert (result.icc_single, result.icc_average) == pytest.approx((0.17, 0.44), abs=0.005)


def test_pair_correlation_uses_answers_that_both_rated():
    ratings = JUDGES.copy()
    ratings[0, 1] = np.nan
    pair = compute_agreement(ratings).pairs[0]
    assert (pair.first, pair.second, pair.n) == (0, 1, 5)
    assert pair.r == pytest.approx(np.corrcoef(JUDGES[1:, 0], JUDGES[1:, 1])[0, 1])


def test_rater_without_ratings_does_not_change_icc():
    ratings = np.column_stack([JUDGES, np.full(6, np.nan)])
    assert compute_agreement(ratings).icc_average == compute_agreement(JUDGES).icc_average


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "ratings",
    [np.empty((0, 2)), np.ones((5, 2)), JUDGES[:, :1], JUDGES[:2], np.full((4, 2), np.nan)],
)
def test_insufficient_ratings_give_no_statistics(ratings):
    result = compute_agreement(ratings)
    assert result.icc_single is result.icc_average is None
    assert all(pair.r is None for pair in result.pairs)
