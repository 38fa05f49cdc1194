"""Entries that can never stand are left out of a record."""

import math
import random
from dataclasses import replace

from agent_sdk import MarketSegment, OneDayAgent, OneDayBidBundle, SimpleBidEntry
from agent_sdk.games.adx.engine import bids
from agent_sdk.games.registry import named_game
from agent_sdk.referee.record import seat_view
from agent_sdk.referee.replay import retry, verify
from agent_sdk.referee.turns import play_local


class Wordy(OneDayAgent):
    def get_bid_bundle(self):
        draw = self.rng.choice
        entries = [
            SimpleBidEntry(draw(list(MarketSegment)), draw([0.5, 1, self.rng.random()]), draw([5, 50, math.inf]))
            for _ in range(draw([9, 30, 256]))
        ]
        return OneDayBidBundle(self.get_campaign().id, 900, entries)


def test_a_record_keeps_at_most_one_entry_for_each_user_type_and_nothing_else_changes(monkeypatch):
    for seed in range(20):
        chance = random.Random(seed)
        scope, targeting = chance.choice(["entry", "user-type"]), chance.choice(["any", "campaign"])
        game = named_game("adx-one-day", {"players": 4, "limit_scope": scope, "targeting": targeting})
        arguments = game, f"{seed:x}", [f"{seed:x}{seat}" for seat in range(4)], [Wordy] * 4, list("abcd")
        short = play_local(*arguments)
        with monkeypatch.context() as as_released:
            as_released.setattr(bids, "_standing", list)
            whole = play_local(*arguments)
        assert min(len(action["bid_entries"]) for action in whole.actions[0]) > 8
        assert max(len(action["bid_entries"]) for action in short.actions[0]) <= 8
        assert replace(whole, actions=short.actions) == short
        assert verify(whole) is None
        (turn,) = retry(seat_view(game, whole, 0), Wordy)
        assert turn.action == turn.recorded
