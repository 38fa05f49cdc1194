"""Erasing a person. Anonymous rows stay in the standings, so that everyone else's stand."""

import json
import re
import zlib
from dataclasses import dataclass

from sqlalchemy import Text, cast, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, undefer

from agent_sdk.core.text import count
from server.course.ending.leftovers import drop_unused_archives
from server.course.errors import Refusal
from server.course.teams import get_student
from server.course.tokens import Caller
from server.store.database import Database
from server.store.models import (
    ACTIVE,
    Entrant,
    Feedback,
    Invitation,
    Membership,
    Person,
    Place,
    RosterTeam,
    Run,
    StaffAction,
    StoredGame,
    Submission,
)
from server.wire.upkeep import Removal

ERASED = "(erased)"


@dataclass(frozen=True)
class _Traces:
    person: Person
    own: list[int]
    """The entrants that were theirs alone."""
    shared: list[Entrant]
    mentions: re.Pattern[str]


def _named_in(session: Session, login: str) -> list[Place]:
    near = select(Place).where(cast(Place.logins, Text).contains(json.dumps(login), autoescape=True))
    return [place for place in session.scalars(near) if login in place.logins]


def _traces(session: Session, login: str) -> _Traces:
    person = get_student(session, login)
    ids: set[int | None] = {
        *session.scalars(select(Entrant.id).where(Entrant.owner_id == person.id)),
        *(each.entrant_id for each in person.memberships),
    }
    ids |= {place.entrant_id for place in _named_in(session, person.login)}
    own, shared = [], []
    for entrant in session.scalars(select(Entrant).where(Entrant.id.in_(ids - {None})).order_by(Entrant.id)):
        joined = Person.memberships.any(Membership.entrant_id == entrant.id)
        member = or_(Person.id == entrant.owner_id, joined)
        others = set(session.scalars(select(Person.login).where(member)))
        others.update(*session.scalars(select(Place.logins).where(Place.entrant_id == entrant.id)))
        if others <= {person.login}:
            own.append(entrant.id)
        else:
            shared.append(entrant)
    words = sorted(filter(None, (person.login, person.email, person.real_name)), key=len, reverse=True)
    mentions = re.compile(rf"(?<![\w.+@-])(?:{'|'.join(map(re.escape, words))})(?![\w+@-]|\.\w)", re.IGNORECASE)
    return _Traces(person, own, shared, mentions)


def _listed(session: Session, traces: _Traces) -> Removal:
    person, own = traces.person, traces.own
    versions = session.scalar(select(func.count()).where(Submission.entrant_id.in_(own))) or 0
    runs = session.scalar(select(func.count()).where(Place.entrant_id.in_(own))) or 0
    logged = sum(bool(traces.mentions.search(action)) for action in session.scalars(select(StaffAction.action)))
    return Removal(
        goes=[
            f"the login {person.login}, with its name, email and token",
            f"{count(versions, 'version')} of their code",
            f"their agents' names, faults and output in {count(runs, 'run')}, and their rows in every export",
            f"each mention of them in {count(logged, 'line')} of the staff log",
        ],
        stays=[
            "their scores, as anonymous rows, so that others' standings stand",
            *(
                f"the code and results of the team {each.team or each.key}, which others share"
                for each in traces.shared
            ),
            "backups, exports and downloads that were made earlier",
        ],
    )


def _clean_games(session: Session, place: Place) -> None:
    session.execute(delete(Feedback).where(Feedback.run_id == place.run_id, Feedback.position == place.position))
    seats = session.execute(select(StoredGame.id, StoredGame.seats).where(StoredGame.run_id == place.run_id)).all()
    sat_at = {
        key: seat for key, table in seats for seat, (position, *_) in enumerate(table) if position == place.position
    }
    for key, seat in sat_at.items():
        game = session.get_one(StoredGame, key, options=[undefer(StoredGame.record)])
        record = json.loads(zlib.decompress(game.record))
        record["agents"][seat] = ERASED
        for fault in record["faults"]:
            if fault["seat"] == seat:
                fault.update(message=ERASED, where=None, traceback=None)
        game.record = zlib.compress(json.dumps(record).encode())


def _forget(session: Session, traces: _Traces) -> None:
    person, own = traces.person, traces.own
    session.execute(update(Place).where(Place.entrant_id.in_(own)).values(name=ERASED, submission_id=None))
    session.execute(delete(Submission).where(Submission.entrant_id.in_(own)))
    session.execute(update(Submission).where(Submission.sender_id == person.id).values(sender_id=None))
    session.execute(update(Entrant).where(Entrant.owner_id == person.id).values(owner_id=None))
    session.execute(delete(Membership).where(Membership.person_id == person.id))
    drop_unused_archives(session)
    session.execute(update(Entrant).where(Entrant.id.in_(own)).values(team=None, folded_team=None))
    for place in _named_in(session, person.login):
        place.logins = [login for login in place.logins if login != person.login]
        place.name = traces.mentions.sub(ERASED, place.name)
    for version in session.scalars(select(Submission).where(Submission.entrant_id.in_(e.id for e in traces.shared))):
        version.name = version.name and traces.mentions.sub(ERASED, version.name)
    for entrant in traces.shared:
        if entrant.team and traces.mentions.search(entrant.team):
            entrant.team, entrant.folded_team = traces.mentions.sub(ERASED, entrant.team), None
    for line in session.scalars(select(StaffAction)):
        line.action = traces.mentions.sub(ERASED, line.action)
    session.execute(delete(Invitation).where(Invitation.person_id == person.id))
    session.delete(person)
    session.flush()
    session.execute(delete(RosterTeam).where(~exists().where(Person.roster_team_id == RosterTeam.id)))


def erase_person(database: Database, caller: Caller, login: str, *, dry_run: bool) -> Removal:
    """The person goes last, so that after an interruption the same command finishes the job."""
    with database.read() as session:
        traces = _traces(session, login)
        removal = _listed(session, traces)
    if dry_run:
        return removal
    with database.write() as session:
        playing = select(Run.id).join(Place).where(Run.status.in_(ACTIVE), Place.entrant_id.in_(traces.own))
        if run := session.scalar(playing.limit(1)):
            raise Refusal(f"{traces.person.login} is playing in run {run}; wait for it to end, or cancel it")
        session.execute(update(Person).where(Person.id == traces.person.id).values(withdrawn=True))
        places = session.scalars(select(Place).where(Place.entrant_id.in_(traces.own))).all()
    for place in places:
        with database.write(routine=True) as session:  # a run at a time, so that nobody waits long
            _clean_games(session, place)
    with database.write() as session:
        _forget(session, _traces(session, login))
        caller.log(session, "erased a person")
    database.forget_deleted()
    return removal
