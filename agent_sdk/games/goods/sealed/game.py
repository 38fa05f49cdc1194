"""`sealed-bid` and `gsvm`: all bid on all goods at once, round after round."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field

from agent_sdk.games import Account, Chance, Digest, Game, Section, Settings, State, Transcript
from agent_sdk.games.goods import prices
from agent_sdk.games.goods.bids import Bids, check_bids, names
from agent_sdk.games.goods.revenue import Revenue
from agent_sdk.games.goods.sealed import explain
from agent_sdk.games.goods.sealed.agent import SealedBidAgent, SealedObservation
from agent_sdk.games.goods.sealed.state import Role, Sale, SealedState, round_seen

Outcomes = dict[str, list[Sale]]
_PRICE = "first: a winner pays its bid; second: the best other bid, or 0"
_INFORMATION = "bids: a round shows everyone's bids; prices: only the prices, and what you won"


class SealedSettings(Settings):
    players: int = Field(4, ge=1, le=100, description="bidders at a table")
    goods: int = Field(3, ge=1, le=20, description="goods in each round")
    rounds: int = Field(100, ge=1, le=10_000, description="rounds in a game")
    price: Literal["first", "second"] = Field("second", description=_PRICE)
    values: Literal["additive", "complements", "substitutes", "pairwise"] = Field(
        "additive", description="how a set's worth follows from its goods' values"
    )
    information: Literal["bids", "prices"] = Field("bids", description=_INFORMATION)


class GsvmSettings(Settings):
    # Fixed by the roles, but an agent reads them as it does in `sealed-bid`.
    players: ClassVar[int] = 4
    goods: ClassVar[int] = 9
    values: ClassVar[str] = "gsvm"

    rounds: int = Field(10, ge=1, le=10_000, description="rounds in a game")
    price: Literal["first", "second"] = Field("first", description=_PRICE)
    information: Literal["bids", "prices"] = Field("bids", description=_INFORMATION)


class _SealedGame(Game):
    agent_type = SealedBidAgent
    observation_type = SealedObservation
    action_type = Bids
    plain_actions = True  # `check` says better than a type could what is wrong, and returns new plain data
    transcript = Transcript
    turn_word = "round"
    score_word = "utility a round"
    bots = tuple(
        f"sample_agents:{name}" for name in ("SealedRandom", "SealedTruthful", "SealedEquilibrium", "MarginalValue")
    )
    starter = "sample_agents.goods.starters.sealed"
    limits: ClassVar = {"cpu_seconds": 2, "wall_seconds": 10}
    roles: Sequence[Role]

    tell = staticmethod(explain.tell)
    draw = staticmethod(explain.draw)
    tell_market_rows = staticmethod(prices.tell_prices)
    draw_market_rows = staticmethod(prices.draw_prices)

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(settings)
        self.players, self.turns = self.settings.players, self.settings.rounds

    def start(self, chance: Chance) -> State:
        return SealedState(self.settings, self.roles, chance)

    @staticmethod
    def inform(agent: SealedBidAgent, observation: SealedObservation) -> None:
        if observation.last is None:
            agent._arena_observation, agent._arena_rounds = observation, []
            return
        agent._arena_rounds.append(observation.last)
        agent.update(observation.last)  # while `get_values` and `get_worth` are still about that round
        agent._arena_observation = observation

    @staticmethod
    def ask(agent: SealedBidAgent, observation: SealedObservation) -> Any:
        return agent.get_bids()

    @staticmethod
    def check(observation: SealedObservation, action: Any) -> Bids:
        return check_bids(action, observation.values)

    def view(self, outcomes: Outcomes, seat: int) -> explain.View:
        rounds = [round_seen(sale, seat, self.settings) for sale in outcomes["rounds"]]
        return {
            "role": self.roles[seat].name,
            "price": self.settings.price,
            "values": self.settings.values,
            "factors": [sale["factors"] for sale in outcomes["rounds"]],
            "rounds": explain.ROUNDS.dump_python(rounds, mode="json"),
        }

    @staticmethod
    def recall(view: explain.View) -> Iterator[SealedObservation]:
        rounds = explain.ROUNDS.validate_python(view["rounds"])
        for last, coming, factors in zip([None, *rounds[:-1]], rounds, view["factors"], strict=True):
            yield SealedObservation(view["role"], coming.values, factors, last)

    @staticmethod
    def rows(view: explain.View) -> Iterator[dict[str, Any]]:
        for number, seen in enumerate(view["rounds"], 1):
            for good, value in seen["values"].items():
                own = {"value": value, "bid": seen["bids"].get(good, 0.0), "won": good in seen["won"]}
                yield {"round": number, "good": good, **own, "price": seen["prices"][good]}

    def columns(self, outcomes: Outcomes, seat: int) -> dict[str, Any]:
        rounds = [round_seen(sale, seat, self.settings) for sale in outcomes["rounds"]]
        won, paid = sum(len(seen.won) for seen in rounds), sum(seen.paid for seen in rounds)
        return {"role": self.roles[seat].name, "goods_won": won, "mean_paid": paid / len(rounds)}

    def market_rows(self, games: Iterable[Outcomes]) -> dict[str, Any]:
        sales = (sale for outcomes in games for sale in outcomes["rounds"])
        sold = ({good: sale["prices"][good] for good in sale["winners"]} for sale in sales)
        return prices.market_rows(names(self.settings.goods), sold)

    def digest(self, names: Sequence[str]) -> Digest:
        return Revenue(lambda outcomes: (price for sale in outcomes["rounds"] for price in sale["prices"].values()))

    def describe(self) -> Account:
        caps: list[list[Any]] = [[role.name, *role.caps] for role in dict.fromkeys(self.roles)]
        return Account([Section("Caps on the goods' values", ["Role", *names(self.settings.goods)], caps)])


class SealedBidGame(_SealedGame):
    """Sealed bids on a few goods, at the first or the second price."""

    id = "sealed-bid"
    Settings = SealedSettings
    games = 20

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(settings)
        self.roles = [Role("bidder", (100,) * self.settings.goods)] * self.players


class GsvmGame(_SealedGame):
    """Sealed bids on nine goods that are worth more together, among a national and three regional bidders."""

    id = "gsvm"
    Settings = GsvmSettings
    games = 60
    roles = (
        Role("national", (15, 15, 30, 30, 15, 15, 0, 0, 0)),
        Role("regional 1", (20, 20, 40, 40, 20, 0, 20, 0, 0)),
        Role("regional 2", (0, 40, 40, 20, 20, 0, 0, 20, 0)),
        Role("regional 3", (20, 20, 0, 20, 20, 20, 0, 0, 20)),
    )
