"""A day of auctions, played in stretches.

Between two withdrawals, each user type has fixed leaders and a fixed price. So the users that a bid is about to win are
known in advance, as a sorted array of arrival times, and the moment at which a limit would be passed can be looked up
instead of reached user by user. Only the user types that a withdrawal touches are worked out again. Ties are drawn
afresh each time, which gives exactly the distribution of the user-by-user rules.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.seeding import Seed, numpy_stream
from agent_sdk.games.adx.engine.bids import PlainBundle, precedence
from agent_sdk.games.adx.engine.outcomes import BidResult, LimitKind, OrderResult
from agent_sdk.games.adx.engine.segments import COVERS, USER_TYPES, USERS_A_DAY, WEIGHTS
from agent_sdk.games.adx.settings import AdxSettings

ROUNDING = 1e-9

_TYPE_OF_TICKET = np.repeat(np.arange(len(WEIGHTS), dtype=np.uint8), WEIGHTS)
_TYPE_NAMES = [user_type.name for user_type in USER_TYPES]
_NEVER = 1 << 62
_REMEMBERED_USERS = 100_000
_amount = attrgetter("amount")

Times = NDArray[np.intp]


class Order(NamedTuple):
    """One campaign's part in a day. Orders of the same agent never price each other."""

    agent: int
    market_segment: str
    bundle: PlainBundle | None


class _Limit:
    """A day limit or a spending limit, over the bids that it holds for."""

    __slots__ = ("bids", "cause", "due", "room")

    def __init__(self, limit: float | None, cause: LimitKind) -> None:
        self.room = math.inf if limit is None else limit + ROUNDING
        self.cause = cause
        self.bids: list[_Bid] = []
        self.due: int | None = _NEVER  # when it would be passed; None while that isn't known

    def passed_at(self, horizon: int) -> int:
        """The arrival time of the first user whom it can't pay for, or any time past `horizon` if that is later."""
        paying, room = [], self.room
        for bid in self.bids:
            if bid.price and bid.wins:
                paying.append((bid.price, bid.wins))
        if not paying or sum([price * len(wins) for price, wins in paying]) <= room:
            self.due = _NEVER
        elif len(paying) == 1:
            price, wins = paying[0]
            affordable = max(0, int(room / price))
            self.due = wins[affordable] if affordable < len(wins) else _NEVER
        else:
            low, high = min([wins[0] for _, wins in paying]), min(horizon, max([wins[-1] for _, wins in paying]))
            if low > high or sum([price * bisect_right(wins, high) for price, wins in paying]) <= room:
                return _NEVER
            while low < high:
                middle = (low + high) // 2
                spent = 0.0
                for price, wins in paying:
                    spent += price * bisect_right(wins, middle)
                if spent > room:
                    high = middle
                else:
                    low = middle + 1
            self.due = low
        return self.due


class _Bid:
    """A campaign's standing bid in one user type."""

    __slots__ = ("agent", "amount", "limits", "price", "report", "since", "user_type", "wins")

    def __init__(self, agent: int, user_type: int, amount: float, limits: tuple[_Limit, _Limit]) -> None:
        self.agent = agent
        self.user_type = user_type
        self.amount = amount
        self.limits = limits
        self.price = 0.0
        self.since = 0
        self.wins: Sequence[int] = ()  # the users it will win if nothing changes
        self.report: BidResult = {
            "user_type": _TYPE_NAMES[user_type],
            "bid": amount,
            "impressions": 0,
            "cost": 0.0,
            "stopped": "outbid",
            "stopped_at": 0.0,
            "prices": [],
        }


def _draw_arrivals(seed: Seed, day: int, users: int) -> tuple[Times, ...]:
    """When the users of each type come."""
    tickets = numpy_stream(seed, "users", day).integers(USERS_A_DAY, size=users, dtype=np.uint16)
    types = _TYPE_OF_TICKET.take(tickets)
    return tuple([(types == index).nonzero()[0] for index in range(len(WEIGHTS))])


# All the games of a duplicate deal meet the same users, and drawing them takes a third of a day's time.
_recent_arrivals = lru_cache(maxsize=16)(_draw_arrivals)


