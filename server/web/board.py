"""What a page of standings shows."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.tournament.standings import Standing
from server.course.competitions import competition_info
from server.results.history import earlier_ranks
from server.results.leaderboard import run_info, standings_of
from server.schedule.queue import run_with_status
from server.store.models import ACTIVE, Competition, Run
from server.store.queries import finished_in
from server.wire.competitions import CompetitionInfo
from server.wire.runs import RunInfo

_EARLIER = 5


@dataclass(frozen=True)
class Row:
    standing: Standing
    moved: int | None
    """Places gained since the run before; None if it wasn't in that run."""
    bar: tuple[float, float, float]
    """The low end of the interval, the lead and the high end, in percent of the bar's width."""


@dataclass(frozen=True)
class ShownLeaderboard:
    competition: CompetitionInfo
    run: RunInfo | None
    going: RunInfo | None
    rows: list[Row]
    has_history: bool
    earlier: list[RunInfo]


def _rows(standings: list[Standing], before: dict[str, int | None]) -> list[Row]:
    # One reckless agent must not squeeze everyone else's bar to a dot, so the scale ignores far outliers.
    reaches = sorted(abs(row.lead) + (row.margin or 0) for row in standings)
    scale = min(reaches[-1], 2.5 * reaches[len(reaches) * 4 // 5]) or reaches[-1] or 1

    def at(value: float) -> float:
        return round(50 + 47 * max(-1.0, min(1.0, value / scale)), 1)

    rows = []
    for row in standings:
        was, margin = before.get(row.id), row.margin or 0
        rows.append(Row(row, was and was - row.rank, (at(row.lead - margin), at(row.lead), at(row.lead + margin))))
    return rows


def read_board(session: Session, competition: Competition, run: Run | None) -> ShownLeaderboard:
    going = run_with_status(session, competition.id, *ACTIVE)
    standings = standings_of(session, run)
    before = earlier_ranks(session, run) if run else None
    earlier = select(Run).where(finished_in(competition.id), Run.id < (run.id if run else 0))
    return ShownLeaderboard(
        competition=competition_info(competition),
        run=run_info(run) if run else None,
        going=run_info(going) if going else None,
        rows=_rows(standings, before or {}) if standings else [],
        has_history=before is not None,
        earlier=[run_info(each) for each in session.scalars(earlier.order_by(Run.id.desc()).limit(_EARLIER))],
    )
