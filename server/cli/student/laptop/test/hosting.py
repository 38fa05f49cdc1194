"""The child process in which `arena test` runs a student's agent, so that a stuck one can be killed."""

import json
import os
import queue
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_sdk.agents.watchdog import Watchdog
from agent_sdk.client.http import Client
from agent_sdk.client.live import LiveAgent
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.core.seeding import seed_globals
from agent_sdk.games.registry import is_code, open_file
from agent_sdk.referee.record import SeatView
from agent_sdk.referee.replay import retry
from server.cli.student.laptop.test.agent_process import ParentPipes
from server.cli.terminal.lineup import TURN_SECONDS, NamedAgent
from server.cli.terminal.quiet import quiet_libraries
from server.sandbox.child.forbidden import on_forbidden_call, on_misspelled_path


def _first_difference(games: list[Plain], factory: AgentFactory) -> tuple[int, int] | None:
    """The first of these games, and its turn, in which the agent now acts otherwise than is on record."""
    with Watchdog(TURN_SECONDS):
        for number, game in enumerate(games):
            view = adapter(SeatView).validate_python(game)
            seed_globals(view.agent_seed)
            for turn in retry(view, factory):
                if json.loads(json.dumps(turn.action)) != turn.recorded:
                    return number, turn.turn
    return None


class _ForfeitingAgent(LiveAgent):
    forfeits_after_timeout = True


def _host(reference: str, parent: ParentPipes) -> None:
    reported: set[tuple[str, str]] = set()
    retrying = False

    def warn(where: str, rule: str) -> None:
        if (where, rule) not in reported:
            reported.add((where, rule))
            parent.report(forbidden=f"{where}: {rule}")

    def forbidden(where: str, rule: str) -> None:
        if retrying:  # the trial's games were played under the rules, and must not change the student's files now
            raise PermissionError(rule)
        warn(where, rule)

    def misspelled(where: str, path: str, advice: str) -> None:
        if retrying:  # the trial didn't find it either
            raise FileNotFoundError(path)
        warn(where, advice)

    quiet_libraries()
    if (game := parent.order()["game"]) and is_code(game):
        open_file(Path(game))
    found = NamedAgent.find(reference)
    if found.file:
        on_forbidden_call(found.file.path.parent, forbidden)
        on_misspelled_path(found.file.path.parent, misspelled)
    named = found.imported(keep_state=True)
    parent.report(kinds=named.kinds())
    entrant = named.as_contender(Terms(**parent.order()["terms"]))
    parent.report(name=entrant.name, fault=named.fault and asdict(named.fault))
    order = parent.order()
    last_order: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()

    def listen() -> None:
        last_order.put(parent.order())
        agent.leave()
        parent.order()  # no more will come, but this ends the process when the parent ends

    with Client(order["url"], order["token"]) as client:
        agent = _ForfeitingAgent(client, order["competition"], entrant.name, entrant.factory)
        threading.Thread(target=listen, daemon=True).start()
        parent.report(connection=agent.join().connection)
        agent.play()
    games = last_order.get()["games"]
    nowhere = os.open(os.devnull, os.O_WRONLY)  # the student didn't ask for these games, or for what they print
    sys.stderr.flush()
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    retrying = True
    parent.report(difference=_first_difference(games, entrant.factory))


if __name__ == "__main__":
    pipes = ParentPipes()
    with suppress(KeyboardInterrupt, ArenaError, BrokenPipeError):
        try:
            _host(sys.argv[1], pipes)
        except UsageError as error:
            pipes.report(usage=str(error))
    os._exit(0)
