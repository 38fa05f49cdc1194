"""Sending released grades to the LMS. No transaction is open while it is waited for."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from server.course.auth.remote import back_off
from server.lms.client import Lms, LmsDown, LmsRefusal, Result, talking_to
from server.lms.deliveries import Owed, columns_to_keep, ready_to_send, score_for
from server.lms.keys import own_key
from server.lms.messages import RESULTS_SCOPE, Services
from server.lms.setup import linked_course, registered
from server.store.database import Database
from server.store.models import Competition, LmsAccount, LmsColumn, LmsCourse, LmsScore, ReleasedRow, now
from server.wire.grading import points_text

_LONGEST_PAUSE = 60.0
_ROUNDING = 0.006  # an LMS may keep only two decimals

log = logging.getLogger(__name__)


def _is_ours(held: Result, rows: list[ReleasedRow]) -> bool:
    """Whether the LMS's grade is one that was released. It scales a grade to its column, and Moodle also caps it."""
    shares = [row.assessment["points"] / row.out_of for row in rows if row.out_of]
    return held.points is None or any(
        abs(held.points - each * held.out_of) < _ROUNDING for share in shares for each in (share, min(share, 1))
    )


class _Round:
    """One conversation with the linked course."""

    def __init__(self, database: Database, lms: Lms, course: LmsCourse) -> None:
        self._database, self._lms, self._course_id = database, lms, course.id
        self._services = Services.model_validate(course.services)

    def _holds(self, session: Session, competition_id: int) -> bool:
        """Whether no step has meanwhile linked another course, or begun to delete the competition."""
        self._database.take_turn(session)
        course, competition = linked_course(session), session.get(Competition, competition_id)
        return bool(course and course.id == self._course_id and competition and not competition.being_removed)

    async def keep_column(self, competition: Competition, out_of: float) -> None:
        with self._database.read() as session:
            old = session.get(LmsColumn, competition.id)
        url, refusal, resize = old and old.url, None, old is None or old.out_of != out_of
        try:
            url = await self._lms.keep_column(self._services, competition.name, out_of, resize=resize)
        except LmsRefusal as error:
            refusal = str(error)
        with self._database.write(routine=True) as session:
            if self._holds(session, competition.id):
                session.merge(
                    LmsColumn(competition_id=competition.id, url=url, out_of=out_of, refusal=refusal, to_check=False)
                )
                # A new column is empty, and Canvas doesn't rescale a changed one.
                if old and (resize or url != old.url):
                    session.execute(
                        update(LmsScore).where(LmsScore.competition_id == competition.id).values(status="waiting")
                    )

    async def _post(self, owed: Owed, score: LmsScore, history: list[ReleasedRow]) -> None:
        column, lms_id = str(owed.column and owed.column.url), str(owed.lms_id)
        held = await self._lms.result(column, lms_id) if RESULTS_SCOPE in self._services.scopes else None
        if held and not score.overwrite and not _is_ours(held, history):
            raise LmsRefusal(
                f"the LMS has {points_text(held.points)} of {held.out_of:g}, which was entered there, so it was left"
            )
        # Moodle takes a score only if its timestamp is in a later second than the last one's.
        if score.posted_at:
            await asyncio.sleep(min(1, (score.posted_at + timedelta(seconds=1) - now()).total_seconds()))
        is_first = (score.posted_at is None or len(history) == 1) and (held is None or held.points is None)
        self._note(score, posted_at=(moment := now()))
        # Moodle erases a teacher's feedback unless it is sent back.
        points, comment = owed.row.assessment["points"], held and held.comment
        new = Result(user_id=lms_id, points=points, out_of=owed.row.out_of, comment=comment or None)
        await self._lms.post_score(column, new, moment, only_if_empty=is_first and not score.overwrite)

    def _note(self, score: LmsScore, **values: object) -> None:
        """Unless a step has set it to wait anew, which clears its attempts."""
        cell = update(LmsScore).filter_by(competition_id=score.competition_id, person_id=score.person_id)
        with self._database.write(routine=True) as session:
            session.execute(cell.filter_by(attempts=score.attempts).values(values))

    async def send(self, owed: Owed) -> None:
        row = owed.row
        with self._database.write(routine=True) as session:
            theirs = select(ReleasedRow).filter_by(competition_id=row.competition_id, person_id=row.person_id)
            holds = self._holds(session, row.competition_id)
            history = list(session.scalars(theirs.order_by(ReleasedRow.id)))
            account = session.get(LmsAccount, owed.lms_id)
            if not (holds and history and history[-1].id == row.id and account and account.person_id == row.person_id):
                return  # it changed while earlier grades were sent
            score = score_for(session, row)
            score.attempts += 1
        try:
            await self._post(owed, score, history)
            self._note(score, status="arrived", reason=None, overwrite=False)
        except LmsRefusal as error:
            self._note(score, status="refused", reason=str(error), overwrite=False)
        except LmsDown as error:
            self._note(score, reason=str(error))
            raise


class GradeSender:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stopping = False

    def stop(self) -> None:
        self._stopping = True

    def _course_with_work(self, session: Session) -> LmsCourse | None:
        course = linked_course(session)
        if course is None or course.paused or course.retry_at > now():
            return None
        return course if columns_to_keep(session) or ready_to_send(session) else None

    def send_due(self) -> None:
        with self._database.read() as session:
            if (course := self._course_with_work(session)) is None:
                return
        with self._database.sole_worker("grades") as alone:  # or two servers could each make a competition's column
            if alone:
                try:
                    self._record(course, asyncio.run(self._send_all(course)))
                except LmsDown as error:
                    self._record(course, str(error))

    async def _send_all(self, course: LmsCourse) -> str | None:
        """A failure holds up only its competition, since Moodle answers 500 for a locked column. Returns the first."""
        held_up: dict[str, str] = {}

        async def attempt(competition: str, work: Callable[[], Awaitable[None]]) -> None:
            if not self._stopping and competition not in held_up:
                try:
                    await work()
                except LmsDown as error:
                    held_up[competition] = str(error)

        with self._database.read() as session:
            platform, columns = registered(session), columns_to_keep(session)
        async with talking_to(platform, own_key(self._database)) as lms:
            this_round = _Round(self._database, lms, course)
            for competition, out_of in columns:
                await attempt(competition.name, partial(this_round.keep_column, competition, out_of))
            with self._database.read() as session:
                ready = ready_to_send(session)
            for owed in ready:
                await attempt(owed.competition, partial(this_round.send, owed))
        return next(iter(held_up.values()), None)

    def _record(self, course: LmsCourse, trouble: str | None) -> None:
        if trouble and trouble != course.trouble:
            log.warning("grades for the LMS are held up: %s", trouble)
        failures = course.failures + 1 if trouble else 0
        retry_at = now() + timedelta(seconds=back_off(failures, _LONGEST_PAUSE) if trouble else 0)
        with self._database.write(routine=True) as session:
            same = update(LmsCourse).where(LmsCourse.id == course.id, LmsCourse.retry_at == course.retry_at)
            session.execute(same.values(trouble=trouble, failures=failures, retry_at=retry_at))
