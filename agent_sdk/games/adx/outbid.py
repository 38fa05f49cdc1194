"""The bids that beat a seat's own. They are in its view of a finished game, and never in an observation."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

from agent_sdk.games.adx.standing_bids import Orders, bids_by_user_type, spells, stood_until


class Outbid(TypedDict):
    """The leading bid while one campaign's bid for a user type stood below it. It only ever falls."""

    day: int
    campaign: int
    user_type: str
    highest: float
    lowest: float
    own: bool
    """Whether the leader was always another campaign of the same seat."""


Beaten = Mapping[tuple[int, int, str], Outbid]
"""By day, campaign and user type."""


def find_outbid(days: Iterable[Orders], seat: int) -> Iterator[Outbid]:
    for day, orders in enumerate(map(list, days), 1):
        stood = bids_by_user_type(orders)
        own: list[Any] = [order for holder, order in orders if holder == seat]
        for campaign, bid in ((order["campaign"]["id"], bid) for order in own for bid in order["bids"]):
            if bid["stopped"] == "below-reserve":
                continue
            kind, until = bid["user_type"], stood_until(bid)
            lost = [each for each in spells(stood[kind]) if each.start < until and max(each.bids.values()) > bid["bid"]]
            if bid["stopped"] != "outbid" or any(each.sold for each in lost):  # else no user of the type came
                lost = [each for each in lost if each.sold]
            if tops := [max(each.bids.values()) for each in lost]:
                by_itself = all(each.bids[seat] == top for each, top in zip(lost, tops, strict=True))
                yield Outbid(
                    day=day, campaign=campaign, user_type=kind, highest=tops[0], lowest=tops[-1], own=by_itself
                )


def beaten_in(view: Mapping[str, Any]) -> Beaten | None:
    """None for a view that an earlier release saved."""
    if "outbid" not in view:
        return None
    return {(each["day"], each["campaign"], each["user_type"]): each for each in view["outbid"]}
