"""What `arena play` does and says while it is connected."""

import threading
from contextlib import suppress
from pathlib import Path

from agent_sdk.client.live import LiveAgent
from agent_sdk.client.wire import Ending
from agent_sdk.core.errors import ServerError
from agent_sdk.core.game import Terms
from server.cli.terminal import output, remote
from server.cli.terminal.faults import FaultLog, mistake
from server.cli.terminal.lineup import NamedAgent
from server.cli.terminal.saving import Saver, views_of

_REPORT_EVERY = 10


class _Chatty(LiveAgent):
    saver = Saver(None)
    games = 0
    total = 0.0
    told: frozenset[str] = frozenset()

    def on_notice(self, message: str) -> None:
        output.notice(message)

    def on_run(self, run: int) -> None:
        self.games, self.total, self.told = 0, 0.0, frozenset()
        output.notice(f"Run {run} has begun.")
        if self.saver.folder:
            threading.Thread(target=self._save_when_over, args=(run,), daemon=True).start()

    def _save_when_over(self, run: int) -> None:
        try:
            while self.client.get(f"/runs/{run}")["status"] == "running":
                if self.stop.wait(0.5):
                    return
            for view in views_of(self.client, run):
                self.saver.save(view)
            self.saver.tell()
        except (ServerError, OSError) as error:
            output.notice(f"The games of run {run} weren't saved: {error}")

    def on_ending(self, ending: Ending) -> None:
        self.games += 1
        self.total += ending.score
        for fault in ending.faults:
            if (cause := mistake(fault)) not in self.told:
                self.told |= {cause}
                output.notice(f"Fault: {fault}\n{fault.traceback or ''}".strip())
        if self.games == 1 or self.games % _REPORT_EVERY == 0:
            output.notice(f"Games played: {self.games}. Mean score: {self.total / self.games:,.2f}.")


def play_live(reference: str, name: str | None, save: Path | None) -> int:
    named = NamedAgent.load(reference)
    if named.fault:
        faults = FaultLog()
        faults.add(0, reference, [named.fault])
        faults.tell()
        return 1
    with remote.connect() as client:
        competition = remote.choose_competition(client, name, "live")
        entrant = named.as_contender(Terms(**competition["game"]))
        agent = _Chatty(client, competition["name"], entrant.name, entrant.factory)
        agent.saver = Saver(save)
        agent.join()
        due = output.when(competition["next_run"])
        upcoming = f"The next run is at {due}." if due else "Staff start its runs."
        output.notice(f"{entrant.name} is connected to {competition['name']}. {upcoming} Ctrl-C leaves.")
        with suppress(KeyboardInterrupt):
            agent.play()
    return 0
