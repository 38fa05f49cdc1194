"""Times the auction against the user-by-user reference.

Run it as `python -m benchmarks.laptop.auction`. Exits 1 on a missed target.
"""

import sys
import time

from agent_sdk.games.adx.market.auction import play_day
from agent_sdk.games.adx.market.segments import USER_TYPES
from agent_sdk.games.adx.settings import AdxSettings
from tests.agent_sdk.games.adx import plain_auction
from tests.agent_sdk.games.adx.days import CASES, order, orders_of

AGENTS = 10
DAYS = 4
REPEATS = 5
TYPICAL_TARGET = 20
WORST_TARGET = 1


def seconds_a_day(orders, settings):
    """(fast, plain) in CPU time. They take turns and each one's best counts, so a busy machine favours neither."""
    best = {play_day: float("inf"), plain_auction.play_day: float("inf")}
    for _ in range(REPEATS):
        for auction in best:
            start = time.process_time()
            for day in range(DAYS):
                auction(orders, settings, str(start), day)  # new users, which aren't remembered
            best[auction] = min(best[auction], (time.process_time() - start) / DAYS)
    return tuple(best.values())


def worst_day(*, tied, day_limits):
    """Every agent on all eight user types, with limits that run out one by one in the course of the day."""
    orders = []
    for agent in range(AGENTS):
        entries = []
        for index, user_type in enumerate(USER_TYPES):
            bid = 1.0 if tied else 1 + (agent + 3 * index) % AGENTS / 100
            entries.append((user_type.name, bid, user_type.average_size * (0.04 + 0.007 * agent + 0.001 * index)))
        day_limit = 0.97 * sum(limit for *_, limit in entries) if day_limits else None
        orders.append(order(agent, "FEMALE_OLD", day_limit, *entries))
    return orders


def withdrawals(orders, settings):
    _, results = play_day(orders, settings, "benchmark", 0)
    return sum(bid["stopped"] in ("entry-limit", "day-limit") for result in results for bid in result["bids"])


def show(name, fast, plain, target=None):
    met = target is None or plain / fast >= target
    verdict = "" if target is None else f"  target {target}x {'met' if met else 'MISSED'}"
    print(f"{name:<52}{fast * 1e3:>9.2f}{plain * 1e3:>10.2f}{plain / fast:>8.1f}x{verdict}")
    return met


def main():
    # The test days were first played with the second.
    return 0 if all([*measure("entry"), *measure("user-type")]) else 1


def measure(limit_scope):
    settings = AdxSettings(limit_scope=limit_scope)
    print(f"{'Day, with limit_scope=' + limit_scope:<52}{'fast, ms':>9}{'plain, ms':>10}{'ratio':>9}")
    times = {case["name"]: seconds_a_day(orders_of(case), settings) for case in CASES if len(case["agents"]) == AGENTS}
    for name, pair in times.items():
        show(name, *pair)
    means = [sum(column) / len(times) for column in zip(*times.values(), strict=True)]
    met = [show("mean of the ten-agent days", *means, TYPICAL_TARGET)]
    for tied in (False, True):
        for day_limits in (False, True):
            orders = worst_day(tied=tied, day_limits=day_limits)
            # The last bidder in a user type pays nothing, so at most 72 of the 80 bids can run into an entry limit.
            name = f"worst, {'all tied' if tied else 'no ties'}, {'both' if day_limits else 'entry'} limits"
            name += f" ({withdrawals(orders, settings)} withdrawn)"
            met.append(show(name, *seconds_a_day(orders, settings), WORST_TARGET))
    return met


if __name__ == "__main__":
    sys.exit(main())
