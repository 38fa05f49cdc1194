"""The settings of the AdX games."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from agent_sdk.core.settings import Settings
from agent_sdk.games.adx.engine.segments import USERS_A_DAY

MAX_BID = 1_000_000


class AdxSettings(Settings):
    _before_they_existed: ClassVar[Mapping[str, Any]] = {"targeting": "any"}

    players: int = Field(10, ge=1, le=100, description="agents at a table")
    users: int = Field(USERS_A_DAY, ge=1, le=1_000_000, description="users a day; segment sizes scale with it")
    reserve: float = Field(0.0, ge=0, le=MAX_BID, description="the lowest price, and the lowest bid that stands")
    reach_factors: tuple[Annotated[float, Field(gt=0, le=100)], ...] = Field(
        (0.3, 0.5, 0.7), min_length=1, max_length=100, description="a reach is its segment's size times one of these"
    )
    limit_scope: Literal["entry", "user-type"] = Field(
        "entry", description="whether a spending limit holds for its whole entry, or in each user-type"
    )
    targeting: Literal["any", "campaign"] = Field(
        "campaign",
        description="campaign: a bid stands only within its campaign's segment; any: it may be for any users",
    )

    @field_validator("reach_factors", mode="before")
    @classmethod
    def _from_command_line(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [part.strip() for part in value.strip("[]() ").split(",")]
        return [value] if isinstance(value, int | float) else value


class ShortSettings(AdxSettings):
    revenue: Literal["linear", "sigmoid"] = Field(
        "linear", description="linear pays min(impressions / reach, 1) of the budget; sigmoid pays the quality score"
    )


class NDaySettings(AdxSettings):
    _before_they_existed: ClassVar[Mapping[str, Any]] = {"targeting": "any", "reach_by_length": "yes"}

    days: int = Field(10, ge=1, le=100, description="days in a game")
    reach_by_length: Literal["yes", "no"] = Field(
        "yes", description="whether a campaign's reach is multiplied by its length"
    )
