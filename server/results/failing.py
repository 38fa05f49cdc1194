"""Who is failing in a run, and who hasn't entered. For staff, since it shows logins."""

import statistics
from collections.abc import Sequence

from sqlalchemy.orm import Session

from server.course.competitions import get_competition
from server.course.teams import members
from server.course.uploads.versions import playing_versions
from server.results.entry import feedback_of, version_at
from server.results.leaderboard import chosen_run, ranked_participants
from server.results.usage import latest_overrun, overran, overrun_of, spenders
from server.wire.grades import FailingAgent, FailureReport

_SPREADS = 5


def _outlier_line(means: Sequence[float]) -> float:
    """A mean below this is a loss, and several spreads under the median. Medians, so that outliers can't hide."""
    middle = statistics.median(means)
    return min(0.0, middle - _SPREADS * statistics.median(abs(mean - middle) for mean in means))


def failure_report(session: Session, name: str, run_id: int | None = None) -> FailureReport:
    competition = get_competition(session, name)
    run, entrants = chosen_run(session, competition, run_id), members(session, competition.id)
    participants = ranked_participants(session, run)
    line = _outlier_line([participant.mean or 0.0 for participant in participants] or [0.0])
    found = [
        FailingAgent(
            logins=participant.logins,
            agent=participant.name,
            version=version_at(session, participant),
            mean=participant.mean,
            faults=participant.faults,
            forfeited=participant.forfeits_from is not None,
            example=next(iter(feedback_of(session, participant)), None),
        )
        for participant in participants
        if participant.entrant_id is not None and (participant.faults or (participant.mean or 0.0) < line)
    ]
    live = competition.entry == "live"
    entered = (
        {participant.entrant_id for participant in participants}
        if live
        else playing_versions(session, competition.id).keys()
    )
    late = latest_overrun(session, competition.id) if run_id is None else run if run and overran(session, run) else None
    return FailureReport(
        usage=spenders(session, run) if run else [],
        overrun=overrun_of(session, late) if late else None,
        run=run.id if run else None,
        failing=sorted((each for each in found if each.faults), key=lambda each: -each.faults),
        outliers=[each for each in found if each.mean < line],
        missing=[person.login for entrant, people in entrants.items() if entrant not in entered for person in people],
    )
