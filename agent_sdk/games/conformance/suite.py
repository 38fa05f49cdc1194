"""`check_game`: what the platform relies on, tried on one game."""

import json
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.player import Move
from agent_sdk.agents.samples import samples_for, samples_of, starter
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.charts import render_chart
from agent_sdk.core.documents.story import MarketRows, Section
from agent_sdk.core.errors import ArenaError, GameError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import FAILURES, game_error
from agent_sdk.core.plain import adapter, through_json
from agent_sdk.core.protocol.actions import require_static
from agent_sdk.core.seeding import derive, global_random_state_kept, seed_globals
from agent_sdk.games.conformance import leaks
from agent_sdk.games.conformance.traces import Failed, Trace, among_bots, players, replies_from, trace
from agent_sdk.games.registry import GameName, open_game, restore_game
from agent_sdk.referee.record import Record, seat_view
from agent_sdk.referee.replay import parse_record, recorded_turn
from agent_sdk.referee.table import Table

_MOST_GAMES = 24
_MOST_MOVES = 1000


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str = ""


def _sample_games(game: Game) -> list[Trace]:
    """More of them where they are short."""
    games = [among_bots(game, derive("conformance", 0))]
    count = min(_MOST_GAMES, _MOST_MOVES // max(1, len(games[0].record.actions) * game.players))
    return games + [among_bots(game, derive("conformance", number)) for number in range(1, count)]


def _plays_cleanly(game: Game, games: Sequence[Trace], name: str, agent: AgentFactory) -> None:
    for first in games[:3]:
        if faults := among_bots(game, first.record.seed, [agent] * game.players).record.faults:
            raise Failed(f"{name} faulted in turn {faults[0].turn}: {faults[0]}")


def _bots_play(game: Game, games: Sequence[Trace]) -> None:
    names = [agent.name for agent in samples_of(type(game))]
    if len(set(names)) < len(names):
        raise Failed(f"each sample agent needs a name of its own, and they are {', '.join(names)}")
    for agent in samples_for(game.terms):
        _plays_cleanly(game, games if agent in game.bots else games[:1], f"the bot {agent.name}", agent)
    if faults := [fault for each in games for fault in each.record.faults]:
        raise Failed(f"a bot faulted in turn {faults[0].turn}: {faults[0]}")


def _starter_plays(game: Game, games: Sequence[Trace]) -> str | None:
    if not game.starter:
        return "not tried: the game has no starter, so `arena new` can't write one"
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "starter.py")).write_text(starter(game), encoding="utf-8")
        _plays_cleanly(game, games, "the starter", AgentFile(file))
    return None


def _repeats(game: Game, games: Sequence[Trace]) -> None:
    for first in games:
        record, restored = first.record, restore_game(first.record.game)
        seed_globals(derive(record.seed, "other"))

        def replies(table: Table, record: Record = record) -> Mapping[int, Move]:
            if table.turn > len(record.actions):
                raise Failed("the same seed and actions gave a longer game; all luck must come from `chance`")
            return recorded_turn(table, record.actions)

        again = trace(restored, Chance(record.seed, game.players), replies)
        if (again.seen, again.record.outcomes, again.record.scores) != (first.seen, record.outcomes, record.scores):
            raise Failed("the same seed and actions gave another game; all luck must come from `chance`")


def _crosses_the_wire(game: Game, games: Sequence[Trace]) -> None:
    seed = games[0].record.seed
    seated = players(game, seed)

    def replies(table: Table) -> Mapping[int, Move]:
        answers = {}
        for seat, observation in table.to_move.items():
            data = through_json(table.plain(observation))
            if game.load_observation(data) != observation:
                raise Failed(f"an observation isn't the same after JSON; is it of `observation_type`? It is {data}")
            action, fault, _ = seated[seat].answer(data)
            answers[seat] = Move(through_json(action), fault)
        return answers

    seed_globals(seed)
    remote = trace(game, Chance(seed, game.players), replies)
    seed_globals(seed)
    if remote != among_bots(game, seed):
        raise Failed("the bots played another game over a wire than in process")


def _is_recorded(game: Game, games: Sequence[Trace]) -> None:
    record = games[0].record
    data = json.loads(adapter(Record).dump_json(record))
    if data["outcomes"] != record.outcomes or data["actions"] != record.actions:
        raise Failed("the outcomes and actions must be plain data: dicts with text keys, lists, numbers and text")
    for seat, seen in enumerate(games[0].seen):
        recalled = [
            None if each is None else game.dump_observation(each) for each in seat_view(game, record, seat).recall()
        ]
        if recalled != [seen.get(turn + 1) for turn in range(len(record.actions))]:
            raise Failed(f"`recall` doesn't give the observations that seat {seat} was handed, turn by turn")
    parse_record(data, "its record")


