"""Markets that have been worked out. A finished run never changes, and a whole class asks for the same one."""

import asyncio
import zlib
from functools import partial

from anyio import CapacityLimiter, to_thread
from cachetools import LRUCache

from agent_sdk.core.errors import GameError
from server.course.auth.tokens import Caller
from server.course.errors import TooOften
from server.results.market.choosing import Source, deals_of_run, deals_shown, newest_deals
from server.results.market.reading import work_out_market
from server.store.database import Database
from server.store.read_cache import ReadCache

_KEPT = 2000
"""Each takes up to about 20 kB."""


class MarketCache:
    """Works out each market once, and one at a time. Each person can have only one waiting for its turn."""

    def __init__(self, database: Database, reads: ReadCache) -> None:
        self._database = database
        self._reads = reads
        self._markets: LRUCache[tuple[Source, int], asyncio.Future[bytes]] = LRUCache(_KEPT)
        self._one_at_a_time = CapacityLimiter(1)
        self._waiting: set[str] = set()

    async def of_run(self, caller: Caller, run_id: int) -> bytes:
        """The JSON of a `RunMarket` of that run alone, if the caller may see it."""
        choose = partial(deals_of_run, caller=caller, run_id=run_id)
        return await self._read(caller, await self._reads.read(("market", run_id, caller), choose))

    async def pooled(self, caller: Caller, name: str) -> bytes:
        """The same, of a competition's newest runs."""
        pool = await self._reads.read(("market pool", name), partial(newest_deals, name=name))
        choose = partial(deals_shown, caller=caller, pool=pool)
        return await self._read(caller, await self._reads.read(("market", tuple(pool), caller), choose))

    async def _read(self, caller: Caller, source: Source) -> bytes:
        key = source, self._database.deletions
        if key not in self._markets:
            if caller.login in self._waiting:
                raise TooOften("another market is being worked out for you; ask for one at a time")
            self._waiting.add(caller.login)
            self._markets[key] = asyncio.ensure_future(self._take_turn(caller.login, key))
        return zlib.decompress(await asyncio.shield(self._markets[key]))

    async def _take_turn(self, login: str, key: tuple[Source, int]) -> bytes:
        try:
            return await to_thread.run_sync(self._work_out, key[0], limiter=self._one_at_a_time)
        except Exception as error:
            if not isinstance(error, GameError):  # the game's code would only fail again, so that answer is kept
                self._markets.pop(key, None)
            raise
        finally:
            self._waiting.discard(login)

    def _work_out(self, source: Source) -> bytes:
        return zlib.compress(work_out_market(self._database, source).model_dump_json().encode())
