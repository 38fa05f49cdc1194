"""Cancelling and freezing runs."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.tokens import Caller
from server.results.leaderboard import get_run, run_info
from server.store.models import ACTIVE, Run, now
from server.store.queries import finished_in
from server.wire.runs import RunInfo


def cancel_runs(session: Session, caller: Caller, name: str, run_id: int | None = None) -> list[RunInfo]:
    """One run, or else the one that is going on and any that waits. Its server stops at its next write."""
    competition = get_competition(session, name, lock=True)
    active = select(Run).where(Run.competition_id == competition.id, Run.status.in_(ACTIVE))
    runs = [run for run in session.scalars(active.with_for_update(key_share=True)) if run_id in (None, run.id)]
    if not runs:
        raise Refusal(f"{name} has no run going on" if run_id is None else f"run {run_id} of {name} is not going on")
    for run in runs:
        run.status, run.note, run.ended_at, run.frozen = "cancelled", "staff cancelled it", now(), False
        caller.log(session, f"cancelled run {run.id} of {name}")
    return [run_info(run) for run in runs]


def freeze(session: Session, caller: Caller, name: str, run_id: int | None) -> RunInfo:
    """Hold the leaderboard at a run, the latest by default."""
    competition = get_competition(session, name, lock=True)
    finished = select(Run).where(finished_in(competition.id))
    run = session.scalar(finished.order_by(Run.id.desc()).limit(1)) if run_id is None else get_run(session, run_id)
    if run is None or run.status != "finished" or run.competition_id != competition.id:
        raise Refusal(f"{name} has no finished run {run_id or 'yet'}")
    later = update(Run).where(finished_in(competition.id), Run.id > run.id)
    session.execute(later.values(frozen=False))
    run.frozen = True
    caller.log(session, f"froze {name} at run {run.id}")
    return run_info(run)


def unfreeze(session: Session, caller: Caller, name: str) -> None:
    competition = get_competition(session, name, lock=True)
    frozen = update(Run).where(finished_in(competition.id), Run.frozen)
    session.execute(frozen.values(frozen=False))
    caller.log(session, f"unfroze {name}")
