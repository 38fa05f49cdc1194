"""Staff steps for one person: adding, moving, withdrawing and reinstating."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import about
from agent_sdk.core.text import one_line
from server.course.auth.tokens import Caller
from server.course.errors import Refusal
from server.course.people import check_login, issued_to, person_info
from server.course.roster.lineup import team_phrase
from server.course.roster.regrouping import Regrouping
from server.course.steps import Step
from server.course.teams import find_person, get_student, new_key, teammates
from server.store.models import Membership, Participant, Person, Submission
from server.wire.people import ROLE_NAMES, Added, NewPerson, PersonChange, PersonChanged
from server.wire.steps import Effect, Preview, by_command


def new_person(new: NewPerson) -> Person:
    """From a login that is known to be valid and free. They have no token yet."""
    login = new.login.strip()
    return Person(
        login=login,
        folded_login=login.casefold(),
        real_name=one_line(new.real_name, 200),
        staff=new.staff,
        ta=new.role == "ta",
        email=one_line(new.email, 254),
        section=one_line(new.section, 200),
        key=None if new.staff else new_key(),
        bot=new.bot,
        withdrawn=False,
    )


@dataclass(frozen=True)
class AddPerson(Step[Added]):
    new: NewPerson

    def _plan(self, session: Session) -> tuple[Person, Regrouping]:
        with about("login"):
            login = check_login(self.new.login.strip())
            if find_person(session, login):
                advice = f"resetting their token makes a new one{by_command(f'admin token reset {login}')}"
                raise Refusal(f"{login} already exists; {advice}")
        person, plan = new_person(self.new), Regrouping(session)
        if not person.staff:
            plan.enrol(person)
            plan.move(person, self.new.team)
        return person, plan

    def preview(self, session: Session) -> Preview:
        person, plan = self._plan(session)
        return Preview(action=f"Add {person.login}", touched=plan.effects(), notes=list(plan.notes()))

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Added:
        person, plan = self._plan(session)
        session.add(person)
        what = f"the {ROLE_NAMES[person.role]}" if person.role else "entrant"
        caller.log(session, f"added {what} {person.login}")
        plan.write(caller)
        return Added(**dict(issued_to(person)), notes=preview.sentences())


def _has_work(session: Session, people: list[Person]) -> bool:
    theirs = select(Membership.entrant_id).where(Membership.person_id.in_(each.id for each in people))
    return bool(
        session.scalar(select(exists().where(Submission.entrant_id.in_(theirs))))
        or session.scalar(select(exists().where(Participant.entrant_id.in_(theirs))))
    )


def _teams_of(session: Session, person: Person) -> Iterator[str]:
    """Their teammates who aren't withdrawn, and where each is one."""
    others = [each for each in teammates(session, person) if not each.withdrawn]
    for own in person.memberships:
        if logins := [each.login for each in others if own.entrant_id in (it.entrant_id for it in each.memberships)]:
            yield f"{', '.join(logins)} in {own.competition.name}"
    if person.roster_team and (logins := [each.login for each in others if each.roster_team is person.roster_team]):
        yield f"{', '.join(logins)} on the roster"


@dataclass(frozen=True)
class ChangePerson(Step[PersonChanged]):
    """A move never changes who is withdrawn, and a withdrawal never changes a team."""

    login: str
    change: PersonChange

    def _moving(self, session: Session, person: Person) -> Regrouping | None:
        if "team" not in self.change.model_fields_set:
            return None
        with about("competition"):
            plan = Regrouping(session, self.change.competition)
        if not plan.move(person, self.change.team):
            plan.note_differences(person)
        return plan

    def _switching(self, session: Session, person: Person) -> list[Person]:
        """Those who are to be withdrawn, or reinstated."""
        if self.change.withdrawn is None:
            return []
        people = [person] if self.change.alone else [person, *teammates(session, person)]
        return [each for each in people if each.withdrawn != self.change.withdrawn]

    def _switch_effects(self, session: Session, person: Person) -> Iterator[Effect]:
        if people := self._switching(session, person):
            logins = [each.login for each in people]
            if self.change.withdrawn:
                how = "can't enter, and get no grade from later runs; their code and earlier grades stay"
                yield Effect(logins=logins, how=how, harms=people != [person] or _has_work(session, people))
            else:
                yield Effect(logins=logins, how="can enter again, and play in later runs with the teams that they have")

    def preview(self, session: Session) -> Preview:
        person, change = get_student(session, self.login), self.change
        preview = Preview(action=f"Change {person.login}", touched=list(self._switch_effects(session, person)))
        if plan := self._moving(session, person):
            where = f"in {change.competition}" if change.competition else "on the roster"
            preview.action = f"Move {person.login} to {team_phrase(change.team)} {where}"
            preview.touched += plan.effects()
            preview.notes += plan.notes()
            if person.withdrawn and change.withdrawn is None:
                preview.notes.append(f"{person.login} stays withdrawn.")
        elif change.withdrawn is not None:
            verb = "Withdraw" if change.withdrawn else "Reinstate"
            preview.action = f"{verb} {person.login}" + ("" if change.alone else " and their teammates")
        if change.withdrawn and (teams := "; ".join(_teams_of(session, person))):
            fate = "play on, with the same code" if change.alone else "are these"
            preview.notes.append(f"Their teammates {fate}: {teams}.")
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> PersonChanged:
        person = get_student(session, self.login)
        switching = self._switching(session, person)
        if plan := self._moving(session, person):
            plan.write(caller)
        for each in switching:
            each.withdrawn = bool(self.change.withdrawn)
            caller.log(session, f"{'withdrew' if each.withdrawn else 'reinstated'} {each.login}")
        affected = [each.login for each in switching if each is not person]
        return PersonChanged(**dict(person_info(person)), affected=affected, notes=preview.sentences())
