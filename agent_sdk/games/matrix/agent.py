"""The class that students subclass for matrix games, and what it sees."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, SupportsIndex

from agent_sdk.core.agent import Agent, FromSeat
from agent_sdk.core.errors import UsageError

Information = Literal["actions", "payoff"]


def frozen(table: Any) -> Any:
    """Nested lists as nested tuples."""
    if not isinstance(table, list):
        return table
    return tuple(map(frozen, table)) if isinstance(table[0], list) else tuple(table)


@dataclass(frozen=True, slots=True)
class Opponent:
    options: tuple[str, ...]
    costs: tuple[float, ...]
    payoffs: Any
    """Its payoffs, indexed as yours are: your option first."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "payoffs", frozen(self.payoffs))


@dataclass(frozen=True, slots=True)
class MatrixView:
    """The game from one player's side. What the setting `information` hides is None."""

    options: tuple[str, ...]
    """The names of your options. An option's number is its place here."""
    costs: tuple[float, ...]
    players: int
    rounds: int
    information: Information
    noise: float
    payoffs: Any = None
    """Your payoffs, indexed by your option and then by each opponent's."""
    opponents: tuple[Opponent, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "payoffs", frozen(self.payoffs))

    def payoff(self, action: int, *opponent_actions: int) -> float:
        """Your payoff, before your cost, if these options are played."""
        if self.payoffs is None:
            raise UsageError("the payoffs are hidden in this game; set needs_moves = True on an agent that uses them")
        if len(opponent_actions) != self.players - 1:
            raise UsageError(f"payoff() takes one option for each of the {self.players} players, yours first")
        cell = self.payoffs[action]
        for other in opponent_actions:
            cell = cell[other]
        return float(cell)


@dataclass(frozen=True, slots=True)
class Round:
    """One round as a player saw it. Actions are options' numbers, as they were played after any noise."""

    action: int
    payoff: float
    cost: float
    opponent_actions: tuple[int, ...] | None = None
    """In the order of `game.opponents`; None where moves are hidden."""

    @property
    def opponent_action(self) -> int | None:
        """The opponent's move, or the first opponent's among several; None where moves are hidden."""
        return self.opponent_actions[0] if self.opponent_actions else None

    @property
    def net_gain(self) -> float:
        return self.payoff - self.cost


@dataclass(frozen=True, slots=True)
class MatrixObservation:
    """The game comes with the first turn only, and the last round with every later one."""

    options: tuple[str, ...]
    game: MatrixView | None = None
    last: Round | None = None


class MatrixAgent(Agent):
    """Plays a repeated matrix game. Write `get_action`, and `update` if you like."""

    needs_moves: ClassVar[bool] = False
    """Set it to True if the agent must see the table or others' moves. It is then refused where they are hidden."""

    game = FromSeat[MatrixView]("_arena_view")
    history = FromSeat[list[Round]]("_arena_history")
    """The rounds so far, oldest first."""

    _arena_view: MatrixView
    _arena_history: list[Round]
    _arena_state: str | None = None

    def _arena_upgraded(self, state: dict[str, Any]) -> dict[str, Any]:
        if "_arena_view" not in state and isinstance(state.get("game"), MatrixView):
            state["_arena_view"] = state.pop("game")
        return super()._arena_upgraded(state)

    @abstractmethod
    def get_action(self) -> SupportsIndex | str:
        """Return an option's number, from 0, or its name."""
        raise NotImplementedError

    def get_state(self) -> str | None:
        """In a game with states, this round's, if you are told it before you move. Else None."""
        return self._arena_state

    def update(self, round: Round) -> None:
        """Called after each round, which is then already in `history`."""
