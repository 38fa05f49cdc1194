import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_sdk import MarketSegment
from agent_sdk.games.adx.engine import auction
from agent_sdk.games.adx.settings import AdxSettings
from tests.agent_sdk.games.adx import plain_auction
from tests.agent_sdk.games.adx.days import CASES, JAVA_DAYS, order, orders_of
from tests.agent_sdk.games.adx.plain_auction import WEIGHTS, covers, limit_of

FAST, PLAIN = auction.play_day, plain_auction.play_day
both = pytest.mark.parametrize("play", [FAST, PLAIN], ids=["fast", "plain"])
ANY = {"targeting": "any"}
POOR, RICH = "FEMALE_OLD_LOW_INCOME", "FEMALE_OLD_HIGH_INCOME"


def sample(play, orders, days, **options):
    """An array by day, order and (impressions, cost)."""
    rules = AdxSettings(**options)
    return np.array([[(r["impressions"], r["cost"]) for r in play(orders, rules, "s", day)[1]] for day in range(days)])


def one_day(play, *orders, **options):
    users, results = play(orders, AdxSettings(**options), "s", 1)
    return dict(zip(WEIGHTS, users, strict=True)), [(r["impressions"], pytest.approx(r["cost"])) for r in results]


@pytest.mark.parametrize(("play", "days"), [(FAST, 300), (PLAIN, 20)], ids=["fast", "plain"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.slow
def test_means_match_the_java_engine(case, play, days):
    means = sample(play, orders_of(case), days, limit_scope="user-type", targeting="any").mean(axis=0)
    for agent, found in zip(case["agents"], means, strict=True):
        for (mean, deviation), value in zip((agent["impressions"], agent["cost"]), found, strict=True):
            assert value == pytest.approx(mean, abs=5 * deviation * math.sqrt(1 / days + 1 / JAVA_DAYS) + 1.5)


# Short days, so that a single user wrongly sold would show.
MARKETS = {
    "limits over several user types": [
        order(0, "FEMALE_OLD", 30, ("FEMALE", 0.9, 12)),
        order(1, "MALE_OLD", 9, ("OLD", 0.7, None)),
        order(2, "YOUNG_LOW_INCOME", None, ("LOW_INCOME", 0.5, 4)),
        order(3, "MALE_YOUNG", 2, ("MALE", 0.3, 5), ("FEMALE", 0.2, 1)),
    ],
    "overlapping entries": [
        order(0, "FEMALE_OLD", 20, ("FEMALE", 0.6, 6), ("OLD", 0.9, 5), (POOR, 0.9, 8)),
        order(1, "MALE_OLD", 15, ("OLD", 0.7, 6), ("MALE", 0.7, 6)),
        order(2, "OLD_LOW_INCOME", 12, ("LOW_INCOME", 0.4, 7), ("HIGH_INCOME", 0.8, 2), ("YOUNG", 0.1, None)),
    ],
    "ties": [
        order(0, "FEMALE_OLD", 6, ("FEMALE", 0.5, None)),
        order(1, "OLD_LOW_INCOME", None, ("OLD", 0.5, 9)),
        order(2, "MALE_OLD", 14, ("LOW_INCOME", 0.5, 11), ("HIGH_INCOME", 0.5, 2)),
        order(3, "MALE_YOUNG", 3, ("MALE", 0.25, None)),
    ],
    "several campaigns an agent": [
        order(0, "FEMALE_OLD", 7, ("FEMALE", 0.8, None)),
        order(0, "OLD_LOW_INCOME", 12, ("OLD", 0.8, 10)),
        order(0, "MALE_OLD", 4, ("LOW_INCOME", 0.6, None)),
        order(1, "FEMALE_OLD", 8, ("FEMALE_OLD", 0.8, None)),
        order(1, "MALE_YOUNG", None, ("MALE", 0.4, 3)),
        order(2, "FEMALE_YOUNG", 5, ("LOW_INCOME", 0.3, None)),
    ],
}


@pytest.mark.parametrize("options", [ANY, ANY | {"reserve": 0.35}, ANY | {"limit_scope": "user-type"}, {}], ids=str)
@pytest.mark.parametrize("market", MARKETS)
@pytest.mark.slow
def test_both_auctions_agree_in_distribution(market, options):
    days = 600
    samples = [sample(play, MARKETS[market], days, users=100, **options).round(6) for play in (FAST, PLAIN)]
    fast, plain = (each.reshape(days, -1) for each in samples)
    assert (abs(fast.mean(0) - plain.mean(0)) <= 4.5 * np.sqrt((fast.var(0) + plain.var(0)) / days) + 1e-6).all()
    for ours, theirs in zip(fast.T, plain.T, strict=True):
        gap = max(abs((ours <= value).mean() - (theirs <= value).mean()) for value in {*ours, *theirs})
        assert gap < 2.3 * math.sqrt(2 / days)  # Kolmogorov-Smirnov, at about 1 in 20,000


@both
def test_a_lone_bidder_pays_the_reserve_and_lower_bids_do_not_stand(play):
    bidders = order(0, POOR, None, (POOR, 0.5, None)), order(1, RICH, None, (RICH, 0.49, None))
    users, results = one_day(play, *bidders, reserve=0.5)
    assert results == [(users[POOR], users[POOR] / 2), (0, 0)]


@both
def test_an_entry_limit_holds_over_all_its_user_types(play):
    bidders = order(0, "FEMALE_OLD", None, ("FEMALE_OLD", 1, 50)), order(1, "FEMALE_OLD", 0, ("OLD", 0.25, 0))
    users, results = one_day(play, *bidders)
    assert results == [(200, 50), (users[POOR] + users[RICH] - 200, 0)]


@both
@pytest.mark.parametrize(("limit", "bought"), [(0.3, 3), (0.3 - 1e-8, 2), (0, 0)])
def test_spending_may_reach_a_limit_exactly(play, limit, bought):
    for bidder in order(0, POOR, limit, (POOR, 1, None)), order(0, POOR, None, (POOR, 1, limit)):
        assert one_day(play, bidder, reserve=0.1)[1] == [(bought, bought / 10)]


@both
def test_no_entry_takes_the_place_of_a_withdrawn_one(play):
    ladder = order(0, POOR, None, (POOR, 0.8, None), (POOR, 0.9, 5))
    users, results = one_day(play, ladder, order(1, POOR, None, (POOR, 0.5, None)))
    assert results == [(10, 5), (users[POOR] - 10, 0)]


@both
def test_of_equal_entries_the_larger_limit_stands_and_then_the_earlier_segment(play):
    assert one_day(play, order(0, POOR, None, ("OLD", 1, 0), (POOR, 1, 7)), reserve=1)[1] == [(7, 7)]
    # FEMALE_OLD takes both user types, which leaves the second entry's limit unused.
    bidder = order(0, "FEMALE_OLD", None, (RICH, 1, 7), ("FEMALE_OLD", 1, 7))
    assert one_day(play, bidder, reserve=1)[1] == [(7, 7)]


@both
def test_an_agents_campaigns_never_price_each_other(play):
    own = order(0, POOR, 10, (POOR, 0.9, None)), order(0, POOR, 5, (POOR, 0.8, None))
    users, results = one_day(play, *own, order(1, POOR, None, (POOR, 0.25, None)))
    assert results == [(40, 10), (20, 5), (users[POOR] - 60, 0)]


@both
def test_more_campaigns_win_no_more_ties(play):
    users, results = one_day(play, *(order(agent, POOR, None, (POOR, 1, None)) for agent in (0, 0, 0, 1)))
    assert results[3][0] == pytest.approx(users[POOR] / 2, abs=5 * math.sqrt(users[POOR] / 4))


def test_users_arrive_by_the_weights_whatever_is_bid():
    users, _ = one_day(FAST, users=1_000_000)
    assert sum(users.values()) == 1_000_000
    for user_type, weight in WEIGHTS.items():
        assert users[user_type] == pytest.approx(100 * weight, abs=5 * math.sqrt(100 * weight))
    assert one_day(FAST, *MARKETS["ties"])[0] == one_day(FAST)[0]


segments = st.sampled_from([segment.name for segment in MarketSegment])
amounts = st.sampled_from([0.0, 0.1, 0.5, 1.0, 1e6]) | st.floats(0, 2)
limits = st.none() | st.sampled_from([0.0, 0.3, 5.0]) | st.floats(0, 40)
entries = st.lists(st.tuples(segments, amounts, limits), max_size=4)
markets = st.lists(st.builds(lambda *a: order(*a[:3], *a[3]), st.integers(0, 4), segments, limits, entries), max_size=7)
rules = st.builds(
    AdxSettings,
    users=st.integers(1, 300),
    reserve=st.sampled_from([0, 0.1, 0.5]),
    limit_scope=st.sampled_from(["entry", "user-type"]),
    targeting=st.sampled_from(["campaign", "any"]),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(markets, rules, st.integers(0, 99))
def test_limits_prices_and_supply_hold_on_any_day(orders, rules, day):
    users, results = FAST(orders, rules, "s", day)
    standing = plain_auction.standing_bids(orders, rules)
    unsold = dict(zip(WEIGHTS, users, strict=True))
    assert sum(users) == rules.users
    for number, (placed, result) in enumerate(zip(orders, results, strict=True)):
        won = [bid for bid in result["bids"] if bid["impressions"]]
        assert result["cost"] <= limit_of(placed.bundle["day_limit"]) + 2e-9
        assert result["cost"] == pytest.approx(sum(bid["cost"] for bid in won))
        counting = [bid["impressions"] for bid in won if covers(placed.market_segment, bid["user_type"])]
        assert result["impressions"] == sum(counting)
        for bid in won:
            (expected,) = (each for each in standing[bid["user_type"]] if each.order == number)
            expected.entry.spent += bid["cost"]
            unsold[bid["user_type"]] -= bid["impressions"]
            assert expected.entry.spent <= expected.entry.limit + 2e-9
            assert all(rules.reserve <= price <= expected.amount for *_, price in bid["prices"])
            assert bid["cost"] <= bid["impressions"] * expected.amount + 1e-6
    assert min(unsold.values()) >= 0


@both
def test_targeting_stops_a_free_bid_from_raising_others_prices(play):
    buyer, spoiler = order(0, POOR, None, (POOR, 0.7, None)), order(1, "MALE_OLD", 0, ("FEMALE", 0.69, 0))
    users, (bought, spoilt) = one_day(play, buyer, spoiler, **ANY)
    assert (bought, spoilt) == ((users[POOR], 0.69 * users[POOR]), (0, 0))
    assert one_day(play, buyer, spoiler)[1][0] == (users[POOR], 0)
    wide = order(1, "FEMALE_OLD", None, ("FEMALE", 0.69, None))  # its part within the segment still stands
    assert one_day(play, buyer, wide)[1] == [(users[POOR], 0.69 * users[POOR]), (users[RICH], 0)]
