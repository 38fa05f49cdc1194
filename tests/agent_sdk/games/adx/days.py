"""Auction days for the tests."""

import json
from pathlib import Path

from agent_sdk.games.adx.engine.auction import Order

CASES = json.loads(Path(__file__).with_name("adx_days.json").read_text(encoding="utf-8"))["cases"]
JAVA_DAYS = 1000


def order(agent, segment, day_limit, *entries):
    """An entry is (segment, bid, spending limit), and a limit of None means none."""
    bid_entries = [{"market_segment": name, "bid": bid, "spending_limit": limit} for name, bid, limit in entries]
    return Order(agent, segment, {"day": 1, "campaign_id": 1, "day_limit": day_limit, "bid_entries": bid_entries})


def orders_of(case):
    return [order(n, each["segment"], each["day_limit"], *each["entries"]) for n, each in enumerate(case["agents"])]
