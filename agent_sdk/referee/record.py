"""Records of finished games, and the part of one that a single seat may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from agent_sdk.agents.faults import Fault
from agent_sdk.core.documents.story import Story
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game, GameSpec
from agent_sdk.core.game_errors import game_code
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.seeding import Seed
from agent_sdk.games.registry import kind_named, restore_game

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RECORD_FORMAT = 1
OPPONENT = "opponent"
"""What stands for the name of another seat's agent."""


@dataclass(frozen=True)
class SeatView:
    """One seat's own side of a game. It holds no seed but the agent's."""

    game: Terms
    rules_version: int
    seat: int
    agents: list[str]
    scores: Sequence[float | None]
    """By seat. In a student's view of a game with private hands, the other seats' are null."""
    agent_seed: Seed
    actions: list[Plain]
    """The seat's action in each turn; null where it faulted or wasn't to move."""
    outcomes: Plain
    faults: list[Fault]
    format: int = RECORD_FORMAT

    @property
    def score(self) -> float:
        """The seat's own."""
        return cast(float, self.scores[self.seat])

    def without_rivals(self) -> "SeatView":
        """With neither the names nor the scores of the other seats."""
        agents = [name if at == self.seat else OPPONENT for at, name in enumerate(self.agents)]
        scores = [score if at == self.seat else None for at, score in enumerate(self.scores)]
        return replace(self, agents=agents, scores=scores)

    def tell(self) -> Story:
        kind = kind_named(self.game.kind)
        with game_code(kind):
            return kind.tell_with_actions(self.outcomes, self.actions)

    def draw(self, figure: "Figure") -> None:
        kind = kind_named(self.game.kind)
        if kind.draw is None:
            raise UsageError(f"{self.game.id} has no chart")
        with game_code(kind):
            kind.draw(self.outcomes, figure)

    def rows(self) -> list[dict[str, Any]]:
        """As `pandas.DataFrame` takes them. In AdX there is one for each day, campaign and user type."""
        kind, who = kind_named(self.game.kind), {"seat": self.seat, "agent": self.agents[self.seat]}
        with game_code(kind):
            return [who | row for row in kind.rows(self.outcomes)]

    def recall(self) -> list[Any]:
        """For each turn, the observation that the seat acted on, or None if it wasn't to move."""
        kind = kind_named(self.game.kind)
        with game_code(kind):
            return list(kind.recall(self.outcomes))


@dataclass(frozen=True)
class Record:
    """A whole game. Lists are by seat."""

    game: GameSpec
    seed: Seed
    agents: list[str]
    agent_seeds: list[Seed]
    actions: list[list[Plain]]
    """By turn, then by seat; null where the seat faulted or wasn't to move."""
    outcomes: Plain
    scores: list[float]
    faults: list[Fault]
    own_seat: int | None = None
    """The seat that a replay tells unless it is asked for another."""
    format: int = RECORD_FORMAT

    def rows(self) -> list[dict[str, Any]]:
        """Every seat's, as `pandas.DataFrame` takes them. In AdX each is one day, campaign and user type."""
        game = restore_game(self.game)
        return [row for seat in range(game.players) for row in seat_view(game, self, seat).rows()]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the record as JSON, for `arena replay`."""
        save_record(self, Path(path))


def save_record(record: Record | SeatView, path: Path) -> None:
    path.write_bytes(adapter(type(record)).dump_json(record))


def to_plain(value: Any) -> Plain:
    return adapter(type(value)).dump_python(value, mode="json")


def seat_view(game: Game, record: Record, seat: int) -> SeatView:
    with game_code(type(game)):
        outcomes = game.view(record.outcomes, seat)
    return SeatView(
        game=game.terms,
        rules_version=record.game.rules_version,
        seat=seat,
        agents=record.agents,
        scores=record.scores,
        agent_seed=record.agent_seeds[seat],
        actions=[turn[seat] for turn in record.actions],
        outcomes=outcomes,
        faults=[fault for fault in record.faults if fault.seat == seat],
    )
