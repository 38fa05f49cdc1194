"""The one-day and two-day games as vectors, for learning."""

import math
from typing import Any

import numpy as np

from agent_sdk.core.encoding import Encoding, Vector, shares
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.rules import State
from agent_sdk.games.adx.engine.bids import OneDayBidBundle, SimpleBidEntry, TwoDaysBidBundle
from agent_sdk.games.adx.engine.segments import USER_TYPES, USERS_A_DAY
from agent_sdk.games.adx.short.agents import OneDayAgent, TwoDaysTwoCampaignsAgent


class ShortEncoding(Encoding):
    _SCALE = 2.0  # an action of 0.5 bids an impression's worth, and may spend the budget

    def spaces(self, game: Game, seat: int) -> tuple[Any, Any]:
        from gymnasium.spaces import Box

        most_reach = max(1.0, game.settings.users * max(game.settings.reach_factors) / USERS_A_DAY)
        high = np.array([*[1] * len(USER_TYPES), 1, most_reach, 1.39], dtype=np.float32)
        return Box(np.zeros_like(high), high), Box(0, 1, (len(USER_TYPES) + 1,))

    def observe(self, agent: OneDayAgent) -> Vector:
        seen = agent._arena_observation
        campaign = seen.campaigns[-1]
        covered = [user_type in campaign.market_segment.user_types for user_type in USER_TYPES]
        rest = [campaign.start_day - 1, campaign.reach / USERS_A_DAY, campaign.budget / campaign.reach]
        return np.array([*covered, *rest], dtype=np.float32)

    def act(self, agent: OneDayAgent | TwoDaysTwoCampaignsAgent, action: Any) -> Any:
        *bids, limit = self._SCALE * shares(action, len(USER_TYPES) + 1)
        campaign = agent._arena_observation.campaigns[-1]
        entries = [
            SimpleBidEntry(user_type, bid * campaign.budget / campaign.reach, math.inf)
            for user_type, bid in zip(USER_TYPES, bids, strict=True)
            if user_type in campaign.market_segment.user_types
        ]
        if isinstance(agent, OneDayAgent):
            return OneDayBidBundle(campaign.id, limit * campaign.budget, entries)
        return TwoDaysBidBundle(campaign.start_day, campaign.id, limit * campaign.budget, entries)

    def reward(self, state: State, seat: int) -> float:
        return float(state.outcomes()["days"][-1]["seats"][seat]["profit"])
