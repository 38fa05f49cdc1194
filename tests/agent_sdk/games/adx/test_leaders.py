"""Who led each user type, from a whole record."""

import math

import pytest

from agent_sdk import MarketSegment, OneDayAgent, OneDayBidBundle, SimpleBidEntry, load_record, simulate
from agent_sdk.games.registry import restore_game
from sample_agents import Careful, NDayRandomBidder, Planner, QualitySeeker, RandomBidder


class Fixed(OneDayAgent):
    def __init__(self, bid, limit):
        self.entry = SimpleBidEntry(MarketSegment.MALE_OLD_LOW_INCOME, bid, limit)

    def get_bid_bundle(self):
        return OneDayBidBundle(self.get_campaign().id, math.inf, [self.entry])


def market(record, seat):
    return restore_game(record.game).market(record.outcomes, record.agents, seat)


def test_a_day_worked_by_hand():
    bids = {"low": (0.3, math.inf), "broke": (2, 0), "high": (0.9, 250), "middle": (0.5, math.inf)}
    agents = {name: lambda own=own: Fixed(*own) for name, own in bids.items()}
    settings = {"players": 4, "targeting": "any"}
    record = simulate("adx-one-day", agents, games=1, seed=1, settings=settings, fixed_seats=True).records[0]
    first, second = market(record, 0).sections[0].rows
    assert first[3:] == ["high (seat 2)", 0.9, 0.5, 0.3, pytest.approx(0.6)]
    assert second[2:] == ["100%", "middle (seat 3)", 0.5, 0.3, 0.3, pytest.approx(0.2)]
    assert first[2] == second[1]
    assert int(first[2].rstrip("%")) == pytest.approx(100 * 500 / 1795, abs=4)  # 250 buys 500 of its 1,795 users


@pytest.mark.parametrize(
    ("game", "field"),
    [("adx-two-day", [RandomBidder, QualitySeeker] * 5), ("adx-n-day", [Careful, NDayRandomBidder] * 5)],
)
def test_the_market_and_the_rows_agree_with_what_was_paid(game, field, tmp_path):
    simulate(game, field, games=1, seed=2, settings={"reserve": 0.1}).records[0].save(tmp_path / "game.json")
    record = load_record(str(tmp_path / "game.json"))
    stretches, rows = market(record, 0).data["market"], record.rows()
    assert len(rows) % 8 == 0
    won = [row for row in rows if row["impressions"]]
    assert won
    for row in won:
        own = [each for each in stretches if (each["day"], each["user_type"]) == (row["day"], row["user_type"])]
        prices = [each["price"] for each in own if row["seat"] in each["leaders"] and each["bid"] == row["bid"]]
        assert min(prices) - 1e-9 <= row["mean_price"] <= max(prices) + 1e-9


def test_the_planner_bids_by_the_settings():
    def first_bids(**settings):
        record = simulate("adx-two-day", [Planner], games=1, seed=1, settings={"players": 1} | settings).records[0]
        return [entry["bid"] for entry in record.actions[0][0]["bid_entries"]]

    assert max(first_bids()) == 0  # alone, it wins at any bid
    assert max(first_bids(reserve=0.5)) >= 0.5
