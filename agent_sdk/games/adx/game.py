"""What the AdX games share as kinds of `Game`."""

from collections.abc import Mapping
from typing import Any, ClassVar

from agent_sdk.core.game import Game
from agent_sdk.core.story import Account, Section
from agent_sdk.games.adx import explain


class AdxGame(Game):
    turn_word = "day"
    score_word = "profit a game"
    plain_actions = True
    shows_ending = False
    rules: ClassVar[tuple[str, ...]]
    """In brief, beyond the auction's."""

    def __init__(self, settings: Mapping[str, Any] | None) -> None:
        super().__init__(settings)
        self.format = "round-robin" if self.players == 2 else "tables"

    def describe(self) -> Account:
        rules = Section("Rules", notes=[*explain.AUCTION_RULES, *self.rules])
        return Account([rules, explain.user_types_section(self.settings.users)])
