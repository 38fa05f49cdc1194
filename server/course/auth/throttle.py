"""Limits on how often one network address may try something."""

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter


class Throttle:
    def __init__(self, a_minute: int) -> None:
        self._limit, self._limiter = RateLimitItemPerMinute(a_minute), FixedWindowRateLimiter(MemoryStorage())

    def allows(self, address: str) -> bool:
        """Whether another try would be within the limit. Asking doesn't count as a try."""
        return self._limiter.test(self._limit, address)

    def count(self, address: str) -> bool:
        """Returns whether this try is still within the limit."""
        return self._limiter.hit(self._limit, address)
