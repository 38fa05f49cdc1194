"""`arena play`."""

import threading
from contextlib import suppress

import typer

from agent_sdk.client.live import LiveAgent
from agent_sdk.client.wire import Connection, Ending
from agent_sdk.core.errors import ServerError
from server.cli.terminal import course_game, options, output, remote
from server.cli.terminal.faults import FaultLog, mistake
from server.cli.terminal.lineup import NamedAgent, load_game_code
from server.cli.terminal.remote import ApiClient
from server.cli.terminal.saving import Saver, views_of
from server.wire.runs import RunInfo

_REPORT_EVERY = 10


class _Chatty(LiveAgent):
    api: ApiClient
    competition: str
    saver = Saver(None)
    games = 0
    total = 0.0
    told: frozenset[str] = frozenset()

    def join(self) -> Connection:
        """It joins again after the server has restarted, which is when a game's code changes."""
        course_game.require_game(remote.choose_competition(self.api, self.competition))
        return super().join()

    def on_notice(self, message: str) -> None:
        output.notice(message)

    def on_run(self, run: int) -> None:
        self.games, self.total, self.told = 0, 0.0, frozenset()
        output.notice(f"Run {run} has begun.")
        if self.saver.folder:
            threading.Thread(target=self._save_when_over, args=(run,), daemon=True).start()

    def _save_when_over(self, run: int) -> None:
        try:
            while self.api.get(RunInfo, f"/runs/{run}").status == "running":
                if self.stop.wait(0.5):
                    return
            for view in views_of(self.api, run):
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


def play(
    agent: options.AgentArgument,
    competition: options.Competition = None,
    save: options.Save = None,
    game: options.GameCode = None,
) -> None:
    """Connect an agent to a live competition, and play every run until Ctrl-C."""
    load_game_code(game)
    with remote.connect() as api:
        chosen = remote.choose_competition(api, competition, "live")
        course_game.require_game(chosen)
        named = NamedAgent.load(agent, keep_state=True)
        if named.fault:
            faults = FaultLog()
            faults.add(0, agent, [named.fault])
            faults.tell()
            raise typer.Exit(1)
        entrant = named.as_contender(chosen.game)
        live = _Chatty(api.client, chosen.name, entrant.name, entrant.factory)
        live.api, live.competition, live.saver = api, chosen.name, Saver(save)
        live.join()
        due = output.when(chosen.next_run, chosen.timezone)
        upcoming = f"The next run is at {due}." if due else chosen.why_no_runs or "Staff start its runs."
        if final := chosen.deadline if chosen.final_at == "deadline" else chosen.final_at:
            upcoming += f" Stay connected for the final, at {output.when(final, chosen.timezone)}."
        output.notice(f"{entrant.name} is connected to {chosen.name}. {upcoming} Ctrl-C leaves.")
        with suppress(KeyboardInterrupt):
            live.play()
