"""A throwaway server on a free port, for `arena test` and `arena demo`."""

import gc
import secrets
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr

from agent_sdk.client.http import competition_path
from agent_sdk.client.live import LiveAgent
from agent_sdk.core.errors import ServerError
from agent_sdk.core.game import Game
from agent_sdk.tournament.field import Contender
from server.app import Server, listen
from server.arena import Arena
from server.cli.terminal.remote import ApiClient, await_run
from server.config import Config
from server.course.auth.tokens import ADMIN, Caller
from server.course.competition_steps import create_competition
from server.course.roster.changes import AddPerson
from server.wire.competitions import Entry, Limits, NewCompetition
from server.wire.people import NewPerson
from server.wire.runs import Leaderboard, RunInfo

_STAFF = Caller(ADMIN, staff=True)


class ScratchServer:
    """Everything but a student's agent runs in threads of this process, so nothing can outlive it."""

    def __init__(self, port: int = 0, *, pages: bool = False) -> None:
        self._port, self._pages = port, pages
        self.admin_token = secrets.token_hex(24)
        self._stack = ExitStack()
        self._entrants = 0

    def __enter__(self) -> Self:
        gc.set_threshold(20_000)  # most of what a turn makes is freed at its end, so looking sooner is wasted
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-"))
            # Not from the environment, which may point to a course's real database.
            config = Config.model_construct(data=Path(folder), admin_token=SecretStr(self.admin_token))
            self._server = Server(Arena(config), listen("127.0.0.1", self._port), only_live=not self._pages)
            self.url = self._server.url
            thread = threading.Thread(target=self._server.serve_forever, daemon=True)
            thread.start()
            stack.callback(thread.join, 15)
            stack.callback(setattr, self._server, "should_exit", True)
            self.admin = stack.enter_context(ApiClient(self.url, self.admin_token))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def takes_uploads(self) -> bool:
        return self._server.arena.upload_problem is None

    def create(
        self,
        name: str,
        game: Game,
        games: int | None,
        limits: Limits | None = None,
        *,
        entry: Entry = "live",
        duplicate: bool = False,
    ) -> None:
        """A live competition may deal in `duplicate` only if none of its agents remembers a deal."""
        new = NewCompetition(
            name=name, game=game.id, entry=entry, games=games, schedule=None, limits=limits or Limits()
        )
        with self._server.arena.database.write() as session:
            competition = create_competition(session, _STAFF, new, game)
            competition.secret_key = ""  # so that a seed gives the same games as it does in `arena simulate`
            if duplicate:
                competition.dealing = "duplicate"

    def token(self, *, bot: bool = False) -> str:
        self._entrants += 1
        adding = AddPerson(NewPerson(login=f"entrant{self._entrants}", bot=bot))
        with self._server.arena.database.write() as session:  # with no rehearsal, since nobody here has a grade to lose
            return adding.apply(session, _STAFF, adding.preview(session)).token

    def signed_in(self, token: str) -> ApiClient:
        return self._stack.enter_context(ApiClient(self.url, token))

    def connect(self, competition: str, entrant: Contender, token: str | None = None) -> None:
        api = self.signed_in(token or self.token(bot=entrant.bot))
        agent = LiveAgent(api.client, competition, entrant.name, entrant.factory)
        agent.join()

        def play() -> None:
            with suppress(ServerError):
                agent.play()

        thread = threading.Thread(target=play, daemon=True)
        thread.start()
        self._stack.callback(thread.join, 2)
        self._stack.callback(agent.leave)

    def run(
        self, competition: str, seed: int, meanwhile: Callable[[], None] | None = None, **request: Any
    ) -> Leaderboard:
        """Play a run and read the leaderboard back from its route."""
        path = competition_path(competition)
        started = self.admin.call(RunInfo, "POST", f"{path}/runs", json={"seed": seed} | request)
        await_run(self.admin, started.id, every=0.06, meanwhile=meanwhile)
        return self.admin.get(Leaderboard, f"{path}/leaderboard")
