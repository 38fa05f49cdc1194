"""The agent's side of a seat: the same at a local, a live and a hosted one."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from agent_sdk.agents.faults import BrokenAgent, Fault, fault_from, placed
from agent_sdk.agents.inspection import class_problem, method_line
from agent_sdk.agents.loader import AgentFile
from agent_sdk.core.actions import checker
from agent_sdk.core.agent import Agent, AgentFactory, GameAgent, make_agent
from agent_sdk.core.blame import FAILURES, game_code
from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.game import Game
from agent_sdk.core.plain import Plain
from agent_sdk.core.seeding import Seed
from agent_sdk.core.text import show

logger = logging.getLogger("agent_sdk")


class Reply(NamedTuple):
    """A plain action, a fault, or an invalid action's fault with the part that still counts."""

    action: Plain = None
    fault: Fault | None = None
    error: BaseException | None = None
    """What the agent raised, if that was in this process."""


def refused(error: BaseException, where: str | None) -> Reply:
    """For whatever checking an action raised: the action may be a student's object with methods of its own."""
    if isinstance(error, InvalidAction):
        return Reply(error.rest, Fault("invalid", str(error), error.where or where))
    fault = fault_from(error, where)
    return Reply(None, replace(fault, kind="invalid", message=f"the action can't be checked: {fault.message}"))


class Player:
    """Makes a new agent on its first turn, and turns whatever the agent raises into a fault."""

    __slots__ = ("_ask", "_factory", "_inform", "_kind", "_seed", "_surroundings", "agent")

    def __init__(self, kind: type[Game], factory: AgentFactory, seed: Seed) -> None:
        self._kind, self._inform, self._ask = kind, kind.inform, kind.ask
        self._factory = factory
        self._surroundings: Callable[[], AbstractContextManager[None]] = (
            factory.in_its_folder if isinstance(factory, AgentFile) and factory.has_folder else nullcontext
        )
        self._seed = seed
        self.agent: Agent | None = None

    def sit(self, observation: Any) -> Agent:
        agent = make_agent(self._factory, self._kind, self._seed, observation)
        if not isinstance(agent, Agent):
            raise BrokenAgent(Fault("exception", f"the factory returned {show(agent)}, which is not an agent"))
        if problem := class_problem(type(agent)):
            raise BrokenAgent(problem)
        self.agent = agent
        return agent

    def act(self, observation: Any, last: bool = False) -> Any:
        """The agent's action, unchecked, or a `Reply` with its fault. The watchdog looks for this frame."""
        try:
            agent = self.agent
            if agent is not None and self._surroundings is nullcontext and not last:
                inform, ask = self._inform, self._ask  # nearly every turn; calling a local is quicker
                inform(agent, observation)
                return ask(agent, observation)
            with self._surroundings():
                if agent is None:
                    return self._ask(self.sit(observation), observation)
                self._inform(agent, observation)
                if not last:
                    return self._ask(agent, observation)
                if isinstance(agent, GameAgent):
                    agent.game_over(observation)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Reply(None, fault_from(error), error)
        return None

    def finish(self, observation: Any) -> None:
        """Show the agent how the game ended. The scores are final by now, so a failure costs nothing."""
        if self.agent is not None and self._kind.shows_ending and (failed := self.act(observation, last=True)):
            logger.warning("after the last turn: %s", placed(failed.fault, 0, 0))

    def locate(self) -> str | None:
        return None if self.agent is None else method_line(type(self.agent))

    def answer(self, data: Plain) -> Reply:
        """A plain action for a plain observation.

        The action is checked here because only this side knows the student's line. The Table checks it again.
        """
        with game_code(self._kind):
            observation = self._kind.load_observation(data)
        reply = self.act(observation)
        if type(reply) is not Reply:
            try:
                reply = Reply(checker(self._kind)(observation, reply))
            except FAILURES as error:
                reply = refused(error, self.locate())
        return reply._replace(fault=placed(reply.fault, 0, 1)) if reply.fault else reply
