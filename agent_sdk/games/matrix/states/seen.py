"""What a `MatrixAgent` sees beyond the usual, in a game with states."""

from dataclasses import dataclass, field

from agent_sdk.games.matrix.agent import MatrixObservation, MatrixView, Round


@dataclass(frozen=True, slots=True)
class StatesView(MatrixView):
    """Its own `payoffs`, and its opponents', are the averages over the states."""

    chances: dict[str, float] = field(default_factory=dict)
    tables: dict[str, MatrixView] = field(default_factory=dict)
    """The game in each state, by the state's name."""
    informed: tuple[bool, ...] = ()
    """Who is told the state before moving: you, and then each opponent."""


@dataclass(frozen=True, slots=True)
class StateRound(Round):
    state: str = ""
    """Everyone learns it afterwards."""


@dataclass(frozen=True, slots=True)
class StatesObservation(MatrixObservation):
    game: StatesView | None = None
    last: StateRound | None = None
    state: str | None = None
    """That of the round to come, for a player who is told it."""
