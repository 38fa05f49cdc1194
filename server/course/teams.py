"""Who plays as which entrant in a competition.

A student has a default entrant: their own, or a team. A membership takes its place in one competition. Submissions
belong to entrants and never move, so going back to an entrant brings its code back.
"""

import secrets
from collections import defaultdict

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import suggestion
from agent_sdk.core.text import count, one_line, printable, show
from server.course.errors import NotFound, Refusal
from server.course.tokens import Caller
from server.store.models import Competition, Entrant, Membership, Person, Place, Run, Submission
from server.wire.people import Orphan


def new_entrant(team: str | None = None, competition_id: int | None = None, *, bot: bool = False) -> Entrant:
    return Entrant(key=secrets.token_hex(6), team=team, competition_id=competition_id, bot=bot)


def find_person(session: Session, login: str) -> Person | None:
    return session.scalar(select(Person).where(Person.folded_login == printable(login).casefold()))


def get_person(session: Session, login: str) -> Person:
    person = find_person(session, login)
    if person is None:
        logins = session.scalars(select(Person.login))
        raise NotFound(f"nobody has the login {show(login)}{suggestion(login, logins)}")
    return person


def _placed(competition_id: int) -> Select[Person, int]:
    entrant_id = func.coalesce(Membership.entrant_id, Person.entrant_id)
    here = (Membership.person_id == Person.id) & (Membership.competition_id == competition_id)
    query: Select[Person, int] = select(Person, entrant_id).outerjoin(Membership, here)
    return query.where(Person.entrant_id.is_not(None), ~Person.withdrawn)


def members(session: Session, competition_id: int) -> dict[int, list[Person]]:
    """By entrant. Someone who is withdrawn alone is left out."""
    found = defaultdict(list)
    for person, entrant_id in session.execute(_placed(competition_id).order_by(Person.id)):
        found[entrant_id].append(person)
    return dict(found)


def in_play(competition_id: int) -> Select[Entrant]:
    """The students' entrants that a run may take."""
    placed = _placed(competition_id).with_only_columns(func.coalesce(Membership.entrant_id, Person.entrant_id))
    return select(Entrant).where(~Entrant.withdrawn, Entrant.id.in_(placed)).order_by(Entrant.id)


def default_entrant(person: Person) -> Entrant:
    if person.entrant is None:
        raise Refusal(f"{person.login} is staff, not an entrant")
    return person.entrant


def entrant_in(session: Session, competition_id: int, person: Person) -> Entrant:
    own = (each.entrant for each in person.memberships if each.competition_id == competition_id)
    return next(own, None) or default_entrant(person)


def named_entrant(session: Session, competition_id: int, name: str) -> Entrant:
    """By a member's login, or by its id, which is all that reaches one with no member left."""
    if find_person(session, name) is None and (found := _by_key(session, name)):
        return found
    return entrant_in(session, competition_id, get_person(session, name))


def _by_key(session: Session, key: str) -> Entrant | None:
    return session.scalar(select(Entrant).where(Entrant.key == printable(key), ~Entrant.baseline))


def orphans(session: Session) -> list[Orphan]:
    """Entrants that have submissions in a competition, and no member there."""
    found = []
    for competition in session.scalars(
        select(Competition).where(Competition.entry == "upload").order_by(Competition.id)
    ):
        sent = select(Entrant, func.count()).join(Submission).where(Submission.competition_id == competition.id)
        peopled = members(session, competition.id)
        for entrant, versions in session.execute(
            sent.where(~Entrant.baseline).group_by(Entrant.id).order_by(Entrant.id)
        ):
            if entrant.id not in peopled:
                played = select(Place.logins).join(Run).where(Run.competition_id == competition.id)
                logins = session.scalar(played.where(Place.key == entrant.key).order_by(Run.id.desc()).limit(1))
                owners = session.scalars(select(Person.login).where(Person.solo_id == entrant.id)).all()
                about = {"id": entrant.key, "team": entrant.team, "logins": owners or logins or []}
                found.append(Orphan(competition=competition.name, versions=versions, **about))
    return found


