"""A game's rules: the only part that every game must write."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from agent_sdk.core import settings as base
from agent_sdk.core.agent import Agent
from agent_sdk.core.chance import Chance
from agent_sdk.core.errors import InvalidAction, describe_invalid
from agent_sdk.core.plain import Plain, adapter, dump
from agent_sdk.core.text import show

Format = Literal["tables", "round-robin"]

_ACTION_BYTES = 100_000


class State(ABC):
    """One game in progress."""

    @abstractmethod
    def to_move(self) -> Collection[int]:
        """The seats that act in this turn: one, several or all. It is empty when the game is over."""

    @abstractmethod
    def observe(self, seat: int) -> Any:
        """What the seat knows now. It is asked of each seat that is to move, and of every seat at the end."""

    @abstractmethod
    def play(self, actions: Mapping[int, Any]) -> None:
        """Play a turn from the checked action of each seat that was to move, or None where that seat faulted."""

    @abstractmethod
    def scores(self) -> list[float]:
        """Each seat's, once the game is over. More is better."""

    def outcomes(self) -> Plain:
        """What a record stores, for a game that has its own `view`. With None, it stores what each seat was shown."""
        return None


class Rules(ABC):
    """A game must give `id`, `players`, the two types, `bots` and `start`."""

    id: str
    players: int
    """Leave it out if `Settings` has a field of this name."""
    observation_type: ClassVar[Any]
    action_type: ClassVar[Any]
    bots: ClassVar[Sequence[type[Agent] | str]]
    """The house bots, in the order in which they fill seats: classes, or their names as `module:Class`."""

    Settings: ClassVar[type[base.Settings]] = base.Settings
    format: Format = "tables"
    """`tables` deals the field into tables. `round-robin`, for two players, has every pair meet in both roles."""
    games: int | None = None
    """A run's count for each entrant, where 100 games or 1 pass of a round robin doesn't suit."""
    turns: int | None = None
    """How many turns a game has at most, if known. A live run's progress then shows before any game has ended."""
    max_turns: ClassVar[int] = 100_000
    """A game that goes on for longer has a bug."""
    limits: ClassVar[Mapping[str, float]] = {}
    """A new competition's limits, where the usual ones don't suit."""
    private_hands: ClassVar[bool] = True
    """Whether a seat is dealt something that the others don't see. A student is then never told who sat where."""
    rules_version: ClassVar[int] = 1
    plain_actions: ClassVar[bool] = False
    """Whether to go without `read_action`, `dump_action` and `load_action`. `check` must then return plain data."""

    settings: Any

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        self.settings = base.read_settings(self.Settings, settings)
        if "players" in self.Settings.model_fields:
            self.players = self.settings.players

    @abstractmethod
    def start(self, chance: Chance) -> State:
        """A new game. All its luck must come from `chance`."""

    @staticmethod
    def check(observation: Any, action: Any) -> Any:
        """Return an action of `action_type` that keeps the rules, or raise `InvalidAction`. It may take `self`."""
        return action

    @classmethod
    def read_action(cls, returned: Any, /) -> Any:
        """What `check` gets for what an agent returned. It goes through JSON, so a wire makes no difference."""
        return _as_type(cls.action_type, returned)

    @classmethod
    def dump_action(cls, action: Any, /) -> Plain:
        """What `check` returned, for a wire or a record."""
        if action is None:
            raise InvalidAction(f"the check of {cls.__name__} returned None, where it must return the action")
        return dump(cls.action_type, action)

    @classmethod
    def load_action(cls, data: Plain, /) -> Any:
        """What `State.play` gets."""
        return adapter(cls.action_type).validate_python(data)

    @staticmethod
    def parse_action(data: Plain) -> Any:
        """An action from a wire or a record, as what an agent would have returned, so that it can be checked again."""
        return data

    @classmethod
    def dump_observation(cls, observation: Any) -> Plain:
        return dump(cls.observation_type, observation)

    @classmethod
    def load_observation(cls, data: Plain) -> Any:
        return adapter(cls.observation_type).validate_python(data)


def _as_type(action_type: Any, action: Any) -> Any:
    if action is None:
        raise InvalidAction("the agent returned None; is a `return` missing?")
    try:
        text = json.dumps(to_jsonable_python(action, fallback=lambda numpy: numpy.tolist()), allow_nan=False)
    except (ValueError, AttributeError):
        raise InvalidAction(f"the agent returned {show(action)}; an action is plain data with finite numbers") from None
    if len(text) > _ACTION_BYTES:
        raise InvalidAction(f"the action is larger than the limit of {_ACTION_BYTES:,} bytes of JSON")
    try:
        return adapter(action_type).validate_json(text, strict=True)
    except ValidationError as error:
        raise InvalidAction(f"the agent returned {show(action)}: {describe_invalid(error.errors())}") from None
