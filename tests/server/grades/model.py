"""What the rules say of one lab's windows, versions and draft grades, with no code of the server's."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple


@dataclass(eq=False)
class Version:
    id: int
    entrant: int
    number: int
    defects: bool
    sent: datetime
    missed: datetime | None
    """The deadline that had passed when it was sent."""
    verdict: str = "pending"


class Choice(NamedTuple):
    version: Version
    at: datetime
    for_grade: bool


class Run(NamedTuple):
    id: int
    final: bool
    field: dict
    """By version, the logins that played it."""
    left_out: list
    has_margins: bool


class Rubric(NamedTuple):
    """No faults are worth 2, and beating a baseline that cooperates is worth 5."""

    late_percent: int
    write_up: int

    def text(self):
        parts = [
            '{name = "Sound", points = 2, rule = "no-faults"}',
            '{name = "Wins", points = 5, rule = "beats", baseline = "dove"}',
            *([f'{{name = "Write-up", points = {self.write_up}, rule = "marked"}}'] if self.write_up else []),
        ]
        return f"late_percent_a_day = {self.late_percent}\nparts = [{', '.join(parts)}]"


class Row(NamedTuple):
    points: float | None
    version: int | None
    late_days: int
    run: int | None


@dataclass
class Model:
    entrant: dict
    """By login."""
    deadline: datetime | None = None
    late_until: datetime | None = None
    final_at: datetime | str | None = None
    keep_playing: bool = False
    release: str = "manual"
    rubric: Rubric | None = None
    withdrawn: set = field(default_factory=set)
    extensions: dict = field(default_factory=dict)
    choices: defaultdict = field(default_factory=lambda: defaultdict(list))
    marks: dict = field(default_factory=dict)
    overrides: dict = field(default_factory=dict)
    ever_left_out: set = field(default_factory=set)
    runs: dict = field(default_factory=dict)
    graded_run: Run | None = None
    newest_final: Run | None = None
    final_has_failed: bool = False

    def members(self, entrant):
        return {login for login, own in self.entrant.items() if own == entrant}

    def due(self, logins):
        ends = [self.extensions[login] for login in logins if login in self.extensions]
        return self.deadline and max([self.deadline, *ends])

    def closes(self, entrant):
        due = self.due(self.members(entrant))
        return due and max(due, self.late_until or due)

    def is_open(self, entrant, moment):
        return self.deadline is None or moment <= self.closes(entrant)

    def versions(self):
        return list(dict.fromkeys(each.version for choices in self.choices.values() for each in choices))

    def version(self, entrant, *, graded):
        for version, at, for_grade in reversed(self.choices[entrant]):
            if version.verdict == "accepted" and (not graded or for_grade or self.is_open(entrant, at)):
                return version
        return None

    def lineup(self, *, graded, without=()):
        entrants = {own for login, own in self.entrant.items() if login not in self.withdrawn} - set(without)
        versions = filter(None, (self.version(each, graded=graded) for each in entrants))
        return {version: self.members(version.entrant) - self.withdrawn for version in versions}

    def played(self, login):
        """Their version in the graded run, and those who played it with them."""
        places = self.graded_run.field.items() if self.graded_run else ()
        return next(((version, logins) for version, logins in places if login in logins), (None, set()))

    def graded_with(self, login):
        unplaced = {each for each in self.members(self.entrant[login]) - self.withdrawn if not self.played(each)[0]}
        return self.played(login)[1] or unplaced

    def _late_days(self, version, logins):
        if not (version and version.missed and self.deadline):
            return 0
        days, due = 0, max(version.missed, self.due(logins | self.members(version.entrant)))
        while version.sent > due + timedelta(days=days):
            days += 1
        return days

    def _points(self, login, version, late_days):
        run, rubric, entrant = self.graded_run, self.rubric, self.entrant[login]
        if not (run and rubric):
            return None
        if login in self.overrides:
            return self.overrides[login] if self.overrides[login] <= 7 + rubric.write_up else None
        if version:
            total = 2 + 5 * version.defects if run.has_margins else None
        else:
            total = None if entrant in run.left_out or self.version(entrant, graded=True) else 0
        mark = self.marks.get(login) if rubric.write_up else 0
        if total is None or mark is None or mark > rubric.write_up:
            return None
        return (total + mark) * max(0, 100 - late_days * rubric.late_percent) / 100

    def draft(self):
        rows, run_id = {}, self.graded_run and self.graded_run.id
        for login in self.entrant:
            version, logins = self.played(login)
            if version or login not in self.withdrawn:
                days = self._late_days(version, logins)
                rows[login] = Row(self._points(login, version, days), version and version.number, days, run_id)
        return rows

    def erase(self, login):
        if until := self.extensions.get(login):
            for each in self.members(self.entrant[login]) | self.played(login)[1]:
                self.extensions[each] = max(until, self.extensions.get(each, until))
        del self.entrant[login]
        for run in self.runs.values():
            for logins in run.field.values():
                logins.discard(login)
