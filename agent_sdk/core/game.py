"""The game protocol. In every turn of a game, all seats act at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError, describe_invalid, suggestion
from agent_sdk.core.seeding import Seed
from agent_sdk.core.story import Account, Cell, Digest, Story
from agent_sdk.core.text import show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Plain = Any
"""Data that JSON holds without loss."""


class Settings(BaseModel):
    """The base of each game's settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def read_settings(model: type[S], values: Mapping[str, Any] | None) -> S:
    if not isinstance(values, Mapping | None):
        raise UsageError(f"the settings are {show(values)}; they must be a dict")
    known = list(model.model_fields)
    for key, value in (values or {}).items():
        if isinstance(value, bool):
            raise UsageError(f"bad setting {show(key)}: it can't be {value}")
        if key not in known:
            raise UsageError(
                f"there is no setting {show(key)}{suggestion(str(key), known)}; the settings are {', '.join(known)}"
            )
    try:
        return model.model_validate(dict(values or {}))
    except ValidationError as error:
        raise UsageError(f"bad setting {describe_invalid(error.errors())}") from None


def split_settings(pairs: Iterable[str]) -> dict[str, str]:
    """From KEY=VALUE, as people type it."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"{show(pair)} must have the form KEY=VALUE")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings


@dataclass(frozen=True)
class GameSpec:
    """All that it takes to set a game up again. It may hold what players must not see."""

    kind: str
    id: str
    rules_version: int
    settings: dict[str, Plain]
    definition: Plain = None


@dataclass(frozen=True)
class Terms:
    """What everyone may know about a game before playing it."""

    kind: str
    id: str
    players: int
    settings: dict[str, Plain]


class State(ABC):
    """One game in progress: a pure state machine."""

    finished: bool = False

    @abstractmethod
    def observations(self) -> Sequence[Any]:
        """What each seat knows now, also after the last turn. The state never reads these back."""

    @abstractmethod
    def advance(self, actions: Sequence[Plain]) -> None:
        """Play a turn from each seat's checked action, or None where the seat faulted."""

    @abstractmethod
    def scores(self) -> list[float]: ...

    @abstractmethod
    def outcomes(self) -> Plain:
        """What happened, in enough detail to show the game without drawing a random number."""


class Game(ABC):
    """A game's rules with its settings.

    The static and class methods are all that an agent's side of the wire needs, so hidden information stays behind.
    """

    kind: ClassVar[str]
    """The key of this class in the registry, in records and on the wire."""
    rules_version: ClassVar[int]
    agent_type: ClassVar[type[Agent]]
    observation_type: ClassVar[type]
    action_type: ClassVar[Any]
    """The type of a plain action, for the OpenAPI description."""
    turn_word: ClassVar[str]
    """What the game calls a turn, such as "day"."""
    score_word: ClassVar[str]
    """What a score measures, such as "profit a game"."""
    head_to_head: ClassVar[bool] = False
    """Whether an agent's score against each single opponent is worth showing."""

    id: str
    players: int
    settings: Settings

    @classmethod
    @abstractmethod
    def catalogue(cls) -> dict[str, str]:
        """The ids of the built-in games of this kind, each with a line about it."""

    @classmethod
    @abstractmethod
    def create(cls, game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Self:
        """A built-in game, or the one that `definition` holds."""

    @classmethod
    def from_file(cls, filename: str, text: str, settings: Mapping[str, Any] | None) -> Self | None:
        """The game in a file, or None if this kind reads no such file."""
        return None

    def definition(self) -> Plain:
        """What defines the game besides its id and settings."""
        return None

    @cached_property
    def spec(self) -> GameSpec:
        return GameSpec(
            self.kind, self.id, self.rules_version, self.settings.model_dump(mode="json"), self.definition()
        )

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.kind, self.id, self.players, self.spec.settings)

    @staticmethod
    def refusal(agent: Any, terms: Terms) -> str | None:
        """Why an agent class of the right kind still can't play on these terms."""
        return None

    @abstractmethod
    def start(self, seed: Seed) -> State: ...

    @staticmethod
    @abstractmethod
    def check(observation: Any, action: Any) -> Plain:
        """An agent's action as new plain data, or `InvalidAction`."""

    @staticmethod
    def parse_action(data: Plain) -> Any:
        """Plain data as the action that it stands for. What is wrong with it is left for `check` to say."""
        return data

    @classmethod
    def dump_observation(cls, observation: Any) -> Plain:
        return adapter(cls.observation_type).dump_python(observation, mode="json")

    @classmethod
    def load_observation(cls, data: Plain) -> Any:
        return adapter(cls.observation_type).validate_python(data)

    @abstractmethod
    def view(self, outcomes: Plain, seat: int) -> Plain:
        """The part of a finished game's outcomes that one seat may know."""

    @staticmethod
    @abstractmethod
    def recall(view: Plain) -> Iterator[Any]:
        """The observations that the seat acted on, in order."""

    @staticmethod
    @abstractmethod
    def tell(view: Plain) -> Story: ...

    @staticmethod
    @abstractmethod
    def draw(view: Plain, figure: "Figure") -> None: ...

    @abstractmethod
    def describe(self) -> Account:
        """The rules in brief, for `arena game show`."""

    def columns(self, outcomes: Plain, seat: int) -> dict[str, Cell]:
        """What a seat's row in a table of games holds besides its score."""
        return {}

    def digest(self, names: Sequence[str]) -> Digest | None:
        """What sums up a tournament of this game beyond its standings, if anything does."""
        return None


adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
