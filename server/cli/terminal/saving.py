"""The `--save` option."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agent_sdk.core.errors import UsageError
from agent_sdk.core.plain import adapter
from agent_sdk.core.text import count
from agent_sdk.referee.record import Record, SeatView, save_record
from agent_sdk.tournament.dealing import Fixture
from server.cli.terminal.output import notice
from server.wire.runs import GameInfo

if TYPE_CHECKING:
    from server.cli.terminal.remote import ApiClient


class Saver:
    """Writes records into a folder, if one was asked for, and never over an earlier record."""

    def __init__(self, folder: Path | None) -> None:
        if folder and folder.is_file():
            raise UsageError(f"--save takes a folder, and {folder} is a file")
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._base = Path.cwd()  # an agent in another thread may be in its own folder when a record is saved
        self._number = 0
        self._first: Path | None = None
        self._saved = 0

    def save(self, record: Record | SeatView, game_id: int | None = None) -> None:
        """With its id on a server, a game gets the same name whenever it is saved."""
        while self.folder:
            self._number += 1
            path = self.folder / (f"game-{self._number:04}.json" if game_id is None else f"server-game-{game_id}.json")
            if not (self._base / path).exists():
                save_record(record, self._base / path)
            elif game_id is None:
                continue
            self._first, self._saved = self._first or path, self._saved + 1
            return

    def save_played(self, fixture: Fixture, record: Record) -> None:
        """Its own seat is that of the agent that came first on the command line."""
        if self.folder:
            self.save(replace(record, own_seat=fixture.positions.index(min(fixture.positions))))

    def tell(self) -> None:
        if self._first:
            notice(f"Saved {count(self._saved, 'record')}. Try: arena replay {self._first}")
            self._first, self._saved = None, 0


def games_of(api: "ApiClient", run: int) -> list[GameInfo]:
    """The games that the caller's token may see."""
    games: list[GameInfo] = []
    while page := api.get_list(GameInfo, f"/runs/{run}/games", after=games[-1].number if games else None):
        games += page
    return games


def views_of(api: "ApiClient", run: int) -> Iterator[SeatView]:
    for game in games_of(api, run):
        yield adapter(SeatView).validate_python(api.client.get(f"/games/{game.id}"))


def save_run(saver: Saver, admin: "ApiClient", run: int, own: "ApiClient | None" = None) -> None:
    """Whole records from a server of one's own: those of one entrant, or all."""
    for game in games_of(own or admin, run) if saver.folder else ():
        saver.save(adapter(Record).validate_python(admin.client.get(f"/games/{game.id}") | {"own_seat": game.seat}))
