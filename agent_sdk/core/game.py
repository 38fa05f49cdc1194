"""A game: its rules, its binding to agents and its presentation. `docs/reference/games.md` is the manual."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.binding import Binding, Terms
from agent_sdk.core.protocol.presentation import Presentation
from agent_sdk.core.protocol.rules import Rules


@dataclass(frozen=True)
class GameSpec:
    """All that it takes to set a game up again. It may hold what players must not see."""

    kind: str
    id: str
    rules_version: int
    settings: dict[str, Plain]
    definition: Plain = None


class Game(Binding, Presentation, Rules):
    """A game with its settings. It adds to its three parts how it is named and set up again."""

    kind: ClassVar[str]
    """The class's key in records and on the wire. It is the id, unless the class stands for several games."""
    draws_by_pass: bool = False
    """Whether it uses `chance.of_pass`."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "id" in vars(cls):
            cls.kind = vars(cls)["id"]

    @classmethod
    def catalogue(cls) -> dict[str, str]:
        """The ids of its games, each with a line about it. The class for matrix games, for one, has several."""
        return {cls.kind: (cls.__doc__ or "").strip().partition("\n")[0].removesuffix(".")}

    @classmethod
    def create(cls, game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Self:
        """A game of the catalogue, or the one that `definition` holds."""
        return cls(settings)

    def definition(self) -> Plain:
        """What defines the game besides its id and settings. Students never see it."""
        return None

    @property
    def default_games(self) -> int:
        return self.games or (1 if self.format == "round-robin" else 100)

    @cached_property
    def spec(self) -> GameSpec:
        return GameSpec(self.kind, self.id, self.rules_version, dict(self.terms.settings), self.definition())

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.kind, self.id, self.players, self.settings.model_dump(mode="json"))
