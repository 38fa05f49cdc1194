"""Games worked by hand. A reserve of $0.25 and a day limit fix exactly how many impressions an agent buys."""

import math
from functools import partial

import pytest

from agent_sdk import (
    Campaign,
    MarketSegment,
    OneDayAgent,
    OneDayBidBundle,
    SimpleBidEntry,
    TwoDaysBidBundle,
    TwoDaysTwoCampaignsAgent,
    UsageError,
    quality_score,
    simulate,
    simulate_day,
)

Q_HALF, Q_FULL, Q_DOUBLE = 0.22078, 0.99996, 1.28938


def entries(campaign, share):
    return [SimpleBidEntry(campaign.market_segment, 1, 0.25 * share * campaign.reach)]


class OneDayBuyer(OneDayAgent):
    def __init__(self, share, seen):
        self.share = share
        seen.append(self.get_campaign())

    def get_bid_bundle(self):
        return OneDayBidBundle(self.get_campaign().id, math.inf, entries(self.get_campaign(), self.share))


class TwoDayBuyer(TwoDaysTwoCampaignsAgent):
    def __init__(self, shares, seen):
        self.shares, self.seen = shares, seen

    def get_bid_bundle(self, day):
        campaign = self.get_first_campaign() if day == 1 else self.get_second_campaign()
        self.seen.append((campaign, self.get_second_campaign(), self.get_quality_score(), self.get_day_report(1)))
        return TwoDaysBidBundle(day, campaign.id, math.inf, entries(campaign, self.shares[day - 1]))


def play_alone(game, agent, shares, **options):
    seen = []
    # With a million users every size is a multiple of 100, so half a reach is whole.
    options = {"players": 1, "reserve": 0.25, "users": 1_000_000, "reach_factors": [0.3], **options}
    (record,) = simulate(game, [partial(agent, shares, seen)], games=1, seed=1, settings=options).records
    assert record.faults == []
    return record.scores[0], seen


@pytest.mark.parametrize(
    ("revenue", "share", "profit_an_impression"),
    [
        ("linear", 0, 0),
        ("linear", 0.5, 0.5 - 0.125),
        ("linear", 1, 1 - 0.25),
        ("linear", 2, 1 - 0.5),
        ("sigmoid", 0.5, Q_HALF - 0.125),
        ("sigmoid", 2, Q_DOUBLE - 0.5),
    ],
)
def test_one_day_profit(revenue, share, profit_an_impression):
    score, (campaign,) = play_alone("adx-one-day", OneDayBuyer, share, revenue=revenue)
    assert campaign.budget == campaign.reach == 30 * campaign.market_segment.average_size
    assert score / campaign.reach == pytest.approx(profit_an_impression, abs=1e-5)


@pytest.mark.parametrize(("share", "quality"), [(0, 0), (0.5, Q_HALF), (1, Q_FULL), (2, Q_DOUBLE)])
@pytest.mark.parametrize("revenue", ["linear", "sigmoid"])
def test_quality_sets_the_second_budget(share, quality, revenue):
    score, (day_1, day_2) = play_alone("adx-two-day", TwoDayBuyer, (share, 0.5), revenue=revenue)
    first, (second, _, told, report) = day_1[0], day_2
    assert day_1[1:] == (None, 1, None)
    assert (report.campaign, report.impressions, report.cost) == (first, share * first.reach, share * first.reach / 4)
    assert (second.start_day, second.end_day) == (2, 2)
    assert second.id != first.id
    assert told == pytest.approx(quality, rel=5e-5, abs=0)
    assert second.budget == pytest.approx(quality * second.reach, rel=5e-5, abs=0)
    earned = (min(share, 1), 0.5) if revenue == "linear" else (quality, Q_HALF)
    profit = first.reach * (earned[0] - share / 4) + second.reach * (earned[1] * quality - 0.125)
    assert score == pytest.approx(profit, abs=1e-5 * (first.reach + second.reach))


def test_each_second_budget_follows_its_own_quality_and_the_draw_follows_nobody():
    def second_campaigns(share):
        seen = [[], [], []]
        agents = [partial(TwoDayBuyer, (each, 0), log) for each, log in zip((share, 0, 0), seen, strict=True)]
        simulate("adx-two-day", agents, games=1, seed=2, dealing="independent", settings={"players": 3})
        for _, (campaign, _, quality, report) in seen:
            assert quality == quality_score(report.impressions, report.campaign.reach)
            assert campaign.budget == quality * campaign.reach
        return [log[1][0] for log in seen]

    busy, idle = second_campaigns(1), second_campaigns(0)
    assert [(c.id, c.market_segment, c.reach) for c in busy] == [(c.id, c.market_segment, c.reach) for c in idle]
    assert len({campaign.budget / campaign.reach for campaign in busy}) > 1


def test_simulate_day_reports_each_campaign():
    segment = MarketSegment.MALE_YOUNG
    campaigns = [Campaign(number, segment, 1000, 1000) for number in (1, 2, 3)]
    high = OneDayBidBundle(1, 300, [SimpleBidEntry(segment, 0.9, math.inf)])
    low = TwoDaysBidBundle(1, 2, 700, [SimpleBidEntry(segment, 0.5, 700)])
    reports = simulate_day(campaigns, [high, low, None], seed=1)
    users = sum(reports[0].user_types[user_type].users for user_type in segment.user_types)
    assert [(report.impressions, report.cost) for report in reports] == [(600, 300), (users - 600, 0), (0, 0)]
    assert {bid.stopped for bid in reports[0].bids} == {"day-limit"}
    assert reports == simulate_day(campaigns, [high, low, None], seed=1)
    assert reports != simulate_day(campaigns, [high, low, None], seed=2)
    with pytest.raises(UsageError, match="3 campaigns and 1 bundles"):
        simulate_day(campaigns, [high])
    with pytest.raises(UsageError, match="for campaign 2, but"):
        simulate_day(campaigns[:1], [low])
    with pytest.raises(UsageError, match="the day for campaign 1 is None"):
        simulate_day(campaigns[:1], [TwoDaysBidBundle(None, 1, 700, [])])
