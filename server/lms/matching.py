"""Which student on the roster a learner of the LMS is.

Only the LMS's login decides, since its administrators set that. What a student can set, their email and name, can
only raise a doubt.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from server.course.auth.invitations import address_of
from server.course.auth.mail import is_address
from server.course.auth.oidc_accounts import for_matching
from server.course.auth.tokens import ADMIN
from server.course.people import check_login
from server.course.roster.regrouping import first_few
from server.lms.messages import User
from server.store.models import THE_ONE, LmsAccount, LmsPlatform, LmsScore, Person
from server.wire.lms import Doubtful
from server.wire.people import NewPerson

Match = Person | NewPerson | Doubtful


def _likenesses(login: str, email: str, name: str) -> set[str]:
    """What two records of one person would probably share."""
    words = " ".join(sorted(name.casefold().replace(",", " ").split()))
    return {login.casefold().partition("@")[0], email.casefold().partition("@")[0], words} - {""}


def user_of(account: LmsAccount) -> User:
    return User(account.id, "learner", account.login, account.name, account.email)


def keep_account(session: Session, user: User, person: Person | None) -> None:
    account = session.get(LmsAccount, user.id) or LmsAccount(id=user.id)
    if person and account.person is not person:  # their grades went to another account, if to any
        session.execute(update(LmsScore).where(LmsScore.person_id == person.id).values(status="waiting", attempts=0))
    account.login, account.name, account.email, account.person = user.login, user.name, user.email, person
    session.add(account)


class Matcher:
    """The roster, indexed once for any number of learners."""

    def __init__(self, session: Session) -> None:
        self._platform = session.get_one(LmsPlatform, THE_ONE)
        accounts = session.scalars(select(LmsAccount))
        self._known = {each.id: each.person for each in accounts if each.person}
        self._taken = set(self._known.values())
        people = session.scalars(select(Person).order_by(Person.id)).all()
        self._logins = {each.folded_login for each in people}
        self._addresses = {address_of(each).casefold() for each in people}
        self._people = [each for each in people if not each.bot and each.folded_login != ADMIN]
        self._named: dict[bytes, list[Person]] = defaultdict(list)
        self._alike: dict[str, list[Person]] = defaultdict(list)
        for person in self._people:
            for name in {for_matching(person.login), for_matching(address_of(person))}:
                self._named[name].append(person)
            for likeness in _likenesses(person.login, person.email, person.real_name):
                self._alike[likeness].append(person)

    def _login_for(self, user: User) -> str:
        """Never their email, or they could take the login of a classmate who is yet to come."""
        try:
            return check_login(user.login)
        except UsageError:
            whose = f"{self._platform.issuer} {self._platform.client_id} {user.id}"
            return f"lms-{hashlib.sha256(whose.encode()).hexdigest()[:8]}"

    def _free(self, people: Iterable[Person]) -> list[Person]:
        return [each for each in dict.fromkeys(people) if each not in self._taken]

    def _doubt(self, user: User, people: Iterable[Person], why: str) -> Doubtful:
        students = [each.login for each in self._free(people) if not each.staff and not each.being_removed]
        return Doubtful(id=user.id, login=user.login, name=user.name, email=user.email, candidates=students, why=why)

    def _by_login(self, user: User) -> Person | Doubtful | None:
        named = self._named.get(for_matching(self._login_for(user)), [])
        if len(named) > 1:
            return self._doubt(user, named, f"several people have that login or address: {_logins(named)}")
        if named and named[0] in self._taken:
            return self._doubt(user, [], f"another account of the LMS is already {named[0].login}")
        self._taken.update(each for each in named if not each.staff)
        return named[0] if named else None

    def _stranger(self, user: User) -> NewPerson | Doubtful:
        likenesses = sorted(_likenesses(user.login, user.email, user.name))
        if alike := self._free(each for likeness in likenesses for each in self._alike.get(likeness, [])):
            sure = "their login there is another" if user.login else "the LMS shares no login"
            return self._doubt(user, alike, f"their name or address is like that of {_logins(alike)}, but {sure}")
        if not user.login and not user.email and any(not it.staff for it in self._free(self._people)):
            return self._doubt(user, [], "the LMS shares neither their login nor their email")
        login = self._login_for(user)
        if login.casefold() in self._logins:
            return self._doubt(user, [], f"the login {login} is taken")
        self._logins.add(login.casefold())
        return self.newcomer(user, login)

    def newcomer(self, user: User, login: str) -> NewPerson:
        """An address lets its holder in. So they get theirs only if it is their login's, and can't be a classmate's."""
        own = user.login.casefold() in (user.email.casefold(), user.email.casefold().partition("@")[0])
        email = user.email if own and is_address(user.email) and user.email.casefold() not in self._addresses else ""
        self._addresses.add(email.casefold())
        return NewPerson(login=login, real_name=user.name, email=email)

    def match(self, users: Sequence[User]) -> dict[User, Match]:
        """A person may be one of the staff. Sure matches come first, so that those people raise no doubts."""
        sure = {user: self._known.get(user.id) or self._by_login(user) for user in users}
        return {user: found or self._stranger(user) for user, found in sure.items()}


def _logins(people: Sequence[Person]) -> str:
    return first_few([each.login for each in people])


def doubts(session: Session) -> list[Doubtful]:
    """Those who were left for staff, as far as the roster still leaves them in doubt."""
    waiting = select(LmsAccount).where(LmsAccount.person_id.is_(None)).order_by(LmsAccount.name, LmsAccount.id)
    users = [user_of(each) for each in session.scalars(waiting)]
    return [each for each in Matcher(session).match(users).values() if isinstance(each, Doubtful)] if users else []
