"""A matrix game as vectors, for learning."""

from typing import Any

import numpy as np

from agent_sdk.core.encoding import Encoding, Vector
from agent_sdk.core.protocol.rules import State
from agent_sdk.games.matrix.agent import MatrixAgent


class MatrixEncoding(Encoding):
    def spaces(self, game: Any, seat: int) -> tuple[Any, Any]:
        from gymnasium.spaces import Box, Discrete

        counts = [len(options) for options in game.table.options]
        flags = sum(counts) if game.settings.information == "actions" else counts[seat]
        most = 1 + 1.001 * np.abs(game.table.net_gains[seat]).max()
        low, high = np.array([[*[0] * flags, -most, 0], [*[1] * flags, most, 1]], dtype=np.float32)
        return Box(low, high), Discrete(counts[seat])

    def observe(self, agent: MatrixAgent) -> Vector:
        game, history = agent._arena_view, agent._arena_history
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

    def reward(self, state: State, seat: int) -> float:
        return float(state.observe(seat).last.net_gain)
