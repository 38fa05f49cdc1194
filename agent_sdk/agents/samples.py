"""The sample agents and the starter that each game brings."""

import inspect
import pkgutil
import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import cycle, islice

from agent_sdk.agents.inspection import mismatch
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.games.registry import kind_named, kinds

_resolve = cache(pkgutil.resolve_name)


def _classes(kind: type[Game], listed: Sequence[type[Agent] | str]) -> list[type[Agent]]:
    with game_code(kind):
        agents = [_resolve(each) if isinstance(each, str) else each for each in listed]
        for agent in agents:
            if not (inspect.isclass(agent) and issubclass(agent, kind.agent_type)):
                raise TypeError(f"its bot {agent!r} is not a subclass of {kind.agent_type.__name__}")
        return agents


def samples_of(kind: type[Game]) -> list[type[Agent]]:
    return _classes(kind, [*kind.bots, *kind.other_samples])


def sample_names() -> dict[str, list[type[Game]]]:
    """One name may stand for an agent in each of several games."""
    names: dict[str, list[type[Game]]] = {}
    for kind in kinds():
        for each in (*kind.bots, *kind.other_samples):
            agent = _resolve(each) if isinstance(each, str) else each
            names.setdefault(getattr(agent, "name", ""), []).append(kind)
    return names


def samples_for(terms: Terms) -> list[type[Agent]]:
    return [agent for agent in samples_of(kind_named(terms.kind)) if not mismatch(agent, terms)]


def sample_for(name: str, terms: Terms) -> type[Agent]:
    for agent in samples_of(kind_named(terms.kind)):
        if agent.name == name:
            if refusal := mismatch(agent, terms):
                raise UsageError(refusal)
            return agent
    able = ", ".join(agent.name for agent in samples_for(terms))
    raise UsageError(f"the sample agent {name} can't play {terms.id}; those that can are {able}")


def house_bots(game: Game, count: int) -> list[type[Agent]]:
    able = [bot for bot in _classes(type(game), game.bots) if not mismatch(bot, game.terms)]
    return list(islice(cycle(able), max(0, count)))


def starter(game: Game) -> str:
    if not game.starter:
        raise UsageError(f"{game.id} has no starter; write a subclass of {game.agent_type.__name__}")
    return starter_of(type(game))


def starter_of(kind: type[Game]) -> str:
    """Empty if it has none."""
    if not re.fullmatch(r"[\w.]+", kind.starter):
        return kind.starter
    with game_code(kind):
        return inspect.getsource(import_module(kind.starter))
