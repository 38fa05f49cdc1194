"""The market of many games, and the price that beat a bid, on days worked by hand."""

import json
import math

import pytest

from agent_sdk import MarketSegment, OneDayAgent, OneDayBidBundle, SimpleBidEntry, load_record, simulate
from agent_sdk.games import PastGame
from agent_sdk.games.adx.engine.auction import Order, play_day
from agent_sdk.games.adx.engine.segments import USER_TYPES
from agent_sdk.games.adx.outbid import find_outbid
from agent_sdk.games.adx.replaying import PastDay
from agent_sdk.games.conformance.traces import among_bots
from agent_sdk.games.registry import named_game, restore_game
from agent_sdk.referee.record import seat_view, to_plain
from agent_sdk.referee.replay import view_of

KIND = MarketSegment.MALE_OLD_LOW_INCOME


def bid(amount, prices=(), stopped=None, at=None):
    return {"user_type": KIND.name, "bid": amount, "stopped": stopped, "stopped_at": at, "prices": list(prices)}


def outbid(amount):
    return bid(amount, stopped="outbid", at=0.0)


def game_with(*bids, users=100):
    seats = [{"campaign": {"id": seat}, "bids": [own] if own else []} for seat, own in enumerate(bids)]
    return {"days": [{"day": 1, "users": [users] * len(USER_TYPES), "seats": seats}]}


def market(*games, **settings):
    """The prices by part of the day, and the wins by bid."""
    rows = named_game("adx-one-day", {"players": 4} | settings).market_rows(iter(games))
    prices = {(row["start"], row["end"]): row for row in rows["prices"] if row["user_type"] == KIND.name}
    return prices, {
        row["bid"]: (row["share"], row["mean_price"]) for row in rows["wins"] if row["user_type"] == KIND.name
    }


# 0.9 pays 0.5 for 40% of the day. Then 0.5 pays 0.3. The fourth seat has no bid.
HANDOVER = game_with(bid(0.9, [[0, 0.4, 0.5]], "day-limit", 0.4), bid(0.5, [[0.4, 1, 0.3]]), outbid(0.3), None)


def test_prices_over_the_day():
    prices, _ = market(HANDOVER)
    whole = prices[0, 1]
    assert [whole[key] for key in ("sold", "p10", "p25", "median", "p75", "p90")] == [1, 0.3, 0.3, 0.3, 0.5, 0.5]
    tenths = [row for part, row in prices.items() if part != (0, 1)]
    assert [row["median"] for row in tenths] == [0.5] * 4 + [0.3] * 6
    assert [row["to_beat"] for row in tenths] == [0.9] * 4 + [0.5] * 6


def test_what_a_bid_would_have_won():
    """Three seats of four face the leader, and the leader faces the second. So the bid to beat is 0.9 for 30% of the
    users, 0.5 for 10% + 45%, and 0.3 for 15%."""
    _, wins = market(HANDOVER)
    assert wins[0.25] == (0, None)
    assert wins[0.3] == (0.075, 0.3)  # a tie wins half
    assert wins[0.45] == (0.15, 0.3)
    assert wins[0.55] == (0.7, round((0.15 * 0.3 + 0.55 * 0.5) / 0.7, 4))
    assert wins[0.95] == (1, 0.59)


def test_a_tie_of_two_is_shared_three_ways_by_a_newcomer():
    tie = game_with(bid(1.0, [[0, 1, 1.0]]), bid(1.0, [[0, 1, 1.0]]), None, None)
    assert market(tie)[1][1.0][0] == round((1 / 3 + 1 / 2) / 2, 4)


def test_games_count_by_their_users_and_unsold_users_go_for_the_reserve():
    prices, wins = market(HANDOVER, game_with(*[None] * 4, users=300), reserve=0.2)
    assert (prices[0, 1]["sold"], prices[0, 1]["median"], prices[0, 1]["to_beat"]) == (0.25, 0.3, 0.2)
    assert (wins[0.15], wins[0.2]) == ((0, None), (0.75, 0.2))


def test_a_type_that_nobody_bought_has_no_price():
    prices, wins = market(game_with(*[None] * 4))
    assert (prices[0, 1]["sold"], prices[0, 1]["median"], wins[0]) == (0, None, (1, 0))


