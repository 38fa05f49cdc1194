"""Students' own requests for a link."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import func, select

from server.config import Config
from server.course.auth.invitations import obstacle, queue_letter
from server.course.auth.mail import check_mail
from server.course.auth.throttle import Throttle
from server.course.errors import TooOften
from server.store.database import Database
from server.store.models import Invitation, Person, now

_LINKS_AN_HOUR = 3
_ASKS_A_MINUTE = 30  # a class may share one address
_MOST_WAITING = 500

log = logging.getLogger(__name__)


class LinkRequests:
    """Takes anyone's request for a link. It looks them up later, so no reply or delay tells who is enrolled."""

    def __init__(self, database: Database, config: Config, on_queued: Callable[[], None]) -> None:
        self._database, self._config, self._on_queued = database, config, on_queued
        self._lookups = ThreadPoolExecutor(1, "link-requests")
        self._places = threading.Semaphore(_MOST_WAITING)
        self._throttle = Throttle(_ASKS_A_MINUTE)

    def ask(self, who: str, client: str) -> None:
        """Called from the event loop, which it doesn't hold up."""
        check_mail(self._config)
        if not self._throttle.count(client) or not self._places.acquire(blocking=False):
            raise TooOften("too many links were asked for; wait a minute")
        self._lookups.submit(self._answer, who.strip().casefold())

    def close(self) -> None:
        self._lookups.shutdown(cancel_futures=True)

    def _answer(self, who: str) -> None:
        try:
            for person in self._due(who):
                with self._database.write(routine=True) as session:
                    self._database.take_turn(session)
                    queue_letter(session, person)
                self._on_queued()
        except Exception:
            log.exception("a link was not queued")
        finally:
            self._places.release()

    def _due(self, who: str) -> list[Person]:
        if not who or not who.isprintable():
            return []
        named = select(Person).where((Person.folded_login == who) | (func.lower(Person.email) == who))
        recent = select(func.count()).where(Invitation.created_at > now() - timedelta(hours=1))
        with self._database.read() as session:
            return [
                person
                for person in session.scalars(named).all()
                if not obstacle(person)
                and session.scalars(recent.where(Invitation.person_id == person.id)).one() < _LINKS_AN_HOUR
            ]
