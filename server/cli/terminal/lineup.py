"""From the AGENT and GAME of a command line to a game and its entrants."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from agent_sdk.agents.faults import BrokenAgent, Fault
from agent_sdk.agents.finding import MAIN, agents_in, listing, split_class
from agent_sdk.agents.inspection import mismatch
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.naming import agent_name, names_itself
from agent_sdk.agents.samples import house_bots, sample_for, sample_names, samples_for
from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import ArenaError, UsageError, suggestion
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.text import one_line, show
from agent_sdk.games.registry import BUILT_IN, create, is_code, kind_named, kind_played_by, open_code, open_game
from agent_sdk.tournament.field import BrokenFactory, Contender, specimen_of
from agent_sdk.tournament.local_run import entrant_id
from agent_sdk.tournament.standings import names_apart
from server.cli.terminal.bundle import Bundle, bundle_of_file, bundle_of_sample, bundle_of_zip, extracted
from server.cli.terminal.output import notice

TURN_SECONDS = 10.0
IMPORT_SECONDS = 20.0
ANY_KIND = "*"


def load_game_code(name: str | None) -> None:
    """Before any agent, which may import from the game's file or be one of its samples."""
    if name and is_code(name):
        open_code(Path(name))


def _is_sample(reference: str) -> bool:
    """Refuses a bare word that names neither a sample agent nor a file."""
    if Path(reference).suffix != ".py" and reference in sample_names() and not Path(reference, MAIN).is_file():
        return True
    if reference.replace("-", "_").isidentifier() and len(reference) < 100 and not Path(reference).exists():
        names = list(sample_names())
        hint = suggestion(reference, [*names, *map(str, Path().glob("*.py"))])
        raise UsageError(
            f"there is no file or sample agent {show(reference)}{hint}; the samples are {', '.join(names)}"
        )
    return False


def _game_to_try(terms: Terms) -> Game | None:
    """One of the right kind, since a competition's own may be secret."""
    kind = kind_named(terms.kind)
    with suppress(ArenaError):
        return create(kind, terms.id if terms.id in kind.catalogue() else next(iter(kind.catalogue())), terms.settings)
    return None


@dataclass(frozen=True)
class NamedAgent:
    """What an AGENT on a command line stands for. Every command resolves it once, with `find` or `load`."""

    reference: str
    file: AgentFile | None = None
    """None for a sample agent, whose class depends on the game."""
    zipped: Bundle | None = None
    """What its zip holds, if it came in one."""
    agent: type[Agent] | None = None
    """The file's class, once it is imported."""
    fault: Fault | None = None
    """Why it can't start, once it is imported."""

    @classmethod
    def find(cls, reference: str) -> "NamedAgent":
        """From a file, FILE:Class, a folder, a zip or a sample's name. None of the student's code is run."""
        name, class_name = split_class(reference)
        if Path(name).suffix.lower() == ".zip" and not Path(name).is_dir():
            zipped = bundle_of_zip(name, class_name)
            return cls(reference, extracted(zipped), zipped)
        return cls(reference) if _is_sample(reference) else cls(reference, AgentFile.find(reference))

    @classmethod
    def load(cls, reference: str, *, keep_state: bool = False) -> "NamedAgent":
        return cls.find(reference).imported(keep_state=keep_state)

    def imported(self, *, keep_state: bool = False) -> "NamedAgent":
        """With its class, or the fault of a file that doesn't load."""
        if self.file is None:
            return self
        file = self.file.keeping_state() if keep_state and not self.file.keep_state else self.file
        for name in file.hidden_files():
            notice(f"{name} has the name of one of Python's own modules, which {file.path.name} may get; rename it.")
        try:
            with Watchdog(IMPORT_SECONDS):
                return replace(self, file=file, agent=file.load())
        except BrokenAgent as broken:
            return replace(self, file=file, agent=broken.agent, fault=broken.fault)

    @property
    def title(self) -> str:
        return f"{self.zipped.main} of {split_class(self.reference)[0]}" if self.zipped else self.reference

    @property
    def folder(self) -> Path:
        """Where the student keeps the agent's file, or its zip."""
        return self.file.path.parent if self.file and not self.zipped else Path(self.reference).parent

    def bundle(self, terms: Terms) -> Bundle:
        """What `arena submit` sends."""
        if self.file is None:
            return bundle_of_sample(sample_for(self.reference, terms))
        return self.zipped or bundle_of_file(self.file)

    def kinds(self) -> list[str]:
        """The kinds of game that it can play. ANY_KIND if it could be meant for several; none if it didn't load."""
        if self.file is None:
            return [kind.kind for kind in sample_names()[self.reference]]
        kind = kind_played_by(self.agent) if self.agent else None
        return [kind.kind] if kind else [ANY_KIND] if self.agent and not self.fault else []

    def as_contender(self, terms: Terms, *, bot: bool = False) -> Contender:
        if self.file is None:
            return Contender(self.reference, sample_for(self.reference, terms), bot)
        if self.agent and (problem := mismatch(self.agent, terms)):
            raise UsageError(f"{self.file.path.name}: {problem}")
        name = agent_name(self.agent) if self.agent else one_line(self.file.path.stem)
        if self.agent and not self.fault and names_itself(self.agent) and (game := _game_to_try(terms)):
            with Watchdog(IMPORT_SECONDS):
                name = agent_name(specimen_of(replace(self.file, kept_modules=None), game) or self.agent)
        return Contender(name, BrokenFactory(self.fault) if self.fault else self.file)


