"""Campaigns: how they are drawn, and the quality score of serving one."""

import math
import random
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from agent_sdk.core.errors import UsageError
from agent_sdk.games.adx.engine.outcomes import PlainCampaign
from agent_sdk.games.adx.engine.segments import CAMPAIGN_SEGMENTS, SEGMENTS, USERS_A_DAY, MarketSegment
from agent_sdk.games.adx.settings import AdxSettings, NDaySettings

_A = 4.08577
_B = 3.08577


@dataclass(frozen=True, slots=True)
class Campaign:
    """A contract: show `reach` impressions to users of `market_segment` and earn `budget`."""

    id: int
    market_segment: MarketSegment
    reach: int
    budget: float
    start_day: int = 1
    end_day: int = 1


def quality_score(impressions: float, reach: float) -> float:
    """0 with no impressions, 1 at the reach, and towards 1.38442 beyond it."""
    if not reach > 0:
        raise UsageError(f"the reach is {reach}; it must be more than 0")
    return (2 / _A) * (math.atan(_A * impressions / reach - _B) - math.atan(-_B))


@lru_cache(maxsize=4096)
def _reach(segment: str, users: int, factor: float, days: int) -> int:
    # Through its decimal digits, so that 0.7 is seven tenths and rounding down loses nothing.
    exact = Fraction(SEGMENTS[segment].average_size * users * days, USERS_A_DAY) * Fraction(str(factor))
    return max(1, math.floor(exact))


def draw_campaign(
    chance: random.Random, settings: AdxSettings, campaign_id: int, start_day: int, days: int = 1
) -> PlainCampaign:
    """A campaign at $1 an impression."""
    segment = chance.choice(CAMPAIGN_SEGMENTS)
    by_length = days == 1 or not isinstance(settings, NDaySettings) or settings.reach_by_length == "yes"
    reach = _reach(segment, settings.users, chance.choice(settings.reach_factors), days if by_length else 1)
    return {
        "id": campaign_id,
        "market_segment": segment,
        "reach": reach,
        "budget": float(reach),
        "start_day": start_day,
        "end_day": start_day + days - 1,
    }


def load_campaign(plain: PlainCampaign) -> Campaign:
    segment = SEGMENTS[plain["market_segment"]]
    return Campaign(plain["id"], segment, plain["reach"], plain["budget"], plain["start_day"], plain["end_day"])
