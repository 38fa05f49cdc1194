"""What higher or lower bids and limits would have gained, in the one-day and two-day games."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import log
from typing import NamedTuple

import numpy as np

from agent_sdk.core.documents.hindsight import Hindsight, PastGame, Tweak
from agent_sdk.core.figures.intervals import t_quantile
from agent_sdk.games.adx.engine.outcomes import OrderResult
from agent_sdk.games.adx.engine.segments import COVERS, USERS_A_DAY, WEIGHTS
from agent_sdk.games.adx.replaying import PastDay, scaled
from agent_sdk.games.adx.settings import ShortSettings
from agent_sdk.games.adx.short.outcomes import Day, Result, orders_of, settle

BIDS = (0.5, 0.7, 0.85, 1.0, 1.2, 1.5)
LIMITS = (0.5, 0.7, 1.0, 1.5)
_FACTORS = sorted(set(product(BIDS, LIMITS)) - {(1, 1)}, key=lambda pair: (sum(abs(log(it)) for it in pair), pair))
_PULL = 0.1


def _words(bids: float, limits: float) -> str:
    bid = "keep the bid" if bids == 1 else f"bid {abs(bids - 1):.0%} {'more' if bids > 1 else 'less'}"
    limit = f"{abs(limits - 1):.0%} {'more' if limits > 1 else 'less'} limit"
    return f"{bid}, with {({0.5: 'half the limit', 1: 'the same limit'}).get(limits, limit)}"


_TWEAKS = [Tweak(_words(*pair), {"bid_factor": pair[0], "limit_factor": pair[1]}) for pair in _FACTORS]


class _Tried(NamedTuple):
    """One day of one game. The lists have a change for each tweak."""

    profit: float
    quality: float
    reach: int
    contest: float
    profit_changes: list[float]
    quality_changes: list[float]


def _contest(day: Day, seat: int, users: int) -> float:
    """How many of the segment's users the rivals' campaigns want, for each that is expected."""
    own, wanted = set(COVERS[day["seats"][seat]["campaign"]["market_segment"]]), 0.0
    for rival in (each["campaign"] for place, each in enumerate(day["seats"]) if place != seat):
        kinds = COVERS[rival["market_segment"]]
        wanted += rival["reach"] * sum(WEIGHTS[it] for it in kinds if it in own) / sum(WEIGHTS[it] for it in kinds)
    return wanted / (sum(WEIGHTS[it] for it in own) * users / USERS_A_DAY)


def _replays(past: PastDay, seat: int, played: Result) -> Iterator[tuple[tuple[float, float], OrderResult]]:
    bundle = past.orders[seat].bundle
    for bids in BIDS:
        bought: OrderResult | None = None
        for limits in LIMITS:
            if bundle is None or (bids, limits) == (1, 1):
                bought = played
            # If a lower limit was never reached, this one changes nothing.
            elif bought is None or any(each["stopped"] in ("entry-limit", "day-limit") for each in bought["bids"]):
                bought = past.with_bundle(seat, scaled(bundle, bids, limits))
            yield (bids, limits), bought


def _try_day(game: PastGame, day: Day, settings: ShortSettings) -> _Tried:
    played = day["seats"][game.seat]
    past = PastDay(orders_of(day, game.actions[day["day"] - 1]), settings, game.seed, day["day"])
    results = {pair: settle(played["campaign"], bought, settings) for pair, bought in _replays(past, game.seat, played)}
    return _Tried(
        played["profit"],
        played["quality"],
        played["campaign"]["reach"],
        _contest(day, game.seat, settings.users),
        [results[pair]["profit"] - played["profit"] for pair in _FACTORS],
        [results[pair]["quality"] - played["quality"] for pair in _FACTORS],
    )


def _worth_of_quality(first: list[_Tried], second: list[_Tried]) -> tuple[float, float]:
    """The slope of day 2's profit against day 1's quality, and its margin.

    An agent whose quality hardly varies would leave that to luck. So the line is pulled towards the one point that is
    known: no quality gives no budget.
    """
    reach = np.array([each.reach for each in second])
    qualities = [0, *(each.quality for each in first)]
    if not any(qualities) or len(first) < 2:
        return 0.0, 0.0
    profits = [0, *(each.profit / each.reach for each in second)]
    line, covariance = np.polyfit(qualities, profits, 1, w=np.sqrt([_PULL * reach.sum(), *reach]), cov=True)
    return float(line[0] * reach.mean()), float(t_quantile(len(first) - 1) * np.sqrt(covariance[0, 0]) * reach.mean())


def look_back(games: Iterable[PastGame], settings: ShortSettings) -> list[Hindsight]:
    tried = [[_try_day(game, day, settings) for day in game.outcomes["days"]] for game in games]
    days, found = [list(each) for each in zip(*tried, strict=True)], []
    for number, day in enumerate(days, 1):
        gains, estimate, doubts = np.array([each.profit_changes for each in day]), None, []
        if number < len(days):
            worth, margin = _worth_of_quality(day, days[number])
            qualities = np.array([each.quality_changes for each in day])
            gains, doubts = gains + worth * qualities, (margin * np.abs(qualities.mean(axis=0))).tolist()
            estimate = f"it counts 0.1 of quality as {worth / 10:z,.0f} on day 2, which it was worth to this agent"
        circumstances = {
            "Campaign's reach": [float(each.reach) for each in day],
            "Rivals' reach for each user of the segment": [each.contest for each in day],
        }
        found.append(Hindsight(number, _TWEAKS, gains.tolist(), circumstances, estimate, doubts))
    return found
