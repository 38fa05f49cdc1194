"""Playing a recorded day again with one seat's bids changed.

Bundles are handed in before the day starts, so the other seats would have bid the same, and no agent has to run.
"""

from collections.abc import Iterator, Sequence

from agent_sdk.core.seeding import Seed
from agent_sdk.games.adx.engine.auction import Order, play_day
from agent_sdk.games.adx.engine.bids import PlainBundle, PlainEntry
from agent_sdk.games.adx.engine.outcomes import OrderResult
from agent_sdk.games.adx.engine.segments import COVERS, USER_TYPES
from agent_sdk.games.adx.settings import MAX_BID, AdxSettings


def _times(limit: float | None, factor: float) -> float | None:
    return None if limit is None else limit * factor


def scaled(bundle: PlainBundle, bids: float, limits: float) -> PlainBundle:
    return bundle | {
        "day_limit": _times(bundle["day_limit"], limits),
        "bid_entries": [
            each | {"bid": min(each["bid"] * bids, MAX_BID), "spending_limit": _times(each["spending_limit"], limits)}
            for each in bundle["bid_entries"]
        ],
    }


class PastDay:
    def __init__(self, orders: Sequence[Order], settings: AdxSettings, seed: Seed, day: int) -> None:
        self.orders, self._settings, self._seed, self._day = orders, settings, seed, day

    def _play(self, orders: Sequence[Order]) -> tuple[list[int], list[OrderResult]]:
        return play_day(orders, self._settings, self._seed, self._day)

    def with_bundle(self, place: int, bundle: PlainBundle | None) -> OrderResult:
        """What one order gets with another bundle. With its own, that is just what the record says."""
        orders = list(self.orders)
        orders[place] = orders[place]._replace(bundle=bundle)
        return self._play(orders)[1][place]

    def _bids(self, order: Order) -> dict[int, float]:
        """Its highest in each user type in which one stands."""
        found: dict[int, float] = {}
        for entry in order.bundle["bid_entries"] if order.bundle else ():
            for kind in COVERS[entry["market_segment"]]:
                if self._settings.targeting == "any" or kind in COVERS[order.market_segment]:
                    found[kind] = max(entry["bid"], found.get(kind, 0))
        return found

    def newcomer(self, seat: int, kind: int, bids: Sequence[float]) -> Iterator[tuple[int, float]]:
        """The impressions and the cost of each bid, if the seat bid only that, for one user type, with no limit."""
        rivals = [(each, self._bids(each)) for each in self.orders if each.agent != seat]
        # Only rivals who are tied to this user type, by their own limits or by another rival's, can change anything.
        reached = {kind}
        while more := {each for _, own in rivals if reached & own.keys() for each in own} - reached:
            reached |= more
        orders = [order for order, own in rivals if reached & own.keys()]
        top = max((own[kind] for _, own in rivals if kind in own), default=self._settings.reserve)
        name, result = USER_TYPES[kind].name, None
        for place, bid in enumerate(bids):
            if result is None or bids[place - 1] <= max(top, self._settings.reserve):  # higher ones all fare alike
                entry: PlainEntry = {"market_segment": name, "bid": bid, "spending_limit": None}
                bundle: PlainBundle = {"day": self._day, "campaign_id": 0, "day_limit": None, "bid_entries": [entry]}
                result = self._play([*orders, Order(seat, name, bundle)])[1][-1]
            yield result["impressions"], result["cost"]
