"""What a competition says about itself: its terms, and how to enter it."""

import shlex
from datetime import datetime

from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.settings import typed
from agent_sdk.core.text import count
from server.course.competitions import kind_or_default
from server.store.models import now
from server.wire.competitions import CompetitionInfo, Limits
from server.wire.materials import STARTER_FILE
from server.wire.times import time_in
from server.wire.windows import Window


class HowToEnter:
    def __init__(self, competition: CompetitionInfo, extension: datetime | None = None) -> None:
        self._competition, self._kind = competition, kind_or_default(competition.game.kind)
        self._uploads = competition.entry == "upload"
        window = Window.of(competition, [extension])
        self._deadline = window.due
        self._whose = "Your extended deadline" if extension else "The deadline"
        self.passed = window.is_past_due(now())
        self.takes_late = self.passed and window.is_open(now())
        in_time = window.is_open(now()) or competition.keep_playing or not self._uploads
        self.takes_entries = in_time and not (competition.closed or competition.problem)
        # On a frozen leaderboard, an entry is of use only to a final that is still to come.
        planned = bool(competition.final_at) and not competition.planned_final_begun
        for_a_final = window.is_open(now()) and (planned or window.closes is not None) if self._uploads else planned
        self.open = self.takes_entries and (for_a_final or not competition.frozen)

    @property
    def summary(self) -> str:
        it = self._competition
        how = "uploaded" if self._uploads else "connected live from your own computer"
        size = f"for {it.minutes:g} minutes" if it.minutes else self._count()
        met = f", against {count(it.opponents, 'opponent')} each" if it.opponents else ""
        game = f"The game is {it.game.id}, for {count(it.game.players, 'player')}."
        return f"{game} Agents are {how}. A run plays {size}{met}."

    def _count(self) -> str:
        it = self._competition
        if it.format != "round-robin":
            return f"{count(it.games, 'game')} for each agent"
        return "a round robin" + (f" {it.games:,} times" if it.games > 1 else "")

    @property
    def state(self) -> str:
        it = self._competition
        deadline = self._deadline and time_in(self._deadline, it.timezone)
        if it.closed or it.problem:
            return "It is closed, and takes no entries." + (f" Its deadline was {deadline}." if self.passed else "")
        told = [
            f"{self._whose} {'passed at' if self.passed else 'is'} {deadline}." if deadline else "It has no deadline."
        ]
        if self._deadline and it.late_until and it.late_until > max(self._deadline, now()):
            told.append(f"Late uploads are taken until {time_in(it.late_until, it.timezone)}.")
        if it.frozen and it.why_no_runs:
            told.append(it.why_no_runs)
        elif self._deadline and it.keep_playing:
            told.append("Runs and uploads go on after your time is up, but those uploads aren't graded.")
        if it.planned_final_begun:
            return " ".join(told)
        if isinstance(it.final_at, datetime):
            told.append(f"The final is at {time_in(it.final_at, it.timezone)}.")
        elif it.final_at:
            told.append(
                "The final is played once everyone's time is up." if self._uploads else "The final is played then."
            )
        return " ".join(told)

    def commands(self, site: str, install: str | None) -> list[str]:
        """`install` is the command for the SDK, if the server knows one."""
        name, source = self._competition.name, self._competition.game_source
        lines = [
            ["login", site],
            ["get", name],
            ["test", STARTER_FILE, "--competition", name],
            ["submit" if self._uploads else "play", STARTER_FILE, "--competition", name],
        ]
        installs = filter(None, [install, source.install if source else None])
        return [*installs, *(shlex.join(["arena", *words]) for words in lines)]

    @property
    def notes(self) -> list[str]:
        notes, source = [], self._competition.game_source
        if source and source.package and not source.install:
            notes.append(f"The game is in the package {source.package}. Ask the course's staff how to install it.")
        if self._competition.game.id not in self._kind.catalogue():
            notes.append("This game's table is secret, so the test plays another of its kind, with the same settings.")
        if not self._uploads:
            notes.append("Leave it running: a run takes the agents that are connected when it starts.")
        return notes

    @property
    def tables(self) -> list[Section]:
        it, fields = self._competition, self._kind.Settings.model_fields
        settings: list[list[Cell]] = [
            [key, typed(value), fields[key].description or "" if key in fields else ""]
            for key, value in it.game.settings.items()
        ]
        meanings = {key: (field.description or "").partition(": ") for key, field in Limits.model_fields.items()}
        limits: list[list[Cell]] = [
            [key, typed(value), meanings[key][2]] for key, value in it.limits.of_entry(it.entry).items()
        ]
        return [Section("Settings", rows=settings), Section("Limits", rows=limits)]
