"""From the AGENT and GAME of a command line to a game and its entrants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_sdk.agents.faults import BrokenAgent, Fault
from agent_sdk.agents.inspection import mismatch
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.samples import SAMPLES, house_bots, sample_for, samples_for, samples_named
from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.game import Game, Terms
from agent_sdk.core.text import one_line, show
from agent_sdk.games.registry import BUILT_IN, kind_named, kind_played_by, open_game
from agent_sdk.tournament.field import Contender, Faulting, agent_name
from server.cli.terminal.options import settings_from

TURN_SECONDS = 10.0
IMPORT_SECONDS = 20.0


def find_file(reference: str) -> AgentFile | None:
    """The agent's file, or None for a sample agent's name."""
    if samples_named(reference) and not Path(reference, "agent.py").is_file():
        return None
    if reference.replace("-", "_").isidentifier() and len(reference) < 100 and not Path(reference).exists():
        names = list(dict.fromkeys(agent.name for agent in SAMPLES))
        hint = suggestion(reference, [*names, *map(str, Path().glob("*.py"))])
        raise UsageError(
            f"there is no file or sample agent {show(reference)}{hint}; the samples are {', '.join(names)}"
        )
    return AgentFile.find(reference)


@dataclass(frozen=True)
class NamedAgent:
    """An agent before the game is known: a sample's name, a loaded file, or a file that fails to load."""

    reference: str
    file: AgentFile | None = None
    agent: type[Agent] | None = None
    fault: Fault | None = None

    @classmethod
    def load(cls, reference: str) -> "NamedAgent":
        file = find_file(reference)
        if file is None:
            return cls(reference)
        try:
            with Watchdog(IMPORT_SECONDS):
                return cls(reference, file, file.load())
        except BrokenAgent as broken:
            return cls(reference, file, broken.agent, broken.fault)

    def kinds(self) -> list[str]:
        """The kinds of game that it can play; none if that isn't known."""
        classes = samples_named(self.reference) if self.file is None else [self.agent] if self.agent else []
        return [kind.kind for agent in classes if (kind := kind_played_by(agent))]

    def as_contender(self, terms: Terms, *, bot: bool = False) -> Contender:
        if self.file is None:
            return Contender(self.reference, sample_for(self.reference, terms), bot)
        if self.agent and (problem := mismatch(self.agent, terms)):
            raise UsageError(f"{self.file.path.name}: {problem}")
        name = agent_name(self.agent) if self.agent else one_line(self.file.path.stem)
        return Contender(name, Faulting(self.fault) if self.fault else self.file)


def choose_game(name: str | None, kinds: Sequence[Sequence[str]], settings: Mapping[str, str]) -> Game:
    """The game that was named, or else the one that the agents' classes imply."""
    if name is None:
        known = [each for each in kinds if each] or [[BUILT_IN[0].kind]]
        shared = [kind for kind in known[0] if all(kind in each for each in known)]
        games = list(kind_named((shared or known[0])[0]).catalogue())
        if len(games) > 1:
            raise UsageError(f"say which game to play with --game: a game file, or one of {', '.join(games)}")
        name = games[0]
    return open_game(name, settings)


def line_up(references: Sequence[str], name: str | None, settings: list[str] | None) -> tuple[Game, list[Contender]]:
    loaded = [NamedAgent.load(reference) for reference in references]
    game = choose_game(name, [each.kinds() for each in loaded], settings_from(settings))
    return game, [each.as_contender(game.terms) for each in loaded]


def bots(game: Game, count: int) -> list[Contender]:
    return [Contender(bot.name, bot, bot=True) for bot in house_bots(game, count)]


def filled(game: Game, field: Sequence[Contender]) -> list[Contender]:
    return [*field, *bots(game, game.players - len(field))]


def opposition(game: Game, rivals: Sequence[Contender]) -> list[Contender]:
    """A field to measure against. One bot would be too narrow a test, so a two-player game gets them all."""
    wanted = len(samples_for(game.terms)) if game.players == 2 and not rivals else game.players - 1
    return [*rivals, *bots(game, wanted - len(rivals))]
