"""User types and market segments."""

import zlib
from enum import Enum
from functools import cached_property

USERS_A_DAY = 10_000

_WEIGHTS = {
    "MALE_YOUNG_LOW_INCOME": 1836,
    "MALE_YOUNG_HIGH_INCOME": 517,
    "MALE_OLD_LOW_INCOME": 1795,
    "MALE_OLD_HIGH_INCOME": 808,
    "FEMALE_YOUNG_LOW_INCOME": 1980,
    "FEMALE_YOUNG_HIGH_INCOME": 256,
    "FEMALE_OLD_LOW_INCOME": 2401,
    "FEMALE_OLD_HIGH_INCOME": 407,
}
WEIGHTS = tuple(_WEIGHTS.values())


def _attributes(name: str) -> set[str]:
    return set(name.split("_")) - {"INCOME"}


class MarketSegment(Enum):
    """The users who share one, two or all three of gender, age and income. Those with all three are the user types."""

    MALE = "MALE"
    FEMALE = "FEMALE"
    YOUNG = "YOUNG"
    OLD = "OLD"
    LOW_INCOME = "LOW_INCOME"
    HIGH_INCOME = "HIGH_INCOME"
    MALE_YOUNG = "MALE_YOUNG"
    MALE_OLD = "MALE_OLD"
    FEMALE_YOUNG = "FEMALE_YOUNG"
    FEMALE_OLD = "FEMALE_OLD"
    MALE_LOW_INCOME = "MALE_LOW_INCOME"
    MALE_HIGH_INCOME = "MALE_HIGH_INCOME"
    FEMALE_LOW_INCOME = "FEMALE_LOW_INCOME"
    FEMALE_HIGH_INCOME = "FEMALE_HIGH_INCOME"
    YOUNG_LOW_INCOME = "YOUNG_LOW_INCOME"
    YOUNG_HIGH_INCOME = "YOUNG_HIGH_INCOME"
    OLD_LOW_INCOME = "OLD_LOW_INCOME"
    OLD_HIGH_INCOME = "OLD_HIGH_INCOME"
    MALE_YOUNG_LOW_INCOME = "MALE_YOUNG_LOW_INCOME"
    MALE_YOUNG_HIGH_INCOME = "MALE_YOUNG_HIGH_INCOME"
    MALE_OLD_LOW_INCOME = "MALE_OLD_LOW_INCOME"
    MALE_OLD_HIGH_INCOME = "MALE_OLD_HIGH_INCOME"
    FEMALE_YOUNG_LOW_INCOME = "FEMALE_YOUNG_LOW_INCOME"
    FEMALE_YOUNG_HIGH_INCOME = "FEMALE_YOUNG_HIGH_INCOME"
    FEMALE_OLD_LOW_INCOME = "FEMALE_OLD_LOW_INCOME"
    FEMALE_OLD_HIGH_INCOME = "FEMALE_OLD_HIGH_INCOME"

    @property
    def average_size(self) -> int:
        """How many of a day's 10,000 users belong to the segment, on average."""
        return _SIZES[self._name_]

    @cached_property
    def user_types(self) -> tuple["MarketSegment", ...]:
        """The three-attribute segments that lie within this one."""
        return tuple(USER_TYPES[index] for index in COVERS[self.name])

    def __hash__(self) -> int:
        # A string's hash differs between processes, and with it the order of a student's set of segments.
        return zlib.crc32(self._name_.encode())

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"MarketSegment.{self.name}"


USER_TYPES = tuple(MarketSegment[name] for name in _WEIGHTS)

# Keyed by name, as plain actions and outcomes are.
SEGMENTS = {segment.name: segment for segment in MarketSegment}
COVERS = {
    name: tuple(index for index, user_type in enumerate(_WEIGHTS) if _attributes(name) <= _attributes(user_type))
    for name in SEGMENTS
}
_SIZES = {name: sum(WEIGHTS[index] for index in covered) for name, covered in COVERS.items()}

CAMPAIGN_SEGMENTS = tuple(name for name in SEGMENTS if len(_attributes(name)) >= 2)


def market_segment_subset(m1: MarketSegment, m2: MarketSegment) -> bool:
    """Whether `m2` lies within `m1`. Every segment lies within itself."""
    return _attributes(m1.name) <= _attributes(m2.name)
