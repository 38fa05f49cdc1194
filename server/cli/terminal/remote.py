"""Finding a course's server, and the steps that several commands take there."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from agent_sdk.client.http import Client, competition_path
from agent_sdk.core.errors import ArenaError, ServerError, UsageError
from agent_sdk.core.game import adapter
from agent_sdk.tournament.standings import Standing
from server.cli.terminal import output

DEFAULT_URL = "http://127.0.0.1:8000"

_PATIENCE = 60.0


def _login_file() -> Path:
    return user_config_path("adx-arena", appauthor=False) / "login.json"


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


def connect(*, staff: bool = False) -> Client:
    """The environment comes before the saved login, whose token goes only to the server that it is for."""
    saved_url, saved_token = _saved_login()
    url = (os.environ.get("ARENA_URL") or saved_url or DEFAULT_URL).rstrip("/")
    token = os.environ.get("ARENA_TOKEN") or (os.environ.get("ARENA_ADMIN_TOKEN") if staff else None)
    return Client(url, token or (saved_token if url == saved_url else None))


def staff_call(method: str, competition: str, below: str, **query: Any) -> Any:
    """One request about a competition."""
    with connect(staff=True) as client:
        given = {key: value for key, value in query.items() if value is not None}
        return client.call(method, competition_path(competition) + below, params=given)


def choose_competition(client: Client, name: str | None, entry: str | None = None) -> dict[str, Any]:
    """The one that was named, or the only open one."""
    if name is not None:
        return dict(client.get(competition_path(name)))
    everything = client.get("/competitions")
    still_open = [each for each in everything if not each["closed"]]
    choices = [each for each in still_open if each["entry"] == entry] or still_open or everything
    if not choices:
        raise ArenaError(f"{client.url} has no competition yet")
    if len(choices) > 1:
        raise UsageError(f"say which competition with --competition: {', '.join(each['name'] for each in choices)}")
    return dict(choices[0])


def standings_in(document: dict[str, Any]) -> list[Standing]:
    return [adapter(Standing).validate_python(row) for row in document["standings"]]


def await_run(
    client: Client, run: dict[str, Any], *, every: float = 0.25, meanwhile: Callable[[], None] | None = None
) -> dict[str, Any]:
    """Follow a run to its end, through a restart of the server if need be."""
    heard = time.monotonic()
    with output.progress("Playing") as advance:
        while run["status"] in ("queued", "running"):
            time.sleep(every)
            if meanwhile:
                meanwhile()
            try:
                run, heard = client.get(f"/runs/{run['id']}"), time.monotonic()
            except ServerError:
                if time.monotonic() - heard > _PATIENCE:
                    raise
            advance(run["played"], run["total"])
    if run["status"] != "finished":
        raise ArenaError(f"run {run['id']} ended as {run['status']}: {run['note']}")
    return run
