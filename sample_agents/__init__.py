"""Bots to play against and to learn from. They use only the public SDK, as a student would."""

from sample_agents.adx.n_day import Careful, NDayRandomBidder, Plain
from sample_agents.adx.one_day import OneDayRandomBidder, OneDayShading, OneDayTruthful
from sample_agents.adx.planner import Planner
from sample_agents.adx.two_day import QualitySeeker, RandomBidder, Shading, Truthful
from sample_agents.matrix.learners import Exp3, FictitiousPlay, Proportional, QLearner, Satisficing
from sample_agents.matrix.simple import Constant, Grim, RandomPlayer, TitForTat

__all__ = [
    "Careful",
    "Constant",
    "Exp3",
    "FictitiousPlay",
    "Grim",
    "NDayRandomBidder",
    "OneDayRandomBidder",
    "OneDayShading",
    "OneDayTruthful",
    "Plain",
    "Planner",
    "Proportional",
    "QLearner",
    "QualitySeeker",
    "RandomBidder",
    "RandomPlayer",
    "Satisficing",
    "Shading",
    "TitForTat",
    "Truthful",
]
