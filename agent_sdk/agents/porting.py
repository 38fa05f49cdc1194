"""Help for code that was written for the servers of Brown's course. `docs/porting.md` has the whole map."""

import inspect
import logging
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType
from typing import Any

from agent_sdk.core.agent import as_written

logger = logging.getLogger("agent_sdk")

_PAGE = "see docs/porting.md"
_HOOKS = ("setup", "restart", "on_new_game")
_PACKAGES = ("agt_server", "adx")
_MATRIX_AGENTS = ("RPSAgent", "BOSAgent", "BOSIIAgent", "ChickenAgent", "LemonadeAgent", "CompleteMatrixAgent")
IMPORTS = {
    "BidBundle": "OneDayBidBundle(campaign_id, day_limit, bid_entries), or TwoDaysBidBundle in the two-day game",
    "NDaysAdBidBundle": "OneDayBidBundle(campaign_id, day_limit, bid_entries)",
    "Bid": "SimpleBidEntry(market_segment, bid, spending_limit)",
    "BidEntry": "SimpleBidEntry(market_segment, bid, spending_limit)",
    "AdXGameSimulator": "simulate",
    "Tier1NDaysNCampaignsAgent": "sample_agents.Plain",
    "TwoDaysOneCampaignAgent": "TwoDaysTwoCampaignsAgent",
    **dict.fromkeys(_MATRIX_AGENTS, "MatrixAgent"),
}
_ATTRIBUTES = {
    "Campaign": {"uid": "id", "target_segment": "market_segment", "start": "start_day", "end": "end_day"},
    "Agent": {
        "effective_reach": "agent_sdk.quality_score(impressions, reach)",
        "current_day": "get_current_day()",
        "my_campaigns": "get_active_campaigns()",
        "get_last_action": "history[-1].action",
        "get_last_util": "history[-1].payoff",
        "get_opp_last_action": "history[-1].opponent_action",
        "get_action_history": "history, whose rounds each have an action",
        "get_util_history": "history, whose rounds each have a payoff",
        "get_opp_action_history": "history, whose rounds each have an opponent_action",
        "calculate_utils": "game.payoff(mine, theirs)",
    },
}


def old_import(name: str) -> ImportError:
    return ImportError(f"{name} is a name of the course's own server; here, use {IMPORTS[name]} ({_PAGE})")


def hint_for(error: BaseException) -> str:
    """What to add to the message of an error that such code meets."""
    if isinstance(error, ModuleNotFoundError) and error.name in _PACKAGES:
        return f". That is the course's own server; import from agent_sdk instead ({_PAGE})"
    if isinstance(error, AttributeError):
        for base in type(error.obj).__mro__:
            if base.__module__ == "agent_sdk" and (ours := _ATTRIBUTES.get(base.__name__, {}).get(error.name or "")):
                return f". Here it is {ours} ({_PAGE})"
    return ""


def _names_in(code: CodeType) -> Iterator[str]:
    """The attributes and global names that it mentions."""
    if code.co_flags & inspect.CO_NEWLOCALS:  # a function, and not a class's body, which names what it defines
        yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _functions(values: Iterable[Any], module: str) -> Iterator[Any]:
    for value in values:
        if inspect.isclass(value) and value.__module__ == module:
            yield from map(as_written, filter(inspect.isfunction, vars(value).values()))
        elif inspect.isfunction(value):
            yield from filter(inspect.isfunction, (value, inspect.unwrap(value)))


@cache
def _warn_once(agent: str, hook: str) -> None:
    logger.warning(
        "%s defines %s(), but nothing calls it. Every game gets a new agent, so that code goes in __init__ (%s).",
        agent,
        hook,
        _PAGE,
    )


def warn_of_unused_hooks(agent: type) -> None:
    for hook in (name for name in _HOOKS if inspect.isfunction(getattr(agent, name, None))):
        callers = [
            function
            for base in agent.__mro__
            for scope in (base, sys.modules.get(base.__module__))
            for function in _functions(list(getattr(scope, "__dict__", {}).values()), base.__module__)
        ]
        if not any(each.__name__ != hook and hook in _names_in(each.__code__) for each in callers):
            _warn_once(agent.__name__, hook)
