"""What the AdX games share as kinds of `Game`."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from agent_sdk.core.documents.story import Account, Cell, Section
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.transcript import Transcript
from agent_sdk.games.adx import leaders
from agent_sdk.games.adx.market.segments import USER_TYPES, USERS_A_DAY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AUCTION_RULES = (
    "Each agent holds a campaign: a market segment, a reach and a budget. It hands in its bids before the day starts.",
    "Users arrive one by one. The highest bid wins each and pays the highest bid of any other agent, or the reserve.",
    "A bid that would pass its spending limit or its day limit is withdrawn, and the user is auctioned again.",
)
_TARGETING_RULES = {
    "campaign": "A bid stands only for users within its campaign's segment.",
    "any": "Every impression costs, but only those within the campaign's segment count.",
}


class AdxGame(Game):
    turn_word = "day"
    score_word = "profit a game"
    transcript = Transcript
    shows_ending = False
    rules: ClassVar[tuple[str, ...]]
    """In brief, beyond the auction's."""

    def __init__(self, settings: Mapping[str, Any] | None) -> None:
        super().__init__(settings)
        self.format = "round-robin" if self.players == 2 else "tables"
        self.turns = getattr(self, "days", None) or self.settings.days

    @staticmethod
    def read_action(returned: Any) -> Any:
        """`check` takes it as it is, and says better than a type could what is wrong with it."""
        return returned

    def describe(self) -> Account:
        rows: list[list[Cell]] = [
            [kind.name, round(kind.average_size * self.settings.users / USERS_A_DAY)] for kind in USER_TYPES
        ]
        rules = Section("Rules", notes=[*_AUCTION_RULES, _TARGETING_RULES[self.settings.targeting], *self.rules])
        return Account([rules, Section("User types", ["User type", "Users a day, on average"], rows)])

    @staticmethod
    @abstractmethod
    def _orders(day: Any) -> leaders.Orders: ...

    def _stretches(self, outcomes: Any, seat: int) -> list[leaders.Stretch]:
        return leaders.stretches(map(self._orders, outcomes["days"]), self.settings.reserve, seat)

    def market(self, outcomes: Any, names: Sequence[str], seat: int) -> Account:
        return leaders.tell_market(self._stretches(outcomes, seat), names, seat)

    def draw_market(self, outcomes: Any, names: Sequence[str], seat: int, figure: "Figure") -> None:
        leaders.draw_market(self._stretches(outcomes, seat), len(outcomes["days"]), names, seat, figure)
