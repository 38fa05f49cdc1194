"""What an agent learns about a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent_sdk.games.adx.engine.campaigns import Campaign
from agent_sdk.games.adx.engine.outcomes import OrderResult
from agent_sdk.games.adx.engine.segments import SEGMENTS, USER_TYPES, MarketSegment

_INDEX = {user_type.name: index for index, user_type in enumerate(USER_TYPES)}


@dataclass(frozen=True, slots=True)
class UserTypeReport:
    """How a campaign's bid fared among the users of one type. Times are fractions of the day, from 0 to 1."""

    user_type: MarketSegment
    users: int
    bid: float | None = None
    impressions: int = 0
    """Those won, whether or not they count."""
    cost: float = 0.0
    stopped: Literal["outbid", "entry-limit", "day-limit", "below-reserve"] | None = None
    """Why it wasn't winning when the day ended. None if it was, or if there was no bid."""
    stopped_at: float | None = None
    prices: tuple[tuple[float, float, float], ...] = ()
    """(from, to, price) for each stretch in which it won. Before the first, it was outbid."""

    @property
    def mean_price(self) -> float | None:
        return self.cost / self.impressions if self.impressions else None


@dataclass(frozen=True, slots=True)
class DayReport:
    """One campaign's day."""

    day: int
    campaign: Campaign
    impressions: int
    """Those that count: the ones within the campaign's segment."""
    cost: float
    users: tuple[int, ...]
    """How many came of each user type, in the order of the enum."""
    bids: tuple[UserTypeReport, ...]
    """The user types in which the campaign bid."""

    @property
    def user_types(self) -> dict[MarketSegment, UserTypeReport]:
        """All eight user types, with or without a bid."""
        unbid = {kind: UserTypeReport(kind, users) for kind, users in zip(USER_TYPES, self.users, strict=True)}
        return unbid | {report.user_type: report for report in self.bids}


def load_report(day: int, campaign: Campaign, users: Sequence[int], result: OrderResult) -> DayReport:
    bids = [
        UserTypeReport(
            SEGMENTS[bid["user_type"]],
            users[_INDEX[bid["user_type"]]],
            bid["bid"],
            bid["impressions"],
            bid["cost"],
            bid["stopped"],
            bid["stopped_at"],
            tuple([(start, end, price) for start, end, price in bid["prices"]]),
        )
        for bid in result["bids"]
    ]
    return DayReport(day, campaign, result["impressions"], result["cost"], tuple(users), tuple(bids))
