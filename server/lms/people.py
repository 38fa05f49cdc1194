"""Staff steps that tie the LMS's learners to the roster."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import count, show
from server.config import Config
from server.course.auth.tokens import Caller, sign_out
from server.course.errors import NotFound
from server.course.people import check_login
from server.course.roster.importing import ImportRoster
from server.course.roster.reading import Roster
from server.course.roster.regrouping import first_few
from server.course.steps import Step
from server.course.teams import find_person, get_person, get_student
from server.lms.matching import Match, Matcher, doubts, keep_account, user_of
from server.lms.messages import User
from server.lms.setup import require_linked
from server.store.models import LmsAccount, Person
from server.wire.grading import Noted
from server.wire.lms import Doubtful, MatchRequest, Synced
from server.wire.people import Imported, NewPerson
from server.wire.steps import Effect, Preview, by_command


@dataclass(frozen=True)
class SyncRoster(Step[Synced]):
    """The roster import, with the LMS's learners in place of a file."""

    course_id: str
    users: list[User]
    config: Config

    def _plan(self, session: Session) -> tuple[dict[User, Match], ImportRoster]:
        course = require_linked(session)
        if course.id != self.course_id:
            raise UsageError("another course was linked meanwhile; try again")
        learners = [each for each in self.users if each.role == "learner" and each.id not in course.teachers]
        matches = Matcher(session).match(learners)
        # Someone who is known keeps their address, since a student can set theirs in the LMS.
        people = [
            NewPerson(login=it.login, real_name=user.name) if isinstance(it, Person) else it
            for user, it in matches.items()
            if not isinstance(it, Doubtful)
        ]
        doubtful = [each for each in matches.values() if isinstance(each, Doubtful)]
        notes = []
        if doubtful:
            who = first_few([each.name or each.login or each.id for each in doubtful])
            notes.append(f"left for you to match to the roster: {who}{by_command('admin lms show')}")
        unsure = [login for each in doubtful for login in each.candidates]
        return matches, ImportRoster(Roster(people, notes, "the LMS's course", unsure), config=self.config)

    def _result(self, matches: dict[User, Match], imported: Imported) -> Synced:
        return Synced(
            **imported.model_dump(include={"missing", "rows", "notes", "dry_run"}),
            added=[each.login for each in matches.values() if isinstance(each, NewPerson)],
            doubtful=[each for each in matches.values() if isinstance(each, Doubtful)],
        )

    def preview(self, session: Session) -> Preview:
        return self._plan(session)[1].preview(session)

    def dry_run(self, session: Session) -> Synced:
        matches, importing = self._plan(session)
        return self._result(matches, importing.dry_run(session))

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Synced:
        matches, importing = self._plan(session)
        imported = importing.apply(session, caller, preview)
        session.execute(delete(LmsAccount).where(LmsAccount.person_id.is_(None)))  # some of them may have left
        for user, found in matches.items():
            person = get_person(session, found.login) if isinstance(found, NewPerson) else found
            keep_account(session, user, None if isinstance(person, Doubtful) or person.staff else person)
        course = require_linked(session)
        course.teachers = course.teachers | {each.id: each.name for each in self.users if each.role == "teacher"}
        caller.log(session, "read the roster of the LMS's course")
        return self._result(matches, imported)


@dataclass(frozen=True)
class MatchLearners(Step[Noted]):
    """Staff say who a learner of the LMS is. That also mends a wrong match."""

    request: MatchRequest

    def _pairs(self, session: Session) -> list[tuple[User, str]]:
        course, lms_id, login = require_linked(session), self.request.id, self.request.login
        if lms_id is None and login is None:
            sole = [(each.id, each.candidates[0]) for each in doubts(session) if len(each.candidates) == 1]
            logins = [login for _, login in sole]
            return [(user_of(session.get_one(LmsAccount, it)), login) for it, login in sole if logins.count(login) == 1]
        with about("login"):
            if not lms_id or not login:
                raise UsageError("give both the learner of the LMS, and their login here")
            login = get_student(session, login).login if find_person(session, login) else check_login(login)
        users = {it: User(it, "learner", "", name, "") for it, name in course.teachers.items()}
        users |= {each.id: user_of(each) for each in session.scalars(select(LmsAccount))}
        named = [each for each in users.values() if lms_id in (each.login, each.email, each.name)]
        if lms_id in users or len(named) == 1:
            return [(users.get(lms_id) or named[0], login)]
        if named:
            raise UsageError(f"that could be several; give one of their ids: {first_few([it.id for it in named])}")
        raise NotFound(
            f"nobody with the id, login, email or name {show(lms_id)} has launched this server, or been synced"
        )

    def _adding(self, session: Session, pairs: list[tuple[User, str]]) -> ImportRoster:
        matcher = Matcher(session)
        return ImportRoster(Roster([matcher.newcomer(*each) for each in pairs if not find_person(session, each[1])]))

    def _undone(self, session: Session, user: User, login: str) -> list[LmsAccount]:
        """The earlier matches, of the learner or of the student, that this one replaces."""
        either = select(LmsAccount).join(Person).where((LmsAccount.id == user.id) | (Person.login == login))
        return [it for it in session.scalars(either) if it.person and (it.id, it.person.login) != (user.id, login)]

    def preview(self, session: Session) -> Preview:
        pairs, touched = self._pairs(session), []
        for user, login in pairs:
            who = ", ".join(filter(None, (user.name, user.login, user.email))) or user.id
            new = "" if find_person(session, login) else "is added, and "
            touched.append(Effect(logins=[login], how=f"{new}is the LMS's {who}, who gets their code and grades"))
            how = "their earlier match is undone, and they are signed out; grades that were sent stay in the LMS"
            earlier = [each.person.login for each in self._undone(session, user, login) if each.person]
            touched += [Effect(logins=[each], how=how, harms=True) for each in earlier]
        return Preview(action=f"Match {count(len(pairs), 'learner')}", touched=touched, irreversible=bool(pairs))

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Noted:
        pairs, course = self._pairs(session), require_linked(session)
        self._adding(session, pairs).apply(session, caller, preview)
        for user, login in pairs:
            for account in self._undone(session, user, login):
                if account.person:
                    sign_out(session, account.person)
                session.delete(account)
            session.flush()
            keep_account(session, user, get_person(session, login))
            course.teachers = {lms_id: name for lms_id, name in course.teachers.items() if lms_id != user.id}
            caller.log(session, f"matched {login} to a learner of the LMS")
        return Noted(notes=[f"Matched {count(len(pairs), 'learner')}."])
