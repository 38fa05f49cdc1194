"""Bots to play against and to learn from. They use only the public SDK, as a student would."""

from sample_agents.adx.n_day import Careful, NDayRandomBidder, Plain
from sample_agents.adx.one_day import OneDayRandomBidder, OneDayShading, OneDayTruthful
from sample_agents.adx.planner import Planner
from sample_agents.adx.two_day import QualitySeeker, RandomBidder, Shading, Truthful
from sample_agents.goods.ascending import Cautious, Straightforward
from sample_agents.goods.sealed import MarginalValue, SealedEquilibrium, SealedRandom, SealedTruthful
from sample_agents.matrix.learners import Exp3, FictitiousPlay, Proportional, QLearner, Satisficing
from sample_agents.matrix.simple import Constant, Grim, RandomPlayer, TitForTat
from sample_agents.matrix.states import BayesEquilibrium, Habits

__all__ = [
    "BayesEquilibrium",
    "Careful",
    "Cautious",
    "Constant",
    "Exp3",
    "FictitiousPlay",
    "Grim",
    "Habits",
    "MarginalValue",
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
    "SealedEquilibrium",
    "SealedRandom",
    "SealedTruthful",
    "Shading",
    "Straightforward",
    "TitForTat",
    "Truthful",
]
