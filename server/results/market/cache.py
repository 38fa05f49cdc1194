"""Markets that have been worked out. A finished run never changes, and a whole class asks for the same one."""

import asyncio
import zlib
from functools import partial
from typing import NamedTuple

from anyio import CapacityLimiter, to_thread
from cachetools import LRUCache

from agent_sdk.core.errors import GameError
from server.course.access.tokens import Caller
from server.course.errors import Forbidden, TooOften
from server.results.market.reading import check_market, work_out_market
from server.store.database import Database
from server.store.read_cache import ReadCache

_KEPT = 5000
"""A term's hourly runs of two competitions. Each takes about 10 kB."""


class _Kept(NamedTuple):
    packed: bytes
    secret: str | None


class MarketCache:
    """Works out each market once, and one at a time. Each person can have only one waiting for its turn."""

    def __init__(self, database: Database, reads: ReadCache) -> None:
        self._database = database
        self._reads = reads
        self._markets: LRUCache[tuple[int, int], asyncio.Future[_Kept]] = LRUCache(_KEPT)
        self._one_at_a_time = CapacityLimiter(1)
        self._waiting: set[str] = set()

    async def read(self, caller: Caller, run_id: int) -> bytes:
        """The JSON of a `RunMarket`, if the caller may see it."""
        await self._reads.read(("market", run_id, caller), partial(check_market, caller=caller, run_id=run_id))
        key = run_id, self._database.deletions
        if key not in self._markets:
            if caller.login in self._waiting:
                raise TooOften("the market of another run is being worked out for you; ask for one at a time")
            self._waiting.add(caller.login)
            self._markets[key] = asyncio.ensure_future(self._take_turn(caller.login, key))
        kept = await asyncio.shield(self._markets[key])
        if kept.secret and not caller.staff:
            raise Forbidden(f"only staff can see the market of run {run_id}, since {kept.secret}")
        return zlib.decompress(kept.packed)

    async def _take_turn(self, login: str, key: tuple[int, int]) -> _Kept:
        try:
            return await to_thread.run_sync(self._work_out, key[0], limiter=self._one_at_a_time)
        except Exception as error:
            if not isinstance(error, GameError):  # the game's code would only fail again, so that answer is kept
                self._markets.pop(key, None)
            raise
        finally:
            self._waiting.discard(login)

    def _work_out(self, run_id: int) -> _Kept:
        market, secret = work_out_market(self._database, run_id)
        return _Kept(zlib.compress(market.model_dump_json().encode()), secret)
