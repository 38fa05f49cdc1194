import numpy as np
import pytest

from server.results.market.margins import BATCHES, margins_of


def test_rows_are_matched_by_their_first_columns_and_counts_have_no_margin():
    def rows(*listed):
        return {"wins": [dict(zip(("good", "bid", "times", "share"), row, strict=True)) for row in listed]}

    whole = rows(("A", 0.5, 60, 0.5), ("A", 1.0, 60, 0.9), ("B", 0.5, 5, 0.1))
    usual = rows(("B", 0.5, 1, 0.1), ("A", 1.0, 10, 0.9), ("A", 0.5, 10, 0.55))
    odd = rows(("A", 0.5, 10, 0.25), ("A", 1.0, 10, 0.9))
    assert margins_of(whole, [usual] * 5 + [odd])["wins"] == [
        {"good": "A", "bid": 0.5, "share": 0.25},
        {"good": "A", "bid": 1.0, "share": 0},
        {"good": "B", "bid": 0.5, "share": None},
    ]
    assert [row["share"] for row in margins_of(whole, [])["wins"]] == [None] * 3


@pytest.mark.parametrize("deals", [10, 50, 200])
def test_the_margin_covers_a_median_that_jumps(deals):
    """The price is 0 in 48% of deals and 0.7 in the others, so the true median is 0.7 and a sample's is often 0."""

    def rows(prices):
        return {"prices": [{"median": float(np.sort(prices)[len(prices) // 2]), "free": float(np.mean(prices == 0))}]}

    chance, missed = np.random.default_rng(1), {"median": 0, "free": 0}
    for _ in range(400):
        prices = 0.7 * (chance.random(deals) >= 0.48)
        whole = rows(prices)
        margins = margins_of(whole, [rows(prices[first::BATCHES]) for first in range(BATCHES)])
        for column, truth in (("median", 0.7), ("free", 0.48)):
            missed[column] += abs(whole["prices"][0][column] - truth) > margins["prices"][0][column]
    assert max(missed.values()) <= 20
