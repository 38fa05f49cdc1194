"""Agents to upload, at tables of three."""

import glob
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from server.sandbox.archive import pack
from server.sandbox.support import sandbox_problem

needs_sandbox = pytest.mark.skipif(sandbox_problem() is not None, reason="the sandbox doesn't work here")

# `mark` makes reaches tiny, so a line under `if marked` can pass its trial and still misbehave in a run.
_AGENT = """\
import os, time
from agent_sdk import *
class Mine(OneDayAgent):
    name = {name!r}
    def get_bid_bundle(self):
        c = self.get_campaign(); bid, limit = self.rng.uniform(0.3, 1), c.budget; marked = c.reach < 60
        {line}
        return OneDayBidBundle(c.id, limit, [SimpleBidEntry(c.market_segment, bid, limit)])
"""


def source(name, line="pass"):
    """An agent with `line` on line 7."""
    return _AGENT.format(name=name, line=line)


def create(course, name="c", **fields):
    return course.create(name, "adx-one-day", **{"entry": "upload", "games": 6, "settings": {"players": 3}} | fields)


def mark(course, **fields):
    course.call("PATCH", "/competitions/c", json={"settings": {"reach_factors": [0.005]}} | fields)


def send(course, token, code, competition="c"):
    archive = code if isinstance(code, bytes) else pack({"agent.py": code.encode()})
    return course.request("POST", f"/competitions/{competition}/submissions", token, content=archive)


def enter(course, login, line="pass", name=None, **fields):
    """Add an entrant with an accepted agent, and return the token."""
    token = course.entrant(login, **fields)
    answer = send(course, token, source(name or f"{login}-bot", line)).json()
    assert answer.get("verdict") == "accepted", answer
    return token


def rows(run):
    return {row["name"]: row for row in run["standings"]}


def unpacked(text):
    """The copies of agents with this text that workers on this machine hold."""
    found = []
    for file in map(Path, glob.glob(f"{tempfile.gettempdir()}/arena-agents-*/*/agent.py")):  # noqa: PTH207
        with suppress(OSError):  # other servers' come and go
            found += [file] * (text in file.read_text(errors="replace"))
    return found
