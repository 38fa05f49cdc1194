"""The agent's side of a seat: the same at a local, a live and a hosted one."""

import logging
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from agent_sdk.agents.faults import BrokenAgent, Fault, fault_from, placed
from agent_sdk.agents.inspection import class_problem, method_line
from agent_sdk.agents.loader import Scope, ScopedFactory
from agent_sdk.core.agent import Agent, AgentFactory, GameAgent
from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import FAILURES, game_code
from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.actions import ActionChecker
from agent_sdk.core.seat import AgentSeat
from agent_sdk.core.seeding import Seed
from agent_sdk.core.streams import replace_unencodable_output
from agent_sdk.core.text import show

logger = logging.getLogger("agent_sdk")


class Move(NamedTuple):
    """A plain action, a fault, or an invalid action's fault with the part that still counts."""

    action: Plain = None
    fault: Fault | None = None
    error: BaseException | None = None
    """What the agent raised, if that was in this process."""


def refused(error: BaseException, where: str | None) -> Move:
    """For whatever checking an action raised: the action may be a student's object with methods of its own."""
    if isinstance(error, InvalidAction):
        return Move(error.rest, Fault("invalid", str(error), error.where or where))
    fault = fault_from(error, where)
    return Move(None, replace(fault, kind="invalid", message=f"the action can't be checked: {fault.message}"))


def _inform_of_the_end(kind: type[Game], agent: Agent, observation: Any) -> None:
    kind.inform(agent, observation)
    if isinstance(agent, GameAgent):
        agent.game_over(observation)


class Player(AgentSeat):
    """Makes a new agent on its first turn, and turns whatever the agent raises into a fault."""

    def __init__(self, kind: type[Game], factory: AgentFactory, seed: Seed, settings: Any) -> None:
        super().__init__(kind, seed, settings)
        replace_unencodable_output()
        self._inform, self._ask = kind.inform, kind.ask
        self._factory = factory
        self._scope: Scope | None = None
        if isinstance(factory, ScopedFactory):
            self._factory, self._scope = factory.for_one_game()

    @classmethod
    def at(cls, game: Game, factory: AgentFactory, seed: Seed) -> "Player":
        """On the referee's own side, where the game itself is at hand."""
        return cls(type(game), factory, seed, game.settings)

    def sit(self, observation: Any) -> Agent:
        """Make the agent without asking it to move."""
        make = partial(self.run, self._make_agent, observation)
        return make() if self._scope is None else self._scope.run(make)

    def _make_agent(self, observation: Any) -> Agent:
        agent = self.make(self._factory, observation)
        if not isinstance(agent, Agent):
            raise BrokenAgent(Fault("exception", f"the factory returned {show(agent)}, which is not an agent"))
        if problem := class_problem(type(agent)):
            raise BrokenAgent(problem)
        self.choose(agent)
        return agent

    def _play_turn(self, observation: Any) -> Any:
        if self.agent is None:
            self._make_agent(observation)
        else:
            self.tell(observation, self._inform)
        return self._ask(self.agent, observation)

    def _show_ending(self, observation: Any) -> None:
        self.tell(observation, partial(_inform_of_the_end, self.kind))

    def act(self, observation: Any, last: bool = False) -> Any:
        """The agent's action, unchecked, or a `Move` with its fault. The watchdog looks for this frame."""
        code = self._show_ending if last else self._play_turn
        try:
            if self._scope is None:
                return self.run(code, observation)
            return self._scope.run(self.run, code, observation)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Move(None, fault_from(error), error)

    def finish(self, observation: Any) -> None:
        """Show the agent how the game ended. The scores are final by now, so a failure costs nothing."""
        if self.agent is not None and self.kind.shows_ending and (failed := self.act(observation, last=True)):
            logger.warning("after the last turn: %s", placed(failed.fault, 0, 0))

    def locate(self) -> str | None:
        return None if self.agent is None else method_line(type(self.agent))

    @cached_property
    def _checker(self) -> ActionChecker:
        return ActionChecker(self.kind, self.settings)

    def answer(self, data: Plain) -> Move:
        """A plain action for a plain observation.

        The action is checked here because only this side knows the student's line. The Table checks it again.
        """
        with game_code(self.kind):
            observation = self.kind.load_observation(data)
            checker = self._checker
        reply = self.act(observation)
        if type(reply) is not Move:
            try:
                reply = Move(checker.check(observation, reply))
            except FAILURES as error:
                reply = refused(error, self.locate())
        return reply._replace(fault=placed(reply.fault, 0, 1)) if reply.fault else reply
