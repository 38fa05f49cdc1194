"""What `arena play` does and says while it is connected."""

from contextlib import suppress

from agent_sdk.client.live import LiveAgent
from agent_sdk.client.wire import Ending
from agent_sdk.core.game import Terms
from server.cli import output, remote
from server.cli.faults import FaultLog, mistake
from server.cli.lineup import Candidate

_REPORT_EVERY = 10


class _Chatty(LiveAgent):
    games = 0
    total = 0.0
    told: frozenset[str] = frozenset()

    def on_notice(self, message: str) -> None:
        output.notice(message)

    def on_run(self, run: int) -> None:
        self.games, self.total, self.told = 0, 0.0, frozenset()
        output.notice(f"Run {run} has begun.")

    def on_ending(self, ending: Ending) -> None:
        self.games += 1
        self.total += ending.score
        for fault in ending.faults:
            if (cause := mistake(fault)) not in self.told:
                self.told |= {cause}
                output.notice(f"Fault: {fault}\n{fault.traceback or ''}".strip())
        if self.games == 1 or self.games % _REPORT_EVERY == 0:
            output.notice(f"Games played: {self.games}. Mean score: {self.total / self.games:,.2f}.")


def play_live(reference: str, name: str | None) -> int:
    candidate = Candidate.load(reference)
    if candidate.fault:
        faults = FaultLog()
        faults.add(0, reference, [candidate.fault])
        faults.tell()
        return 1
    with remote.connect() as client:
        competition = remote.choose_competition(client, name, "live")
        contender = candidate.contender(Terms(**competition["game"]))
        agent = _Chatty(client, competition["name"], contender.name, contender.factory)
        agent.join()
        due = output.when(competition["next_run"])
        upcoming = f"The next run is at {due}." if due else "Staff start its runs."
        output.notice(f"{contender.name} is connected to {competition['name']}. {upcoming} Ctrl-C leaves.")
        with suppress(KeyboardInterrupt):
            agent.play()
    return 0
