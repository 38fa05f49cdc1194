"""A bid stands only within its campaign, unless the game says, or was stored to mean, `any`."""

import json

import pytest

from agent_sdk import MarketSegment, OneDayBidBundle, SimpleBidEntry, TwoDaysBidBundle, load_record, simulate
from agent_sdk.referee.record import to_plain
from agent_sdk.referee.replay import verify, view_of
from sample_agents import OneDayShading, Plain, Shading

USER_TYPES = [each for each in MarketSegment if len(each.user_types) == 1]


def spoiling(campaign):
    return [SimpleBidEntry(kind, 0.05, 0) for kind in USER_TYPES if kind not in campaign.market_segment.user_types]


class OneDaySpoiler(OneDayShading):
    def get_bid_bundle(self):
        campaign = self.get_campaign()
        return OneDayBidBundle(campaign.id, 0, spoiling(campaign))


class TwoDaySpoiler(Shading):
    def get_bid_bundle(self, day):
        campaign = self.get_second_campaign() or self.get_first_campaign()
        return TwoDaysBidBundle(day, campaign.id, 0, spoiling(campaign))


class NDaySpoiler(Plain):
    def get_ad_bids(self):
        return [OneDayBidBundle(campaign.id, 0, spoiling(campaign)) for campaign in self.get_active_campaigns()]


AGENTS = {
    "adx-one-day": (OneDaySpoiler, OneDayShading),
    "adx-two-day": (TwoDaySpoiler, Shading),
    "adx-n-day": (NDaySpoiler, Plain),
}
each_game = pytest.mark.parametrize("game", AGENTS)


def play(game, **settings):
    """A record, the spoiler's view of it, and what the other seat paid on day 1."""
    agents = dict(zip(("spoiler", "buyer"), AGENTS[game], strict=True))
    record = simulate(game, agents, games=1, seed=1, settings={"players": 2} | settings).records[0]
    paid = sum(row["cost"] for row in record.rows() if row["agent"] == "buyer" and row["day"] == 1)
    return record, view_of(record, record.agents.index("spoiler")), paid


@each_game
def test_by_default_a_bid_outside_the_campaign_sets_no_price_and_is_explained(game):
    record, view, paid = play(game)
    assert (record.game.settings["targeting"], paid) == ("campaign", 0)
    story = view.tell()
    day = next(section for section in story.detail if section.title.startswith("Day 1,"))
    outside = [row["user_type"] for row in view.rows() if row["day"] == 1 and not row["counts"]]
    barred = [row[:2] for row in day.rows if row[-1] == "can't stand: outside the campaign"]
    assert barred == [[name, 0.05] for name in outside]
    (warning,) = (each for each in story.warnings if each.startswith("Day 1:"))
    assert "bid for users outside its segment" in warning


@each_game
def test_with_any_it_stands(game):
    _, view, paid = play(game, targeting="any")
    assert paid > 0
    assert "can't stand" not in str(view.tell())


@each_game
def test_a_file_that_names_no_targeting_was_played_with_any(game, tmp_path):
    record, view, _ = play(game, targeting="any")
    for stored in view, record:
        data = json.loads(json.dumps(to_plain(stored)))
        del data["game"]["settings"]["targeting"]
        (tmp_path / "old.json").write_text(json.dumps(data))
        loaded = load_record(tmp_path / "old.json")
        assert loaded.game == stored.game
    assert verify(loaded) is None
