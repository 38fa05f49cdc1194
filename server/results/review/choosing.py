"""Which games an entrant's review is of. They follow the market's rules on what may be shown."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.game import Game
from agent_sdk.tournament.review import require_hindsight
from server.course.competitions import game_of
from server.course.errors import Forbidden, NotFound
from server.course.uploads.versions import playing_versions
from server.results.leaderboard import leading_run
from server.results.market.choosing import GIVES_AWAY, Deals, candidate_of, runs_like, singles_out
from server.store.models import Competition, Participant, Run, StoredGame
from server.store.played import SeatScore

MOST_GAMES = 1000
_MOST_RUNS = 50


class Subject(NamedTuple):
    """Whose review it is, and as of which run. That is all that it depends on."""

    competition: str
    entrant_id: int
    submission_id: int | None
    version: int | None
    run_id: int


class Source(NamedTuple):
    deals: Deals
    position: int
    games: int
    """How many of them are the entrant's."""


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


def _sources(session: Session, subject: Subject, game: Game) -> Iterator[Source]:
    """Newest first. A live agent may be another in each run, so it gets only one."""
    own = select(Participant.position).filter_by(entrant_id=subject.entrant_id, submission_id=subject.submission_id)
    leading, secret = session.get_one(Run, subject.run_id), game.market_secret()
    if secret:
        raise Forbidden(f"{subject.competition} has no reviews, since {secret}")
    runs = runs_like(session, leading, own.where(Participant.run_id == Run.id).exists())
    shown, hidden = False, False
    for run in islice(runs, _MOST_RUNS if subject.submission_id else 1):
        position = session.scalars(own.where(Participant.run_id == run.id)).one()
        if candidate := candidate_of(session, run, game):
            if singles_out(session, candidate, position):
                hidden = True
            else:
                shown = True
                yield Source(candidate.deals, position, candidate.deals.games * game.players // candidate.field)
    if hidden and not shown:
        raise Forbidden(f"the newest run can't be reviewed: {GIVES_AWAY}")
    if not shown:
        who = f"version {subject.version}" if subject.version else "the agent"
        raise NotFound(f"{who} has no stored games yet; it can be reviewed after it has played in a run")


def sources(session: Session, subject: Subject, games: int = MOST_GAMES) -> tuple[Game, list[Source]]:
    """The game, and runs that hold so many of the entrant's games if there are that many."""
    leading = session.get_one(Run, subject.run_id)
    game, found = game_of(leading.terms, leading.competition.definition), []
    for source in _sources(session, subject, game):
        found.append(source)
        if (games := games - source.games) <= 0:
            break
    return game, found


def reviewable(session: Session, competition: Competition, entrant_id: int) -> Subject:
    """Raises just what asking for the review would."""
    sources(session, subject := subject_of(session, competition, entrant_id), games=1)
    return subject


def own_games(session: Session, source: Source) -> Iterator[Played]:
    deals, position, _ = source
    stored = select(StoredGame.id, StoredGame.number, StoredGame.seats).order_by(StoredGame.number)
    for game in session.execute(stored.where(StoredGame.run_id == deals.run_id, StoredGame.number < deals.games)).all():
        for seat, each in enumerate(game.seats):
            own = SeatScore(*each).position == position
            if own and (record := session.scalar(select(StoredGame.record).filter_by(id=game.id))):  # or it was pruned
                yield (deals.run_id, game.number // deals.size), seat, record