def opponents(against: Sequence[str] | None) -> list[str]:
    """What `--against` names. A folder that holds several agents stands for them all."""
    found: list[str] = []
    for named in against or ():
        if several := agents_in(Path(named)):
            notice(f"{named} holds {len(several)} agents: {listing([each.name for each in several], 20)}.")
        found += [str(each) for each in several] or [named]
    return found


def require_start(agent: Contender) -> None:
    """For a command that has nothing to tell of an agent that can't play."""
    if isinstance(agent.factory, BrokenFactory):
        raise ArenaError(f"{agent.name} can't start: {agent.factory.fault}")


def load_all(references: Sequence[str], *, keep_state: bool = False) -> list[NamedAgent]:
    """Agents that keep their state and come from one file share its modules, so that they can train together."""
    loaded: list[NamedAgent] = []
    for named in map(NamedAgent.find, references):
        kept = {each.file.path: each.file.kept_modules for each in loaded if each.file}
        if named.file:
            named = replace(named, file=replace(named.file, kept_modules=kept.get(named.file.path)))
        loaded.append(named.imported(keep_state=keep_state))
    return loaded


def choose_game(name: str | None, kinds: Sequence[Sequence[str]], settings: Mapping[str, Any]) -> Game:
    """The game that was named, or else the one that the agents' classes imply."""
    if name is None:
        if all(ANY_KIND in each for each in kinds if each) and any(kinds):
            raise UsageError("say which game to play with --game: its id, or its file")
        known = [each for each in kinds if each and ANY_KIND not in each] or [[BUILT_IN[0].kind]]
        shared = [kind for kind in known[0] if all(kind in each for each in known)]
        meant = kind_named((shared or known[0])[0])
        games = list(meant.catalogue())
        if len(games) > 1:
            games = [
                each for kind in BUILT_IN if kind.agent_type is meant.agent_type for each in kind.catalogue()
            ] or games
            raise UsageError(f"say which game to play with --game: a game file, or one of {', '.join(games)}")
        name = games[0]
    return open_game(name, settings)


def labels(field: Sequence[Contender], references: Sequence[str]) -> list[str]:
    """What tables call a field whose first agents come from `references`. Equal names gain their files' names."""
    seen = Counter(each.name for each in field)
    names = [
        f"{each.name} ({reference})" if reference not in (None, each.name) and seen[each.name] > 1 else each.name
        for each, reference in zip_longest(field, references)
    ]
    return names_apart(names, [entrant_id(position, each.name) for position, each in enumerate(field)])


def bots(game: Game, count: int) -> list[Contender]:
    return [Contender(bot.name, bot, bot=True) for bot in house_bots(game, count)]


def filled(game: Game, field: Sequence[Contender]) -> list[Contender]:
    return [*field, *bots(game, game.players - len(field))]


def opposition(game: Game, rivals: Sequence[Contender]) -> list[Contender]:
    """A field to measure against. One bot would be too narrow a test, so a round robin gets them all."""
    wanted = len(samples_for(game.terms)) if game.format == "round-robin" and not rivals else game.players - 1
    return [*rivals, *bots(game, wanted - len(rivals))]
