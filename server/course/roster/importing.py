"""Bringing the course in line with a roster. The tables are read once, so the time is linear in its rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from agent_sdk.core.text import count, show
from server.course.competitions import get_competition
from server.course.invitations import address_of
from server.course.people import enrol
from server.course.roster.reading import Roster
from server.course.teams import Mover, default_entrant, entrant_in
from server.course.tokens import Caller, issue_token
from server.store.models import Competition, Entrant, Person
from server.wire.people import Imported, Issued, NewPerson, RosterRow

_NAMED = 10


def _some(logins: Sequence[str]) -> str:
    return ", ".join(logins[:_NAMED]) + (f" and {len(logins) - _NAMED:,} more" if len(logins) > _NAMED else "")


def _is_withdrawn(person: Person) -> bool:
    return person.withdrawn or default_entrant(person).withdrawn


def _look_alikes(people: Collection[Person], new: Collection[Person]) -> Iterator[str]:
    """Logins that are the same before the @, or that have one address."""
    first: dict[str, Person] = {}
    for person in people:
        keys = (person.folded_login.partition("@")[0], address_of(person).casefold())
        others = [other for key in keys if key and (other := first.setdefault(key, person)) is not person]
        if others and person in new:
            yield (
                f"{others[0].login} and {person.login} may be one person, but each gets a token; "
                "`arena admin entrant erase LOGIN` removes one"
            )


class _Import:
    def __init__(self, session: Session, caller: Caller, competition: Competition | None) -> None:
        self._session, self._caller, self._competition = session, caller, competition
        self._mover = Mover(session, caller, competition)
        related = map(selectinload, (Person.entrant, Person.solo, Person.memberships))
        everyone = session.scalars(select(Person).options(*related).order_by(Person.id))
        self._people = {person.folded_login: person for person in everyone}
        self._notes: list[str] = []

    def _entrant(self, person: Person) -> Entrant:
        return entrant_in(self._session, self._competition.id, person) if self._competition else default_entrant(person)

    def _add(self, new: NewPerson) -> Person:
        team = None if self._competition else self._mover.team(new.team)
        person = self._people[new.login.casefold()] = enrol(self._session, self._caller, new, team)
        if self._competition and new.team:
            self._mover.move(person, new.team)
        return person

    def _update(self, person: Person, new: NewPerson) -> bool:
        """An empty cell erases nothing. Each source spells names its own way, so the first spelling stays."""
        old = person.real_name, person.email, person.section
        details = person.real_name or new.real_name, new.email or person.email, new.section or person.section
        if details != old:
            person.real_name, person.email, person.section = details
            self._caller.log(self._session, f"updated the details of {person.login}")
        return details != old

    def _move(self, person: Person, team: str | None) -> bool:
        if _is_withdrawn(person):  # a new team would put them back in play
            self._notes.append(f"{person.login} stays withdrawn; `arena admin entrant reinstate` lets them back")
            return False
        old = self._entrant(person)
        if not team or self._mover.team(team) is old:
            return False
        left_behind = self._mover.move(person, team)
        if self._competition:
            self._notes += left_behind
        return True

    def _left_alone(self, moved: Sequence[Person]) -> Iterator[str]:
        """The competitions that a new default doesn't reach."""
        kept = defaultdict(list)
        for person in moved:
            for each in person.memberships:
                kept[each.competition_id].append(person.login)
        for competition_id, logins in sorted(kept.items()):
            name = self._session.get_one(Competition, competition_id).name
            yield (
                f"{name} was left alone for {_some(logins)}, who have a submission or a team of its own there; "
                f"`--competition {name}` moves them there too"
            )

    def _mixed_teams(self, students: Sequence[Person], placed: Collection[Person]) -> Iterator[str]:
        """The file's teams that may have joined strangers."""
        teams = defaultdict(list)
        for person in students:
            teams[self._entrant(person)].append(person)
        for entrant, members in teams.items():
            others = [person.login for person in members if person not in placed]
            if len(others) == len(members):
                continue
            if others:
                yield f"the team {show(entrant.team)} also has {_some(others)}, whom this file doesn't put there"
            if len(sections := {person.section for person in members} - {""}) > 1:
                yield (
                    f"the team {show(entrant.team)} has students of several sections ({_some(sorted(sections))}); "
                    "if they are different teams, give each its own name and import again"
                )

    def run(self, roster: Roster) -> Imported:
        rows, moved, placed = [], [], set()
        tokens: dict[Person, str] = {}
        for new in roster.people:
            row = RosterRow(login=new.login, name=new.real_name, email=new.email, section=new.section, team=new.team)
            rows.append(row)
            person = self._people.get(new.login.casefold())
            if person is None:
                person, row.change = self._add(new), "added"
                tokens[person] = issue_token(person)
            elif person.staff:
                self._notes.append(f"{person.login} is staff, and was left as they are")
                continue
            else:
                if self._update(person, new):
                    row.change = "updated"
                if self._move(person, new.team):
                    row.change = "moved"
                    moved.append(person)
            if new.team:
                placed.add(person)
        students = [person for person in self._people.values() if not person.staff and not _is_withdrawn(person)]
        listed = {new.login.casefold() for new in roster.people}
        missing = [each.login for each in students if each.folded_login not in listed and not default_entrant(each).bot]
        notes = [*roster.notes, *self._notes]
        if moved:
            logins = [person.login for person in moved]
            notes.append(f"the team changes for {count(len(moved), 'student')}: {_some(logins)}")
        if self._competition is None:
            notes += self._left_alone(moved)
        elif not placed:
            notes.append(f"the file names no team, so none was set for {self._competition.name}")
        notes += [*self._mixed_teams(students, placed), *_look_alikes(self._people.values(), tokens)]
        if missing:
            notes.append(
                f"enrolled, but not a student in this file: {', '.join(missing)}; "
                "`arena admin entrant withdraw LOGIN --alone` takes one out"
            )
        issued = [
            Issued(
                login=each.login,
                token=token,
                team=self._entrant(each).team,
                name=each.real_name,
                email=address_of(each),
            )
            for each, token in tokens.items()
        ]
        return Imported(entrants=issued, existing=len(rows) - len(issued), notes=notes, rows=rows, missing=missing)


def import_roster(
    session: Session, caller: Caller, roster: Roster, competition: str | None = None, *, dry_run: bool = False
) -> Imported:
    """Add who is new, and set the file's teams, in one competition or as the default. Nobody's token changes."""
    scope = None if competition is None else get_competition(session, competition, lock=True)
    # A dry run is the real one, undone, so that the two can't differ.
    with session.begin_nested() as attempt, session.no_autoflush:
        imported = _Import(session, caller, scope).run(roster)
        if dry_run:
            attempt.rollback()
    return imported.model_copy(update={"entrants": [], "dry_run": True}) if dry_run else imported
