"""The field of an in-process tournament."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from agent_sdk.agents.faults import BrokenAgent, Fault, OutOfTime
from agent_sdk.agents.inspection import mismatch
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.naming import agent_name, names_itself
from agent_sdk.agents.player import Player
from agent_sdk.agents.tuning import Tuned
from agent_sdk.core.agent import Agent, AgentFactory
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import FAILURES
from agent_sdk.core.text import one_line, show
from agent_sdk.referee.table import Table

Agents = Iterable[AgentFactory] | Mapping[str, AgentFactory]


@dataclass(frozen=True)
class Contender:
    name: str
    factory: AgentFactory
    bot: bool = False


@dataclass(frozen=True)
class BrokenFactory:
    """A factory for a seat whose fault is known before the game starts."""

    fault: Fault

    def __call__(self) -> Agent:
        raise BrokenAgent(self.fault)


def specimen_of(factory: AgentFactory, game: Game) -> Agent | None:
    """One agent from the factory. None if that fails; it will fail alike in its games, where the fault is recorded."""
    observation = next(iter(Table(game, "0").to_move.values()), None)
    try:
        return Player.at(game, factory, "0").sit(observation)
    except (*FAILURES, OutOfTime):
        return None


def reuses_an_agent(factory: AgentFactory, game: Game) -> bool:
    """Whether a class or a function seats the same agent object in two games, itself or as an inner agent."""
    source = factory.agent if isinstance(factory, Tuned) else factory
    if isinstance(source, AgentFile):  # imported anew for each game
        return False
    seated = []
    for agent in (specimen_of(factory, game) for _ in range(2)):
        if agent is None or agent._arena_member is None:
            return False
        seated.append([agent, *(inner for _, inner in agent._arena_member.seat.inner_agents())])
    return not set(map(id, seated[0])).isdisjoint(map(id, seated[1]))


def _specimen(factory: AgentFactory, game: Game) -> type[Agent] | Agent | None:
    """The class behind a factory, or one agent from it if only calling can tell. None if that fails."""
    target = factory.func if isinstance(factory, partial) else factory
    if inspect.isclass(target):
        if not issubclass(target, Agent):
            raise UsageError(f"{target.__name__} is not an agent; it must subclass {game.agent_type.__name__}")
        return (names_itself(target) and specimen_of(factory, game)) or target
    return specimen_of(factory, game)


def as_contender(factory: AgentFactory, game: Game, name: str | None = None) -> Contender:
    if isinstance(factory, Agent):
        raise UsageError(f"pass the class {type(factory).__name__}, not an instance: every game needs a new agent")
    if not callable(factory):
        raise UsageError(f"{show(factory)} is not an agent class, or a function that makes an agent")
    specimen = _specimen(factory, game)
    if specimen is None:
        return Contender(name or getattr(factory, "__name__", "agent"), factory)
    if problem := mismatch(specimen if inspect.isclass(specimen) else type(specimen), game.terms):
        raise UsageError(problem)
    if name is None:
        # A function that makes an agent may name it as it likes.
        of_a_class = inspect.isclass(factory.func if isinstance(factory, partial) else factory)
        own = None if inspect.isclass(specimen) else vars(specimen).get("name")
        name = own if isinstance(own, str) and own and not of_a_class else agent_name(specimen)
        if isinstance(factory, partial) and name != own:
            arguments = [*map(show, factory.args), *(f"{key}={show(v)}" for key, v in factory.keywords.items())]
            name = f"{name}({', '.join(arguments)})"
    return Contender(one_line(name), factory)


def as_contenders(agents: Agents, game: Game) -> list[Contender]:
    if isinstance(agents, Mapping):
        return [as_contender(factory, game, str(name)) for name, factory in agents.items()]
    if not isinstance(agents, Iterable):
        raise UsageError(f"the agents must be a list of classes, not {show(agents)}")
    return [as_contender(factory, game) for factory in agents]
