"""The staff step that changes a role, and the rule that a course keeps an instructor."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller, instructors_with_tokens
from server.course.errors import Refusal
from server.course.people import person_info
from server.course.steps import GradeNeutralStep
from server.course.teams import get_person
from server.store.models import Person
from server.wire.people import ROLE_NAMES, TA_POWERS, PersonInfo, Role
from server.wire.steps import Effect, Preview, by_command

_POWERS: dict[Role, str] = {
    "instructor": "can do everything, such as read all code and grades, or delete a competition",
    "ta": f"can only {TA_POWERS}",
}


def require_another_instructor(session: Session, person: Person, *, other_way_in: bool) -> None:
    """Before `person` loses their token or their role. `other_way_in` is whether ARENA_ADMIN_TOKEN is set."""
    if instructors_with_tokens(session) == [person] and not other_way_in:
        raise Refusal(
            f"{person.login} is the last instructor with a token, and without one nobody could run the course; "
            f"add another instructor first{by_command('admin staff add LOGIN')}"
        )


@dataclass(frozen=True)
class ChangeRole(GradeNeutralStep[PersonInfo]):
    """Their token stays, and has the new role at once."""

    login: str
    role: Role
    other_way_in: bool

    def preview(self, session: Session) -> Preview:
        person = get_person(session, self.login)
        if not person.staff:
            advice = f"add them as staff under another login{by_command('admin staff add LOGIN')}"
            raise Refusal(f"{person.login} is a student, and only staff have a role; {advice}")
        preview = Preview(action=f"Give {person.login} the role {ROLE_NAMES[self.role]}")
        if person.role == self.role:
            preview.notes.append("They have it already.")
        else:
            require_another_instructor(session, person, other_way_in=self.other_way_in)
            preview.touched.append(Effect(logins=[person.login], how=_POWERS[self.role], harms=person.ta))
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> PersonInfo:
        person = get_person(session, self.login)
        if person.role != self.role:
            caller.log(session, f"{'promoted the TA' if person.ta else 'demoted the instructor'} {person.login}")
            person.ta = self.role == "ta"
        return person_info(person)
