"""Where a person has left something in the tables, and how each such place is cleaned."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Text, cast, delete, select, update
from sqlalchemy.orm import Session, undefer

from server.course.deletion.mentions import ERASED, TeamMentions
from server.store.models import (
    Entrant,
    Feedback,
    Mark,
    Membership,
    Participant,
    Person,
    Practice,
    ReleasedRow,
    RosterTeam,
    StoredGame,
    Submission,
)


@dataclass(frozen=True)
class EntrantIds:
    """The entrants that a person has been part of, alone or with others."""

    own: list[int]
    """Theirs alone, so everything in these is erased."""
    shared: list[int]
    """These only lose the mentions of the person."""


def _named_in(session: Session, login: str) -> list[Participant]:
    near = select(Participant).where(cast(Participant.logins, Text).contains(json.dumps(login), autoescape=True))
    return [participant for participant in session.scalars(near) if login in participant.logins]


def _others_in(session: Session, entrant_id: int, person: Person) -> list[Person]:
    """The students who are in it, have played in it or have sent code for it."""
    played = set[str]().union(*session.scalars(select(Participant.logins).where(Participant.entrant_id == entrant_id)))
    part_of_it = (
        Person.memberships.any(Membership.entrant_id == entrant_id)
        | Person.login.in_(played)
        | Person.id.in_(select(Entrant.owner_id).where(Entrant.id == entrant_id))
        | Person.id.in_(select(Submission.sender_id).where(Submission.entrant_id == entrant_id))
    )
    return list(
        session.scalars(select(Person).where(part_of_it, Person.id != person.id, ~Person.staff, ~Person.being_removed))
    )


def entrants_of(session: Session, person: Person) -> EntrantIds:
    ids = {
        *session.scalars(select(Entrant.id).where(Entrant.owner_id == person.id)),
        *session.scalars(select(Submission.entrant_id).where(Submission.sender_id == person.id)),
        *(each.entrant_id for each in person.memberships),
        *(participant.entrant_id for participant in _named_in(session, person.login) if participant.entrant_id),
    }
    shared = {key for key in ids if _others_in(session, key, person)}
    return EntrantIds(sorted(ids - shared), sorted(shared))


def team_mentions(session: Session, person: Person, entrants: EntrantIds) -> dict[int, TeamMentions]:
    return {key: TeamMentions(person, _others_in(session, key, person)) for key in entrants.shared}


def _blanked(fault: dict[str, Any] | None, mentions: TeamMentions) -> dict[str, Any] | None:
    texts = ("message", "where", "traceback")
    return fault and fault | {key: mentions.blank(fault[key]) for key in texts if fault.get(key)}


def clean_games(session: Session, participant: Participant, mentions: TeamMentions | None) -> None:
    """One entrant's part in one run. Without `mentions`, the entrant was the person's alone."""
    its_feedback = (Feedback.run_id == participant.run_id) & (Feedback.position == participant.position)
    if mentions:
        for each in session.scalars(select(Feedback).where(its_feedback)).all():
            each.fault, each.output = _blanked(each.fault, mentions), mentions.blank(each.output)
    else:
        session.execute(delete(Feedback).where(its_feedback))
    tables = session.execute(
        select(StoredGame.id, StoredGame.seats).where(StoredGame.run_id == participant.run_id)
    ).all()
    for key, table in tables:
        if seats := [seat for seat, (position, *_) in enumerate(table) if position == participant.position]:
            _clean_record(session.get_one(StoredGame, key, options=[undefer(StoredGame.record)]), seats, mentions)


def _clean_record(game: StoredGame, seats: list[int], mentions: TeamMentions | None) -> None:
    text = zlib.decompress(game.record)
    record = json.loads(text)
    for seat in seats:
        record["agents"][seat] = mentions.blank(record["agents"][seat]) if mentions else ERASED
    for fault in record["faults"]:
        if fault["seat"] in seats:
            fault |= _blanked(fault, mentions) if mentions else {"message": ERASED, "where": None, "traceback": None}
    if record != json.loads(text):
        game.record = zlib.compress(json.dumps(record).encode())


def _team_name(session: Session, name: str, key: str, mentions: TeamMentions) -> str:
    """A name that stays unique, since two teams' names may differ only in who was erased."""
    new = mentions.blank(name)
    here = select(Entrant.id).where(Entrant.folded_team == new.casefold(), Entrant.key != key)
    on_roster = select(RosterTeam.id).where(RosterTeam.folded_name == new.casefold(), RosterTeam.key != key)
    return f"{new} {key}" if new != name and (session.scalar(here) or session.scalar(on_roster)) else new


def clean_entrants(session: Session, person: Person, entrants: EntrantIds) -> None:
    """Take their code and their name out of all that a new run is made from."""
    session.execute(
        update(Participant).where(Participant.entrant_id.in_(entrants.own)).values(name=ERASED, submission_id=None)
    )
    session.execute(delete(Submission).where(Submission.entrant_id.in_(entrants.own)))
    session.execute(delete(Practice).where(Practice.entrant_id.in_(entrants.own + entrants.shared)))
    session.execute(update(Entrant).where(Entrant.id.in_(entrants.own)).values(team=None, folded_team=None))
    for participant in _named_in(session, person.login):
        participant.logins = [login for login in participant.logins if login != person.login]
    for key, mentions in team_mentions(session, person, entrants).items():
        for participant in session.scalars(select(Participant).where(Participant.entrant_id == key)).all():
            participant.name = mentions.blank(participant.name)
        for version in session.scalars(select(Submission).where(Submission.entrant_id == key)).all():
            version.name = version.name and mentions.blank(version.name)
            version.fault, version.output = _blanked(version.fault, mentions), mentions.blank(version.output)
        if (entrant := session.get(Entrant, key)) and entrant.team:
            entrant.team = _team_name(session, entrant.team, entrant.key, mentions)
            entrant.folded_team = entrant.folded_team and entrant.team.casefold()
    if team := person.roster_team:
        others = session.scalars(select(Person).where(Person.roster_team_id == team.id, Person.id != person.id))
        team.name = _team_name(session, team.name, team.key, TeamMentions(person, others))
        team.folded_name = team.name.casefold()


def clean_grades(session: Session, person: Person, entrants: EntrantIds) -> None:
    """Their own go. Their teammates keep their points, and what staff wrote to those loses the mentions of them."""
    for table in (Mark, ReleasedRow):
        session.execute(delete(table).where(table.person_id == person.id))
    others = {each for key in entrants.shared for each in _others_in(session, key, person)}
    mentions, ids = TeamMentions(person, others), [each.id for each in others]
    for mark in session.scalars(select(Mark).where(Mark.person_id.in_(ids))).all():
        mark.comment = mentions.blank(mark.comment)
    for row in session.scalars(select(ReleasedRow).where(ReleasedRow.person_id.in_(ids))).all():
        parts = [
            part | {"reason": mentions.blank(part["reason"])} if part["marked"] else part
            for part in row.assessment["parts"]
        ]
        why = row.assessment["override"]
        row.assessment = row.assessment | {"parts": parts, "override": why and mentions.blank(why)}
