"""The game protocol. `docs/games.md` is its manual."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from agent_sdk.core import settings as base
from agent_sdk.core.agent import Agent, GameAgent
from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.shown import rows_shown, tell_shown
from agent_sdk.core.documents.story import Account, Cell, Digest, Section, Story
from agent_sdk.core.encoding import Encoding
from agent_sdk.core.errors import UsageError
from agent_sdk.core.plain import Plain, adapter, dump

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Format = Literal["tables", "round-robin"]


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
    """What everyone may know about a game before playing it. Released clients refuse any further field."""

    kind: str
    id: str
    players: int
    settings: dict[str, Plain]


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
        """What happened, for a game that has its own `view`."""
        return None


class Game(ABC):
    """A game's rules with its settings. It must give `id`, `players`, the two types, `bots` and `start`.

    Static and class methods also run on the agent's side of a wire, which has no instance, so no secret gets there.
    """

    id: str
    players: int
    """Leave it out if `Settings` has a field of this name."""
    observation_type: ClassVar[Any]
    action_type: ClassVar[Any]
    bots: ClassVar[Sequence[type[Agent] | str]]
    """The house bots, in the order in which they fill seats: classes, or their names as `module:Class`."""

    Settings: ClassVar[type[base.Settings]] = base.Settings
    agent_type: ClassVar[type[Agent]] = GameAgent
    """What students subclass. They must write its methods that are marked `@abstractmethod`."""
    starter: ClassVar[str] = ""
    """What `arena new` writes: source code, or the name of a module that holds it."""
    other_samples: ClassVar[Sequence[type[Agent] | str]] = ()
    """Sample agents that play only when they are asked for."""
    format: Format = "tables"
    """`tables` deals the field into tables. `round-robin`, for two players, has every pair meet in both roles."""
    games: int | None = None
    """A run's count for each entrant, where 100 games or 1 pass of a round robin doesn't suit."""
    turns: int | None = None
    """How many turns a game has at most, if known. A live run's progress then shows before any game has ended."""
    limits: ClassVar[Mapping[str, float]] = {}
    """A new competition's limits, where the usual ones don't suit."""
    rules_version: ClassVar[int] = 1
    turn_word: ClassVar[str] = "turn"
    score_word: ClassVar[str] = "score a game"
    max_turns: ClassVar[int] = 100_000
    """A game that goes on for longer has a bug."""
    reveals: ClassVar[Collection[str]] = ()
    """Keys of a view, or fields of an observation, that give away another seat's secret on purpose."""
    encoding: ClassVar[Encoding | None] = None
    plain_actions: ClassVar[bool] = False
    """If set, `check` gets whatever the agent returned, and returns plain data, which `play` gets as it is."""
    shows_ending: ClassVar[bool] = True
    """Whether agents are given the observation that follows the last turn."""
    head_to_head: ClassVar[bool] = False
    """Whether an agent's score against each single opponent is worth showing."""
    kind: ClassVar[str]
    """The class's key in records and on the wire. It is the id, unless the class stands for several games."""

    settings: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "id" in vars(cls):
            cls.kind = vars(cls)["id"]

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        self.settings = base.read_settings(self.Settings, settings)
        if "players" in self.Settings.model_fields:
            self.players = self.settings.players

    @abstractmethod
    def start(self, chance: Chance) -> State:
        """A new game. All its luck must come from `chance`."""

    # The agent's side. Whatever these raise is the agent's fault, since they handle a student's objects.

    @staticmethod
    def check(observation: Any, action: Any) -> Any:
        """Return an action of `action_type` that keeps the rules, or raise `InvalidAction`."""
        return action

    @staticmethod  # noqa: B027
    def inform(agent: Any, observation: Any) -> None:
        """Hand the agent each new observation. The first comes before its `__init__`."""

    @staticmethod
    def ask(agent: Any, observation: Any) -> Any:
        """Call the student's methods, and return the action."""
        return agent.get_action(observation)

    @classmethod
    def _inform_and_ask(cls, agent: Any, observation: Any) -> Any:
        """Every turn but an agent's first. A game whose turns take a microsecond writes it out in one piece."""
        cls.inform(agent, observation)
        return cls.ask(agent, observation)

    @staticmethod
    def refusal(agent: Any, terms: Terms) -> str | None:
        """Why an agent class of the right kind still can't play on these terms."""
        return None

    @staticmethod
    def parse_action(data: Plain) -> Any:
        """With `plain_actions`: plain data as what an agent would have returned, for `check` to judge."""
        return data

    # Showing a finished game.

    def view(self, outcomes: Plain, seat: int) -> Plain:
        """One seat's part of `State.outcomes`. By default, what the seat was shown and what it did."""
        return outcomes["shown"][seat]

    @classmethod
    def recall(cls, view: Plain) -> Iterator[Any]:
        """For each turn, the observation that the seat acted on, or None if it wasn't to move."""
        return (None if seen is None else cls.load_observation(seen) for seen in view["observations"])

    @classmethod
    def tell(cls, view: Plain) -> Story:
        return tell_shown(view, cls.turn_word)

    @classmethod
    def _tell_with_actions(cls, view: Plain, actions: Sequence[Plain], /) -> Story:
        """For a game whose story also tells of those parts of the seat's actions that left no trace in its view."""
        return cls.tell(view)

    @classmethod
    def draw(cls, view: Plain, figure: "Figure") -> None:
        raise UsageError(f"{cls.kind} has no chart")

    @classmethod
    def rows(cls, view: Plain) -> Iterable[dict[str, Any]]:
        """A seat's game as flat rows, for pandas. By default, one for each of its moves."""
        return () if cls.writes("view") else rows_shown(view)

    def market(self, outcomes: Plain, names: Sequence[str], seat: int) -> Account:
        """What all the seats did, for `arena replay --market`. Only whole records get here, so it may show secrets."""
        raise UsageError(f"{self.id} has no market to show; --seat tells the game from another seat")

    def draw_market(self, outcomes: Plain, names: Sequence[str], seat: int, figure: "Figure") -> None:
        raise UsageError(f"the market of {self.id} has no chart")

    def describe(self) -> Account:
        """The rules in brief, for `arena game show`. By default, the class's docstring."""
        return Account([Section("Rules", notes=inspect.cleandoc(type(self).__doc__ or "").splitlines())])

    def columns(self, outcomes: Plain, seat: int) -> dict[str, Cell]:
        """What a seat's row in a table of games holds besides its score."""
        return {}

    def digest(self, names: Sequence[str]) -> Digest | None:
        """What sums up a tournament of this game beyond its standings, if anything does."""
        return None

    # For a class that stands for several games, as the one for all matrix games does.

    @classmethod
    def catalogue(cls) -> dict[str, str]:
        """The ids of its games, each with a line about it."""
        return {cls.kind: (cls.__doc__ or "").strip().partition("\n")[0].removesuffix(".")}

    @classmethod
    def create(cls, game_id: str, settings: Mapping[str, Any] | None, definition: Plain = None) -> Self:
        """A game of the catalogue, or the one that `definition` holds."""
        return cls(settings)

    def definition(self) -> Plain:
        """What defines the game besides its id and settings. Students never see it."""
        return None

    # For the platform.

    @classmethod
    def writes(cls, method: str) -> bool:
        """Whether the game has its own version of a method."""
        return next(owner for owner in cls.__mro__ if method in vars(owner)) is not Game

    @classmethod
    def dump_observation(cls, observation: Any) -> Plain:
        return dump(cls.observation_type, observation)

    @classmethod
    def load_observation(cls, data: Plain) -> Any:
        return adapter(cls.observation_type).validate_python(data)

    @property
    def default_games(self) -> int:
        return self.games or (1 if self.format == "round-robin" else 100)

    @cached_property
    def spec(self) -> GameSpec:
        return GameSpec(self.kind, self.id, self.rules_version, dict(self.terms.settings), self.definition())

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.kind, self.id, self.players, self.settings.model_dump(mode="json"))
