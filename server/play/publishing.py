"""What a finished run leaves for the leaderboard."""

from dataclasses import asdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.game import Game
from agent_sdk.tournament.standings import Tally
from server.course.auth.tokens import CALENDAR
from server.course.calendar.finals import active_finals
from server.grades.releases import release_if_automatic
from server.results.overall import pool_run
from server.schedule.control import move_mark
from server.store.models import Participant, Run
from server.store.queries import frozen_run

_COLUMNS = ("rank", "mean", "lead", "margin", "games", "faults", "too_close", "rank_low", "rank_high")


def _grade_by(session: Session, final: Run) -> None:
    competition = final.competition
    competition.final_unfinished = bool(active_finals(session, competition))
    move_mark(session, final, "graded")
    # If staff have unfrozen the leaderboard, playing the same final again doesn't undo that.
    repeats = final.rerun_of is not None and session.get_one(Run, final.rerun_of).status == "finished"
    if frozen_run(session, competition.id) or not (competition.keep_playing or repeats):
        move_mark(session, final, "frozen")
    release_if_automatic(session, competition, CALENDAR)


def publish(session: Session, run_id: int, game: Game, tally: Tally) -> None:
    """Call it in the transaction that marks the run as finished. Pruning keeps everything that it writes."""
    run, rows = session.get_one(Run, run_id, populate_existing=True), {row.id: asdict(row) for row in tally.standings()}
    participants = session.scalars(
        select(Participant).where(Participant.run_id == run_id).order_by(Participant.position)
    ).all()
    leads, games = tally.leads_by_deal()
    run.deal_games = games.tolist()
    for participant in participants:
        for column in _COLUMNS:
            setattr(participant, column, rows[participant.key][column])
        participant.deal_leads = leads[:, participant.position].astype("<f8").tobytes()
    if run.competition.entry == "upload" and not (run.aside or run.unranked):
        pool_run(session, run, game, tally)
    if run.final and not run.unranked:
        _grade_by(session, run)
