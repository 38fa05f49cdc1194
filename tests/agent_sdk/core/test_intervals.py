import pytest
from scipy import stats

from agent_sdk.core.figures.intervals import margin_of, t_quantile


@pytest.mark.parametrize("freedom", [1, 2, 9, 59, 2000])
def test_a_far_quantile_agrees_with_scipy(freedom):
    assert t_quantile(freedom, 0.05 / 780) == pytest.approx(stats.t.isf(0.025 / 780, freedom), rel=1e-6)


def test_the_t_quantile_agrees_with_scipy():
    freedoms = [*range(1, 40), 99, 100, 999, 1000, 1001, 10**6]
    assert [t_quantile(freedom) for freedom in freedoms] == pytest.approx(stats.t.ppf(0.975, freedoms), rel=1e-8)


def test_a_margin_is_half_the_interval():
    values = [3, -1, 4, 1.5, 9]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert margin_of(values) == pytest.approx((high - low) / 2)
    assert margin_of([3]) is None
