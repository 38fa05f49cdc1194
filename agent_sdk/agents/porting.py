"""Help for code that was written for the servers of Brown's course. `docs/students/porting.md` is its manual."""

import inspect
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from types import CodeType
from typing import Any

from agent_sdk.core.agent import as_written

logger = logging.getLogger("agent_sdk")

_PAGE = "see docs/students/porting.md"
_PACKAGES = ("agt_server", "adx")
_MATRIX_AGENTS = ("RPSAgent", "BOSAgent", "BOSIIAgent", "ChickenAgent", "LemonadeAgent", "CompleteMatrixAgent")
IMPORTS = {
    "BidBundle": "OneDayBidBundle(campaign_id, day_limit, bid_entries), or TwoDaysBidBundle in the two-day game",
    "NDaysAdBidBundle": "OneDayBidBundle(campaign_id, day_limit, bid_entries)",
    "Bid": "SimpleBidEntry(market_segment, bid, spending_limit)",
    "BidEntry": "SimpleBidEntry(market_segment, bid, spending_limit)",
    "AdXGameSimulator": "simulate",
    "CONFIG": "self.get_settings() for players, days and reach_factors, and segment.average_size for a segment's users",
    "calculate_effective_reach": "quality_score(impressions, reach)",
    "Tier1NDaysNCampaignsAgent": "sample_agents.Plain",
    "TwoDaysOneCampaignAgent": "TwoDaysTwoCampaignsAgent",
    **dict.fromkeys(_MATRIX_AGENTS, "MatrixAgent"),
    "MyLSVMAgent": "AscendingAgent",
    "SimultaneousAuctionAgent": "SealedBidAgent",
    "GSVM9Agent": "SealedBidAgent, with --game gsvm",
    **dict.fromkeys(("LSVMArena", "SAArena"), "simulate"),
    **dict.fromkeys(("MinBidAgent", "JumpBidder"), "sample_agents.Straightforward as an opponent"),
}


def _each(names: str, ours: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), ours)


def _in_history(field: str) -> str:
    return f"the {field} of each round in get_history()"


