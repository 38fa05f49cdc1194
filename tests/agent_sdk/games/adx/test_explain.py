"""Days worked by hand. Every bid is for women, and the campaign needs 100 young, rich ones."""

import pytest

from agent_sdk import Campaign, MarketSegment, OneDayAgent, OneDayBidBundle, SimpleBidEntry, simulate, simulate_day
from agent_sdk.games.adx.explain import day_section, day_warnings
from agent_sdk.games.adx.short.explain import tell_short_game
from agent_sdk.referee.replay import view_of

WANTED = MarketSegment.FEMALE_YOUNG_HIGH_INCOME


def day(bid=2, limit=1e6, day_limit=1e6, segment=WANTED, rival_limit=1e6, reserve=0, targeting="campaign"):
    """Against a rival who bids 1, so that an impression costs 1."""
    campaigns = [Campaign(1, WANTED, 100, 100), Campaign(2, MarketSegment.FEMALE, 100, 100)]
    mine = OneDayBidBundle(1, day_limit, [SimpleBidEntry(segment, bid, limit)] if bid else [])
    rival = OneDayBidBundle(2, 1e6, [SimpleBidEntry(segment, 1, rival_limit)])
    return simulate_day(campaigns, [mine, rival], seed=1, settings={"reserve": reserve, "targeting": targeting})[0]


def warnings(report):
    return list(day_warnings(report, report.impressions))


def test_winning_all_day():
    report = day()
    users = report.user_types[WANTED].users
    assert day_section(report).rows == [[WANTED.name, 2, users, users, 1, "won to the end"]]
    assert warnings(report) == []


@pytest.mark.parametrize(
    ("options", "fate"),
    [({"bid": 0.5}, "outbid all day"), ({"bid": 0.5, "reserve": 0.6}, "below the reserve"), ({"bid": None}, "no bid")],
)
def test_winning_nothing(options, fate):
    assert day_section(day(**options)).rows[0][3:] == [0, None, fate]


def test_outbid_until_the_rival_has_spent_its_limit():
    report = day(bid=0.5, rival_limit=32)  # 64 users at 0.50, a quarter of the usual 256
    bid = report.user_types[WANTED]
    assert (bid.impressions, bid.cost) == (bid.users - 64, 0)
    assert bid.prices[0][0] == pytest.approx(64 / bid.users, abs=0.08)
    assert day_section(report).rows[0][-1] == f"outbid until {bid.prices[0][0]:.0%}, then won to the end"


@pytest.mark.parametrize(("option", "word"), [("limit", "entry limit"), ("day_limit", "day limit")])
def test_a_limit_is_a_mistake_only_short_of_the_reach(option, word):
    report = day(**{option: 64})
    bid = report.user_types[WANTED]
    assert bid.stopped_at == pytest.approx(64 / bid.users, abs=0.08)
    when = f"at {bid.stopped_at:.0%} of the day"
    assert day_section(report).rows[0][3:] == [64, 1, f"{word} {when}"]
    assert warnings(report) == [
        f"Day 1: the {word} stopped the bid for {WANTED.name} {when}, and the campaign ended 36 short of its reach."
    ]
    assert warnings(day(**{option: 100})) == []


def test_paying_for_users_outside_the_campaign():
    report = day(segment=MarketSegment.FEMALE_YOUNG, targeting="any")
    wasted = report.user_types[MarketSegment.FEMALE_YOUNG_LOW_INCOME].users
    [warning] = warnings(report)
    assert f"paid ${wasted:,}.00 for {wasted:,} users outside" in warning


def test_no_bids():
    assert warnings(day(bid=None)) == ["Day 1: no bids at all for campaign 1."]


@pytest.mark.parametrize(("extra", "revenue", "warned"), [(7, "linear", 1), (0, "linear", 0), (7, "sigmoid", 0)])
def test_buying_past_the_reach(extra, revenue, warned):
    class Buyer(OneDayAgent):
        def get_bid_bundle(self):
            c = self.get_campaign()
            return OneDayBidBundle(c.id, c.reach + extra, [SimpleBidEntry(c.market_segment, 1, 1e6)])

    settings = {"players": 1, "reserve": 1, "revenue": revenue}
    [record] = simulate("adx-one-day", [Buyer], games=1, seed=1, settings=settings).records
    told = tell_short_game(view_of(record).outcomes).warnings
    assert ["bought 7 impressions past the reach" in warning for warning in told] == [True] * warned
