"""Which games an entrant's review is of. They follow the market's rules on what may be shown."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agent_sdk.core.game import Game
from agent_sdk.tournament.review import require_hindsight
from server.course.competitions import game_of
from server.course.errors import Forbidden, NotFound
from server.course.uploads.versions import playing_versions
from server.results.leaderboard import leading_run
from server.results.market.choosing import GIVES_AWAY, Deals, candidate_of, singles_out
from server.store.models import Competition, Participant, Run, StoredGame
from server.store.played import SeatScore
from server.store.queries import finished_in

MOST_GAMES = 1000
_MOST_RUNS = 50


class Subject(NamedTuple):
    """Whose review it is, and as of which run. That is all that it depends on."""

    competition: str
    entrant_id: int
    submission_id: int | None
    version: int | None
    run_id: int


Played = tuple[tuple[int, int], int, bytes]
"""The run and the deal's number in it, the entrant's seat, and the compressed record."""


def subject_of(session: Session, competition: Competition, entrant_id: int) -> Subject:
    require_hindsight(game_of(competition.terms, competition.definition))
    playing = playing_versions(session, competition.id, entrant_id).get(entrant_id)
    if playing is None and competition.entry == "upload":
        raise NotFound("no version plays yet, so there is nothing to review")
    if (leading := leading_run(session, competition.id)) is None:
        raise NotFound(f"{competition.name} has no finished run yet, so there is nothing to review")
    submission_id, version = (playing.id, playing.version) if playing else (None, None)
    return Subject(competition.name, entrant_id, submission_id, version, leading.id)


def _places(session: Session, subject: Subject, leading: Run) -> list[tuple[Run, int]]:
    """Its runs and its position in each, newest first. A live agent may be another in each run, so it gets one."""
    query = select(Run, Participant.position).join(Participant).order_by(Run.id.desc())
    query = query.where(
        finished_in(leading.competition_id),
        (Run.id == leading.id) | ((Run.id < leading.id) & ~Run.aside),
        Run.rules_version == leading.rules_version,
        Participant.entrant_id == subject.entrant_id,
        Participant.submission_id.is_not_distinct_from(subject.submission_id),
        exists().where(StoredGame.run_id == Run.id),
    )
    found = session.execute(query.limit(_MOST_RUNS if subject.submission_id else 1))
    by_seed = {run.seed: (run, position) for run, position in reversed(found.all()) if run.terms == leading.terms}
    return sorted(by_seed.values(), key=lambda each: -each[0].id)  # a repeated seed has the same luck


def sources(session: Session, subject: Subject, wanted: int = MOST_GAMES) -> tuple[Game, list[tuple[Deals, int]]]:
    """The game, and the deals to review with the entrant's position in them."""
    leading = session.get_one(Run, subject.run_id)
    game, found = game_of(leading.terms, leading.competition.definition), []
    if not (places := _places(session, subject, leading)):
        who = f"version {subject.version}" if subject.version else "the agent"
        raise NotFound(f"{who} has no stored games yet; it can be reviewed after it has played in a run")
    if secret := game.market_secret():
        raise Forbidden(f"{subject.competition} has no reviews, since {secret}")
    for run, position in places:
        if wanted > 0 and (it := candidate_of(session, run, game)) and not singles_out(session, it, position):
            found.append((it.deals, position))
            wanted -= it.deals.games * game.players // it.field
    if not found:
        raise Forbidden(f"run {places[0][0].id} can't be reviewed: {GIVES_AWAY}")
    return game, found


def reviewable(session: Session, competition: Competition, entrant_id: int) -> Subject:
    """Raises just what asking for the review would."""
    sources(session, subject := subject_of(session, competition, entrant_id), wanted=1)
    return subject


def own_games(session: Session, deals: Deals, position: int) -> Iterator[Played]:
    stored = select(StoredGame.id, StoredGame.number, StoredGame.seats).order_by(StoredGame.number)
    for game in session.execute(stored.where(StoredGame.run_id == deals.run_id, StoredGame.number < deals.games)).all():
        for seat, each in enumerate(game.seats):
            own = SeatScore(*each).position == position
            if own and (record := session.scalar(select(StoredGame.record).filter_by(id=game.id))):  # or it was pruned
                yield (deals.run_id, game.number // deals.size), seat, record