def _check_sections(sections: Iterable[Section]) -> None:
    for section in sections:
        if any(len(row) != len(section.columns) for row in section.rows):
            raise Failed(f"a row of the section {section.title!r} hasn't one cell for each column")


def _explain(game: Game, record: Record) -> None:
    for seat in range(game.players):
        story = seat_view(game, record, seat).tell()
        _check_sections((story.overview, *story.detail))
        game.columns(record.outcomes, seat)
    if game.market_rows is not None:
        game.market_rows(iter([record.outcomes]))
    if digest := game.digest(record.agents):
        digest.add(range(game.players), record.outcomes)
        digest.account()


def _is_explained(game: Game, games: Sequence[Trace]) -> None:
    require_static(type(game), "recall", "tell", "tell_with_actions", "draw", "rows")
    game.describe()
    for each in games:
        _explain(game, each.record)
    if game.draw is not None:
        render_chart(seat_view(game, games[0].record, 0).draw, "svg")


def _has_a_market(game: Game, games: Sequence[Trace]) -> str | None:
    if game.market_rows is None:
        return "not tried: the game has no `market_rows`, so `arena market` has nothing to show"
    require_static(type(game), "tell_market_rows", "draw_market_rows")
    rows = game.market_rows(through_json(each.record.outcomes) for each in games)
    try:
        rows = through_json(adapter(MarketRows).validate_python(rows))
    except ValueError:
        raise Failed("`market_rows` must give a dict of lists of flat rows, of text, finite numbers and None") from None
    _check_sections(game.tell_market_rows(rows))
    if game.draw_market_rows is not None:
        render_chart(partial(game.draw_market_rows, rows), "svg")
    return None


def _with_faults(
    honest: Callable[[Table], Mapping[int, Any]], seats: set[int], reply: Any, since: int, table: Table
) -> Any:
    return {seat: reply if seat in seats and table.turn >= since else own for seat, own in honest(table).items()}


def _survives_faults(game: Game, games: Sequence[Trace]) -> None:
    crash, everyone = Move(None, Fault("exception", "a crash")), set(range(game.players))
    for first in games[:4]:
        for seats in ({0}, {game.players - 1}, everyone):
            for reply, since in ((crash, 1), (crash, 2), (object(), 1)):
                replies = partial(_with_faults, replies_from(players(game, first.record.seed)), seats, reply, since)
                record = trace(game, Chance(first.record.seed, game.players), replies).record
                if any(row[seat] is not None for row in record.actions[since - 1 :] for seat in seats):
                    raise Failed("`check` accepted an action that is no action at all: object()")
                _explain(game, record)


_CHECKS: dict[str, Callable[[Game, Sequence[Trace]], str | None]] = {
    "its bots play without a fault": _bots_play,
    "its starter plays without a fault": _starter_plays,
    "the same seed and actions give the same game": _repeats,
    "it plays the same over a wire": _crosses_the_wire,
    "its record opens and replays": _is_recorded,
    "a game can be told and drawn": _is_explained,
    "its market can be told and drawn": _has_a_market,
    "a seat that faults never stops the game": _survives_faults,
    "no seat is shown a seed": leaks.no_seed_is_shown,
    "no observation holds another seat's secret": leaks.observations_keep_secrets,
    "a view holds only what its seat was shown": leaks.views_hold_only_what_was_shown,
}


def _tried(game: Game, name: str, attempt: Callable[[], str | None]) -> Check:
    try:
        return Check(name, True, attempt() or "")
    except (Failed, ArenaError) as error:
        return Check(name, False, str(error))
    except FAILURES as error:
        return Check(name, False, str(game_error(type(game), error)))


def run_checks(game: Game) -> list[Check]:
    games: list[Trace] = []
    with global_random_state_kept():
        seed_globals("conformance")
        played = _tried(game, "a game among its bots ends in scores", lambda: games.extend(_sample_games(game)))
        return [played, *(_tried(game, name, partial(check, game, games)) for name, check in _CHECKS.items() if games)]


def check_game(game: GameName, *, settings: Mapping[str, Any] | None = None) -> None:
    """Run the conformance suite on a game's class, file or id. Raises `GameError` that lists what failed."""
    rules = open_game(game, settings)
    if failed := [check for check in run_checks(rules) if not check.ok]:
        lines = (f"- {check.name}: {check.detail}" for check in failed)
        raise GameError("\n".join([f"{rules.id} fails these checks:", *lines]))
