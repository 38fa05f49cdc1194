"""Versions of an entrant's code."""

import math
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.calendar.deadlines import Lateness, require_taken, under_extension, window_of
from server.course.competitions import get_competition, require_entry, require_open
from server.course.errors import NotFound, Refusal, TooLarge, TooOften
from server.course.teams import entrant_meant, members
from server.course.uploads.archives import Upload, store_archive, version_bytes
from server.course.uploads.versions import graded_versions, playing_versions
from server.store.models import Archive, Choice, Competition, Entrant, Membership, Person, Submission, now
from server.wire.competitions import Limits
from server.wire.submissions import MOVED_DURING_TRIAL, SubmissionInfo

_HOUR = timedelta(hours=1)


def _own(competition_id: int, entrant_id: int) -> ColumnElement[bool]:
    return (Submission.competition_id == competition_id) & (Submission.entrant_id == entrant_id)


def list_versions(
    session: Session, competition_id: int, entrant_id: int, version: int | None = None
) -> list[SubmissionInfo]:
    """Newest first."""
    competition, own = session.get_one(Competition, competition_id), _own(competition_id, entrant_id)
    playing = playing_versions(session, competition_id, entrant_id).get(entrant_id)
    graded = graded_versions(session, competition, entrant_id).get(entrant_id)
    window = window_of(session, competition, entrant_id)
    for_grade = set(session.scalars(select(Choice.submission_id).join(Submission).where(own, Choice.for_grade)))
    query = select(Submission).where(own).order_by(Submission.version.desc())
    return [
        SubmissionInfo(
            playing=each is playing,
            graded=each is graded,
            after_window=not (each.id in for_grade or window.is_open(each.submitted_at)),
            late_minutes=Lateness.of(each.submitted_at, each.missed_deadline, window, competition.timezone).minutes,
            sent_by=each.sender and each.sender.login,
            **{name: getattr(each, name) for name in ("version", "name", "verdict", "submitted_at", "fault", "output")},
        )
        for each in session.scalars(query if version is None else query.where(Submission.version == version))
    ]


def get_submission(session: Session, competition: Competition, entrant_id: int, version: int) -> Submission:
    found = session.scalar(select(Submission).where(_own(competition.id, entrant_id), Submission.version == version))
    if found is None:
        raise NotFound(f"there is no version {version} in {competition.name}")
    return found


def version_info(session: Session, name: str, entrant_id: int, version: int) -> SubmissionInfo:
    submission = get_submission(session, get_competition(session, name), entrant_id, version)
    return list_versions(session, submission.competition_id, entrant_id, version)[0]


def _entrant_to_change(
    session: Session, caller: Caller, competition: Competition, login: str | None, moment: datetime
) -> int:
    """Staff who act for an entrant may do so after the deadline, and in a closed competition."""
    entrant_id = entrant_meant(session, caller, competition, login).id
    if not caller.staff:
        require_open(competition, "upload")
        require_taken(competition, window_of(session, competition, entrant_id), moment)
        return entrant_id
    require_entry(competition, "upload")
    withdrawn = session.scalars(select(Person.withdrawn).join(Membership).where(Membership.entrant_id == entrant_id))
    if set(withdrawn) == {True}:
        raise Refusal("this entrant is withdrawn, so no version of it would play; reinstate it first")
    return entrant_id


def why_no_upload(session: Session, caller: Caller, competition: Competition, entrant: Entrant) -> str | None:
    """What an upload for this entrant would be refused with now. The limits on uploads are left aside."""
    try:
        if caller.staff:
            caller.as_instructor("submit for a student")
        _entrant_to_change(session, caller, competition, entrant.key if caller.staff else None, now())
    except Refusal as refusal:
        return str(refusal)
    return None


def _log(session: Session, caller: Caller, competition: Competition, entrant_id: int, action: str) -> None:
    if caller.staff:
        logins = ", ".join(person.login for person in members(session, competition.id).get(entrant_id, ()))
        late = ", after the deadline" if competition.deadline and now() > competition.deadline else ""
        caller.log(
            session, f"{action} in {competition.name} for {logins or session.get_one(Entrant, entrant_id).key}{late}"
        )


