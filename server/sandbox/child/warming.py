"""Doing once in the helper what each child would otherwise do again.

A child pays for every page of memory that it is the first to write to. Python writes to code as it first runs it, and
fills caches, so the helper plays a few turns of each game with its own sample agents.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic_core import from_json, to_json

from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.samples import house_bots
from agent_sdk.core.game import Game
from agent_sdk.games.registry import create
from agent_sdk.referee.table import Table
from server.sandbox.child.answering import Answerer

_TIMES = 10  # Python rewrites a function once it has run it a few times


def _rehearse(kind: type[Game], folder: Path) -> None:
    game = create(kind, next(iter(kind.catalogue())), None)
    (bot,), table = house_bots(game, 1), Table(game, "0")
    question = {"terms": vars(game.terms), "seed": "0", "observation": table.plain(next(iter(table.to_move.values())))}
    file = folder / f"{kind.kind}.py"
    file.write_text(f"import {bot.__module__} as own\nclass Mine(own.{bot.__name__}): pass\n")
    for _ in range(_TIMES):
        agent = AgentFile(file, kept_modules=AgentFile(file).modules())
        agent.modules().run(Answerer(agent, question, lambda fault, _: fault).answer, from_json(to_json(question)))


def warm_up(kinds: Iterable[type[Game]], folder: Path) -> None:
    """`folder` is for the rehearsals' files."""
    for kind in kinds:
        with suppress(Exception):  # a game's own failure is told when it is really played
            _rehearse(kind, folder)
