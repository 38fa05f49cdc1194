"""How a game reaches the class that students write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from agent_sdk.core.agent import Agent, GameAgent
from agent_sdk.core.encoding import Encoding
from agent_sdk.core.plain import Plain


@dataclass(frozen=True)
class Terms:
    """What everyone may know about a game before playing it."""

    kind: str
    id: str
    players: int
    settings: dict[str, Plain]


class Binding:
    """Its methods are static, because they run on the agent's side of a wire, which must not hold a game's secrets.

    What `inform` and `ask` raise is the agent's fault, since they call a student's code.
    """

    agent_type: ClassVar[type[Agent]] = GameAgent
    """What students subclass. They must write its methods that are marked `@abstractmethod`."""
    starter: ClassVar[str] = ""
    """What `arena new` writes: source code, or the name of a module that holds it."""
    other_samples: ClassVar[Sequence[type[Agent] | str]] = ()
    """Sample agents that play only when they are asked for."""
    shows_ending: ClassVar[bool] = True
    """Whether agents are given the observation that follows the last turn."""
    encoding: ClassVar[Encoding | None] = None

    @staticmethod
    def inform(agent: Any, observation: Any) -> None:
        """Hand the agent each new observation. The first comes before its `__init__`."""

    @staticmethod
    def distinct(observation: Any) -> Any:
        """A copy, if turns share objects that `inform` hands to methods. Inner agents tell rounds apart by identity."""
        return observation

    @staticmethod
    def ask(agent: Any, observation: Any) -> Any:
        """Call the student's methods, and return the action."""
        return agent.get_action(observation)

    @staticmethod
    def refusal(agent: Any, terms: Terms) -> str | None:
        """Why an agent class of the right kind still can't play on these terms."""
        return None
