"""Small uploaded agents, and one game for each on a real helper."""

import hashlib
from dataclasses import replace

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.dealing import Fixture
from server.sandbox.archive import pack
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.jobs import Code, GameJob, Seating, pack_game
from server.sandbox.worker.seat import SeatLimits

AGENT = """\
import ctypes, os, signal, sys, threading, time
from agent_sdk import MatrixAgent
class Mine(MatrixAgent):
    def get_action(self):
        {body}
        return 1
"""
ROOMY = {"cpu_seconds": 30, "wall_seconds": 90}
"""So that an agent meets only the limit that its test names, however busy the machine is."""


def agent(body="pass"):
    """It defects, after running `body`, which starts on line 5."""
    return AGENT.format(body=body.replace("\n", "\n        "))


def job_for(sources, game=None, files=None, **limits):
    game = game or named_game("prisoners-dilemma", {"rounds": 1})
    packed = [pack({"agent.py": source.encode()} | (files or {})) for source in sources]
    seats = [Code(hashlib.sha256(archive).hexdigest(), "agent.py") for archive in packed]
    archives = {seat.digest: archive for seat, archive in zip(seats, packed, strict=True)}
    fixture = Fixture(0, "deal", tuple(range(game.players)), "run")
    seating = Seating(fixture, seats, [""] * game.players)
    return GameJob(pack_game(game), [seating], SeatLimits(**ROOMY | limits), archives=archives)


def over(job, deals):
    """The job's table plays these deals, and moves round by a seat after each."""
    (seating,), games = job.batch, []
    for number, deal in enumerate(deals):
        positions = tuple((seat + number) % len(seating.seats) for seat in range(len(seating.seats)))
        seats = [seating.seats[at] for at in positions]
        games.append(seating._replace(fixture=Fixture(number, deal, positions, "run"), seats=seats))
    return replace(job, batch=games)


def play(launcher, body, files=None, rounds=1, **limits):
    """The agent's first fault and its output. Whatever it does, its opponent must come to no harm."""
    game = named_game("prisoners-dilemma", {"rounds": rounds})
    played = play_on(launcher, job_for([agent(body), agent()], game, files, **limits))[0].played
    assert played.seats[1].faults == 0
    return played.feedback.get(0, (None, ""))
