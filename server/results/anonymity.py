"""What a caller may learn of who sat where.

Duplicate dealing gives a student every hand of a deal, and their view has exact prices. So a name on a seat would give
away that rival's bids. A score names its seat too: scores add up to the public means.
"""

from agent_sdk.referee.record import SeatView
from server.course.auth.tokens import Caller
from server.course.competitions import kind_or_default


def sees_rivals(caller: Caller | None, kind: str) -> bool:
    """Whether the caller may see the names, scores and faults of seats that aren't their own, game by game."""
    return (caller is not None and caller.staff) or not kind_or_default(kind).private_hands


def view_for(caller: Caller, view: SeatView) -> SeatView:
    return view if sees_rivals(caller, view.game.kind) else view.without_rivals()
