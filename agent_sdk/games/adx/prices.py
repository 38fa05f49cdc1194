"""The market of many AdX games: each user type's prices, and what a bid would have won."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from agent_sdk.core.documents.story import Cell, MarketRows
from agent_sdk.games.adx.engine.segments import USER_TYPES
from agent_sdk.games.adx.settings import AdxSettings
from agent_sdk.games.adx.standing_bids import Orders, Spell, bids_by_user_type, spells

QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
BIDS = (*(cents / 100 for cents in range(0, 155, 5)), 2.0, 3.0, 5.0, 10.0)
"""A campaign starts with $1 for each user of its reach, so few bids lie far above that."""
_PARTS = ((0.0, 1.0), *pairwise(tenth / 10 for tenth in range(11)))
_ROUNDING = 1e-9

Numbers = NDArray[np.float64]


class Newcomer(TypedDict):
    """From a replay of a day, in which a seat made just one bid."""

    seat: int
    won: Sequence[Sequence[tuple[int, float]]]
    """The impressions and the cost, for each user type and each of `BIDS`."""


class MarketDay(NamedTuple):
    day: int | None
    """Days with the same number are summed up together."""
    users: Sequence[int]
    orders: Orders
    newcomer: Newcomer | None


class _Prices:
    """Prices, each with the part of the day in which it held, and its weight: the users of a whole day."""

    def __init__(self, found: Sequence[tuple[float, float, float, float, int]]) -> None:
        table = np.array(found, float).reshape(-1, 5)
        self.price, self._start, self._end, self._weight, self.tied = table[table[:, 0].argsort()].T

    def users(self, start: float, end: float) -> Numbers:
        """How many came at each price between two times. They come evenly over the day."""
        users: Numbers = self._weight * (np.minimum(self._end, end) - np.maximum(self._start, start)).clip(0)
        return users

    def won(self) -> Numbers:
        """The impressions and the cost of each of `BIDS`, if these prices had stood whatever it bid."""
        bids = np.array(BIDS)[:, None]
        won = self.users(0, 1) * ((self.price < bids) + (self.price == bids) / (self.tied + 1))
        return np.stack([won.sum(axis=1), won @ self.price], axis=1)

    def quantile(self, share: float, start: float, end: float) -> float | None:
        """The lowest price that this share of the users didn't pass."""
        so_far = self.users(start, end).cumsum()
        if not so_far.any():
            return None
        return round(float(self.price[so_far.searchsorted((share - _ROUNDING) * so_far[-1])]), 4)


def _best(bids: Sequence[float], reserve: float) -> tuple[float, int]:
    """The price for whoever beats these bids, and how many of them a bid of just that price would tie with."""
    top = max(bids, default=reserve)
    return top, bids.count(top)


class _UserTypeMarket:
    def __init__(self, settings: AdxSettings) -> None:
        self._players, self._reserve = settings.players, settings.reserve
        self._paid: list[tuple[float, float, float, float, int]] = []
        self._to_beat: list[tuple[float, float, float, float, int]] = []
        self._faced_in_replays: list[tuple[float, float, float, float, int]] = []
        self._won_in_replays = np.zeros((len(BIDS), 2))

    def add_replay(self, day: Sequence[Spell], users: int, seat: int, won: Sequence[tuple[int, float]]) -> None:
        self._won_in_replays += won
        for start, end, standing, sold in day:
            top, tied = _best([bid for other, bid in standing.items() if sold and other != seat], self._reserve)
            self._faced_in_replays.append((top, start, end, users, tied))

    def add(self, spell: Spell, users: int) -> None:
        """A new agent would take one of the seats, so each seat in turn is set against the others."""
        start, end, standing, sold = spell
        bids = sorted(standing.values(), reverse=True) if sold else []
        (top, tied), (second, tied_second) = _best(bids, self._reserve), _best(bids[1:], self._reserve)
        leaders = tied / self._players
        self._to_beat.append((top, start, end, users * (1 - leaders), tied))
        if sold:
            self._to_beat.append((second, start, end, users * leaders, tied_second))
            self._paid.append((second, start, end, users, 0))

    def prices(self) -> Iterator[dict[str, Cell]]:
        paid, to_beat = _Prices(self._paid), _Prices(self._to_beat)
        for start, end in _PARTS:
            sold = _ratio(paid.users(start, end).sum(), to_beat.users(start, end).sum())
            quantiles = {name: paid.quantile(share, start, end) for name, share in QUANTILES.items()}
            yield {"start": start, "end": end, "sold": sold, **quantiles, "to_beat": to_beat.quantile(0.5, start, end)}

    def wins(self) -> Iterator[dict[str, Cell]]:
        """A new bid makes higher ones pay more, so they reach their limits sooner than they did.

        Only a replay shows that, and it is slow. So the replayed games correct what all the games say without it.
        """
        rivals, replayed = _Prices(self._to_beat), _Prices(self._faced_in_replays)
        users, won = rivals.users(0, 1).sum(), rivals.won()
        if users_in_replays := replayed.users(0, 1).sum():
            won += (self._won_in_replays - replayed.won()) * users / users_in_replays
        for bid, impressions, (got, cost) in zip(
            BIDS, np.maximum.accumulate(won[:, 0].clip(0, users)), won, strict=True
        ):
            price = _ratio(np.clip(cost, got * self._reserve, got * bid), got) if got > _ROUNDING * users else None
            yield {"bid": bid, "share": _ratio(impressions, users), "mean_price": price}


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None


def market_rows(days: Iterable[MarketDay], settings: AdxSettings) -> MarketRows:
    markets: dict[tuple[int | None, str], _UserTypeMarket] = defaultdict(lambda: _UserTypeMarket(settings))
    for day, users, orders, newcomer in days:
        stood = bids_by_user_type(orders)
        for place, (kind, came) in enumerate(zip(USER_TYPES, users, strict=True)):
            market, whole_day = markets[day, kind.name], list(spells(stood[kind.name]))
            for spell in whole_day:
                market.add(spell, came)
            if newcomer:
                market.add_replay(whole_day, came, newcomer["seat"], newcomer["won"][place])
    rows: MarketRows = {"prices": [], "wins": []}
    for (day, name), market in markets.items():
        which: dict[str, Cell] = {"day": day, "user_type": name}
        rows["prices"] += (which | row for row in market.prices())
        rows["wins"] += (which | row for row in market.wins())
    return rows
