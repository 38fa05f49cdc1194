"""Reviews that have been worked out. That happens once, one at a time, and in a process of the lowest priority."""

import asyncio
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from anyio import to_thread
from cachetools import FIFOCache
from sqlalchemy.orm import Session

from agent_sdk.core.errors import GameError
from agent_sdk.core.game import Game
from agent_sdk.games.registry import outside_origin
from agent_sdk.tournament.review import Review
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.teams import entrant_meant
from server.results.review.choosing import MOST_GAMES, Played, Source, Subject, own_games, sources, subject_of
from server.results.review.working import prepare_process, work_out
from server.results.side_processes import SideProcesses
from server.store.database import Database
from server.store.read_cache import ReadCache
from server.wire.review import AgentReview

_KEPT = 1000
"""Each takes about 30 kB."""


class _Kept(NamedTuple):
    runs: list[int]
    review: asyncio.Future[Review]


def _subject(session: Session, caller: Caller, name: str, login: str | None) -> Subject:
    competition = get_competition(session, name)
    return subject_of(session, competition, entrant_meant(session, caller, competition, login).id)


class Reviews:
    def __init__(self, database: Database, reads: ReadCache) -> None:
        self._database, self._reads = database, reads
        self._kept: FIFOCache[tuple[Subject, int], _Kept] = FIFOCache(_KEPT)
        self._one_at_a_time = asyncio.Lock()
        self.processes = SideProcesses("works out reviews", 1, prepare_process)

    def ready(self, subject: Subject) -> Review | None:
        """One that someone has asked for, and that is done. Any thread may ask."""
        kept = self._kept.get((subject, self._database.deletions))
        return kept.review.result() if kept and kept.review.done() and not kept.review.exception() else None

    async def of(self, caller: Caller, name: str, login: str | None, seconds: float) -> AgentReview:
        """It waits a while. The work goes on after that, and a later call gets it."""
        subject = await self._reads.read(
            ("review", name, caller, login), partial(_subject, caller=caller, name=name, login=login)
        )
        key = subject, self._database.deletions
        if key not in self._kept:
            game, found = await self._reads.read(("review", subject), partial(sources, subject=subject))
            if key not in self._kept:
                self._kept[key] = _Kept(
                    [each.deals.run_id for each in found], asyncio.ensure_future(self._work_out(game, found))
                )
        runs, review = self._kept[key]
        await asyncio.wait([review], timeout=seconds)
        # A game's code would only fail again, so that answer is kept.
        if review.done() and not isinstance(review.exception(), GameError | None):
            self._kept.pop(key, None)
        return AgentReview(
            competition=name, version=subject.version, runs=runs, review=review.result() if review.done() else None
        )

    def _games(self, found: list[Source]) -> list[Played]:
        with self._database.read() as session:
            return list(islice(chain.from_iterable(own_games(session, each) for each in found), MOST_GAMES))

    async def _work_out(self, game: Game, found: list[Source]) -> Review:
        async with self._one_at_a_time:  # so that only one review's records are in memory
            games = await to_thread.run_sync(self._games, found)
            return await self.processes.run(partial(work_out, outside_origin(type(game)), game.spec, games))
