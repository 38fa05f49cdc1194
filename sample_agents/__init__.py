"""Bots to play against and to learn from. They use only the public SDK, as a student would."""

from sample_agents.adx.one_day import OneDayRandomBidder, OneDayShading, OneDayTruthful
from sample_agents.adx.two_day import QualitySeeker, RandomBidder, Shading, Truthful

__all__ = [
    "OneDayRandomBidder",
    "OneDayShading",
    "OneDayTruthful",
    "QualitySeeker",
    "RandomBidder",
    "Shading",
    "Truthful",
]
