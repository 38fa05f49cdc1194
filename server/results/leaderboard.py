"""Reading runs and standings."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from sqlalchemy import select
from sqlalchemy.orm import Session, object_session

from agent_sdk.tournament.standings import Standing
from server.course.competitions import get_competition
from server.course.errors import NotFound, Refusal
from server.results.overall import overall_rows
from server.store.models import Competition, OverallTable, Participant, Run
from server.store.queries import frozen_run, latest_run, original_run, participants_of
from server.wire.runs import Leaderboard, RunDetail, RunInfo, RunStatus


def _fields(run: Run) -> dict[str, Any]:
    original = original_run(cast(Session, object_session(run)), run)
    worked_out = {"competition": run.competition.name, "repeats_final": original is not run and original.final}
    return {name: getattr(run, name) for name in RunInfo.model_fields if name not in worked_out} | worked_out


def run_info(run: Run) -> RunInfo:
    return RunInfo(**_fields(run))


def get_run(session: Session, run_id: int) -> Run:
    run = session.get(Run, run_id)
    if run is None:
        raise NotFound(f"there is no run {run_id}")
    return run


def standings_of(session: Session, run: Run | None) -> list[Standing]:
    if run is None or run.status != "finished":
        return []
    # Up to 1.2.0, a row with no margin was stored as apart.
    too_close = Participant.too_close | Participant.margin.is_(None)
    columns = (
        Participant.rank,
        Participant.mean,
        Participant.lead,
        Participant.margin,
        Participant.games,
        Participant.faults,
        too_close,
    )
    query = select(
        Participant.key,
        Participant.name,
        Participant.bot,
        *columns,
        Participant.rank_low,
        Participant.rank_high,
        Participant.baseline,
    )
    found: Iterable[Any] = session.execute(
        query.where(Participant.run_id == run.id).order_by(Participant.rank, Participant.position)
    )
    return [Standing(*row) for row in found]


def run_detail(session: Session, run_id: int) -> RunDetail:
    run = get_run(session, run_id)
    return RunDetail(**_fields(run), standings=standings_of(session, run))


def leading_run(session: Session, competition_id: int) -> Run | None:
    """The run that the leaderboard shows."""
    return frozen_run(session, competition_id) or latest_run(session, competition_id)


def why_not_leading(session: Session, run: Run) -> str | None:
    """For a finished run that the leaderboard doesn't show: where it is, and why."""
    leading = leading_run(session, run.competition_id)
    if leading is None or leading.id == run.id or run.status != "finished":
        return None
    if leading.frozen:
        return f"The leaderboard is frozen at run {leading.id}."
    if run.unranked or run.aside:
        why = "is unranked" if run.unranked else "played the agents as they were earlier"
        return f"Run {run.id} {why}, so it doesn't move the leaderboard, which is at run {leading.id}."
    return f"The leaderboard has moved on to run {leading.id}."


def chosen_run(session: Session, competition: Competition, run_id: int | None) -> Run | None:
    if run_id is None:
        return leading_run(session, competition.id)
    run = get_run(session, run_id)
    if run.competition_id != competition.id or run.status != "finished":
        raise Refusal(f"run {run_id} is not a finished run of {competition.name}")
    return run


def ranked_participants(session: Session, run: Run | None) -> Sequence[Participant]:
    return (
        session.scalars(select(Participant).where(Participant.run_id == run.id).order_by(Participant.rank)).all()
        if run
        else []
    )


def leaderboard(session: Session, name: str) -> Leaderboard:
    competition = get_competition(session, name)
    run = leading_run(session, competition.id)
    board = Leaderboard(competition=name, run=run and run_info(run), standings=standings_of(session, run))
    if competition.entry == "upload" and not (run and run.frozen):
        board.overall = []
        if table := session.get(OverallTable, competition.id):
            board.overall, board.overall_runs = overall_rows(session, table), table.runs
            board.overall_extra_games = table.extra_games
    return board


def list_runs(
    session: Session,
    name: str,
    *,
    before: int | None = None,
    limit: int = 50,
    statuses: Sequence[RunStatus] = (),
    staff: bool = False,
) -> list[RunInfo]:
    competition = get_competition(session, name)
    query = select(Run).where(Run.competition_id == competition.id).order_by(Run.id.desc()).limit(limit)
    if not staff:
        query = query.where(~Run.unranked)
    if statuses:
        query = query.where(Run.status.in_(statuses))
    return [run_info(run) for run in session.scalars(query if before is None else query.where(Run.id < before))]


def participant_for(session: Session, run_id: int, entrant_id: int | None) -> Participant | None:
    if entrant_id is None:
        return None
    return session.scalar(select(Participant).where(Participant.run_id == run_id, Participant.entrant_id == entrant_id))


def participant_played_as(session: Session, run: Run, entrant_id: int | None, login: str | None) -> Participant | None:
    """Where a student played in a run, whatever their team is today. Failing that, their entrant's place."""
    participant = participant_for(session, run.id, entrant_id)
    if login is None or (participant and login in participant.logins):
        return participant
    theirs = next((each for each in participants_of(session, run.id) if login in each.logins), None)
    return theirs or (None if run.graded else participant)  # a team's grade is only of those who were in it then
