"""Checking an N-day action. A bad part is dropped, and the rest still counts."""

import math
from collections import Counter
from typing import Any

from typing_extensions import TypedDict

from agent_sdk.core.errors import InvalidAction
from agent_sdk.core.plain import Plain
from agent_sdk.core.text import show
from agent_sdk.games.adx.engine.bids import PlainBundle, as_float, check_bundle, parse_bundle
from agent_sdk.games.adx.engine.campaigns import Campaign
from agent_sdk.games.adx.n_day.agent import NDayAction, NDayObservation

_MOST_ITEMS = 100  # far more than a seat can have campaigns or offers


class PlainCampaignBid(TypedDict):
    """One outside the range from a tenth of the reach to the reach is dropped with a warning."""

    campaign_id: int
    bid: float


class PlainNDayAction(TypedDict):
    """At most one bundle for each active campaign, and one bid for each offered one."""

    ad_bids: list[PlainBundle]
    campaign_bids: list[PlainCampaignBid]


def _bundles(observation: NDayObservation, given: Any, problems: list[InvalidAction]) -> list[PlainBundle]:
    if type(given) is not list or len(given) > _MOST_ITEMS:
        message = f"get_ad_bids returned {show(given)}; it must return a list with a bundle for each active campaign"
        problems.append(InvalidAction(message))
        return []
    active, bundles = tuple(campaign.id for campaign in observation.campaigns), []
    for bundle in given:
        try:
            bundles.append(check_bundle(bundle, observation.day, active, "OneDayBidBundle for each campaign"))
        except InvalidAction as error:
            problems.append(error)
    counts = Counter(bundle["campaign_id"] for bundle in bundles)
    problems += [
        InvalidAction(f"campaign {key} has {n} bundles; it may have one") for key, n in counts.items() if n > 1
    ]
    # In order, since an agent may hand in a set.
    return sorted((each for each in bundles if counts[each["campaign_id"]] == 1), key=lambda each: each["campaign_id"])


def _campaign_bids(observation: NDayObservation, given: Any, problems: list[InvalidAction]) -> list[PlainCampaignBid]:
    if type(given) is not dict or len(given) > _MOST_ITEMS:
        message = f"get_campaign_bids returned {show(given)}; it must return a dict from offered campaigns to bids"
        problems.append(InvalidAction(message))
        return []
    offered, bids = [campaign.id for campaign in observation.offers], {}
    for campaign, amount in given.items():
        key, bid = campaign.id if isinstance(campaign, Campaign) else campaign, as_float(amount)
        if type(key) is not int or key not in offered:
            problems.append(InvalidAction(f"there is a bid for campaign {show(key)}, which is not on offer today"))
        elif type(bid) is not float or not math.isfinite(bid):
            problems.append(InvalidAction(f"the bid for campaign {key} is {show(bid)}; it must be a finite number"))
        else:
            bids[key] = bid
    return [{"campaign_id": key, "bid": bids[key]} for key in sorted(bids)]


def check_action(observation: NDayObservation, action: Any) -> PlainNDayAction:
    if not isinstance(action, NDayAction):
        raise InvalidAction(f"the action is {show(action)}; it must be an object with ad_bids and campaign_bids")
    problems: list[InvalidAction] = []
    plain: PlainNDayAction = {
        "ad_bids": _bundles(observation, action.ad_bids, problems),
        "campaign_bids": _campaign_bids(observation, action.campaign_bids, problems),
    }
    if problems:
        more = f" (and {len(problems) - 1} more that day)" if len(problems) > 1 else ""
        raise InvalidAction(f"{problems[0]}{more}", where=problems[0].where, rest=plain)
    return plain


def parse_action(data: Plain) -> Any:
    if not isinstance(data, dict):
        return data
    bundles, bids = data.get("ad_bids"), data.get("campaign_bids")
    if isinstance(bundles, list) and len(bundles) <= _MOST_ITEMS:
        bundles = [parse_bundle(bundle) for bundle in bundles]
    if isinstance(bids, list) and all(isinstance(bid, dict) and type(bid.get("campaign_id")) is int for bid in bids):
        bids = {bid["campaign_id"]: bid.get("bid", "missing") for bid in bids}
    return NDayAction(bundles, bids)
