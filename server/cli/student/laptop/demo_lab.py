"""The graded lab of `arena demo --serve`: one from the ready-made course, taken from its handout to its grades."""

from importlib.resources import files
from typing import Any

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.field import Contender
from sample_agents.adx import demo as sample
from server.cli.student.laptop.scratch_server import ScratchServer
from server.sandbox.archive import pack
from server.store.models import now
from server.wire.competitions import HOURLY

LAB = "lab6"
_PATH = f"/competitions/{LAB}"
_GAMES = 100  # ten deals, which a review takes
_PRACTICE_GAMES = 30

_LIVE_NOTE = """\
> This computer has no sandbox for uploads. So unlike in the handout below, the demo's agents play live, and its rubric
> goes by their lead, since a baseline is an upload too.

"""
_LIVE_RUBRIC = """\
parts = [
    { name = "Plays without a fault", points = 2, rule = "no-faults" },
    { name = "Lead over the median agent", points = 8, rule = "scale", value = "lead", low = -400, high = 100 },
]
"""


def _ready_made(file: str) -> str:
    return (files("server.course_folder") / "ready_made" / LAB / file).read_text(encoding="utf-8")


def _attach(scratch: ScratchServer, rubric: str, note: str = "") -> None:
    materials = {"handout": note + _ready_made("handout.md"), "starter": _ready_made("starter.py"), "rubric": rubric}
    scratch.admin.client.call("PATCH", f"{_PATH}/materials", json=materials)


def _play_uploads(scratch: ScratchServer, tokens: dict[str, str], seed: int) -> None:
    def send(token: str, to: str, code: str, **query: Any) -> None:
        archive = pack({"agent.py": code.encode()})
        scratch.signed_in(token).client.call("POST", f"{_PATH}/{to}", content=archive, params=query)

    scratch.create(LAB, named_game(sample.GAME, {}), _GAMES, entry="upload")
    for baseline in ("starter", "investor"):
        send(scratch.admin_token, "baselines", _ready_made(f"{baseline}.py"), called=baseline)
    _attach(scratch, _ready_made("rubric.toml"))
    for name, shares in sample.SHARES.items():
        send(tokens[name], "submissions", sample.upload(name, shares))
    scratch.admin.client.call("PATCH", _PATH, json={"deadline": now().isoformat(), "keep_playing": True})
    scratch.run(LAB, seed, final=True, games=_GAMES)
    scratch.admin.client.call("PATCH", _PATH, json={"schedule": HOURLY, "extra_minutes": 0})
    send(tokens[sample.VISITOR], "practices", sample.upload("my-next-idea", sample.NEXT_IDEA), games=_PRACTICE_GAMES)


def _play_live(scratch: ScratchServer, tokens: dict[str, str], seed: int) -> None:
    scratch.create(LAB, named_game(sample.GAME, {}), _GAMES, duplicate=True)
    _attach(scratch, _LIVE_RUBRIC, _LIVE_NOTE)
    for name, factory in sample.FIELD.items():
        scratch.connect(LAB, Contender(name, factory), tokens.get(name))
    scratch.run(LAB, seed, final=True, games=_GAMES)


def add_lab(scratch: ScratchServer, tokens: dict[str, str], seed: int) -> None:
    """`tokens` are the students', by the names of their agents."""
    (_play_uploads if scratch.takes_uploads else _play_live)(scratch, tokens, seed)
    scratch.admin.client.call("POST", f"{_PATH}/grades/releases")


def tour(url: str, student_token: str, staff_token: str) -> str:
    return f"""
Sign in at {url}/sign-in as a student, with {student_token}
  The leaderboard          {url}{_PATH}
  The handout and rubric   {url}{_PATH}/materials
  Your released grade      {url}/me/{LAB}
  A review of your agent   {url}/me/{LAB}/review
Then sign out, and sign in as staff, with {staff_token}
  The class's grades       {url}/staff{_PATH}/grades
"""
