"""The agent's side of a seat: the same at a local, a live and a hosted one."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from agent_sdk.agents.faults import BrokenAgent, Fault, fault_from, placed
from agent_sdk.agents.inspection import class_problem, method_line
from agent_sdk.agents.loader import AgentFile
from agent_sdk.core.agent import Agent, AgentFactory, make_agent
from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.game import Game, Plain
from agent_sdk.core.seeding import Seed
from agent_sdk.core.text import show

logger = logging.getLogger("agent_sdk")


class Raised(NamedTuple):
    """A fault in place of an action. It is wrapped because an agent could return a `Fault` of its own making."""

    fault: Fault
    error: BaseException


class Player:
    """Makes a new agent on its first turn, and turns whatever the agent raises into a fault."""

    __slots__ = ("_factory", "_seed", "_surroundings", "agent")

    def __init__(self, factory: AgentFactory, seed: Seed) -> None:
        self._factory = factory
        self._surroundings: Callable[[], AbstractContextManager[None]] = (
            factory.in_its_folder if isinstance(factory, AgentFile) and factory.has_folder else nullcontext
        )
        self._seed = seed
        self.agent: Agent | None = None

    def sit(self, observation: Any) -> Agent:
        agent = make_agent(self._factory, self._seed, observation)
        if not isinstance(agent, Agent):
            raise BrokenAgent(Fault("exception", f"the factory returned {show(agent)}, which is not an agent"))
        if problem := class_problem(type(agent)):
            raise BrokenAgent(problem)
        self.agent = agent
        return agent

    def act(self, observation: Any, last: bool = False) -> Any:
        """The agent's action, unchecked, or `Raised`. The watchdog looks for this frame."""
        try:
            agent = self.agent
            if agent is not None and self._surroundings is nullcontext and not last:
                return agent._arena_act(observation)  # nearly every turn, so it is kept short
            with self._surroundings():
                agent = self.sit(observation) if agent is None else agent
                return agent._arena_end(observation) if last else agent._arena_act(observation)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Raised(fault_from(error), error)

    def finish(self, observation: Any) -> None:
        """Show the agent how the game ended. The scores are final by now, so a failure costs nothing."""
        if isinstance(result := self.act(observation, last=True), Raised):
            logger.warning("after the last turn: %s", placed(result.fault, 0, 0))

    def locate(self) -> str | None:
        return None if self.agent is None else method_line(type(self.agent))

    def answer(self, kind: type[Game], data: Plain) -> tuple[Plain, Fault | None]:
        """A plain action for a plain observation.

        The action is checked here because only this side knows the student's line. The Table checks it again.
        """
        observation = kind.load_observation(data)
        action = self.act(observation)
        if isinstance(action, Raised):
            return None, placed(action.fault, 0, 1)
        return self.checked(kind, observation, action)

    def checked(self, kind: type[Game], observation: Any, action: Any) -> tuple[Plain, Fault | None]:
        try:
            return kind.check(observation, action), None
        except InvalidAction as error:
            return error.rest, placed(Fault("invalid", str(error), error.where or self.locate()), 0, 1)
