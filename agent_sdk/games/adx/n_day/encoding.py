"""The N-day game as vectors, for learning. Campaigns and offers fill rows, in the order of the observation."""

import math
from typing import Any

import numpy as np

from agent_sdk.core.encoding import Encoding, Vector, shares
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.rules import State
from agent_sdk.games.adx.engine.bids import OneDayBidBundle, SimpleBidEntry
from agent_sdk.games.adx.engine.campaigns import Campaign
from agent_sdk.games.adx.engine.segments import USER_TYPES, USERS_A_DAY
from agent_sdk.games.adx.n_day.agent import NDayAction, NDaysNCampaignsAgent
from agent_sdk.games.adx.n_day.state import LENGTHS, OFFERS_A_DAY

_LONGEST = max(LENGTHS)
HELD = OFFERS_A_DAY * _LONGEST + 1  # every offer of three days, and a free campaign
_SCALE = 2.0
_MOST_QUALITY = 1.39
_MOST_WORTH = _MOST_QUALITY / 0.1  # a budget is at most the winner's quality times the reach, over the lowest weight
_ROW_LENGTH = len(USER_TYPES) + 4


class NDayEncoding(Encoding):
    def spaces(self, game: Game, seat: int) -> tuple[Any, Any]:
        from gymnasium.spaces import Box

        most_reach = max(1.0, _LONGEST * game.settings.users * max(game.settings.reach_factors) / USERS_A_DAY)
        row = [*[1] * len(USER_TYPES), most_reach, _MOST_WORTH, 1, 1]
        high = np.array([1, _MOST_QUALITY, *row * (HELD + OFFERS_A_DAY)], dtype=np.float32)
        return Box(np.zeros_like(high), high), Box(0, 1, (2 * HELD + OFFERS_A_DAY,))

    def observe(self, agent: NDaysNCampaignsAgent) -> Vector:
        seen = agent._arena_observation

        def row(campaign: Campaign) -> list[float]:
            return [
                *(user_type in campaign.market_segment.user_types for user_type in USER_TYPES),
                campaign.reach / USERS_A_DAY,
                campaign.budget / campaign.reach,
                max(0.0, 1 - agent.get_cumulative_reach(campaign) / campaign.reach),
                (campaign.end_day - max(seen.day, campaign.start_day) + 1) / _LONGEST,
            ]

        rows = np.zeros((HELD + OFFERS_A_DAY, _ROW_LENGTH))
        for at, campaign in (*enumerate(seen.campaigns), *enumerate(seen.offers, HELD)):
            rows[at] = row(campaign)
        return np.array([(seen.day - 1) / seen.days, seen.quality, *rows.flat], dtype=np.float32)

    def act(self, agent: NDaysNCampaignsAgent, action: Any) -> NDayAction:
        seen, numbers = agent._arena_observation, shares(action, 2 * HELD + OFFERS_A_DAY)
        bundles = []
        for campaign, (bid, limit) in zip(seen.campaigns, _SCALE * numbers[: 2 * HELD].reshape(-1, 2), strict=False):
            entry = SimpleBidEntry(campaign.market_segment, bid * campaign.budget / campaign.reach, math.inf)
            bundles.append(OneDayBidBundle(campaign.id, limit * campaign.budget, [entry]))
        offers = zip(seen.offers, numbers[2 * HELD :], strict=False)
        bids = {each: agent.clip_campaign_bid(each, share * each.reach) for each, share in offers if not share < 0.1}
        return NDayAction(bundles, bids)

    def reward(self, state: State, seat: int) -> float:
        *_, before, after = [0.0, *(day["seats"][seat]["profit"] for day in state.outcomes()["days"][-2:])]
        return float(after - before)
