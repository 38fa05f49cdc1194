"""Registering the LMS, and linking one of its courses."""

import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import count, one_line, show
from server.config import secure_url
from server.course.auth.tokens import Caller
from server.course.errors import NotFound, Refusal
from server.course.steps import GradeNeutralStep
from server.grades.releases import newest_rows
from server.lms.messages import COLUMNS_SCOPE, LOGIN_FIELD, RESULTS_SCOPE, ROSTER_SCOPE, SCORES_SCOPE
from server.store.models import THE_ONE, LmsAccount, LmsColumn, LmsCourse, LmsPlatform, LmsScore
from server.wire.grading import Noted
from server.wire.lms import NewPlatform, PlatformInfo
from server.wire.steps import Preview, by_command

_ADDRESSES = ("issuer", "auth_url", "token_url", "keys_url")


def moodle_fields(site: str) -> dict[str, str]:
    """What to give in Moodle's form for a new tool, by its labels."""
    return {
        "Tool name": "AdX Arena",
        "Tool URL": f"{site}/lti/launch",
        "LTI version": "LTI 1.3",
        "Public key type": "Keyset URL",
        "Public keyset": f"{site}/lti/jwks",
        "Initiate login URL": f"{site}/lti/login",
        "Redirection URI(s)": f"{site}/lti/launch",
        "Default launch container": "New window",
        "IMS LTI Assignment and Grade Services": "Use this service for grade sync and column management",
        "IMS LTI Names and Role Provisioning": (
            "Use this service to retrieve members' information as per privacy settings"
        ),
        "Share launcher's name with tool": "Always",
        "Share launcher's email with tool": "Always",
    }


def canvas_configuration(site: str) -> str:
    """What to paste as the JSON of a developer key."""
    link = {"placement": "course_navigation", "message_type": "LtiResourceLinkRequest", "windowTarget": "_blank"}
    canvas = {
        "platform": "canvas.instructure.com",
        "domain": urlsplit(site).hostname,
        "privacy_level": "public",
        "settings": {"text": "AdX Arena", "placements": [link]},
    }
    tool = {
        "title": "AdX Arena",
        "description": "The course's agent competitions",
        "oidc_initiation_url": f"{site}/lti/login",
        "target_link_uri": f"{site}/lti/launch",
        "public_jwk_url": f"{site}/lti/jwks",
        "scopes": [COLUMNS_SCOPE, SCORES_SCOPE, RESULTS_SCOPE, ROSTER_SCOPE],
        "custom_fields": {LOGIN_FIELD: "$Canvas.user.loginId"},
        "extensions": [canvas],
    }
    return json.dumps(tool, indent=2)


def _canvas_addresses(site: str) -> tuple[str, ...]:
    """Hosted schools share one issuer and one host for signing in, with another of each for beta and for test."""
    hosted = re.fullmatch(r"[^.]+(\.beta|\.test|)\.instructure\.com", urlsplit(site).hostname or "")
    stage = hosted[1] if hosted else ""
    host = f"https://sso{stage}.canvaslms.com" if hosted else site
    paths = ("api/lti/authorize_redirect", "login/oauth2/token", "api/lti/security/jwks")
    return f"https://canvas{stage}.instructure.com", *(f"{host}/{path}" for path in paths)


def _checked(name: str, url: str) -> str:
    with about(name):
        try:
            if not re.fullmatch(r"[!-~]+", url) or urlsplit(url).port == 0:
                raise ValueError("it has a space, or a letter that an address can't have")
            return secure_url(url)
        except ValueError as error:
            raise UsageError(f"the {name.replace('_url', ' address')} {show(url)} can't be used: {error}") from None


def _platform_from(new: NewPlatform) -> PlatformInfo:
    if new.canvas and new.moodle:
        raise UsageError("give the address of Canvas or of Moodle, not both")
    site, usual = None, ("",) * len(_ADDRESSES)
    if new.canvas:  # it is always at the top of its host, so the address of a course will do
        parts = urlsplit(_checked("canvas", new.canvas.strip()))
        usual = _canvas_addresses(site := f"{parts.scheme}://{parts.netloc}")
    elif new.moodle:
        site = re.sub(r"/(my|course|mod|admin|login)/.*|/+$", "", _checked("moodle", new.moodle.strip()))
        usual = (site, *(f"{site}/mod/lti/{name}.php" for name in ("auth", "token", "certs")))
    given = {name: (getattr(new, name) or "").strip() or each for name, each in zip(_ADDRESSES, usual, strict=True)}
    if lacking := [f"--{name.replace('_', '-')}" for name, value in given.items() if not value]:
        raise UsageError(f"give the address of Canvas or Moodle, or for another LMS {', '.join(lacking)}")
    return PlatformInfo(
        **{name: _checked(name, value) for name, value in given.items()},
        client_id=one_line(new.client_id, 255),
        deployment=one_line(new.deployment, 255),
        site_url=site,
    )


