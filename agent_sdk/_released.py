"""Stored submissions hold pickles, and a pickle names the module that each value's class was in when it was made."""

import sys
from importlib import import_module

_MOVED = {
    "games.adx.bids": "games.adx.engine.bids",
    "games.adx.campaigns": "games.adx.engine.campaigns",
    "games.adx.reports": "games.adx.engine.reports",
    "games.adx.segments": "games.adx.engine.segments",
    "games.adx.simulate_day": "games.adx.engine.simulate_day",
    "games.adx.market.auction": "games.adx.engine.auction",
    "games.adx.market.bids": "games.adx.engine.bids",
    "games.adx.market.campaigns": "games.adx.engine.campaigns",
    "games.adx.market.outcomes": "games.adx.engine.outcomes",
    "games.adx.market.reports": "games.adx.engine.reports",
    "games.adx.market.segments": "games.adx.engine.segments",
    "games.adx.market.simulate_day": "games.adx.engine.simulate_day",
    "games.adx.n_day_agent": "games.adx.n_day.agent",
    "games.adx.n_day_game": "games.adx.n_day.game",
    "games.adx.short_agents": "games.adx.short.agents",
    "games.adx.short_games": "games.adx.short.game",
    "games.matrix.states.match": "games.matrix.states.game",
    "games.monopoly.study": "monopoly.study",
    "play.compare": "tournament.compare",
    "play.dealing": "tournament.dealing",
    "play.faults": "agents.faults",
    "play.record": "referee.record",
    "play.results": "tournament.results",
    "play.simulate": "tournament.simulate",
    "play.standings": "tournament.standings",
}


def keep_released_modules() -> None:
    for old, new in _MOVED.items():
        sys.modules[f"agent_sdk.{old}"] = import_module(f"agent_sdk.{new}")
