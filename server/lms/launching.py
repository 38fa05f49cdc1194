"""A launch: sending the browser to the LMS, checking what it comes back with, and finding the student."""

from collections.abc import Mapping

import httpx
from anyio import to_thread
from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import one_line
from server.course.auth.signed_tokens import BadToken, verified_claims
from server.course.auth.tokens import ADMIN, Caller
from server.course.errors import Forbidden
from server.course.roster.changes import AddPerson
from server.course.steps import lock_course
from server.course.teams import get_person
from server.lms.client import talking_to
from server.lms.keys import own_key
from server.lms.matching import Matcher, keep_account
from server.lms.messages import Launch
from server.lms.setup import linked_course
from server.store.database import Database
from server.store.models import LmsAccount, LmsCourse, LmsPlatform, Person, now
from server.wire.lms import Doubtful
from server.wire.people import NewPerson

LMS = Caller("(LMS)", staff=True)
"""Who the staff log says added a student who came by a launch."""


class NotAStudent(Forbidden):
    """Nothing is wrong, but a launch signs in only students."""


def _check_tool(platform: LmsPlatform, given: Mapping[str, str | None]) -> None:
    """Hosted Canvas schools share an issuer, so the client and the deployment must be ours too."""
    for name, value in given.items():
        if value not in (None, getattr(platform, name)):
            raise Forbidden(
                f"this link's {name.replace('_', ' ')} is {one_line(str(value), 255)}, which isn't the one that "
                "this server has registered; tell the course's staff"
            )


def address_for(platform: LmsPlatform, asked: Mapping[str, str], back_to: str, state: str, nonce: str) -> str:
    """Where the browser is to go, once the LMS has asked for a login."""
    if not asked.get("iss") or not asked.get("login_hint"):
        raise Forbidden("this address is for the LMS; click the link in your course")
    _check_tool(
        platform,
        {"issuer": asked["iss"], "client_id": asked.get("client_id"), "deployment": asked.get("lti_deployment_id")},
    )
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": back_to,
        "state": state,
        "nonce": nonce,
    }
    hints = {name: asked[name] for name in ("login_hint", "lti_message_hint") if name in asked}
    return str(httpx.URL(platform.auth_url).copy_merge_params(query | hints))


async def verified_launch(database: Database, platform: LmsPlatform, id_token: str, nonce: str) -> Launch:
    async with talking_to(platform, await to_thread.run_sync(own_key, database)) as lms:
        keys = await lms.keys()
    try:
        claims = verified_claims(id_token, keys, issuers=[platform.issuer], client_id=platform.client_id, nonce=nonce)
        launch = Launch.model_validate(claims)
    except BadToken as error:
        raise Forbidden(f"this launch can't be trusted: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        claim = " ".join(str(each).rpartition("/")[2] for each in first["loc"])
        raise Forbidden(f"this is no launch of a link in a course ({claim}: {first['msg']})") from None
    _check_tool(platform, {"deployment": launch.deployment})
    return launch


def _whom_to_ask(session: Session) -> str:
    instructors = select(Person).where(Person.staff, ~Person.ta, Person.folded_login != ADMIN).order_by(Person.id)
    names = [each.real_name or each.login for each in session.scalars(instructors) if each.token_hash]
    return f"ask its staff ({', '.join(names)})" if names else "ask the staff who run it"


def _why_not(session: Session, course: LmsCourse, launch: Launch) -> Forbidden | None:
    teaches, linked = launch.sub in course.teachers, linked_course(session)
    if not course.linked:
        serves = "serves another course" if linked else "isn't linked to a course yet"
        how = f" to link the course {course.id}, on the staff's LMS page" if teaches else ""
        return Forbidden(f"this AdX Arena {serves}; if {course.title} should use it, {_whom_to_ask(session)}{how}")
    if teaches:
        return NotAStudent(
            f"the link works, and signs in the students of {course.title}. You teach it, so sign in as staff do; "
            f"if you aren't staff of this AdX Arena yet, {_whom_to_ask(session)}"
        )
    if launch.role != "learner":
        return NotAStudent(f"the link works, but signs in only the enrolled students of {course.title}")
    return None


def note_launch(database: Database, launch: Launch) -> None:
    """Remember the course, so that staff can link it. Raises unless a learner of the linked course launched."""
    with database.write() as session:
        database.take_turn(session)
        course = session.get(LmsCourse, launch.course.id) or LmsCourse(id=launch.course.id, teachers={}, linked=False)
        course.title = launch.course.title or launch.course.label or launch.course.id
        course.launched_at, course.services = now(), launch.services.model_dump()
        if launch.role == "teacher":
            course.teachers = course.teachers | {launch.sub: launch.user.name}
        session.add(course)
        refusal = _why_not(session, course, launch)
    if refusal:
        raise refusal


def student_of(database: Database, launch: Launch) -> int:
    """The id of the person whom a launch signs in. The first launch matches or adds them, and later ones go by that."""
    with database.read() as session:
        account = session.get(LmsAccount, launch.sub)
    person = account.person if account else None
    if person is None:
        with database.write() as session:
            lock_course(database, session)
            if (course := linked_course(session)) is None or course.id != launch.course.id:
                raise Forbidden("the course was unlinked just now; ask its staff")
            found = Matcher(session).match([launch.user])[launch.user]
            if isinstance(found, NewPerson):
                adding = AddPerson(found)
                found = get_person(session, adding.apply(session, LMS, adding.preview(session)).login)
            person = None if isinstance(found, Doubtful) else found
            keep_account(session, launch.user, None if person and person.staff else person)
    if person is None:
        raise Forbidden("the staff have to say who you are on the roster; tell them, and then click the link again")
    if person.staff:
        raise NotAStudent(f"{person.login} is staff of this AdX Arena, so sign in as staff do")
    return person.id
