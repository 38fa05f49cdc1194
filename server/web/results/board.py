"""What a page of standings shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.tournament.standings import Standing, decimals_of, range_note, told_apart
from server.course.competitions import competition_info, get_competition
from server.results.history import moves
from server.results.leaderboard import get_run, leaderboard, run_info, standings_of
from server.schedule.queue import ranked_run_going
from server.store.models import Competition, Run
from server.store.queries import finished_in
from server.wire.competitions import CompetitionInfo
from server.wire.runs import Pooled, RunInfo, legend_of

_EARLIER = 5
_MEDALS = 3
_EDGE = 17
_LEAST_BAR = 3
"""Both in percent of a bar's width."""


@dataclass(frozen=True)
class LeaderboardRow:
    standing: Standing
    moved: int
    """Places gained since the run before, if that is more than luck could do."""
    new: bool
    medal: bool
    bar: tuple[float, float, float]
    """The low end of the interval, the lead and the high end, in percent of the bar's width."""


@dataclass(frozen=True)
class LeaderboardPage:
    competition: CompetitionInfo
    run: RunInfo | None
    going: RunInfo | None
    rows: list[LeaderboardRow]
    earlier: list[RunInfo]
    pooled: int
    """How many runs the rows pool; 0 if they are the standings of `run`."""

    @property
    def legend(self) -> list[str]:
        """Explains what only some tables have."""
        pooled = [row.standing for row in self.rows if isinstance(row.standing, Pooled)]
        if not pooled and any(row.new for row in self.rows):
            return ['"new" marks an agent that wasn\'t in the run before.']
        return legend_of(pooled)

    @property
    def note(self) -> str | None:
        return range_note([row.standing for row in self.rows])

    @property
    def decimals(self) -> int:
        return decimals_of([row.standing for row in self.rows])


def has_medal(row: Standing, field: Sequence[Standing]) -> bool:
    """Only for a place at the top that luck can't explain: its range is just the places of those who tie for it."""
    if row.rank > _MEDALS:
        return False
    tied = sum(each.rank == row.rank for each in field)
    last = row.rank + tied - 1
    return (row.rank_low, row.rank_high) == (row.rank, last) and last <= _MEDALS and tied < len(field)


def _rows(standings: Sequence[Standing], gained: dict[str, int] | None) -> list[LeaderboardRow]:
    if not standings:
        return []
    # One reckless agent must not squeeze everyone else's bar to a dot, so far outliers share a logarithmic edge.
    reaches = sorted(abs(row.lead) + (row.margin or 0) for row in standings)
    scale = min(reaches[-1], 2.5 * reaches[len(reaches) * 4 // 5]) or reaches[-1] or 1
    edge = _EDGE if reaches[-1] > scale else 0

    def at(value: float) -> float:
        share = abs(value) / scale
        beyond = edge * math.log(share) / math.log(reaches[-1] / scale) if share > 1 else 0
        return round(50 + math.copysign((47 - edge) * min(share, 1) + beyond, value), 1)

    rows = []
    for row in told_apart(standings):
        if isinstance(row, Pooled):
            moved, new = row.moved, row.new
        else:
            moved, new = (0, False) if gained is None else (gained.get(row.id, 0), row.id not in gained)
        margin = row.margin or 0
        bar = at(row.lead - margin), at(row.lead), at(row.lead + margin)
        if abs(row.lead) > scale and margin:  # however squeezed, it must not look certain
            bar = max(1, min(bar[0], bar[1] - _LEAST_BAR)), bar[1], min(99, max(bar[2], bar[1] + _LEAST_BAR))
        rows.append(LeaderboardRow(row, moved, new, has_medal(row, standings), bar))
    return rows


def _board(
    session: Session, competition: Competition, run: Run | None, rows: list[LeaderboardRow], pooled: int
) -> LeaderboardPage:
    going = ranked_run_going(session, competition.id)
    earlier = select(Run).where(finished_in(competition.id), ~Run.aside, Run.id < (run.id if run else 0))
    return LeaderboardPage(
        competition=competition_info(competition),
        run=run_info(run) if run else None,
        going=run_info(going) if going else None,
        rows=rows,
        earlier=[run_info(each) for each in session.scalars(earlier.order_by(Run.id.desc()).limit(_EARLIER))],
        pooled=pooled,
    )


def run_board(session: Session, run: Run) -> LeaderboardPage:
    standings = standings_of(session, run)
    return _board(session, run.competition, run, _rows(standings, moves(session, run, standings)), 0)


def current_board(name: str, session: Session) -> LeaderboardPage:
    """The overall table if there is one, or else the leading run."""
    competition, found = get_competition(session, name), leaderboard(session, name)
    run = get_run(session, found.run.id) if found.run else None
    if found.overall:
        return _board(session, competition, run, _rows(found.overall, None), found.overall_runs)
    gained = moves(session, run, found.standings) if run else None
    return _board(session, competition, run, _rows(found.standings, gained), 0)
