"""The field of `arena demo`. Its agents differ enough for a hundred games to tell most of them apart."""

from collections.abc import Callable
from functools import partial

from agent_sdk import TwoDaysTwoCampaignsAgent
from sample_agents.adx.two_day import QualitySeeker, RandomBidder, Shading, Truthful

GAME = "adx-two-day"
_SHARES = (0.05, 0.35, 1.6, 2.0, 2.4, 2.8)
"""Of what an impression is worth: from far too timid to reckless."""

FIELD: dict[str, Callable[[], TwoDaysTwoCampaignsAgent]] = {
    **{bot.name: bot for bot in (Shading, Truthful, RandomBidder, QualitySeeker)},
    **{f"bids-{share:.0%}": partial(Shading, share) for share in _SHARES},
}


def upload(name: str, share: float) -> str:
    """The text of an `agent.py` that bids this share."""
    return f"""\
from sample_agents import Shading


class Mine(Shading):
    name = {name!r}

    def __init__(self):
        super().__init__(share={share})
"""
