"""How a game looks to a learning library."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show

Vector = NDArray[np.float32]


def shares(action: Any, count: int) -> NDArray[np.float64]:
    """An action of a box from 0 to 1, clipped to it."""
    try:
        numbers = np.asarray(action, dtype=float)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape != (count,):
        raise UsageError(f"the action is {show(action)}; it must be {count} numbers from 0 to 1")
    return numbers.clip(0, 1)


class Encoding(ABC):
    """It reads an agent object, so that an environment and a submitted agent see exactly the same."""

    @abstractmethod
    def spaces(self, game: Any, seat: int) -> tuple[Any, Any]:
        """Gymnasium's spaces of observations and of actions."""

    @abstractmethod
    def observe(self, agent: Any) -> Vector:
        """What `Game.inform` has told the agent so far, as numbers."""

    @abstractmethod
    def act(self, agent: Any, action: Any) -> Any:
        """An action of the space as what the agent would return."""

    def reward(self, state: Any, seat: int) -> float:
        """For the turn that was just played. By default the whole score comes with the last."""
        return 0.0 if state.to_move() else float(state.scores()[seat])
