"""Write an agent, and play it against others. Only the names in `__all__` are public."""

import typing as _typing

from agent_sdk import games as games  # first: its check_game needs the referee, which needs its registry
from agent_sdk._released import keep_released_modules
from agent_sdk.agents import porting as _porting
from agent_sdk.agents.faults import Fault
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import ArenaError, UsageError
from agent_sdk.games.adx.engine.bids import OneDayBidBundle, SimpleBidEntry, TwoDaysBidBundle
from agent_sdk.games.adx.engine.campaigns import Campaign, quality_score
from agent_sdk.games.adx.engine.reports import DayReport, UserTypeReport
from agent_sdk.games.adx.engine.segments import MarketSegment, market_segment_subset
from agent_sdk.games.adx.engine.simulate_day import simulate_day
from agent_sdk.games.adx.n_day.agent import NDaysNCampaignsAgent
from agent_sdk.games.adx.short.agents import OneDayAgent, TwoDaysTwoCampaignsAgent
from agent_sdk.games.goods.ascending.agent import AscendingAgent, AscendingRound
from agent_sdk.games.goods.sealed.agent import SealedBidAgent, SealedRound
from agent_sdk.games.matrix.agent import MatrixAgent, MatrixView, Opponent, Round
from agent_sdk.games.matrix.states.seen import StateRound, StatesView
from agent_sdk.monopoly.study import FieldShare, MonopolyStudy, simulate_monopoly
from agent_sdk.referee.record import Record
from agent_sdk.referee.replay import load_record
from agent_sdk.tournament.compare import Comparison, compare
from agent_sdk.tournament.results import Results
from agent_sdk.tournament.simulate import simulate
from agent_sdk.tournament.standings import Standing
from agent_sdk.tournament.sweep import Sweep, sweep

__all__ = [
    "Agent",
    "ArenaError",
    "AscendingAgent",
    "AscendingRound",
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
    "SealedBidAgent",
    "SealedRound",
    "SimpleBidEntry",
    "Standing",
    "StateRound",
    "StatesView",
    "Sweep",
    "TwoDaysBidBundle",
    "TwoDaysTwoCampaignsAgent",
    "UsageError",
    "UserTypeReport",
    "compare",
    "load_record",
    "market_segment_subset",
    "quality_score",
    "simulate",
    "simulate_day",
    "simulate_monopoly",
    "sweep",
]

keep_released_modules()

if not _typing.TYPE_CHECKING:  # or a checker would take every misspelt name for one that exists

    def __getattr__(name: str) -> object:
        if name in _porting.IMPORTS:
            raise _porting.old_import(name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
