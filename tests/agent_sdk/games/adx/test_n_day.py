"""The N-day game, worked by hand from the rules."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_sdk import NDaysNCampaignsAgent, OneDayBidBundle, SimpleBidEntry, simulate
from agent_sdk.games.adx.n_day.campaign_auction import award
from agent_sdk.games.registry import named_game
from agent_sdk.referee.turns import play_local
from agent_sdk.tournament.dealing import Fixture
from sample_agents import Careful, NDayRandomBidder, Plain


def curve(impressions, reach):
    return 2 / 4.08577 * (math.atan(4.08577 * impressions / reach - 3.08577) - math.atan(-3.08577))


def play(agents, seed="a", **chosen):
    game = named_game("adx-n-day", {"players": len(agents)} | chosen)
    record = play_local(
        game, seed, Fixture(0, seed, tuple(range(len(agents))), seed).agent_seeds(), agents, ["x"] * len(agents)
    )
    return record, [game.view(record.outcomes, seat) for seat in range(len(agents))]


class Idle(NDaysNCampaignsAgent):
    def get_ad_bids(self):
        return []

    def get_campaign_bids(self, campaigns):
        return {}


class HalfServer(Idle):
    """Alone at a reserve of $0.25, it buys half of each campaign's reach on its first day, and nothing later."""

    def get_ad_bids(self):
        return [
            OneDayBidBundle(each.id, each.reach // 2 * 0.25, [SimpleBidEntry(each.market_segment, 1, math.inf)])
            for each in self.get_active_campaigns()
            if each.start_day == self.get_current_day()
        ]


@pytest.mark.parametrize(
    ("bids", "qualities", "expected"),
    [
        ({0: 300, 1: 500, 2: 900}, [1, 1, 1], (0, 500)),
        # Effective bids 600 and 400: the higher bid wins on quality, and gets 1.25 x 600.
        ({0: 300, 1: 500}, [0.5, 1.25, 1], (1, 750)),
        # A lone bidder: the three lowest qualities average 0.5, so it gets 1.2 x 1000 / 0.5.
        ({3: 200}, [0.2, 0.5, 0.8, 1.2], (3, 2400)),
        # Quality near 0 counts as 0.1: effective bids 1000 and 2000, and a budget of 0.1 x 2000.
        ({0: 100, 1: 1000}, [0.001, 0.5, 1], (0, 200)),
        ({0: 100}, [0, 0, 0.03], (0, 1000)),
        # Bids out of range neither win nor set the price.
        ({0: 99.9, 1: 400, 2: 1000.1}, [1, 1, 1], (1, 1000)),
        ({0: 5}, [1, 1, 1], None),
        ({}, [1, 1, 1], None),
    ],
)
def test_the_reverse_auction_for_a_reach_of_1000(bids, qualities, expected):
    assert award(1000, bids, qualities, 0.5) == pytest.approx(expected)


def test_a_tie_is_split_evenly_and_pays_the_tied_bid():
    outcomes = Counter(award(1000, {0: 400, 1: 200, 2: 900}, [1, 0.5, 1], draw / 100) for draw in range(100))
    assert outcomes == {(0, 400): 50, (1, 200): 50}


@pytest.mark.parametrize("seed", "abcdef")
def test_settlement_and_quality_of_an_agent_that_serves_half(seed):
    record, (view,) = play([HalfServer], seed, days=1, reserve=0.25)
    reach = view["days"][0]["campaigns"][0]["campaign"]["reach"]
    score = curve(reach // 2, reach)
    assert score == pytest.approx(0.22078, abs=0.01)
    assert record.scores[0] == pytest.approx(score * reach - reach // 2 * 0.25)
    assert view["days"][0]["quality"] == pytest.approx(0.5 + score / 2)


def test_quality_moves_halfway_to_the_mean_of_the_campaigns_that_end():
    class Greedy(HalfServer):
        def get_campaign_bids(self, campaigns):
            return {each: each.reach for each in campaigns}

    _, (view,) = play([Greedy], reserve=0.25)
    quality, bought, days_with_several = 1.0, Counter(), 0
    for day in view["days"]:
        bought.update({each["campaign"]["id"]: each["impressions"] for each in day["campaigns"]})
        ended = [each["campaign"] for each in day["campaigns"] if each["campaign"]["end_day"] == day["day"]]
        # Alone at the table, the lowest qualities are its own, so it gets max(q, 0.1) x reach / max(q, 0.1).
        assert [bid["budget"] for bid in day["campaign_bids"]] == pytest.approx([o["reach"] for o in day["offers"]])
        if ended:
            quality = quality / 2 + sum(curve(bought[each["id"]], each["reach"]) for each in ended) / len(ended) / 2
        days_with_several += len(ended) > 1
        assert day["quality"] == pytest.approx(quality)
    assert days_with_several


def test_a_bid_is_judged_by_the_quality_that_the_agent_knew():
    class Asking(Idle):
        def get_campaign_bids(self, campaigns):
            return {each: 0.5 * each.reach for each in campaigns}

    _, views = play([Asking, Idle, Idle, Idle])
    known, changed = [1.0] * 4, 0
    for days in zip(*(view["days"] for view in views), strict=True):
        share = max(known[0], 0.1) / max(sum(sorted(known)[:3]) / 3, 0.1)
        budgets = [bid["budget"] for bid in days[0]["campaign_bids"]]
        assert budgets == pytest.approx([share * offer["reach"] for offer in days[0]["offers"]])
        changed += share != 1
        known = [day["quality"] for day in days]
    assert changed


def test_free_campaigns_come_with_the_quality_as_their_chance():
    expected = got = 0
    for seed in range(30):
        for view in play([Idle] * 10, str(seed), users=100, days=4)[1]:
            for yesterday, today in zip(view["days"], view["days"][1:], strict=False):
                expected += yesterday["quality"]
                got += sum(each["campaign"]["start_day"] == today["day"] for each in today["campaigns"])
    assert abs(got - expected) < 4 * math.sqrt(900 / 4)
    assert expected < 700


def test_one_invalid_bundle_costs_only_its_campaign():
    class OneBad(Idle):
        def get_campaign_bids(self, campaigns):
            return {each: each.reach for each in campaigns}

        def get_ad_bids(self):
            bids = [math.nan] + [1] * 20
            return [
                OneDayBidBundle(each.id, 1e6, [SimpleBidEntry(each.market_segment, bid, 1e6)])
                for each, bid in zip(self.get_active_campaigns(), bids, strict=False)
            ]

    record, (view,) = play([OneBad], days=5)
    busy = [day for day in view["days"] if len(day["campaigns"]) > 1]
    assert busy
    assert all([bool(each["bids"]) for each in day["campaigns"]][:2] == [False, True] for day in busy)
    assert {(fault.kind, fault.where.split(":")[0]) for fault in record.faults} == {("invalid", "test_n_day.py")}


def test_a_campaign_bid_out_of_range_is_a_warning_and_no_fault():
    class TooLow(Idle):
        def get_campaign_bids(self, campaigns):
            assert all(self.clip_campaign_bid(each, 0) == each.reach / 10 for each in campaigns)
            assert all(self.clip_campaign_bid(each, math.inf) == each.reach for each in campaigns)
            return dict.fromkeys(campaigns, 1)

    record, (view,) = play([TooLow])
    assert not record.faults
    assert {bid["result"] for day in view["days"] for bid in day["campaign_bids"]} == {"dropped"}
    assert "was dropped" in named_game("adx-n-day").tell(view).warnings[0]


@pytest.mark.parametrize(
    ("method", "value", "cause"),
    [
        ("get_ad_bids", None, "get_ad_bids returned None"),
        ("get_ad_bids", [3], "must return a OneDayBidBundle"),
        ("get_ad_bids", [OneDayBidBundle(1001, 1, [])] * 2, "has 2 bundles"),
        ("get_campaign_bids", [1], "must return a dict"),
        ("get_campaign_bids", {5: 1}, "not on offer"),
    ],
)
def test_bad_returns(method, value, cause):
    record, _ = play([type("Bad", (Idle,), {method: lambda *_: value})], days=1)
    assert cause in record.faults[0].message


def test_an_agent_s_own_figures_match_the_game_s():
    seen = []

    class Watching(Plain):
        def get_ad_bids(self):
            totals = [(self.get_cumulative_reach(c), self.get_cumulative_cost(c)) for c in self.get_active_campaigns()]
            reports = self.get_day_reports(self.get_current_day() - 1)
            seen.append((self.get_quality_score(), self.get_cumulative_profit(), [r.cost for r in reports], totals))
            return super().get_ad_bids()

    _, (view, *_) = play([Watching, Plain, Plain])
    for number, (quality, profit, costs, totals) in enumerate(seen[1:], 1):
        yesterday, past = view["days"][number - 1], [r for day in view["days"][:number] for r in day["campaigns"]]
        assert (quality, profit) == (yesterday["quality"], yesterday["profit"])
        assert costs == [each["cost"] for each in yesterday["campaigns"]]
        for today, total in zip(view["days"][number]["campaigns"], totals, strict=True):
            own = [each for each in past if each["campaign"]["id"] == today["campaign"]["id"]]
            assert total == (sum(each["impressions"] for each in own), sum(each["cost"] for each in own))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([Plain, Careful, NDayRandomBidder, Idle]), min_size=1, max_size=6), st.integers(1, 10))
def test_costs_add_up_and_every_campaign_is_settled_once(agents, days):
    record, views = play(agents, repr((len(agents), days)), days=days, users=2000)
    owners = Counter()
    for view, score in zip(views, record.scores, strict=True):
        results = [(day["day"], each) for day in view["days"] for each in day["campaigns"]]
        charged = sum(bid["cost"] for _, each in results for bid in each["bids"])
        assert sum(each["cost"] for _, each in results) == pytest.approx(charged)
        assert sum(each["revenue"] for _, each in results) - charged == pytest.approx(score, abs=1e-6)
        campaigns = {each["campaign"]["id"]: each["campaign"] for _, each in results}
        owners.update(list(campaigns))
        for key, campaign in campaigns.items():
            own = [(day, each) for day, each in results if each["campaign"]["id"] == key]
            assert [day for day, _ in own] == list(range(campaign["start_day"], campaign["end_day"] + 1))
            assert [day for day, each in own if each["quality"] is not None] == [campaign["end_day"]]
        for day in view["days"]:
            for bid in day["campaign_bids"]:
                assert (bid["campaign_id"] in campaigns) == (bid["result"] == "won")
                assert bid["result"] != "won" or campaigns[bid["campaign_id"]]["start_day"] == day["day"] + 1
    assert set(owners.values()) == {1}


def test_one_agent_s_choices_shift_nobody_s_offers():
    offers = [[day["offers"] for day in play(agents)[1][1]["days"]] for agents in ([Idle, Plain], [Careful, Plain])]
    assert offers[0] == offers[1]


def test_careful_beats_plain_agents_by_more_than_the_margin():
    first, second, *_ = simulate("adx-n-day", [Careful] + [Plain] * 9, games=100, seed=7, keep_records=False).standings
    assert first.name == "careful"
    assert first.mean - second.mean > first.margin
