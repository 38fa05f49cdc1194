"""What the AdX games share as kinds of `Game`."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from agent_sdk.core.documents.hindsight import PastGame
from agent_sdk.core.documents.story import Account, Cell, MarketRows, Section
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.transcript import Transcript
from agent_sdk.core.seeding import stream
from agent_sdk.games.adx import explain_prices, leaders, prices
from agent_sdk.games.adx.engine.auction import Order
from agent_sdk.games.adx.engine.segments import USER_TYPES, USERS_A_DAY
from agent_sdk.games.adx.outbid import Outbid, find_outbid
from agent_sdk.games.adx.replaying import PastDay
from agent_sdk.games.adx.standing_bids import Orders

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class AdxGame(Game):
    turn_word = "day"
    score_word = "profit a game"
    plain_actions = True  # `check` says better than a type could what is wrong, and returns new plain data
    transcript = Transcript
    shows_ending = False
    reveals = ("outbid",)
    market_by_day: ClassVar[bool] = True
    """Whether a run's market keeps the days apart."""

    tell_market_rows = staticmethod(explain_prices.tell_prices)
    draw_market_rows = staticmethod(explain_prices.draw_prices)

    def __init__(self, settings: Mapping[str, Any] | None) -> None:
        super().__init__(settings)
        self.format = "round-robin" if self.players == 2 else "tables"
        self.turns = getattr(self, "days", None) or self.settings.days

    def describe(self) -> Account:
        if self.settings.users == USERS_A_DAY:  # the text of the rules has this table
            return Account()
        rows: list[list[Cell]] = [
            [kind.name, round(kind.average_size * self.settings.users / USERS_A_DAY)] for kind in USER_TYPES
        ]
        return Account([Section("User types", ["User type", "Users a day, on average"], rows)])

    @staticmethod
    @abstractmethod
    def _orders(day: Any) -> Orders: ...

    @staticmethod
    @abstractmethod
    def _as_handed_in(day: Any, actions: Sequence[Any]) -> list[Order]: ...

    def _outbid(self, outcomes: Any, seat: int) -> list[Outbid]:
        return list(find_outbid(map(self._orders, outcomes["days"]), seat))

    def replay_for_market(self, game: PastGame) -> Any:
        """Where the market keeps no days apart, one day of a game is enough."""
        days = [dict(each) for each in game.outcomes["days"]]
        for day in days if self.market_by_day else [stream(game.seed, "market", game.seat).choice(days)]:
            orders = self._as_handed_in(day, game.actions[day["day"] - 1])
            past = PastDay(orders, self.settings, game.seed, day["day"])
            won = [list(past.newcomer(game.seat, kind, prices.BIDS)) for kind in range(len(USER_TYPES))]
            day["newcomer"] = {"seat": game.seat, "won": won}
        return {"days": days}

    def market_rows(self, games: Iterable[Any]) -> MarketRows:
        days = (
            prices.MarketDay(
                day["day"] if self.market_by_day else None, day["users"], self._orders(day), day.get("newcomer")
            )
            for outcomes in games
            for day in outcomes["days"]
        )
        return prices.market_rows(days, self.settings)

    def _stretches(self, outcomes: Any, seat: int) -> list[leaders.Stretch]:
        return leaders.stretches(map(self._orders, outcomes["days"]), self.settings.reserve, seat)

    def market(self, outcomes: Any, names: Sequence[str], seat: int) -> Account:
        return leaders.tell_market(self._stretches(outcomes, seat), names, seat)

    def draw_market(self, outcomes: Any, names: Sequence[str], seat: int, figure: "Figure") -> None:
        leaders.draw_market(self._stretches(outcomes, seat), len(outcomes["days"]), names, seat, figure)
