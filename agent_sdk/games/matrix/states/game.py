"""Games with states as a kind of `Game`. A `MatrixAgent` plays them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import cache, cached_property
from statistics import fmean
from typing import Any, Self

import numpy as np

from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.story import Account, Cell, Section, Story
from agent_sdk.core.encoding import Vector
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.rules import State
from agent_sdk.core.text import one_line
from agent_sdk.games.matrix import explain
from agent_sdk.games.matrix.agent import MatrixAgent, MatrixView, Round
from agent_sdk.games.matrix.encoding import MatrixEncoding
from agent_sdk.games.matrix.files.source import Source
from agent_sdk.games.matrix.files.toml import parse
from agent_sdk.games.matrix.game import MatrixGame
from agent_sdk.games.matrix.library import builtin_text, read_table
from agent_sdk.games.matrix.match import Match, Moves, seats_from
from agent_sdk.games.matrix.outcomes import Outcomes
from agent_sdk.games.matrix.payoffs import StateTables
from agent_sdk.games.matrix.states.equilibria import analyse
from agent_sdk.games.matrix.states.seen import StateRound, StatesObservation, StatesView
from agent_sdk.games.matrix.states.tables import states_from

_BUILT_IN = ("battle-of-the-moods",)


class StatesMatch(Match):
    def observe(self, seat: int) -> StatesObservation:
        seen: Any = super().observe(seat)
        is_told = seat in self._tables.informed and self.to_move()
        state = self._tables.names[self._state] if is_told else None
        return StatesObservation(seen.options, seen.game, seen.last, state)

    def outcomes(self) -> Outcomes:
        return {**super().outcomes(), "states": [state for state, _ in self._rounds]}


@cache
def _builtin(game_id: str) -> StateTables:
    source = Source(game_id, builtin_text(game_id))
    return states_from(source, parse(source))


def game_in_file(filename: str, text: str, settings: Mapping[str, Any] | None) -> MatrixGame:
    """The game that a file defines, with or without states."""
    source = Source(filename, text)
    if filename.lower().endswith(".toml") and "states" in text.lower() and "states" in (data := parse(source)):
        return StatesGame(one_line(filename), states_from(source, data), settings)
    return MatrixGame(one_line(filename), read_table(filename, text), settings)


class _StatesEncoding(MatrixEncoding):
    """In front of the usual numbers: 1 for the state that the player is told, and 1 for that of the last round."""

    def spaces(self, game: Any, seat: int) -> tuple[Any, Any]:
        from gymnasium.spaces import Box

        each = [
            super(_StatesEncoding, self).spaces(MatrixGame("", it, dict(game.settings)), seat)
            for it in game.tables.tables
        ]
        flags = 2 * len(each)
        low, high = np.min([seen.low for seen, _ in each], axis=0), np.max([seen.high for seen, _ in each], axis=0)
        return Box(np.pad(low, (flags, 0)), np.pad(high, (flags, 0), constant_values=1)), each[0][1]

    def observe(self, agent: Any) -> Vector:
        last = agent._arena_history[-1].state if agent._arena_history else None
        flags = [name == state for state in (agent.get_state(), last) for name in agent.game.chances]
        return np.concatenate([np.array(flags, np.float32), super().observe(agent)])


class StatesGame(MatrixGame):
    kind = "matrix-states"
    observation_type = StatesObservation
    encoding = _StatesEncoding()
    bots = ("sample_agents:RandomPlayer", "sample_agents:BayesEquilibrium", "sample_agents:Habits")
    other_samples = tuple(bot for bot in MatrixGame.bots if bot != "sample_agents:RandomPlayer")
    starter = "sample_agents.matrix.states_starter"

    def __init__(self, game_id: str, tables: StateTables, settings: Mapping[str, Any] | None) -> None:
        super().__init__(game_id, tables.expected, settings)
        self.tables = tables

    @classmethod
    def catalogue(cls) -> dict[str, str]:
        return {game_id: _builtin(game_id).expected.title for game_id in _BUILT_IN}

    @classmethod
    def create(cls, game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Self:
        return cls(game_id, StateTables.from_plain(definition) if definition else _builtin(game_id), settings)

    def definition(self) -> Plain:
        return self.tables.to_plain()

    def _states_side(self, seat: int) -> StatesView:
        game, mean = self.tables, self._side(seat)
        return StatesView(
            **{each.name: getattr(mean, each.name) for each in fields(mean)},
            chances=dict(zip(game.names, game.chances, strict=True)),
            tables={name: self._side(seat, table) for name, table in zip(game.names, game.tables, strict=True)},
            informed=tuple(each in game.informed for each in seats_from(seat, self.players)),
        )

    @cached_property
    def _sides(self) -> list[MatrixView]:
        return list(map(self._states_side, range(self.players)))

    def start(self, chance: Chance) -> State:
        views = [self._states_side(seat) for seat in range(self.players)]
        return StatesMatch(self.tables, self.settings, views, self._round_seen, chance)

    def _round_seen(self, seat: int, state: int, moves: Moves, faulted: bool) -> Round:
        seen = super()._round_seen(seat, state, moves, faulted)
        return StateRound(seen.action, seen.payoff, seen.cost, seen.opponent_actions, self.tables.names[state])

    @staticmethod
    def inform(agent: MatrixAgent, observation: Any) -> None:
        agent._arena_state = observation.state
        MatrixGame.inform(agent, observation)

    @staticmethod
    def recall(view: Any) -> Iterator[StatesObservation]:
        side = adapter(StatesView).validate_python(view["game"])
        rounds = adapter(list[StateRound]).validate_python(view["rounds"])
        for last, coming in zip([None, *rounds[:-1]], rounds, strict=True):
            yield StatesObservation(
                side.options, None if last else side, last, coming.state if side.informed[0] else None
            )

    @staticmethod
    def tell(view: Any) -> Story:
        side, by_state = view["game"], defaultdict(list)
        faulted = set(view.get("faulted", ()))
        for number, seen in enumerate(view["rounds"]):
            if number not in faulted:
                by_state[seen["state"]].append(seen)

        def shares(options: list[str], moves: list[int]) -> str:
            return explain.describe_choices(options, np.bincount(moves, minlength=len(options)).tolist())

        def row(state: str) -> list[Cell]:
            rounds, opponents = by_state[state], enumerate(side["opponents"] or ())
            theirs = "; ".join(
                shares(it["options"], [seen["opponent_actions"][at] for seen in rounds]) for at, it in opponents
            )
            mine = shares(side["options"], [seen["action"] for seen in rounds])
            return [
                state,
                len(rounds),
                mine,
                theirs or "hidden",
                fmean(seen["payoff"] - seen["cost"] for seen in rounds),
            ]

        note = f"You were {'told the state before' if side['informed'][0] else 'shown the state only after'} each move."
        rows = [row(state) for state in side["chances"] if state in by_state]
        story = explain.tell_match(view)
        states = Section("By state", ["State", "Rounds", "You", "Others", "Mean net gain"], rows, [note])
        return replace(story, detail=[states, *story.detail])

    def describe(self) -> Account:
        return analyse(self.tables)