_AUCTIONS = {
    **_each("is_national_bidder", 'get_role() == "national"'),
    **_each("get_goods goods", "set(get_values())"),
    **_each("get_num_goods num_goods", "len(get_values())"),
    **_each("get_goods_to_index", "not needed, since values, prices and bids are dicts by good"),
    **_each("get_valuation", "get_values()[good]"),
    **_each("get_valuations get_valuation_as_array valuations", "get_values(), a dict by good"),
    **_each("get_game_report game_report", "get_history()"),
    **_each("get_bid_history get_bid_history_map", _in_history("bids")),
    **_each("get_price_history get_price_history_map", _in_history("prices")),
}
# These two tables are by the name of our class, and then by the old name.
_ATTRIBUTES = {
    "Campaign": {"uid": "id", "target_segment": "market_segment", "start": "start_day", "end": "end_day"},
    "Agent": {
        "effective_reach": "agent_sdk.quality_score(impressions, reach)",
        "connect": "the command `arena play`",
    },
    "NDaysNCampaignsAgent": {
        "current_day": "get_current_day()",
        "my_campaigns": "get_active_campaigns()",
        "is_valid_campaign_bid": "clip_campaign_bid(campaign, bid) == bid",
    },
    "MatrixAgent": {
        "get_last_action": "history[-1].action",
        "get_last_util": "history[-1].payoff",
        "get_opp_last_action": "history[-1].opponent_action",
        "get_action_history": "history, whose rounds each have an action",
        "get_util_history": "history, whose rounds each have a payoff",
        "get_opp_action_history": "history, whose rounds each have an opponent_action",
        **_each("get_opp1_last_action get_opp2_last_action", "history[-1].opponent_actions"),
        **_each("get_opp1_action_history get_opp2_action_history", "history, whose rounds each have opponent_actions"),
        **_each("get_mood is_row_player", "get_state(), which is None for the player who isn't told"),
        "calculate_utils": "game.payoff(mine, theirs)",
    },
    "SealedBidAgent": {
        **_AUCTIONS,
        "calculate_valuation": "get_worth(goods)",
        "valuation_type": "get_settings().values",
        "pairwise_adjustments": "get_factors()",
        "round": "len(get_history())",
        "get_valuation_history": _in_history("values"),
        "get_util_history": _in_history("utility"),
        "get_payment_history": _in_history("paid"),
        "get_winner_history": _in_history("won") + ", which has only your own goods",
        "get_opp_bid_history": _in_history("opponent_bids"),
        "get_last_opp_bids": "get_history()[-1].opponent_bids",
    },
    "AscendingAgent": {
        **_AUCTIONS,
        **_each("get_regional_good regional_good", "get_home()"),
        **_each("get_shape shape", "always 3 rows of 6 goods"),
        **_each("get_goods_in_proximity proximity", "the goods whose value in get_values() is above 0"),
        **_each("get_tentative_allocation tentative_allocation", "set(get_held())"),
        **_each("get_partitions", "get_groups(goods)"),
        **_each("calc_total_valuation", "get_worth(goods)"),
        **_each("calculate_tentative_valuation", "get_worth(get_held())"),
        **_each("calc_total_prices", "the sum of get_prices()[good] over the goods"),
        **_each("calc_total_utility", "get_worth(goods), less the sum of their get_prices()"),
        **_each("get_current_round", "len(get_history())"),
        **_each("get_current_prices get_current_prices_map current_prices", "get_prices(), a dict by good"),
        **_each("get_min_bids_as_array min_bids", "get_min_bids(), a dict by good"),
        **_each("clip_bid clip_bids", "max(bid, get_min_bids()[good])"),
        **_each("is_valid_bid_bundle", "bid >= get_min_bids()[good], for each bid"),
        **_each("map_to_ndarray ndarray_to_map", "not needed, since values, prices and bids are dicts by good"),
        **_each("get_previous_bid get_previous_bid_map", "get_history()[-1].bids"),
        **_each("get_previous_winners get_previous_winners_map", "get_holders(), where 0 is you"),
        **_each("get_winner_history get_winner_history_map", _in_history("holders")),
        **_each("get_previous_util get_util_history", "get_worth(get_held()), less the sum of their get_prices()"),
    },
}
_HOOKS = {
    "Agent": {
        **_each("setup restart on_new_game", "Every game gets a new agent, so that code goes in __init__"),
        "teardown": "To look at a game when it is over, use the records that simulate() returns",
    },
    "SealedBidAgent": {"get_action": "Your bids are what get_bids returns"},
}
# Methods of ours that took more arguments there.
_CALLS = {
    "Agent.__init__": 'An agent is made with no arguments; to name it, put name = "..." in its class',
    "AscendingAgent.get_min_bids": "Here it takes no bundle, and gives every good",
}


def old_import(name: str) -> ImportError:
    return ImportError(f"{name} is a name of the course's own server; here, use {IMPORTS[name]} ({_PAGE})")


def _entries_for(owner: type, table: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    ours = (base.__name__ for base in reversed(owner.__mro__) if base.__module__.startswith("agent_sdk."))
    return {old: advice for name in ours for old, advice in table.get(name, {}).items()}


def hint_for(error: BaseException) -> str:
    """What to add to the message of an error that such code meets."""
    if isinstance(error, ModuleNotFoundError) and error.name in _PACKAGES:
        return f". That is the course's own server; import from agent_sdk instead ({_PAGE})"
    if isinstance(error, NameError) and error.name in IMPORTS:
        return f". That is a name of the course's own server; here, use {IMPORTS[error.name]} ({_PAGE})"
    if isinstance(error, AttributeError) and (ours := _entries_for(type(error.obj), _ATTRIBUTES).get(error.name or "")):
        return f". Here it is {ours} ({_PAGE})"
    # Python names the method only in the text of the error.
    said = error.args[0] if isinstance(error, TypeError) and error.args else None
    if isinstance(said, str) and (advice := _CALLS.get(said.partition("() ")[0])):
        return f". {advice} ({_PAGE})"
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
def _warn_once(agent: str, hook: str, advice: str) -> None:
    logger.warning("%s defines %s(), but nothing calls it. %s (%s).", agent, hook, advice, _PAGE)


def warn_of_unused_hooks(agent: type) -> None:
    hooks = _entries_for(agent, _HOOKS)
    for hook in (name for name in hooks if inspect.isfunction(getattr(agent, name, None))):
        callers = [
            function
            for base in agent.__mro__
            for scope in (base, sys.modules.get(base.__module__))
            for function in _functions(list(getattr(scope, "__dict__", {}).values()), base.__module__)
        ]
        if not any(each.__name__ != hook and hook in _names_in(each.__code__) for each in callers):
            _warn_once(agent.__name__, hook, hooks[hook])
