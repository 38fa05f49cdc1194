"""What is kept of a game while it is played, and what its record stores."""

from collections.abc import Sequence
from typing import Any

from agent_sdk.core.documents.seat_history import SeatHistory
from agent_sdk.core.errors import GameError
from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.rules import Rules, State


class Transcript:
    """Keeps and copies nothing. It suits a game that has its own `outcomes`, and whose observations are frozen."""

    def __init__(self, rules: Rules, state: State) -> None:
        self._rules = rules
        self._state = state

    def add_turn(self, observations: dict[int, Any]) -> dict[int, Any]:
        """Take the observations of the seats that are to move, and return those to hand to their agents."""
        return observations

    def ending(self, seat: int) -> Any:
        """The observation to hand to a seat's agent once the game is over."""
        return self._state.observe(seat)

    def outcomes(self, actions: Sequence[Sequence[Plain]], scores: Sequence[float]) -> Plain:
        return self._state.outcomes()


class FullTranscript(Transcript):
    """Keeps every observation as plain data. Agents get copies, as they would over a wire."""

    def __init__(self, rules: Rules, state: State) -> None:
        super().__init__(rules, state)
        self._turns: list[dict[int, Plain]] = []

    def add_turn(self, observations: dict[int, Any]) -> dict[int, Any]:
        turn = {seat: self._rules.dump_observation(observation) for seat, observation in observations.items()}
        if None in turn.values():
            raise GameError("observe returned None; is a `return` missing?")
        self._turns.append(turn)
        return {seat: self._rules.load_observation(data) for seat, data in turn.items()}

    def ending(self, seat: int) -> Any:
        return self._rules.load_observation(self._plain_ending(seat))

    def _plain_ending(self, seat: int) -> Plain:
        return self._rules.dump_observation(self._state.observe(seat))

    def outcomes(self, actions: Sequence[Sequence[Plain]], scores: Sequence[float]) -> Plain:
        own = self._state.outcomes()
        if own is not None:
            return own
        shown = [
            SeatHistory(
                observations=[turn.get(seat) for turn in self._turns],
                actions=[row[seat] for row in actions],
                last=self._plain_ending(seat),
                score=score,
            )
            for seat, score in enumerate(scores)
        ]
        return {"shown": shown}
