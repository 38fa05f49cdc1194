"""The game that a command plays: as its options say, or as a competition on the course's server does."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.games.registry import is_code, kind_named, named_game, open_code, outside_origin
from agent_sdk.referee.turns import TimeLimits
from agent_sdk.tournament.field import Contender
from server.cli.terminal import lineup, options, output
from server.wire.competitions import CompetitionInfo, Limits


def _is_secret(terms: Terms) -> bool:
    return terms.id not in kind_named(terms.kind).catalogue()


def _stand_in(terms: Terms) -> str:
    ids = list(kind_named(terms.kind).catalogue())
    return next((each for each in ids if named_game(each, terms.settings).players == terms.players), ids[0])


@dataclass(frozen=True)
class Target:
    game: str | None
    settings: dict[str, Any]
    competition: CompetitionInfo | None = None

    @classmethod
    def of(cls, game: str | None, settings: list[str] | None, competition: str | None) -> Self:
        lineup.load_game_code(game)
        given = options.settings_from(settings)
        if competition is None:
            return cls(game, given)
        from server.cli.terminal import course_game, remote  # the HTTP client is slow to import

        with remote.connect() as api:
            chosen = remote.choose_competition(api, competition)
        terms = chosen.game
        if chosen.game_source and game and is_code(game) and open_code(Path(game)).kind != terms.kind:
            raise UsageError(f"{chosen.name} plays {terms.id}, not {game}; leave out --game")
        course_game.require_game(chosen)
        kind = kind_named(terms.kind)
        if unknown := terms.settings.keys() - kind.Settings.model_fields.keys():
            raise UsageError(
                f"{chosen.name} has the setting {min(unknown)}, which this version lacks; upgrade AdX Arena"
            )
        if _is_secret(terms):
            game = game or _stand_in(terms)
            output.notice(
                f"The table of {chosen.name} is secret, so this uses {game} with the same settings. "
                "--game names another, such as a file with your guess."
            )
        elif game and game != terms.id and not is_code(game):
            raise UsageError(f"{chosen.name} plays {terms.id}, not {game}; leave out --game")
        chosen_settings = terms.settings | given
        output.notice(f"As in {chosen.name}: {output.settings_line(chosen_settings)}")
        return cls(game or terms.id, chosen_settings, chosen)

    @property
    def is_stand_in(self) -> bool:
        """Whether the competition's table is secret, so that nobody here can tell if this is its game."""
        terms = self.competition.game if self.competition else None
        return terms is not None and _is_secret(terms)

    @property
    def game_file(self) -> str | None:
        """The code that another process must load to know the game."""
        origin = outside_origin(kind_named(self.competition.game.kind)) if self.competition else None
        return origin.path if origin and origin.is_file else self.game

    def line_up(self, references: Sequence[str], *, keep_state: bool = False) -> tuple[Game, list[Contender]]:
        gc.freeze()  # earlier games' modules are collected often, which needn't walk through all of ours each time
        loaded = lineup.load_all(references, keep_state=keep_state)
        game = lineup.choose_game(self.game, [each.kinds() for each in loaded], self.settings)
        return game, [each.as_contender(game.terms) for each in loaded]

    def limits(self, game: Game) -> Limits:
        return self.competition.limits if self.competition else Limits.model_validate(dict(game.limits))

    @property
    def turn_seconds(self) -> float:
        """After which a turn is cut off."""
        if self.competition is None:
            return lineup.TURN_SECONDS
        limits = self.competition.limits
        return limits.turn_seconds if self.competition.entry == "live" else limits.wall_seconds

    @property
    def time_limits(self) -> TimeLimits | None:
        if self.competition is None or self.competition.entry == "live":
            return None
        return TimeLimits(self.competition.limits.cpu_seconds, self.competition.limits.wall_seconds)
