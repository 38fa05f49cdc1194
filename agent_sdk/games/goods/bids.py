"""What all auctions of goods share: goods' names, bids, and selling one good."""

import random
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from reprlib import repr as brief
from string import ascii_uppercase
from typing import Any, TypeVar

from agent_sdk.core.errors import UsageError
from agent_sdk.games import InvalidAction

MAX_BID = 1_000_000
Bids = dict[str, float]
Amount = TypeVar("Amount", int, float)


def names(count: int) -> tuple[str, ...]:
    return tuple(ascii_uppercase[:count])


def _is_number(value: object) -> bool:
    return type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))


def check_bids(action: Any, goods: Mapping[str, Any]) -> Bids:
    """In the order of the goods, and without bids of 0."""
    if not isinstance(action, dict | Mapping):
        raise InvalidAction(
            f"the agent returned {brief(action)}; it must return a dict from goods to bids, such as {{'A': 10}}"
        )
    for good, bid in action.items():
        if good not in goods:
            raise InvalidAction(f"there is no good {brief(good)}; the goods are {', '.join(goods)}")
        if not _is_number(bid) or not 0 <= bid <= MAX_BID:
            raise InvalidAction(f"the bid for {good} is {brief(bid)}; a bid must be a number from 0 to {MAX_BID:,}")
    return {good: float(action[good]) for good in goods if action.get(good)}


def as_set(given: Iterable[str], goods: Mapping[str, Any]) -> frozenset[str]:
    """Goods as an agent names them, such as "AB" or ["A", "B"]."""
    chosen = frozenset(given)
    if not chosen <= goods.keys():
        raise UsageError(
            f"there is no good {brief(min(chosen - goods.keys(), key=str))}; the goods are {', '.join(goods)}"
        )
    return chosen


def sell(offers: Sequence[tuple[Amount, int]], lot: random.Random) -> tuple[int, Amount, Amount]:
    """From each bid with its seat to the winner, its bid, and the best other bid, or 0."""
    amounts = sorted((amount for amount, _ in offers), reverse=True)
    tied = [seat for amount, seat in offers if amount == amounts[0]]
    return tied[0] if len(tied) == 1 else lot.choice(tied), amounts[0], amounts[1] if offers[1:] else 0


def listing(goods: Iterable[str]) -> str:
    return " ".join(sorted(goods)) or "nothing"