class _Day:
    def __init__(self, settings: AdxSettings, seed: Seed, day: int) -> None:
        self.seed = seed
        self.day = day
        draw = _recent_arrivals if settings.users <= _REMEMBERED_USERS else _draw_arrivals
        self.arrivals = draw(seed, day, settings.users)
        self.reserve, self.users = settings.reserve, settings.users
        self.by_type, self.targeted = settings.limit_scope == "user-type", settings.targeting == "campaign"
        self.standing: list[list[_Bid]] = [[] for _ in WEIGHTS]
        self.leaders: list[list[_Bid]] = [[] for _ in WEIGHTS]
        self.day_limits: list[_Limit] = []
        self.entry_limits: list[_Limit] = []

    @cached_property
    def ties(self) -> np.random.Generator:
        return numpy_stream(self.seed, "ties", self.day)

    def add_bids(self, agent: int, segment: str, bundle: PlainBundle) -> list[_Bid]:
        """Put up a campaign's highest entry in each user type."""
        day_limit = _Limit(bundle["day_limit"], "day-limit")
        allowed = COVERS[segment] if self.targeted else None
        entries = bundle["bid_entries"]
        placed: dict[int, _Bid] = {}
        for entry in sorted(entries, key=precedence) if len(entries) > 1 else entries:
            limit = None
            for user_type in COVERS[entry["market_segment"]]:
                if user_type in placed or (allowed and user_type not in allowed):
                    continue
                if limit is None or self.by_type:
                    limit = _Limit(entry["spending_limit"], "entry-limit")
                    # A limit that is no tighter than the day limit is never reached first, so it can be left out.
                    if limit.room < day_limit.room:
                        self.entry_limits.append(limit)
                bid = placed[user_type] = _Bid(agent, user_type, entry["bid"], (day_limit, limit))
                if bid.amount < self.reserve:
                    bid.report["stopped"] = "below-reserve"
                else:
                    day_limit.bids.append(bid)
                    limit.bids.append(bid)
                    self.standing[user_type].append(bid)
        if day_limit.room < math.inf:
            self.day_limits.append(day_limit)
        return list(placed.values()) if len(entries) == 1 else [placed[user_type] for user_type in sorted(placed)]

    def play(self) -> None:
        for user_type, bids in enumerate(self.standing):
            bids.sort(key=_amount, reverse=True)
            self._open(user_type, 0)
        # Entry limits come first because they are cheap to look up, and they narrow the search for the others.
        limits = self.entry_limits + self.day_limits
        end = self.users
        while True:
            first, now = None, end
            for limit in limits:
                due = limit.passed_at(now) if limit.due is None else limit.due
                if due <= now:  # on the same user, the day limit wins
                    first, now = limit, due
            if first is None:
                break
            limits.remove(first)
            self._withdraw(first, now)
        for user_type in range(len(WEIGHTS)):
            self._settle(user_type, end)

    def _withdraw(self, limit: _Limit, now: int) -> None:
        for bid in limit.bids:
            standing = self.standing[bid.user_type]
            if bid not in standing:
                continue
            standing.remove(bid)
            leaders = self.leaders[bid.user_type]
            if bid.amount >= leaders[0].price:  # it led, or it set the price
                self._settle(bid.user_type, now)
                self._open(bid.user_type, now)
            bid.report["stopped"] = limit.cause
            bid.report["stopped_at"] = now / self.users

    def _settle(self, user_type: int, now: int) -> None:
        """Charge the leaders for the users who came before `now`."""
        users = self.users
        for bid in self.leaders[user_type]:
            won = bisect_left(bid.wins, now)
            bid.wins = ()
            day_limit, entry_limit = bid.limits
            day_limit.due = entry_limit.due = None
            if won:
                cost = won * bid.price
                day_limit.room -= cost
                entry_limit.room -= cost
                report = bid.report
                report["impressions"] += won
                report["cost"] += cost
                prices = report["prices"]
                if prices and prices[-1][2] == bid.price:
                    prices[-1][1] = now / users
                else:
                    prices.append([bid.since / users, now / users, bid.price])

    def _open(self, user_type: int, now: int) -> None:
        """Share the users from `now` on among the highest standing bids."""
        standing = self.standing[user_type]
        leaders = self.leaders[user_type] = []
        if not standing:
            return
        top = standing[0]
        price = self.reserve
        for bid in standing:
            if bid.amount == top.amount:
                leaders.append(bid)
            if bid.agent != top.agent:
                price = max(price, bid.amount)
                if bid.amount < top.amount:
                    break
        users = self.arrivals[user_type]
        if now:
            users = users[users.searchsorted(now) :]
        for bid, share in ((top, users),) if len(leaders) == 1 else self._break_ties(leaders, users):
            bid.wins = share.data  # bisecting a memoryview is far quicker than a numpy call
            bid.price = price
            bid.since = now
            bid.report["stopped"] = bid.report["stopped_at"] = None
            bid.limits[0].due = bid.limits[1].due = None

    def _break_ties(self, leaders: list[_Bid], users: Times) -> list[tuple[_Bid, Times]]:
        """Tied agents are equally likely, however many tied campaigns each has."""
        by_agent: dict[int, list[_Bid]] = {}
        for bid in leaders:
            by_agent.setdefault(bid.agent, []).append(bid)
        shares: list[tuple[_Bid, Times]] = []
        for bids, share in zip(by_agent.values(), self._split(users, len(by_agent)), strict=True):
            shares += zip(bids, self._split(share, len(bids)), strict=True)
        return shares

    def _split(self, users: Times, ways: int) -> list[Times]:
        if ways == 1:
            return [users]
        picks = (self.ties.random(len(users)) * ways).astype(np.uint8)
        return [users.compress(picks == way) for way in range(ways)]


def play_day(
    orders: Sequence[Order], settings: AdxSettings, seed: Seed, day: int
) -> tuple[list[int], list[OrderResult]]:
    """How many users of each type came, and each order's impressions that count, its cost and its bids' fates."""
    auctions = _Day(settings, seed, day)
    placed = [
        auctions.add_bids(order.agent, order.market_segment, order.bundle) if order.bundle else [] for order in orders
    ]
    auctions.play()
    results: list[OrderResult] = []
    for order, bids in zip(orders, placed, strict=True):
        counts = COVERS[order.market_segment]
        impressions, cost = 0, 0.0
        for bid in bids:
            del bid.limits  # they refer back to it, which would leave the whole day to the garbage collector
            cost += bid.report["cost"]
            if bid.user_type in counts:
                impressions += bid.report["impressions"]
        results.append({"impressions": impressions, "cost": cost, "bids": [bid.report for bid in bids]})
    return [len(times) for times in auctions.arrivals], results
