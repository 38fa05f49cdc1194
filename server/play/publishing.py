"""What a finished run leaves for the leaderboard."""

from dataclasses import asdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.game import Game
from agent_sdk.tournament.standings import Tally
from server.results.overall import pool_run
from server.schedule.control import freeze_at
from server.store.models import Place, Run

_COLUMNS = ("rank", "mean", "lead", "margin", "games", "faults", "too_close", "rank_low", "rank_high")


def publish(session: Session, run_id: int, game: Game, tally: Tally) -> None:
    """Call it in the transaction that marks the run as finished. Pruning keeps everything that it writes."""
    run, rows = session.get_one(Run, run_id, populate_existing=True), {row.id: asdict(row) for row in tally.standings()}
    places = session.scalars(select(Place).where(Place.run_id == run_id).order_by(Place.position)).all()
    leads, games = tally.leads_by_deal()
    run.deal_games = games.tolist()
    if run.final and not run.unranked:
        freeze_at(session, run)
    for place in places:
        for column in _COLUMNS:
            setattr(place, column, rows[place.key][column])
        place.deal_leads = leads[:, place.position].astype("<f8").tobytes()
    if run.competition.entry == "upload" and not (run.aside or run.unranked):
        pool_run(session, run, game, tally)
