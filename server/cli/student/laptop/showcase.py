"""What `arena demo --serve` adds, so that every page has something to show."""

import sys
import time
from contextlib import suppress
from typing import Any

from agent_sdk.games.registry import builtin_game
from server.cli.student.laptop.scratch_server import ScratchServer
from server.cli.terminal import lineup

_RUNS = 3


def stage_showcase(rehearsal: ScratchServer, student_token: str, seed: int) -> dict[str, Any]:
    """A matrix competition, and a history for both. Returns the demo's last leaderboard."""
    game = builtin_game("prisoners-dilemma", {"rounds": 60})
    rehearsal.create("dilemma", game, None)
    for place, bot in enumerate(lineup.bots(game, 6)):
        rehearsal.connect("dilemma", bot, student_token if place == 1 else None)
    for number in range(_RUNS):
        rehearsal.run("dilemma", seed + number)
    return [rehearsal.run("demo", seed + number) for number in range(1, _RUNS)][-1]


def wait_for_interrupt() -> None:
    sys.stdout.flush()
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