@pytest.mark.parametrize(("name", "days"), [("adx-two-day", {1, 2}), ("adx-n-day", {None})])
def test_the_median_price_agrees_with_what_was_paid(name, days):
    """The records' own prices, each repeated for the impressions won at it, are the independent answer."""
    records = [among_bots(named_game(name), f"{seed:032}").record for seed in range(10)]
    rows = restore_game(records[0].game).market_rows(record.outcomes for record in records)
    assert {row["day"] for row in rows["prices"]} == days
    day = max(days)
    paid = []
    for today in (each for record in records for each in record.outcomes["days"] if day in (None, each["day"])):
        orders = [order for seat in today["seats"] for order in seat.get("campaigns", [seat])]
        for own in (each for order in orders for each in order["bids"] if each["user_type"] == KIND.name):
            length = sum(end - start for start, end, _ in own["prices"])
            for start, end, price in own["prices"]:
                paid += [price] * round(own["impressions"] * (end - start) / length)
    paid.sort()
    whole = next(row for row in rows["prices"] if (row["day"], row["user_type"]) == (day, KIND.name))
    assert paid[len(paid) * 48 // 100] - 1e-4 <= whole["median"] <= paid[len(paid) * 52 // 100] + 1e-4


class Fixed(OneDayAgent):
    def __init__(self, bid, limit=math.inf):
        self.entry = SimpleBidEntry(KIND, bid, limit)

    def get_bid_bundle(self):
        return OneDayBidBundle(self.get_campaign().id, math.inf, [self.entry])


def played(*bids):
    agents = {f"seat {seat}": lambda own=own: Fixed(*own) for seat, own in enumerate(bids)}
    settings = {"players": len(bids), "targeting": "any"}
    return simulate("adx-one-day", agents, games=1, seed=1, settings=settings, fixed_seats=True).records[0]


def test_a_replay_shows_that_a_new_bid_makes_the_leader_reach_its_limit_sooner():
    """The leader pays 0.2 and never spends its 400. Against a new bid of 0.5, that buys it only 800 users."""
    record = played((0.9, 400), (0.2,), (0,))
    game, users = restore_game(record.game), record.outcomes["days"][0]["users"][USER_TYPES.index(KIND)]
    games = [game.replay_for_market(PastGame(record.seed, record.actions, record.outcomes, seat)) for seat in range(3)]
    wins = {row["bid"]: row for row in game.market_rows(games)["wins"] if row["user_type"] == KIND.name}
    assert wins[0.5]["share"] == pytest.approx((1 + 2 * (users - 800) / users) / 3, abs=1e-4)
    assert (wins[0.95]["share"], wins[0.95]["mean_price"]) == (1, round((0.2 + 2 * 0.9) / 3, 4))


@pytest.mark.parametrize("name", ["adx-two-day", "adx-n-day"])
def test_a_newcomer_gets_what_the_whole_day_would_give_it(name):
    """The replay leaves out rivals that can't matter, and bids that must fare alike. That changes only ties' luck."""
    game = named_game(name)
    record, bids = among_bots(game, "7" * 32).record, [0.05, 0.33, 0.61, 0.83, 1.22, 3, 10]
    day = record.outcomes["days"][1]
    orders = game._as_handed_in(day, record.actions[1])
    past = PastDay(orders, game.settings, record.seed, 2)
    assert past.with_bundle(0, orders[0].bundle)["bids"] == next(iter(game._orders(day)))[1]["bids"]
    for kind, segment in enumerate(USER_TYPES):
        for amount, (won, _) in zip(bids, past.newcomer(3, kind, bids), strict=True):
            entry = {"market_segment": segment.name, "bid": amount, "spending_limit": None}
            new = Order(3, segment.name, {"day_limit": None, "bid_entries": [entry]})
            whole = play_day([new, *(it for it in orders if it.agent != 3)], game.settings, record.seed, 2)[1][0]
            assert won == pytest.approx(whole["impressions"], abs=0.03 * day["users"][kind])


def fate(view):
    return next(row[-1] for row in view.tell().detail[0].rows if row[0].startswith(KIND.name))


def test_the_explanation_gives_the_price_that_beat_each_seat():
    record = played((0.3,), (2, 0), (0.9, 250), (0.5,))  # the bid of 2 can't pay for one user, so it beat nobody
    handover = record.outcomes["days"][0]["seats"][2]["bids"][0]["stopped_at"]
    assert [fate(view_of(record, seat)) for seat in (0, 2, 3)] == [
        "outbid all day at $0.90 falling to $0.50",
        f"entry limit at {handover:.0%} of the day",
        f"outbid until {handover:.0%} at $0.90, then won to the end",
    ]
    rows = [row for row in record.rows() if row["bid"] is not None]
    assert [(row["outbid_highest"], row["outbid_lowest"]) for row in rows] == [
        (0.9, 0.5),
        (None, None),
        (None, None),
        (0.9, 0.9),
    ]


def test_a_price_is_told_apart_from_the_bid_that_it_beat():
    assert fate(view_of(played((0.7,), (0.7001,)), 0)) == "outbid all day at $0.7001"


def test_a_bid_that_was_withdrawn_before_it_won_anything():
    assert fate(view_of(played((0.5, 0), (0.9, 250), (0.3,)), 0)).startswith("outbid at $0.90, then entry limit at ")


def test_a_seat_may_beat_itself_with_another_campaign():
    orders = [
        (0, {"campaign": {"id": 1}, "bids": [outbid(0.3)]}),
        (0, {"campaign": {"id": 2}, "bids": [bid(0.8, [[0, 1, 0]])]}),
    ]
    assert list(find_outbid([orders], 0)) == [
        {"day": 1, "campaign": 1, "user_type": KIND.name, "highest": 0.8, "lowest": 0.8, "own": True}
    ]


@pytest.mark.parametrize("name", ["adx-one-day", "adx-two-day", "adx-n-day"])
def test_no_bid_is_outbid_without_a_price_and_no_agent_is_told_it(name):
    game = named_game(name)
    trace = among_bots(game, "ab" * 16)
    fates, unpaid = [], 0
    for seat in range(game.players):
        view = seat_view(game, trace.record, seat)
        fates += [row[-1] for part in view.tell().detail for row in part.rows if str(row[-1]).startswith("outbid")]
        told = json.dumps([trace.seen[seat], [game.dump_observation(each) for each in view.recall()]])
        for price in (each["highest"] for each in view.outcomes["outbid"] if not each["own"]):
            unpaid += len(repr(price)) > 12 and repr(price) not in told
        assert "highest" not in told
    assert unpaid  # the view does tell more than the observations did
    assert fates
    assert all(" at $" in each for each in fates)


def test_a_view_from_an_earlier_release_is_told_without_the_price(tmp_path):
    view = to_plain(view_of(played((0.3,), (0.9,)), 0))
    del view["outcomes"]["outbid"]
    (tmp_path / "old.json").write_text(json.dumps(view))
    assert fate(load_record(tmp_path / "old.json")) == "outbid all day"
