"""Asking for a practice, and an entrant's allowance of them."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition, require_open
from server.course.errors import NotFound, Refusal, TooLarge, TooOften
from server.course.teams import entrant_meant
from server.course.uploads.archives import Upload, drop_unused_archives, store_archive, stored_bytes
from server.store.models import ACTIVE, Archive, Competition, Entrant, Practice, now
from server.wire.competitions import Limits
from server.wire.practice import Allowance
from server.wire.steps import by_command
from server.wire.times import time_in

KEPT_PRACTICES = 10
KEPT_DAYS = 7
_LEAST_SHARE = 0.1
"""With less of the hour's time than this, a practice would play too few games to tell anything."""


def _this_hour(session: Session, entrant_id: int) -> list[Practice]:
    return list(session.scalars(select(Practice).where(Practice.entrant_id == entrant_id, Practice.renews_at > now())))


def allowance_of(session: Session, competition: Competition, entrant_id: int) -> Allowance:
    seconds, recent = Limits.model_validate(competition.limits).practice_seconds, _this_hour(session, entrant_id)
    left = max(0.0, seconds - sum(each.seconds for each in recent))
    return Allowance(seconds=seconds, left=left, renews_at=recent[0].renews_at if recent else None)


def practising_entrant(session: Session, caller: Caller, competition: Competition, login: str | None) -> Entrant:
    """The entrant that a practice is for, if it may have one now. `login` is whom staff act for."""
    entrant, limits = entrant_meant(session, caller, competition, login), Limits.model_validate(competition.limits)
    require_open(competition, "upload")
    if not limits.practice_seconds:
        raise Refusal(f"the staff have turned practice off in {competition.name}", code="no-practice")
    if going := session.scalar(
        select(Practice.id).where(Practice.entrant_id == entrant.id, Practice.status.in_(ACTIVE))
    ):
        advice = (
            f"wait for it{by_command(f'practice --show {going}')}, or stop it{by_command(f'practice --stop {going}')}"
        )
        raise Refusal(f"practice {going} is still going; {advice}", code="practising")
    allowance = allowance_of(session, competition, entrant.id)
    if allowance.renews_at:
        renewal = time_in(allowance.renews_at, competition.timezone)
        if allowance.left < _LEAST_SHARE * allowance.seconds:
            raise TooOften(
                f"you have {allowance.left:.3g} of your {allowance.seconds:g} seconds of practice left, "
                f"which is too little; they renew at {renewal}"
            )
        if len(_this_hour(session, entrant.id)) >= limits.submissions_per_hour:
            raise TooOften(
                f"the limit is {count(limits.submissions_per_hour, 'practice')} an hour; it renews at {renewal}"
            )
    if stored_bytes(session, entrant.id) > limits.storage_mb * 10**6:
        raise TooLarge(
            f"your versions and practices fill the {limits.storage_mb} MB that an entrant may store; "
            f"practices go after {KEPT_DAYS} days, or ask the staff for more"
        )
    return entrant


def add_practice(
    session: Session, caller: Caller, name: str, login: str | None, upload: Upload, games: int | None
) -> Practice:
    competition = get_competition(session, name, lock=True)
    entrant = practising_entrant(session, caller, competition, login)
    allowance = allowance_of(session, competition, entrant.id)
    practice = Practice(
        competition_id=competition.id,
        entrant_id=entrant.id,
        digest=store_archive(session, upload.archive),
        main=upload.main,
        games=games,
        allowed_seconds=allowance.left,
        renews_at=allowance.renews_at or now() + timedelta(hours=1),
    )
    session.add(practice)
    session.flush()
    if caller.staff:
        caller.log(session, f"started practice {practice.id} in {name} for {entrant.key}")
    return practice


def get_practice(session: Session, caller: Caller, practice_id: int) -> Practice:
    """One of the caller's own, or anyone's for staff. Someone else's looks like one that doesn't exist."""
    practice = session.get(Practice, practice_id)
    if practice and (caller.staff or entrant_meant(session, caller, practice.competition, None) is practice.entrant):
        get_competition(session, practice.competition.name)  # which refuses one that is being deleted
        return practice
    raise NotFound(f"you have no practice {practice_id}; it may have been pruned")


class PracticeCode(NamedTuple):
    """What it takes to submit the files that a practice tried."""

    competition: str
    login: str | None
    archive: bytes
    main: str


def practice_code(session: Session, caller: Caller, practice_id: int) -> PracticeCode:
    practice = get_practice(session, caller, practice_id)
    login, archive = practice.entrant.key if caller.staff else None, session.get_one(Archive, practice.digest)
    return PracticeCode(practice.competition.name, login, archive.content, practice.main)


def stop_practice(session: Session, caller: Caller, practice_id: int) -> None:
    """It then answers from the games that it has played."""
    get_practice(session, caller, practice_id).stopping = True


def prune_practices(session: Session) -> list[str]:
    """Returns the digests of the code that went. This hour's practices stay, since they say what is spent."""
    newest_first = func.row_number().over(partition_by=Practice.entrant_id, order_by=Practice.id.desc())
    ages = select(Practice.id, newest_first.label("nth")).subquery()
    surplus = Practice.id.in_(select(ages.c.id).where(ages.c.nth > KEPT_PRACTICES))
    old = Practice.created_at < now() - timedelta(days=KEPT_DAYS)
    done = Practice.status.not_in(ACTIVE) & (Practice.renews_at < now())
    pruned = session.scalars(delete(Practice).where(done, surplus | old).returning(Practice.id)).all()
    return drop_unused_archives(session) if pruned else []
