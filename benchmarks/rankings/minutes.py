"""A run of ten times the games by the clock should take at most twice the disk.

Forty bidders' games are played in this process and written by the real recorder. Its clock is set to a second a game,
so that the count doesn't depend on the machine.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from sqlalchemy import text

from agent_sdk.agents.player import Player
from agent_sdk.agents.samples import house_bots
from agent_sdk.games.registry import named_game
from agent_sdk.referee.table import Table
from server.course.auth.tokens import Caller
from server.course.competition_steps import create_competition
from server.grades.step_effects import carry_out
from server.play.recorder import RunRecorder
from server.schedule.leases import Leases
from server.schedule.starting import StartRun
from server.store.database import Database
from server.store.models import Participant
from server.store.played import PlayedGame
from server.wire.competitions import NewCompetition
from server.wire.runs import RunRequest

ENTRANTS = 40
GAME = named_game("adx-two-day", {})
BOTS = house_bots(GAME, ENTRANTS)
STAFF = Caller("admin", staff=True)


def field(session, run):
    return [Participant(key=str(at), name=bot.name, bot=True) for at, bot in enumerate(BOTS)]


def play(recorder, fixture):
    table, seeds = Table(GAME, fixture.seed), fixture.agent_seeds()
    players = [Player.at(GAME, BOTS[at], seed) for at, seed in zip(fixture.positions, seeds, strict=True)]
    while table.to_move:
        table.play({seat: players[seat].act(seen) for seat, seen in table.to_move.items()})
    return PlayedGame.of(fixture, table.record(recorder.names(fixture), seeds))


def disk(database):
    with database.read() as session:
        return session.scalar(text("PRAGMA page_count")) * session.scalar(text("PRAGMA page_size"))


def measure(**size):
    """The games of one run, and the bytes by which it grows a new database."""
    with tempfile.TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/arena.db")) as database:
        database.migrate()
        with database.write() as session:
            create_competition(session, STAFF, NewCompetition(name="c", game=GAME.id, entry="upload"), GAME)
        run_id = carry_out(database, STAFF, StartRun("c", RunRequest(seed=1, **size), ())).id
        before = disk(database)
        recorder = RunRecorder(database, Leases(database, Path(folder), 3600).claim("c", run_id), field)
        clock = recorder._stopwatch = SimpleNamespace(seconds=0)
        for fixture in recorder.plan:
            if not recorder.has_time_for(fixture):
                break
            clock.seconds += 1
            recorder.add(play(recorder, fixture))
            recorder.store_if_due()
        recorder.finish()
        return len(recorder.plan), disk(database) - before


if __name__ == "__main__":
    games, usual = measure(games=100)
    more, timed = measure(minutes=(10 * games + 1) / 60)
    print(f"--games 100: {games:,} games, {usual:,} bytes\n--minutes: {more:,} games, {timed:,} bytes")
    print(f"{more / games:.1f} times the games take {timed / usual:.2f} times the disk; the target is at most 2")
    sys.exit(more < 10 * games or timed > 2 * usual)
