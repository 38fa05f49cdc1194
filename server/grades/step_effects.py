"""Previewing and carrying out a staff step. Its effect on grades is found here, by rehearsing it and comparing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller
from server.course.calendar.finals import OwedFinal, owed_final
from server.course.competitions import list_competitions
from server.course.errors import Refusal
from server.course.steps import Done, Step, Unconfirmed, lock_course
from server.grades.changes import changes
from server.grades.facts import Facts
from server.store.database import Database
from server.store.models import now
from server.wire.steps import Effect, Preview
from server.wire.times import time_in
from server.wire.windows import Window

_NAMED = 3


class _Outlook(NamedTuple):
    """How one competition's grades stand."""

    facts: Facts = Facts(None, None, [], {})
    final: OwedFinal | None = None
    zone: str = "UTC"
    only_extensions_left: bool = False

    @property
    def final_is_due(self) -> bool:
        return self.final is not None and self.final.is_due

    @property
    def final_is_outdated(self) -> bool:
        return self.final is not None and self.final.why == "outdated"


def _outlooks(session: Session, step: Step[Done]) -> dict[str, _Outlook]:
    names = step.bears_on()
    return {
        each.name: _Outlook(
            Facts.read(session, each), owed_final(session, each), each.timezone, not Window.of(each).is_open(now())
        )
        for each in list_competitions(session)
        if names is None or each.name in names
    }


def _grade_effects(name: str, before: Facts, after: Facts, caller: Caller, *, is_marking: bool) -> list[Effect]:
    """A TA is told whose grade changes, but is shown no grade."""
    alike = defaultdict(list)
    for change in changes(before.draft(), after.draft()) if before != after else ():
        alike["their row changes" if caller.ta else change.how, change.harms and not is_marking].append(change.login)
    return [
        Effect(logins=logins, competition=name, how=f"in the draft grades, {how}", harms=harms)
        for (how, harms), logins in alike.items()
    ]


def _notes_on_final(name: str, before: _Outlook, after: _Outlook) -> Iterator[str]:
    if after.final_is_due and not before.final_is_due:
        yield f"A final of {name} starts now, and the draft grades will come from it."
    elif after.final and after.final_is_outdated and not before.final_is_outdated:
        yield f"A final of {name} plays again at {time_in(after.final.at, after.zone)}, with the new graded versions."
    elif before.only_extensions_left and before.final and after.final and after.final.at < before.final.at:
        yield f"The final of {name} comes forward to {time_in(after.final.at, after.zone)}."
    elif before.final_is_outdated and not after.final:
        yield f"The final of {name} no longer plays again."


def _full_preview(session: Session, caller: Caller, step: Step[Done]) -> Preview:
    step.check_caller(session, caller)
    preview = step.preview(session)
    if not (before := _outlooks(session, step)):
        return preview
    with session.begin_nested() as rehearsal:
        step.apply(session, caller, preview)
        session.flush()
        after = _outlooks(session, step)
        rehearsal.rollback()
    session.expire_all()
    touched, notes = [], list[str]()
    for name, old in before.items():
        new = after.get(name, _Outlook())
        touched += _grade_effects(name, old.facts, new.facts, caller, is_marking=step.is_marking)
        notes += _notes_on_final(name, old, new) if name in after else []
    if (touched or notes) and not step.is_marking:
        effect = " ".join([*(each.sentence() for each in touched[:_NAMED]), *notes])
        caller.as_instructor(f"change draft grades or what a final plays, as this would ({effect.removesuffix('.')})")
        preview.affects_grades = True
    preview.touched += touched
    preview.notes += notes
    return preview


@contextmanager
def _turn_of(database: Database, step: Step[Done], *, routine: bool = False) -> Iterator[Session]:
    """The step does its slow reading first, since everyone else waits while it has the course."""
    with database.read() as session:
        step.prepare(session)
    with database.write(routine=routine) as session:
        lock_course(database, session)
        yield session


def preview_of(database: Database, caller: Caller, step: Step[Done]) -> Preview:
    with _turn_of(database, step, routine=True) as session:
        return _full_preview(session, caller, step)


def would_be_taken(database: Database, caller: Caller, step: Step[Done]) -> bool:
    """For a page, which offers no button that would be refused."""
    try:
        preview_of(database, caller, step)
    except Refusal:
        return False
    return True


def carry_out(database: Database, caller: Caller, step: Step[Done], confirmed: str | None = None) -> Done:
    """With `confirmed`, it goes ahead only if that is the digest of what it would do now."""
    with _turn_of(database, step) as session:
        preview = _full_preview(session, caller, step)
        if confirmed not in (None, preview.digest):
            raise Unconfirmed(preview)
        return step.apply(session, caller, preview)
