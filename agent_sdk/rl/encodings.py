"""Observations as vectors and vectors as actions, for each game that has an environment."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show
from agent_sdk.games.adx.market.bids import OneDayBidBundle, SimpleBidEntry, TwoDaysBidBundle
from agent_sdk.games.adx.market.segments import USER_TYPES, USERS_A_DAY
from agent_sdk.games.adx.short.agents import OneDayAgent, TwoDaysTwoCampaignsAgent
from agent_sdk.games.adx.short.game import TwoDayGame
from agent_sdk.games.matrix.agent import MatrixAgent
from agent_sdk.games.matrix.game import MatrixGame
from agent_sdk.referee.table import Table

Vector = NDArray[np.float32]


class Encoding(ABC):
    """It reads an agent object, so that an environment and a submitted agent see exactly the same."""

    @abstractmethod
    def spaces(self, game: Any, seat: int) -> tuple[Any, Any]:
        """Gymnasium's spaces of observations and of actions."""

    @abstractmethod
    def observe(self, agent: Any) -> Vector: ...

    @abstractmethod
    def act(self, agent: Any, action: Any) -> Any: ...

    @abstractmethod
    def follow(self, agent: Any, table: Table, seat: int) -> float:
        """Bring the agent up to date after a turn, and return the turn's reward."""


class _AdxEncoding(Encoding):
    _SCALE = 2.0  # an action of 0.5 bids an impression's worth, and may spend the budget

    def spaces(self, game: TwoDayGame, seat: int) -> tuple[Any, Any]:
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
        try:
            numbers = np.asarray(action, dtype=float)
        except (TypeError, ValueError):
            numbers = np.empty(0)
        if numbers.shape != (len(USER_TYPES) + 1,):
            raise UsageError(f"the action is {show(action)}; it must be {len(USER_TYPES) + 1} numbers from 0 to 1")
        *bids, limit = self._SCALE * np.clip(numbers, 0, 1)
        campaign = agent._arena_observation.campaigns[-1]
        entries = [
            SimpleBidEntry(user_type, bid * campaign.budget / campaign.reach, math.inf)
            for user_type, bid in zip(USER_TYPES, bids, strict=True)
            if user_type in campaign.market_segment.user_types
        ]
        if isinstance(agent, OneDayAgent):
            return OneDayBidBundle(campaign.id, limit * campaign.budget, entries)
        return TwoDaysBidBundle(campaign.start_day, campaign.id, limit * campaign.budget, entries)

    def follow(self, agent: OneDayAgent, table: Table, seat: int) -> float:
        agent._arena_begin(table.last_observations()[seat])
        return float(table.outcomes()["days"][-1]["seats"][seat]["profit"])


class _MatrixEncoding(Encoding):
    def spaces(self, game: MatrixGame, seat: int) -> tuple[Any, Any]:
        from gymnasium.spaces import Box, Discrete

        counts = [len(options) for options in game.table.options]
        flags = sum(counts) if game.settings.information == "actions" else counts[seat]
        most = 1 + 1.001 * np.abs(game.table.net_gains[seat]).max()
        low, high = np.array([[*[0] * flags, -most, 0], [*[1] * flags, most, 1]], dtype=np.float32)
        return Box(low, high), Discrete(counts[seat])

    def observe(self, agent: MatrixAgent) -> Vector:
        game, history = agent.game, agent._arena_history
        counts = [len(game.options), *(len(opponent.options) for opponent in game.opponents or ())]
        vector = np.zeros(sum(counts) + 2, dtype=np.float32)
        if history:
            last, start = history[-1], 0
            for move, count in zip((last.action, *(last.opponent_actions or ())), counts, strict=True):
                vector[start + move] = 1
                start += count
            vector[-2:] = last.net_gain, len(history) / game.rounds
        return vector

    def act(self, agent: MatrixAgent, action: Any) -> Any:
        return action.item() if isinstance(action, np.ndarray) and action.size == 1 else action

    def follow(self, agent: MatrixAgent, table: Table, seat: int) -> float:
        agent._arena_end(table.last_observations()[seat])
        return agent.history[-1].net_gain


def encoding_for(agent: type[Agent]) -> Encoding:
    if issubclass(agent, OneDayAgent | TwoDaysTwoCampaignsAgent):
        return _AdxEncoding()
    if issubclass(agent, MatrixAgent):
        return _MatrixEncoding()
    raise UsageError("only the one-day, the two-day and the matrix games have environments")
