"""The reference auction: the rules of a day, applied to one user after another.

It shares nothing with the real auction but the order of the enum. Only the totals are reported.
"""

import math
import random
from dataclasses import dataclass

from agent_sdk import MarketSegment

WEIGHTS = {
    "MALE_YOUNG_LOW_INCOME": 1836,
    "MALE_YOUNG_HIGH_INCOME": 517,
    "MALE_OLD_LOW_INCOME": 1795,
    "MALE_OLD_HIGH_INCOME": 808,
    "FEMALE_YOUNG_LOW_INCOME": 1980,
    "FEMALE_YOUNG_HIGH_INCOME": 256,
    "FEMALE_OLD_LOW_INCOME": 2401,
    "FEMALE_OLD_HIGH_INCOME": 407,
}
ROUNDING = 1e-9


def covers(segment, user_type):
    return set(segment.split("_")) <= set(user_type.split("_"))


def limit_of(limit):
    return math.inf if limit is None else limit


@dataclass(eq=False)
class Purse:
    limit: float
    spent: float = 0.0


@dataclass(eq=False)
class Bid:
    agent: int
    order: int
    amount: float
    counts: bool
    day: Purse
    entry: Purse


def standing_bids(orders, settings):
    """Each user type's bids: at most one a campaign."""
    enum_order = [segment.name for segment in MarketSegment]

    def precedence(entry):
        return entry["bid"], limit_of(entry["spending_limit"]), -enum_order.index(entry["market_segment"])

    standing = {user_type: [] for user_type in WEIGHTS}
    for number, order in enumerate(orders):
        if order.bundle is None:
            continue
        day = Purse(limit_of(order.bundle["day_limit"]))
        entries = order.bundle["bid_entries"]
        purses = [Purse(limit_of(entry["spending_limit"])) for entry in entries]
        for user_type in WEIGHTS:
            covering = [index for index, entry in enumerate(entries) if covers(entry["market_segment"], user_type)]
            best = max(covering, key=lambda index: precedence(entries[index]), default=None)
            if best is None or entries[best]["bid"] < settings.reserve:
                continue
            purse = purses[best] if settings.limit_scope == "entry" else Purse(purses[best].limit)
            counts = covers(order.market_segment, user_type)
            if settings.targeting == "campaign" and not counts:
                continue
            standing[user_type].append(Bid(order.agent, number, entries[best]["bid"], counts, day, purse))
    return standing


def withdraw(standing, purse):
    for bids in standing.values():
        bids[:] = [bid for bid in bids if bid.day is not purse and bid.entry is not purse]


def choose_winner(bids, chance):
    highest = max(bid.amount for bid in bids)
    tied = [bid for bid in bids if bid.amount == highest]
    if len(tied) == 1:
        return tied[0]
    # Agents are equally likely, however many of their campaigns are in the tie.
    agent = chance.choice(sorted({bid.agent for bid in tied}))
    return chance.choice([bid for bid in tied if bid.agent == agent])


def play_day(orders, settings, seed, day):
    chance = random.Random(f"{seed} {day}")
    standing = standing_bids(orders, settings)
    results = [{"impressions": 0, "cost": 0.0} for _ in orders]
    users = dict.fromkeys(WEIGHTS, 0)
    for user_type in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=settings.users):
        users[user_type] += 1
        bids = standing[user_type]
        while bids:
            winner = choose_winner(bids, chance)
            price = max((bid.amount for bid in bids if bid.agent != winner.agent), default=settings.reserve)
            if winner.day.spent + price > winner.day.limit + ROUNDING:
                withdraw(standing, winner.day)
            elif winner.entry.spent + price > winner.entry.limit + ROUNDING:
                withdraw(standing, winner.entry)
            else:
                winner.day.spent += price
                winner.entry.spent += price
                results[winner.order]["cost"] += price
                results[winner.order]["impressions"] += winner.counts
                break
    return list(users.values()), results
