"""Where one entrant stands in a competition."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.figures.digits import clear_gap, decimals_apart
from agent_sdk.tournament.standings import decimals_of
from server.course.calendar.deadlines import extension_of, late_warning
from server.course.competitions import competition_info, get_competition
from server.course.teams import in_play
from server.course.uploads.submissions import list_versions
from server.results.baselines import against_baselines, overall_results, results_in
from server.results.leaderboard import get_run, leaderboard, participant_played_as
from server.results.usage import usage_of
from server.store.models import Entrant, Feedback, OverallTable, Participant, Submission
from server.wire.submissions import GameFeedback, Status


def feedback_of(session: Session, participant: Participant | None) -> list[GameFeedback]:
    if participant is None:
        return []
    query = select(Feedback).where(Feedback.run_id == participant.run_id, Feedback.position == participant.position)
    rows = session.scalars(query.order_by(Feedback.fault.is_(None), Feedback.game_id))
    return [GameFeedback(game=row.game_id, seat=row.seat, fault=row.fault, output=row.output) for row in rows]


def version_at(session: Session, participant: Participant | None) -> int | None:
    return (
        session.get_one(Submission, participant.submission_id).version
        if participant and participant.submission_id
        else None
    )


def entrant_status(
    session: Session, name: str, entrant_id: int, login: str | None, *, for_staff: bool = False
) -> Status:
    """With a member's `login`, the run's figures are of the place that they played in."""
    competition, key = get_competition(session, name), session.get_one(Entrant, entrant_id).key
    board = leaderboard(session, name)
    run, standings, overall = board.run, board.standings, board.overall or []
    participant = participant_played_as(session, get_run(session, run.id), entrant_id, login) if run else None
    standing = next((row for row in standings if participant and row.id == participant.key), None)
    # The table with more games has the better answer. Choosing by the verdict would give luck two tries.
    pooled = any(standing and row.id == standing.id and row.games > standing.games for row in overall)
    baselines = []
    if run and standing and any(row.baseline for row in standings):
        if pooled:
            results = overall_results(session, session.get_one(OverallTable, competition.id))
        else:
            results = results_in(session, get_run(session, run.id))
        baselines = against_baselines(results[standing.id])
    plays = session.scalar(in_play(competition.id).where(Entrant.id == entrant_id)) is not None
    versions = list_versions(session, competition.id, entrant_id)
    for version in versions:
        version.playing &= plays
    return Status(
        competition=competition_info(competition),
        id=key,
        in_play=plays,
        extension=extension_of(session, competition, entrant_id),
        late_warning=late_warning(session, competition, entrant_id, for_staff=for_staff),
        versions=versions,
        run=run,
        entrants=len(standings),
        standing=standing,
        overall=next((row for row in overall if row.id == key), None),
        overall_entrants=len(overall),
        version_played=version_at(session, participant),
        baselines=baselines,
        baselines_from="overall" if pooled else "run",
        decimals=max(
            decimals_of(standings),
            decimals_of(overall),
            decimals_apart(pair for each in baselines for pair in clear_gap(each.difference, each.margin)),
        ),
        feedback=feedback_of(session, participant),
        usage=usage_of(get_run(session, participant.run_id), participant) if participant else None,
    )
