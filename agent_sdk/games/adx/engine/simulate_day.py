"""One auction day, outside any game."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from agent_sdk.core.errors import UsageError
from agent_sdk.core.seeding import derive
from agent_sdk.core.settings import read_settings
from agent_sdk.core.text import show
from agent_sdk.games.adx.engine.auction import Order, play_day
from agent_sdk.games.adx.engine.bids import BidBundle, TwoDaysBidBundle, check_bundle
from agent_sdk.games.adx.engine.campaigns import Campaign
from agent_sdk.games.adx.engine.reports import DayReport, load_report
from agent_sdk.games.adx.engine.segments import MarketSegment
from agent_sdk.games.adx.settings import ShortSettings

MAX_CAMPAIGNS = 256


def simulate_day(
    campaigns: Iterable[Campaign],
    bundles: Iterable[BidBundle | None],
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> list[DayReport]:
    """Play one day in which each campaign belongs to a different agent, and return a report for each.

    `bundles` has one bundle for each campaign, in the same order; None bids nothing.
    """
    campaigns, bundles = list(campaigns), list(bundles)
    if len(campaigns) != len(bundles):
        raise UsageError(f"there are {len(campaigns)} campaigns and {len(bundles)} bundles; give one for each, or None")
    if len(campaigns) > MAX_CAMPAIGNS:
        raise UsageError(f"there are {len(campaigns):,} campaigns; the most allowed is {MAX_CAMPAIGNS}")
    orders, days = [], []
    for agent, (campaign, bundle) in enumerate(zip(campaigns, bundles, strict=True)):
        if not isinstance(campaign, Campaign) or not isinstance(campaign.market_segment, MarketSegment):
            raise UsageError(f"{show(campaign)} is not a Campaign with a MarketSegment")
        day = bundle.day if isinstance(bundle, TwoDaysBidBundle) else campaign.start_day
        if not isinstance(day, int | np.integer):
            raise UsageError(f"the day for campaign {show(campaign.id)} is {show(day)}; it must be a whole number")
        day = int(day)
        plain = None if bundle is None else check_bundle(bundle, day, (campaign.id,), "bid bundle")
        orders.append(Order(agent, campaign.market_segment.name, plain))
        days.append(day)
    day_seed = secrets.token_hex(16) if seed is None else derive("day", seed)
    users, results = play_day(orders, read_settings(ShortSettings, settings), day_seed, 1)
    return [load_report(day, c, users, result) for day, c, result in zip(days, campaigns, results, strict=True)]
