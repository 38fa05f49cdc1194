"""What a match adds to its observations and its record when its game has states."""

from typing import Any

from agent_sdk.games.matrix.match import Match
from agent_sdk.games.matrix.outcomes import Outcomes
from agent_sdk.games.matrix.states.seen import StatesObservation


class StatesMatch(Match):
    def observe(self, seat: int) -> StatesObservation:
        seen: Any = super().observe(seat)
        is_told = seat in self._tables.informed and self.to_move()
        state = self._tables.names[self._state] if is_told else None
        return StatesObservation(seen.options, seen.game, seen.last, state)

    def outcomes(self) -> Outcomes:
        return {**super().outcomes(), "states": [state for state, _ in self._rounds]}
