"""Bringing the course in line with a roster. The tables are read once, so the time is linear in its rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.text import count, show
from server.config import Config
from server.course.auth.invitations import address_of
from server.course.auth.oidc_accounts import domain_advice, unlink
from server.course.auth.tokens import Caller, cancel_links
from server.course.people import issued_to
from server.course.roster.changes import new_person
from server.course.roster.reading import Roster
from server.course.roster.regrouping import Regrouping, first_few
from server.course.steps import Step
from server.course.teams import require_staying
from server.store.models import Person
from server.wire.people import ROSTER_COLUMNS, Imported, NewPerson, RosterRow
from server.wire.steps import Preview, by_command


def _look_alikes(people: Collection[Person], new: Collection[Person]) -> Iterator[str]:
    """Logins that are the same before the @, or that have one address."""
    first: dict[str, Person] = {}
    for person in people:
        keys = (person.folded_login.partition("@")[0], address_of(person).casefold())
        others = [other for key in keys if key and (other := first.setdefault(key, person)) is not person]
        if others and person in new:
            yield (
                f"{others[0].login} and {person.login} may be one person, but each gets a token; "
                f"if so, erase one{by_command('admin entrant erase LOGIN')}"
            )


class _ImportPlan:
    """What a roster would change. Nothing is written before `write`."""

    def __init__(self, session: Session, roster: Roster, competition: str | None) -> None:
        self._session, self._roster, self._competition = session, roster, competition
        self._people = {each.folded_login: each for each in session.scalars(select(Person).order_by(Person.id))}
        self._staff = {address_of(each).casefold(): each for each in self._people.values() if each.staff}
        self.teams = Regrouping(session, competition)
        self._added: dict[Person, None] = {}
        self._details: dict[Person, tuple[str, str, str]] = {}
        self._named_a_team: set[Person] = set()
        self._remarks: list[str] = []
        self.rows = [self._read(new) for new in roster.people]
        listed = {login.casefold() for login in (*(new.login for new in roster.people), *roster.perhaps)}
        self._students = [each for each in self._people.values() if not each.staff and not each.withdrawn]
        self.missing = [each.login for each in self._students if each.folded_login not in listed and not each.bot]

    def _read(self, new: NewPerson) -> RosterRow:
        row = RosterRow(login=new.login, name=new.real_name, email=new.email, section=new.section, team=new.team)
        # Moodle lists teachers among the students, and everyone by address.
        person = self._people.get(new.login.casefold()) or self._staff.get(new.login.casefold())
        if person is None:
            person = self._people[new.login.casefold()] = new_person(new)
            self._added[person], row.change = None, "added"
            self.teams.enrol(person)
        elif person.staff:
            self._remarks.append(f"{person.login} is staff, and was left as they are")
            return row
        else:
            require_staying(person)
            # An empty cell erases nothing.
            details = new.real_name or person.real_name, new.email or person.email, new.section or person.section
            if details != (person.real_name, person.email, person.section):
                self._details[person], row.change = details, "updated"
            if person.withdrawn:
                advice = f"reinstating lets them back{by_command(f'admin entrant reinstate {person.login}')}"
                self._remarks.append(f"{person.login} stays withdrawn; {advice}")
        if new.team:
            self._named_a_team.add(person)
            if self.teams.move(person, new.team) and row.change != "added":
                row.change = "moved"
        return row

    def _mixed_teams(self) -> Iterator[str]:
        """The file's teams that may have joined strangers."""
        teams = defaultdict(list)
        for person in self._students:
            if team := self.teams.team_of(person):
                teams[team].append(person)
        for team, members in teams.items():
            others = [person.login for person in members if person not in self._named_a_team]
            if len(others) == len(members):
                continue
            if others:
                yield f"the team {show(team)} also has {first_few(others)}, whom this file doesn't put there"
            sections = {self._details[each][2] if each in self._details else each.section for each in members} - {""}
            if len(sections) > 1:
                yield (
                    f"the team {show(team)} has students of several sections ({first_few(sorted(sections))}); "
                    "if they are different teams, give each its own name and import again"
                )

    def notes(self) -> Iterator[str]:
        yield from (*self._roster.notes, *self._remarks)
        if moved := [self._people[row.login.casefold()].login for row in self.rows if row.change == "moved"]:
            yield f"the team changes for {count(len(moved), 'student')}: {first_few(moved)}"
        if renamed := [each.login for each, (name, _, _) in self._details.items() if each.real_name not in ("", name)]:
            yield f"the name changes for {count(len(renamed), 'student')}: {first_few(renamed)}"
        if self._competition and self._named_a_team:
            yield f"the file's teams hold in {self._competition} only; the roster's teams stay as they are"
        elif self._competition:
            yield f"the file names no team, so none was set for {self._competition}"
        yield from (*self.teams.notes(), *self._mixed_teams(), *_look_alikes(self._people.values(), self._added))
        if self.missing:
            yield (
                f"enrolled, but not a student in {self._roster.source}: {', '.join(self.missing)}; "
                f"they stay until you withdraw them{by_command('admin entrant withdraw LOGIN')}"
            )

    def campus_notes(self, config: Config | None) -> Iterator[str]:
        given_an_address = {each for each, (_, email, _) in self._details.items() if email}
        if config and (advice := domain_advice(config, (it for it in self._students if it not in given_an_address))):
            yield advice

    def write(self, caller: Caller) -> list[Person]:
        """Returns those who are new."""
        for person in self._added:
            self._session.add(person)
            caller.log(self._session, f"added entrant {person.login}")
        for person, details in self._details.items():
            address = address_of(person)
            person.real_name, person.email, person.section = details
            if address and address_of(person).casefold() != address.casefold():
                cancel_links(self._session, person)  # they went to someone else
                unlink(self._session, person)
            caller.log(self._session, f"updated the details of {person.login}")
        self.teams.write(caller)
        return list(self._added)

    def result(self, preview: Preview) -> Imported:
        existing = len(self.rows) - len(self._added)
        return Imported(entrants=[], existing=existing, notes=preview.sentences(), rows=self.rows, missing=self.missing)


@dataclass(frozen=True)
class ImportRoster(Step[Imported]):
    """Add who is new, and set the file's teams, in one competition or on the roster. Nobody's token changes."""

    roster: Roster
    competition: str | None = None
    config: Config | None = None
    """With it, the preview says whom campus sign-in couldn't match."""

    def preview(self, session: Session) -> Preview:
        plan = _ImportPlan(session, self.roster, self.competition)
        rows: list[list[Cell]] = [list(dict(row).values()) for row in plan.rows]
        return Preview(
            action=f"Import {count(len(rows), 'student')}",
            touched=plan.teams.effects(),
            notes=[*plan.notes(), *plan.campus_notes(self.config)],
            details=[Section("As read", ROSTER_COLUMNS, rows)],
        )

    def dry_run(self, session: Session) -> Imported:
        result = _ImportPlan(session, self.roster, self.competition).result(self.preview(session))
        return result.model_copy(update={"dry_run": True})

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Imported:
        plan = _ImportPlan(session, self.roster, self.competition)
        issued = [issued_to(each).model_copy(update={"team": plan.teams.team_of(each)}) for each in plan.write(caller)]
        return plan.result(preview).model_copy(update={"entrants": issued})
