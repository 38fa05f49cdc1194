"""Write an agent, and play it against others. Only the names in `__all__` are public."""

from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.games.adx.bids import OneDayBidBundle, SimpleBidEntry, TwoDaysBidBundle
from agent_sdk.games.adx.campaigns import Campaign, quality_score
from agent_sdk.games.adx.n_day_agent import NDaysNCampaignsAgent
from agent_sdk.games.adx.reports import DayReport, UserTypeReport
from agent_sdk.games.adx.segments import MarketSegment, market_segment_subset
from agent_sdk.games.adx.short_agents import OneDayAgent, TwoDaysTwoCampaignsAgent
from agent_sdk.games.adx.simulate_day import simulate_day
from agent_sdk.games.matrix.agent import MatrixAgent, MatrixView, Opponent, Round
from agent_sdk.games.monopoly.study import FieldShare, MonopolyStudy, simulate_monopoly
from agent_sdk.play.compare import Comparison, compare
from agent_sdk.play.faults import Fault
from agent_sdk.play.record import Record
from agent_sdk.play.results import Results
from agent_sdk.play.simulate import simulate
from agent_sdk.play.standings import Standing

__all__ = [
    "Agent",
    "ArenaError",
    "Campaign",
    "Comparison",
    "DayReport",
    "Fault",
    "FieldShare",
    "MarketSegment",
    "MatrixAgent",
    "MatrixView",
    "MonopolyStudy",
    "NDaysNCampaignsAgent",
    "OneDayAgent",
    "OneDayBidBundle",
    "Opponent",
    "Record",
    "Results",
    "Round",
    "SimpleBidEntry",
    "Standing",
    "TwoDaysBidBundle",
    "TwoDaysTwoCampaignsAgent",
    "UsageError",
    "UserTypeReport",
    "compare",
    "market_segment_subset",
    "quality_score",
    "simulate",
    "simulate_day",
    "simulate_monopoly",
]
