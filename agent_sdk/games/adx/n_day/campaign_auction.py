"""The reverse auction in which agents compete for a campaign."""

import statistics
from collections.abc import Mapping, Sequence

from agent_sdk.games.adx.n_day.agent import bid_range

QUALITY_FLOOR = 0.1

_ROUNDING = 1e-9


def in_range(bid: float, reach: int) -> bool:
    low, high = bid_range(reach)
    return low - _ROUNDING <= bid <= high + _ROUNDING


def award(reach: int, bids: Mapping[int, float], qualities: Sequence[float], draw: float) -> tuple[int, float] | None:
    """The winning seat and its budget, from the bids by seat. `draw`, from 0 to 1, settles a tie."""
    weights = [max(quality, QUALITY_FLOOR) for quality in qualities]
    effective = {seat: bid / weights[seat] for seat, bid in bids.items() if in_range(bid, reach)}
    if not effective:
        return None
    lowest = min(effective.values())
    tied = [seat for seat in sorted(effective) if effective[seat] <= lowest + _ROUNDING]
    winner = tied[int(draw * len(tied))]
    unopposed = reach / max(statistics.fmean(sorted(qualities)[:3]), QUALITY_FLOOR)
    runner_up = min((bid for seat, bid in effective.items() if seat != winner), default=unopposed)
    return winner, weights[winner] * runner_up
