"""Histogram counts."""

from fractions import Fraction

from hypothesis import example, given, settings
from hypothesis import strategies as st

from scoring.statistics.histograms import count_bins
from tests.support.cohorts import count_exact_bins


@settings(derandomize=True)
@given(
    st.lists(st.fractions(0, 1, max_denominator=60)),
    st.integers(-100, 100),
    st.integers(1, 100),
    st.sampled_from([10, 20]),
)
@example([Fraction(index, 10) for index in range(10)], 0, 1, 10)
def test_count_bins_matches_exact_arithmetic(shares, low, width, bin_count):
    values = [low + share * width for share in shares]
    actual = count_bins([float(value) for value in values], low, low + width, bin_count)
    assert actual == count_exact_bins(values, low, low + width, bin_count)