class Mover:
    """Moves students between teams, in one competition or by default. It reads the tables once, for a whole roster."""

    def __init__(self, session: Session, caller: Caller, competition: Competition | None) -> None:
        self._session, self._caller, self._competition = session, caller, competition
        self._scope = competition.id if competition else None
        teams = select(Entrant).where(Entrant.team.is_not(None), ~Entrant.baseline).order_by(Entrant.id)
        every = session.scalars(teams).all()
        # A competition's own team hides a default one of the same name.
        self._teams = {
            str(each.team).casefold(): each
            for scope in (None, self._scope)
            for each in every
            if each.competition_id == scope
        }
        self._names = {row.id: row.name for row in session.execute(select(Competition.id, Competition.name))}
        self._sent: defaultdict[int, dict[int, int]] = defaultdict(dict)
        # One whose trial is still going may yet be accepted.
        counted = select(Submission.entrant_id, Submission.competition_id, func.count()).where(
            Submission.verdict != "rejected"
        )
        for entrant_id, competition_id, versions in session.execute(
            counted.group_by(Submission.entrant_id, Submission.competition_id)
        ):
            self._sent[entrant_id][competition_id] = versions

    def team(self, name: str | None) -> Entrant | None:
        """The team of that name, which is made if it is new."""
        name = one_line(name or "", 100)
        if name and name.casefold() not in self._teams:
            known = _by_key(self._session, name) if len(name) == 12 and name.isalnum() else None
            self._teams[name.casefold()] = known or new_entrant(name, self._scope)
        return self._teams[name.casefold()] if name else None

    def _own(self, person: Person) -> Entrant:
        if person.solo is None:
            person.solo = new_entrant(bot=default_entrant(person).bot)
        return person.solo

    def move(self, person: Person, team: str | None) -> list[str]:
        """Returns what staff should know. Without a team, the student goes back to their own entrant."""
        old = default_entrant(person)
        new = self.team(team) or (old if old.team is None and self._scope is None else self._own(person))
        notes = (
            self._move_default(person, old, new) if self._scope is None else self._move_here(person, self._scope, new)
        )
        if notes is not None:
            where = f" in {self._competition.name}" if self._competition else ""
            self._caller.log(self._session, f"moved {person.login} to {_called(new)}{where}")
        return notes or []

    def _move_default(self, person: Person, old: Entrant, new: Entrant) -> list[str] | None:
        if new is old:
            return None
        person.entrant = new
        placed = {each.competition_id for each in person.memberships}
        person.memberships += [Membership(competition_id=at, entrant=old) for at in self._sent[old.id].keys() - placed]
        person.memberships = [each for each in person.memberships if each.entrant is not new]
        return [
            f"{person.login} stays in {_called(each.entrant)} for {(name := self._names[each.competition_id])}, "
            + (
                "where they have a submission"
                if each.competition_id in self._sent[each.entrant.id]
                else "as was set for it"
            )
            + f"; `--competition {name}` moves them there too"
            for each in sorted(person.memberships, key=lambda each: each.competition_id)
        ]

    def _move_here(self, person: Person, competition_id: int, new: Entrant) -> list[str] | None:
        old = entrant_in(self._session, competition_id, person)
        here = next((each for each in person.memberships if each.competition_id == competition_id), None)
        if here is None:
            person.memberships.append(Membership(competition_id=competition_id, entrant=new))
        else:
            here.entrant = new
        if new is old:
            return None
        if versions := self._sent[old.id].get(competition_id):
            left = f"{count(versions, 'version')} in {self._names[competition_id]}"
            return [f"{person.login} leaves {left} behind, under the id {old.key}; moving back restores that"]
        return []


def _called(entrant: Entrant) -> str:
    return f"the team {entrant.team}" if entrant.team else "no team"
