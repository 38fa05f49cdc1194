"""Finding a course's server, and the steps that several commands take there."""

import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

from platformdirs import user_config_path
from pydantic import ValidationError

from agent_sdk.client.http import Client, competition_path
from agent_sdk.core.errors import ArenaError, ServerError, UsageError
from server.cli.terminal import output
from server.cli.terminal.quiet import quiet_libraries
from server.wire.competitions import CompetitionInfo
from server.wire.reply import Reply
from server.wire.runs import Leaderboard, RunDetail, RunInfo

DEFAULT_URL = "http://127.0.0.1:8000"

_GIVE_UP_SECONDS = 60.0


R = TypeVar("R", bound=Reply)


class ApiClient:
    """A course's server, whose replies come as the models of `server.wire`."""

    def __init__(self, url: str, token: str | None) -> None:
        quiet_libraries()
        self.client = Client(url, token)
        self.url = self.client.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.client.__exit__(*error)

    def get(self, model: type[R], path: str, **query: Any) -> R:
        return self.read(model, self.client.get(path, **query))

    def get_list(self, model: type[R], path: str, **query: Any) -> list[R]:
        return self._read_list(model, self.client.get(path, **query))

    def call(self, model: type[R], method: str, path: str, **options: Any) -> R:
        """The options are httpx's."""
        return self.read(model, self.client.call(method, path, **options))

    def call_list(self, model: type[R], method: str, path: str, **options: Any) -> list[R]:
        return self._read_list(model, self.client.call(method, path, **options))

    def read(self, model: type[R], document: Any) -> R:
        try:
            return model.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            raise self._unreadable(f"{'.'.join(map(str, first['loc'])) or 'the reply'}: {first['msg']}") from None

    def _read_list(self, model: type[R], document: Any) -> list[R]:
        if not isinstance(document, list):
            raise self._unreadable("it is not a list")
        return [self.read(model, each) for each in document]

    def _unreadable(self, cause: str) -> ServerError:
        advice = (
            "check the address, and that your adx-arena is the same release as the server's, and upgrade the older one"
        )
        return ServerError(f"can't read the reply from {self.url} ({cause}); {advice}", code="not-arena")


def config_folder() -> Path:
    return user_config_path("adx-arena", appauthor=False)


def _login_file() -> Path:
    return config_folder() / "login.json"


def save_login(url: str, token: str) -> Path:
    path = _login_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(json.dumps({"url": url, "token": token}), encoding="utf-8")
    return path


def _saved_login() -> tuple[str | None, str | None]:
    try:
        saved = json.loads(_login_file().read_bytes())
        return saved["url"], saved["token"]
    except FileNotFoundError:
        return None, None
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{_login_file()} is damaged; run `arena login URL` again") from None


def connect(*, staff: bool = False) -> ApiClient:
    """The environment comes before the saved login, whose token goes only to the server that it is for."""
    saved_url, saved_token = _saved_login()
    own_token, admin_token = os.environ.get("ARENA_TOKEN"), os.environ.get("ARENA_ADMIN_TOKEN")
    # A token with no address is how staff work on the server's own machine.
    url = (os.environ.get("ARENA_URL") or saved_url or (DEFAULT_URL if own_token or admin_token else "")).rstrip("/")
    if not url:
        raise UsageError("this computer isn't logged in; run `arena login URL`, with the address of your course's site")
    token = own_token or (admin_token if staff else None)
    return ApiClient(url, token or (saved_token if url == saved_url else None))


def choose_competition(api: ApiClient, name: str | None, entry: str | None = None) -> CompetitionInfo:
    """The one that was named, or the only open one."""
    if name is not None:
        return api.get(CompetitionInfo, competition_path(name))
    everything = api.get_list(CompetitionInfo, "/competitions")
    still_open = [each for each in everything if not each.closed]
    choices = [each for each in still_open if each.entry == entry] or still_open or everything
    if not choices:
        raise ArenaError(f"{api.url} has no competition yet")
    if len(choices) > 1:
        raise UsageError(f"say which competition with --competition: {', '.join(each.name for each in choices)}")
    return choices[0]


def choose_run(api: ApiClient, competition: str | None, run_id: int | None) -> RunInfo:
    """The one that was named, or the one on the leaderboard."""
    if run_id is not None:
        run = api.get(RunInfo, f"/runs/{run_id}")
        if competition not in (None, run.competition):
            raise UsageError(f"run {run_id} is of {run.competition}, not of {competition}")
        return run
    name = choose_competition(api, competition).name
    if latest := api.get(Leaderboard, f"{competition_path(name)}/leaderboard").run:
        return latest
    raise ArenaError(f"{name} has no finished run yet")


def follow(
    api: ApiClient, model: type[R], path: str, *, every: float, meanwhile: Callable[[], None] | None = None
) -> Iterator[R]:
    """Ask again and again, through a restart of the server if need be."""
    heard = time.monotonic()
    while True:
        time.sleep(every)
        if meanwhile:
            meanwhile()
        try:
            reply, heard = api.get(model, path), time.monotonic()
        except ServerError as error:
            if error.code == "not-found" or time.monotonic() - heard > _GIVE_UP_SECONDS:
                raise
        else:
            yield reply


def await_run(
    api: ApiClient, run_id: int, *, every: float = 0.25, meanwhile: Callable[[], None] | None = None
) -> RunDetail:
    with output.progress("Playing") as advance:
        for run in follow(api, RunDetail, f"/runs/{run_id}", every=every, meanwhile=meanwhile):
            advance(max(run.played, int((run.progress or 0) * run.total)), run.total)
            if run.status not in ("queued", "running"):
                break
    if run.status != "finished":
        raise ArenaError(f"run {run.id} ended as {run.status}: {run.note}")
    return run
