"""What the AdX games share as kinds of `Game`."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from agent_sdk.core.game import Game, Plain, read_settings
from agent_sdk.core.story import Account, Section
from agent_sdk.games.adx import explain
from agent_sdk.games.adx.settings import AdxSettings


class AdxGame(Game):
    turn_word = "day"
    score_word = "profit a game"

    about: ClassVar[str]
    rules: ClassVar[tuple[str, ...]]
    """In brief, beyond the auction's."""
    settings_type: ClassVar[type[AdxSettings]]

    settings: AdxSettings

    def __init__(self, settings: Mapping[str, Any] | None) -> None:
        self.id = self.kind
        self.settings = read_settings(self.settings_type, settings)
        self.players = self.settings.players

    @classmethod
    def catalogue(cls) -> dict[str, str]:
        return {cls.kind: cls.about}

    @classmethod
    def create(cls, game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Self:
        return cls(settings)

    def describe(self) -> Account:
        rules = Section("Rules", notes=[*explain.AUCTION_RULES, *self.rules])
        return Account([rules, explain.user_types_section(self.settings.users)])
