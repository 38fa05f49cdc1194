"""Agents' time and memory, and who held up a run that overran."""

import statistics

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.store.models import Participant, Run
from server.wire.grades import Overrun, Spender
from server.wire.runs import Usage

_TIMES_USUAL = 3


def still_going(run: Run) -> str:
    """The note for a slot that was skipped because the run was still going."""
    return f"run {run.id} was still going"


def usage_of(run: Run, participant: Participant) -> Usage | None:
    """None for a house bot, and in runs from before usage was kept."""
    own = (run.usage or {}).get(str(participant.position))
    return Usage(**own) if own else None


def spenders(session: Session, run: Run) -> list[Spender]:
    """Slowest first."""
    participants = session.scalars(select(Participant).where(Participant.run_id == run.id))
    found = [
        Spender(logins=each.logins, agent=each.name, **dict(own))
        for each in participants
        if (own := usage_of(run, each))
    ]
    return sorted(found, key=lambda each: -each.seconds)


def overran(session: Session, run: Run) -> bool:
    """Whether a scheduled run has made the schedule skip a slot."""
    later = (Run.competition_id == run.competition_id) & (Run.id > run.id)
    skipped = select(Run.id).where(later, Run.note == still_going(run)).limit(1)
    return run.slot is not None and session.scalar(skipped) is not None


def latest_overrun(session: Session, competition_id: int) -> Run | None:
    """The run that is going or the last that ended, if it overran. Earlier overruns no longer matter."""
    tried = select(Run).where(Run.competition_id == competition_id, Run.started_at.is_not(None))
    for run in session.scalars(tried.order_by(Run.id.desc()).limit(2)).all():
        if overran(session, run):
            return run
        if run.status != "running":
            break
    return None


def overrun_of(session: Session, run: Run) -> Overrun:
    """The usual time is the lower quartile, since many agents may be slow at once."""
    everyone = spenders(session, run)
    times = [each.seconds / each.games for each in everyone]
    usual = statistics.quantiles(times, method="inclusive")[0] if len(times) > 1 else 0.0
    slow = [each for each in everyone if each.seconds / each.games > _TIMES_USUAL * usual]
    return Overrun(
        run=run.id, held_up_by=slow, share=sum(e.seconds for e in slow) / (sum(e.seconds for e in everyone) or 1)
    )
