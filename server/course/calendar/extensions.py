"""The staff step that gives students longer, or takes that away."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import show
from server.course.auth.tokens import Caller
from server.course.calendar.deadlines import moment_meant
from server.course.competitions import get_competition
from server.course.errors import Checks, NotFound, Refusal
from server.course.steps import CompetitionStep
from server.course.teams import find_person, named_entrant
from server.store.models import Competition, Membership, Person, now
from server.store.queries import graded_run
from server.wire.competitions import Extended, ExtensionRequest
from server.wire.steps import Effect, Preview, by_command
from server.wire.times import time_in
from server.wire.windows import Window


def _checked_end(competition: Competition, given: datetime) -> datetime:
    if competition.entry != "upload":
        raise Refusal(f"{competition.name} takes live entries, and a deadline holds only for uploads")
    if competition.deadline is None:
        raise Refusal(f"{competition.name} has no deadline to extend")
    until = moment_meant(competition, given, "the extension's end")
    asked, usual = (time_in(each, competition.timezone) for each in (until, competition.deadline))
    if until <= competition.deadline or asked == usual:
        raise Refusal(f"an extension must end after the deadline, {usual}; {asked} doesn't")
    return until


def _logins(memberships: list[Membership]) -> list[str]:
    return [each.person.login for each in memberships]


def _in_section(session: Session, section: str) -> list[str]:
    students = session.scalars(select(Person).where(~Person.staff, ~Person.withdrawn).order_by(Person.id)).all()
    if found := [each.login for each in students if each.section and each.section.casefold() == section.casefold()]:
        return found
    sections = sorted({each.section for each in students} - {""})
    known = f"; the sections are {', '.join(sections)}" if sections else "; the roster has no sections"
    raise NotFound(f"no student is in the section {show(section)}{suggestion(section, sections) or known}")


class _Plan:
    def __init__(self, session: Session, name: str, request: ExtensionRequest) -> None:
        self.competition = get_competition(session, name)
        self.teams: defaultdict[int, list[Membership]] = defaultdict(list)
        everyone = (
            select(Membership).filter_by(competition_id=self.competition.id).options(joinedload(Membership.person))
        )
        for each in session.scalars(everyone.order_by(Membership.person_id)):
            self.teams[each.entrant_id].append(each)
        checks, holders = Checks(), list[Membership]()
        with checks.field("login"):
            for login in filter(None, [request.login, *request.logins]):
                holders += self._named(session, login, removing=request.until is None)
            if not (holders or request.section):
                raise UsageError("name a student, or a section")
        with checks.field("section"):
            section = _in_section(session, request.section.strip()) if request.section else []
            holders += [each for login in section for each in self._named(session, login, removing=False)]
        with checks.field("until"):
            self.until = request.until and _checked_end(self.competition, request.until)
        checks.finish()
        self.holders = list(dict.fromkeys(holders))
        self.who = ", ".join(_logins(self.holders))
        self.affected = [self.teams[key] for key in dict.fromkeys(each.entrant_id for each in self.holders)]

    def _named(self, session: Session, login: str, *, removing: bool) -> list[Membership]:
        """An entrant's id stands for all of its members."""
        entrant, person = named_entrant(session, self.competition.id, login), find_person(session, login)
        team = self.teams[entrant.id]
        holders = [each for each in team if person in (None, each.person)]
        if not holders:
            raise Refusal(f"the entrant {entrant.key} has no member, and an extension belongs to a student")
        if removing and not any(each.extension for each in holders):
            others = _logins([each for each in team if each.extension])
            whose = f"; their team's is that of {', '.join(others)}" if others else ""
            raise NotFound(f"there is no extension for {', '.join(_logins(holders))} in {self.competition.name}{whose}")
        return holders

    def window(self, team: list[Membership]) -> Window:
        """As it will be."""
        return Window.of(self.competition, (self.until if each in self.holders else each.extension for each in team))

    def moves(self) -> Iterator[Effect]:
        moved: defaultdict[tuple[datetime, datetime], list[str]] = defaultdict(list)
        for team in self.affected:
            was, due = Window.of(self.competition, (each.extension for each in team)).due, self.window(team).due
            if was and due and was != due:
                moved[was, due] += _logins(team)
        for ends, logins in moved.items():
            how = "their deadline moves from {} to {}".format(
                *(time_in(end, self.competition.timezone) for end in ends)
            )
            yield Effect(logins=logins, competition=self.competition.name, how=how)

    def obstacles(self, session: Session) -> Iterator[str]:
        it, own = self.competition, Window.of(self.competition, [self.until])
        for team in self.affected:
            if (due := self.window(team).due) and due != own.due:
                yield f"A teammate's extension gives {', '.join(_logins(team))} until {time_in(due, it.timezone)}."
        if self.until is None:
            return
        if own.is_past_due(now()):
            yield "That time has already passed, so it covers only what they have sent."
        if withdrawn := _logins([each for each in self.holders if each.person.withdrawn]):
            yield f"Withdrawn, and so unable to submit until they are reinstated: {', '.join(withdrawn)}."
        if it.closed:
            reopen = by_command(f"admin competition reopen {it.name}")
            yield f"{it.name} is closed, so they can't submit until it is reopened{reopen}."
        if it.final_unfinished or graded_run(session, it.id):
            yield (
                "If they send another version, the final plays again, for everyone. Released grades stay."
                if it.final_at
                else "No final is planned, so what they send now is graded only if an instructor plays another."
            )


@dataclass(frozen=True)
class Extend(CompetitionStep[Extended]):
    """Give students an extension, in place of any earlier one."""

    competition: str
    request: ExtensionRequest

    def preview(self, session: Session) -> Preview:
        plan = _Plan(session, self.competition, self.request)
        verb = "Extend the deadline" if plan.until else "Remove the extension"
        return Preview(action=f"{verb} of {plan.who}", touched=list(plan.moves()), notes=list(plan.obstacles(session)))

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Extended:
        plan, name = _Plan(session, self.competition, self.request), self.competition
        for each in plan.holders:
            each.extension = plan.until
        if plan.until:
            end = time_in(plan.until, plan.competition.timezone)
            caller.log(session, f"extended {name} for {plan.who} until {end}")
            done = f"The extension of {plan.who} in {name} ends at {end}."
        else:
            caller.log(session, f"removed the extension of {plan.who} in {name}")
            done = f"The extension of {plan.who} in {name} is removed. Versions that were sent under it stay."
        return Extended(
            id=plan.holders[0].entrant.key,
            logins=[login for team in plan.affected for login in _logins(team)],
            holders=_logins(plan.holders),
            until=plan.until,
            open=plan.until is not None and plan.until > now(),
            notes=[done, *preview.sentences()],
        )
