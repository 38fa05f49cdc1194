"""The matrix games as a kind of `Game`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import count, repeat
from numbers import Integral
from typing import Any, ClassVar, Self

from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.story import Account, Cell, Digest, MarketRows
from agent_sdk.core.encoding import Encoding
from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.protocol.rules import State
from agent_sdk.core.protocol.transcript import Transcript
from agent_sdk.core.text import show
from agent_sdk.games.matrix import choices, explain
from agent_sdk.games.matrix.agent import MatrixAgent, MatrixObservation, MatrixView, Opponent, Round
from agent_sdk.games.matrix.analysis import analyse
from agent_sdk.games.matrix.digest import MatchDigest
from agent_sdk.games.matrix.encoding import MatrixEncoding
from agent_sdk.games.matrix.library import BUILT_IN, builtin_table
from agent_sdk.games.matrix.match import MAX_ROUNDS, Match, MatrixSettings, Moves, seats_from
from agent_sdk.games.matrix.outcomes import Outcomes, PlainRound, View
from agent_sdk.games.matrix.payoffs import PayoffTable, StateTables

_BOTS = "RandomPlayer TitForTat Proportional Satisficing FictitiousPlay Grim Exp3 QLearner Constant"


class MatrixGame(Game):
    kind = "matrix"
    Settings = MatrixSettings
    agent_type = MatrixAgent
    observation_type: ClassVar[Any] = MatrixObservation
    action_type = int | str
    plain_actions = True  # `check` says better than a type could what is wrong, and returns a number
    turn_word = "round"
    score_word = "net gain a round"
    head_to_head = True
    private_hands = False
    transcript = Transcript
    max_turns = MAX_ROUNDS
    reveals = ("opponent_net_gains",)  # which show where an opponent faulted
    encoding: ClassVar[Encoding] = MatrixEncoding()
    bots: ClassVar[Sequence[str]] = tuple(f"sample_agents:{name}" for name in _BOTS.split())
    starter = "sample_agents.matrix.starter"

    tell = staticmethod(explain.tell_match)
    draw = staticmethod(explain.draw_match)
    tell_market_rows = staticmethod(choices.tell_choices)
    draw_market_rows = staticmethod(choices.draw_choices)

    def __init__(self, game_id: str, table: PayoffTable, settings: Mapping[str, Any] | None) -> None:
        super().__init__(settings)
        self.id = game_id
        self.table = table
        self.players, self.turns = table.players, self.settings.rounds
        self.draws_by_pass = self.settings.hidden_end
        self.format = "round-robin" if table.players == 2 else "tables"

    @classmethod
    def catalogue(cls) -> dict[str, str]:
        return {game_id: builtin_table(game_id).title for game_id in BUILT_IN}

    @classmethod
    def create(cls, game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Self:
        return cls(game_id, PayoffTable.from_plain(definition) if definition else builtin_table(game_id), settings)

    @cached_property
    def tables(self) -> StateTables:
        """The game as one with a single state."""
        return StateTables(names=("",), chances=(1.0,), tables=(self.table,), informed=())

    def definition(self) -> Plain:
        return self.table.to_plain()

    @staticmethod
    def refusal(agent: type[MatrixAgent], terms: Terms) -> str | None:
        if agent.needs_moves and terms.settings["information"] == "payoff":
            return f"{agent.name} needs to see the other players' moves, and information=payoff hides them"
        return None

    def _side(self, seat: int, table: PayoffTable | None = None) -> MatrixView:
        table, settings, order = table or self.table, self.settings, seats_from(seat, self.players)
        own = table.options[seat], table.costs[seat]
        known = *own, self.players, settings.rounds, settings.information, settings.noise
        if settings.information == "payoff":
            return MatrixView(*known)
        payoffs = [table.payoffs[player].transpose(order).tolist() for player in range(self.players)]
        opponents = [Opponent(table.options[other], table.costs[other], payoffs[other]) for other in order[1:]]
        return MatrixView(*known, payoffs[seat], tuple(opponents))

    @cached_property
    def _sides(self) -> list[MatrixView]:
        return [self._side(seat) for seat in range(self.players)]

    def start(self, chance: Chance) -> State:
        # Each match gets its own objects around the shared tuples, so nothing done to one reaches a later match.
        views = []
        for side in self._sides:
            opponents = side.opponents and tuple(replace(opponent) for opponent in side.opponents)
            views.append(replace(side, opponents=opponents))
        return Match(self.tables, self.settings, views, self._round_seen, chance)

    @staticmethod
    def inform(agent: MatrixAgent, observation: MatrixObservation) -> None:
        if (last := observation.last) is not None:
            agent._arena_history.append(last)
            agent.update(last)
        elif observation.game is not None:
            agent._arena_view, agent._arena_history = observation.game, []

    @staticmethod
    def distinct(observation: MatrixObservation) -> MatrixObservation:
        return replace(observation, last=observation.last and replace(observation.last))

    @staticmethod
    def ask(agent: MatrixAgent, observation: MatrixObservation) -> Any:
        return agent.get_action()

    @staticmethod
    def check(observation: MatrixObservation, action: Any) -> int:
        if type(action) is int and 0 <= action < len(observation.options):
            return action
        options = observation.options
        if isinstance(action, str):
            if action in options:
                return options.index(action)
        elif isinstance(action, Integral) and not isinstance(action, bool) and 0 <= int(action) < len(options):
            return int(action)
        names = ", ".join(options[:12]) + (", ..." if len(options) > 12 else "")
        raise InvalidAction(
            f"the agent returned {show(action)}; an option is a whole number from 0 to {len(options) - 1}, "
            f"or its name ({names})"
        )

    def _round_seen(self, seat: int, state: int, moves: Moves, faulted: bool) -> Round:
        """A seat that faulted gets its worst possible net gain."""
        table = self.tables.tables[state]
        cost = table.costs[seat][moves[seat]]
        payoff = self.tables.worst[seat] + cost if faulted else table.payoffs.item(seat, *moves)
        others = moves[seat + 1 :] + moves[:seat] if self.settings.information == "actions" else None
        return Round(moves[seat], payoff, cost, others)

    def view(self, outcomes: Outcomes, seat: int) -> View:
        @cache  # rounds repeat, so even a million of them are only a few objects
        def seen(player: int, state: int, moves: Moves, faulted: bool) -> tuple[PlainRound, float]:
            one = self._round_seen(player, state, moves, faulted)
            return adapter(type(one)).dump_python(one, mode="json"), one.net_gain

        def rounds(player: int) -> Iterator[tuple[PlainRound, float]]:
            faulted = set(outcomes["faulted"][player]).__contains__
            states: Any = outcomes.get("states", repeat(0))
            return map(seen, repeat(player), states, map(tuple, outcomes["moves"]), map(faulted, count()))

        visible = seats_from(seat, self.players)[1:] if self.settings.information == "actions" else []
        view: View = {
            "game": adapter(type(side := self._sides[seat])).dump_python(side, mode="json"),
            "report": outcomes["players"][seat],
            "rounds": [plain for plain, _ in rounds(seat)],
            "opponent_net_gains": [[gain for _, gain in rounds(other)] for other in visible],
        }
        if outcomes["faulted"][seat]:
            view["faulted"] = outcomes["faulted"][seat]
        return view

    @staticmethod
    def recall(view: View) -> Iterator[MatrixObservation]:
        side = adapter(MatrixView).validate_python(view["game"])
        yield MatrixObservation(side.options, side)
        for last in adapter(list[Round]).validate_python(view["rounds"][:-1]):
            yield MatrixObservation(side.options, None, last)

    @staticmethod
    def rows(view: View) -> Iterator[dict[str, Any]]:
        return ({"round": number, **seen} for number, seen in enumerate(view["rounds"], 1))

    def columns(self, outcomes: Outcomes, seat: int) -> dict[str, Cell]:
        report = outcomes["players"][seat]
        usual = self.table.options[seat][report["choices"].index(max(report["choices"]))]
        return {"mean_payoff": report["mean_payoff"], "mean_cost": report["mean_cost"], "most_played": usual}

    def market_rows(self, games: Iterable[Outcomes]) -> MarketRows:
        return choices.market_rows(self.table.options, self.tables.names, games)

    def market_secret(self) -> str | None:
        return "information=payoff hides the other players' moves" if self.settings.information == "payoff" else None

    def describe(self) -> Account:
        return analyse(self.table)

    def digest(self, names: Sequence[str]) -> Digest:
        return MatchDigest(self.table, self.settings.rounds, names)