def registered(session: Session) -> LmsPlatform:
    if platform := session.get(LmsPlatform, THE_ONE):
        return platform
    raise NotFound(f"no LMS is registered with this server; an instructor can add it{by_command('admin lms add')}")


def linked_course(session: Session) -> LmsCourse | None:
    return session.scalar(select(LmsCourse).where(LmsCourse.linked))


def require_linked(session: Session) -> LmsCourse:
    registered(session)
    if course := linked_course(session):
        return course
    raise Refusal(f"no course of the LMS is linked yet; link one first{by_command('admin lms link COURSE_ID')}")


def _unlink(session: Session) -> None:
    session.execute(update(LmsCourse).values(linked=False, paused=False, trouble=None, failures=0))
    session.execute(delete(LmsScore))
    session.execute(delete(LmsColumn))
    session.execute(delete(LmsAccount).where(LmsAccount.person_id.is_(None)))


def _unlinking(session: Session, action: str, notes: list[str]) -> Preview:
    if course := linked_course(session):
        notes = [
            f"{course.title} is no longer linked: its students can't launch, and it is sent no more grades.",
            *notes,
        ]
    return Preview(action=action, notes=notes, irreversible=course is not None)


@dataclass(frozen=True)
class Register(GradeNeutralStep[PlatformInfo]):
    """A server knows one LMS, so this replaces any other. If only its addresses change, the link stays."""

    new: NewPlatform

    def _is_another_tool(self, session: Session) -> bool:
        old, new = session.get(LmsPlatform, THE_ONE), _platform_from(self.new)
        return bool(old) and any(getattr(old, it) != getattr(new, it) for it in ("issuer", "client_id", "deployment"))

    def preview(self, session: Session) -> Preview:
        action = f"Register the LMS {_platform_from(self.new).issuer}"
        if self._is_another_tool(session):
            notes = [
                "It replaces the registration that this server has. With a new client id, learners are matched anew.",
                "The new tool may get columns of its own. Then delete the old ones, or the LMS counts each lab twice.",
            ]
            return _unlinking(session, action, notes)
        return Preview(action=action)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> PlatformInfo:
        new = _platform_from(self.new)
        if self._is_another_tool(session):
            _unlink(session)
            session.execute(delete(LmsCourse))
            old = registered(session)
            # A Moodle that is built anew keeps its address, and gives the same ids to other people.
            if (old.issuer, old.client_id) != (new.issuer, new.client_id):
                session.execute(delete(LmsAccount))
        session.merge(LmsPlatform(id=THE_ONE, **dict(new)))
        caller.log(session, f"registered the LMS {new.issuer}")
        return new


@dataclass(frozen=True)
class Unregister(GradeNeutralStep[Noted]):
    def preview(self, session: Session) -> Preview:
        notes = ["Students stay on the roster, and grades that have arrived stay in the LMS."]
        return _unlinking(session, f"Remove the LMS {registered(session).issuer}", notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Noted:
        caller.log(session, f"removed the LMS {registered(session).issuer}")
        _unlink(session)
        for table in (LmsAccount, LmsCourse, LmsPlatform):
            session.execute(delete(table))
        return Noted(notes=["No LMS is registered now."])


@dataclass(frozen=True)
class Link(GradeNeutralStep[Noted]):
    course_id: str

    def _course(self, session: Session) -> LmsCourse:
        registered(session)
        courses = {each.id: each for each in session.scalars(select(LmsCourse).order_by(LmsCourse.launched_at))}
        if self.course_id not in courses:
            known = "; ".join(f"{each.id} ({each.title})" for each in courses.values()) or "none"
            raise NotFound(
                f"no course {show(self.course_id)} has launched this server; click the link in your course first. "
                f"Those that have: {known}"
            )
        return courses[self.course_id]

    def preview(self, session: Session) -> Preview:
        course = self._course(session)
        action = f"Link the course {course.title}"
        if course.linked:
            return Preview(action=action, notes=["It is linked already."])
        notes = [f"It is taught by {', '.join(filter(None, course.teachers.values())) or 'someone unknown'}."]
        if released := len(session.scalars(newest_rows()).all()):
            notes.append(f"Its gradebook is sent the {count(released, 'grade')} released so far.")
        preview = _unlinking(session, action, notes)
        preview.irreversible |= bool(released)
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Noted:
        course = self._course(session)
        if not course.linked:
            _unlink(session)
            course.linked = True
            caller.log(session, f"linked the LMS's course {course.title}")
        return Noted(notes=[f"{course.title} is linked. Now read its roster{by_command('admin lms sync')}."])