def submitting_entrant(
    session: Session, caller: Caller, competition: Competition, login: str | None, moment: datetime
) -> int:
    """The entrant that an upload is for, if it may send one now. `login` is whom staff act for."""
    entrant_id = _entrant_to_change(session, caller, competition, login, moment)
    if not caller.staff:
        _require_within_limits(session, competition, entrant_id)
    return entrant_id


def _require_within_limits(session: Session, competition: Competition, entrant_id: int) -> None:
    limits = Limits.model_validate(competition.limits)
    if version_bytes(session, entrant_id) > limits.storage_mb * 10**6:  # practices must never block a submission
        raise TooLarge(
            f"your versions fill the {limits.storage_mb} MB that an entrant may store; ask the staff for more"
        )
    allowed = limits.submissions_per_hour
    times = select(Submission.submitted_at).where(_own(competition.id, entrant_id)).order_by(Submission.version.desc())
    oldest = session.scalar(times.offset(allowed - 1).limit(1))
    if oldest and now() - oldest < _HOUR:
        minutes = math.ceil((oldest + _HOUR - now()).total_seconds() / 60)
        raise TooOften(f"the limit is {count(allowed, 'submission')} an hour; try again in {count(minutes, 'minute')}")


def add_submission(session: Session, caller: Caller, name: str, login: str | None, upload: Upload) -> Submission:
    """Store a new version, to wait for its trial. The entrant is looked up under the lock that a move needs too."""
    competition = get_competition(session, name, lock=True)
    entrant_id = submitting_entrant(session, caller, competition, login, upload.arrived_at)
    submission = store_version(session, caller, competition, entrant_id, upload)
    _log(session, caller, competition, entrant_id, f"submitted version {submission.version}")
    return submission


def verdict_on(session: Session, caller: Caller, name: str, login: str | None, sent: Submission) -> SubmissionInfo:
    """How an upload stands, for whoever has just sent it."""
    if entrant_meant(session, caller, get_competition(session, name), login).id != sent.entrant_id:
        raise Refusal(MOVED_DURING_TRIAL, code="moved")
    return version_info(session, name, sent.entrant_id, sent.version)


def store_version(
    session: Session, caller: Caller, competition: Competition, entrant_id: int, upload: Upload
) -> Submission:
    latest = session.scalar(select(func.max(Submission.version)).where(_own(competition.id, entrant_id)))
    window, sent = window_of(session, competition, entrant_id), upload.arrived_at
    submission = Submission(
        competition_id=competition.id,
        entrant_id=entrant_id,
        sender_id=caller.person_id,
        version=(latest or 0) + 1,
        digest=store_archive(session, upload.archive),
        main=upload.main,
        verdict="pending",
        extended=under_extension(competition, window, sent),
        missed_deadline=window.due if window.is_past_due(sent) else None,
        submitted_at=sent,
    )
    session.add(Choice(submission=submission, at=sent, for_grade=caller.staff or window.is_open(sent)))
    return submission


def revert_to(session: Session, caller: Caller, name: str, login: str | None, version: int) -> SubmissionInfo:
    """Go back to an earlier version. It plays until a newer one is accepted."""
    competition = get_competition(session, name, lock=True)
    entrant_id = _entrant_to_change(session, caller, competition, login, moment := now())
    window = window_of(session, competition, entrant_id)
    submission = get_submission(session, competition, entrant_id, version)
    if submission.verdict != "accepted":
        raise Refusal(f"version {version} is {submission.verdict}; only an accepted one can play")
    if submission is not playing_versions(session, competition.id, entrant_id)[entrant_id]:
        submission.extended |= under_extension(competition, window, moment)
    session.add(Choice(submission=submission, at=moment, for_grade=caller.staff or window.is_open(moment)))
    _log(session, caller, competition, entrant_id, f"went back to version {version}")
    return version_info(session, name, entrant_id, version)


def archive_of(session: Session, name: str, entrant_id: int, version: int) -> bytes:
    submission = get_submission(session, get_competition(session, name), entrant_id, version)
    return session.get_one(Archive, submission.digest).content
