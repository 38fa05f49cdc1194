"""The staff step that gives a student longer, or takes that away."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.access.tokens import Caller
from server.course.calendar.deadlines import deadline_given, moment_meant
from server.course.competitions import get_competition
from server.course.errors import Checks, NotFound, Refusal
from server.course.steps import Step
from server.course.teams import find_person, named_entrant
from server.store.models import ACTIVE, Competition, Membership, Run, now
from server.store.queries import frozen_run
from server.wire.competitions import Extended, ExtensionRequest
from server.wire.steps import Preview, Touch, by_command
from server.wire.times import time_in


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


class _Plan:
    def __init__(self, session: Session, name: str, request: ExtensionRequest) -> None:
        self.competition = get_competition(session, name)
        checks = Checks()
        with checks.field("login"):
            self.entrant = named_entrant(session, self.competition.id, request.login)
            in_team = select(Membership).where(Membership.entrant_id == self.entrant.id)
            self.team = list(session.scalars(in_team.order_by(Membership.person_id)))
            person = find_person(session, request.login)
            self.holders = [each for each in self.team if person in (None, each.person)]
            """An entrant's id stands for all of its members."""
            if not self.holders:
                raise Refusal(f"the entrant {self.entrant.key} has no member, and an extension belongs to a student")
            self.who = ", ".join(_logins(self.holders))
            if request.until is None and not any(each.extension for each in self.holders):
                others = _logins([each for each in self.team if each.extension])
                whose = f"; their team's is that of {', '.join(others)}" if others else ""
                raise NotFound(f"there is no extension for {self.who} in {name}{whose}")
        with checks.field("until"):
            self.until = request.until and _checked_end(self.competition, request.until)
        checks.finish()
        self.was = deadline_given(self.competition, [each.extension for each in self.team])
        ends = [self.until if each in self.holders else each.extension for each in self.team]
        self.due = deadline_given(self.competition, ends)

    def obstacles(self, session: Session) -> Iterator[str]:
        name = self.competition.name
        if self.due and self.due > (self.until or self.competition.deadline or self.due):
            yield f"A teammate's extension lets them submit until {time_in(self.due, self.competition.timezone)}."
        if self.until is None:
            return
        if self.due and self.due < now():
            late = self.competition.late_until and self.competition.late_until > now()
            effect = "an upload is still late" if late else "they still can't submit"
            yield f"That time has already passed, so {effect}."
        if (final := self.competition.final_time) and final < self.until:
            yield f"The final starts at {time_in(final, self.competition.timezone)}, and misses what they send later."
        going = select(Run.id).where(Run.competition_id == self.competition.id, Run.final, Run.status.in_(ACTIVE))
        if run_id := session.scalar(going):
            yield f"The final, run {run_id}, has begun. What they send counts only if you play another final."
        if all(each.person.withdrawn for each in self.holders):
            yield "They are withdrawn, so they can't submit until they are reinstated."
        if self.competition.closed:
            reopen = by_command(f"admin competition reopen {name}")
            yield f"{name} is closed, so they can't submit until it is reopened{reopen}."
        if frozen := frozen_run(session, self.competition.id):
            yield f"The export is frozen at run {frozen.id}. What they send counts only if you play another final."


@dataclass(frozen=True)
class Extend(Step[Extended]):
    """Give a student an extension, in place of any earlier one."""

    competition: str
    request: ExtensionRequest

    def preview(self, session: Session) -> Preview:
        plan = _Plan(session, self.competition, self.request)
        verb = "Extend the deadline" if plan.until else "Remove the extension"
        preview = Preview(action=f"{verb} of {plan.who}", notes=list(plan.obstacles(session)))
        if plan.was and plan.due and plan.was != plan.due:
            was, due = (time_in(each, plan.competition.timezone) for each in (plan.was, plan.due))
            how = f"their deadline moves from {was} to {due}"
            preview.touched.append(Touch(logins=_logins(plan.team), competition=self.competition, how=how))
        return preview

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
            id=plan.entrant.key,
            logins=_logins(plan.team),
            holders=_logins(plan.holders),
            until=plan.until,
            open=plan.until is not None and plan.until > now(),
            notes=[done, *preview.sentences()],
        )
