"""`lsvm`: one ascending auction of goods on a grid."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from pydantic import Field

from agent_sdk.games import Account, Chance, Digest, Game, Settings, State, Transcript
from agent_sdk.games.goods import prices
from agent_sdk.games.goods.ascending import explain
from agent_sdk.games.goods.ascending.agent import DECIMALS, AscendingAgent, AscendingObservation, Hand
from agent_sdk.games.goods.ascending.grid import GOODS, PLACES
from agent_sdk.games.goods.ascending.state import (
    LAST_ROUNDS,
    PLAYERS,
    AscendingState,
    Board,
    Outcomes,
    Step,
    rounds_seen,
)
from agent_sdk.games.goods.bids import Bids, check_bids
from agent_sdk.games.goods.revenue import Revenue


class LsvmSettings(Settings):
    increment: float = Field(0.1, ge=0.001, le=1000, description="the least by which a bid must pass the price")


class LsvmGame(Game):
    """An ascending auction of 18 goods on a grid, where neighbours are worth more together."""

    id = "lsvm"
    players = PLAYERS
    Settings = LsvmSettings
    agent_type = AscendingAgent
    observation_type = AscendingObservation
    action_type = Bids
    plain_actions = True  # `check` says better than a type could what is wrong, and returns new plain data
    transcript = Transcript
    turn_word = "round"
    score_word = "utility a game"
    bots = ("sample_agents:Straightforward", "sample_agents:Cautious")
    starter = "sample_agents.goods.starters.ascending"
    games = 36
    turns = LAST_ROUNDS[1]
    limits: ClassVar = {"cpu_seconds": 5, "wall_seconds": 15}

    tell = staticmethod(explain.tell)
    draw = staticmethod(explain.draw)
    tell_market_rows = staticmethod(prices.tell_prices)
    draw_market_rows = staticmethod(prices.draw_prices)

    def start(self, chance: Chance) -> State:
        return AscendingState(self.settings.increment, chance)

    @staticmethod
    def inform(agent: AscendingAgent, observation: AscendingObservation) -> None:
        if observation.hand:
            agent._arena_hand, agent._arena_rounds, agent._arena_worths = observation.hand, [], {}
        elif observation.last:
            agent._arena_rounds.append(observation.last)
            agent.update(observation.last)

    @staticmethod
    def ask(agent: AscendingAgent, observation: AscendingObservation) -> Any:
        return agent.get_bids()

    @staticmethod
    def check(observation: AscendingObservation, action: Any) -> Bids:
        return {good: exact for good, bid in check_bids(action, PLACES).items() if (exact := round(bid, DECIMALS))}

    def view(self, outcomes: Outcomes, seat: int) -> explain.View:
        def seen(step: Step) -> Step:
            sold = {good: [(holder - seat) % PLAYERS, price] for good, (holder, price) in step["sold"].items()}
            return {"bids": step["bids"][seat], "sold": sold}

        rounds = list(map(seen, outcomes["rounds"]))
        return {"hand": outcomes["hands"][seat], "increment": self.settings.increment, "rounds": rounds}

    @staticmethod
    def recall(view: explain.View) -> Iterator[AscendingObservation]:
        yield AscendingObservation(Hand(**view["hand"]))
        yield from (AscendingObservation(None, seen) for seen in rounds_seen(view["rounds"][:-1], view["increment"]))

    @staticmethod
    def rows(view: explain.View) -> Iterator[dict[str, Any]]:
        for number, seen in enumerate(rounds_seen(view["rounds"], view["increment"]), 1):
            for good, value in view["hand"]["values"].items():
                own = {"value": value, "bid": seen.bids.get(good, 0.0), "held": seen.holders.get(good) == 0}
                yield {"round": number, "good": good, **own, "price": seen.prices[good]}

    def _board(self, outcomes: Outcomes) -> Board:
        board = Board(self.settings.increment)
        for step in outcomes["rounds"]:
            board.note(step["sold"])
        return board

    def columns(self, outcomes: Outcomes, seat: int) -> dict[str, Any]:
        board = self._board(outcomes)
        held = board.held_by(seat)
        own = {"role": outcomes["hands"][seat]["role"], "goods_won": len(held)}
        return own | {"paid": sum(board.prices[good] for good in held), "rounds": len(outcomes["rounds"])}

    def market_rows(self, games: Iterable[Outcomes]) -> dict[str, Any]:
        sold = ({good: board.prices[good] for good in board.holders} for board in map(self._board, games))
        return prices.market_rows(GOODS, sold)

    def digest(self, names: Sequence[str]) -> Digest:
        return Revenue(lambda outcomes: self._board(outcomes).prices.values())

    def describe(self) -> Account:
        return Account()  # the text of the rules says it all
