"""How large a run is: its games or minutes, its opponents, and what it is likely to take."""

from typing import NamedTuple, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.tournament.dealing import Dealing, Plan
from server.course.competitions import check_opponents, game_of
from server.course.teams import in_play, named_entrant
from server.course.uploads.baselines import playing_baselines
from server.course.uploads.versions import playing_versions
from server.schedule.budget import LEAST_DEALS, Budget
from server.store.models import Competition, Entrant, Run, StoredGame
from server.store.queries import finished_in
from server.store.scores import GAME_BYTES, PACKED_SEAT_BYTES, WORST_GAMES, whole_games
from server.wire.competitions import MAX_GAMES_EACH, MAX_MINUTES
from server.wire.runs import Estimate, RunRequest

_FINAL_TIMES = 10
_GAMES_WEIGHED = 200
_PAGE_SLACK = 1.2
"""A database's pages and indexes take about this much more than the rows in them."""


class Size(NamedTuple):
    games: int
    """0 for a run by the clock, which finds its count as it plays."""
    minutes: float | None
    opponents: int | None


def size_of(competition: Competition, request: RunRequest) -> Size:
    """What the request says, and the competition's own for the rest: for a final, ten times that."""
    given = request.model_fields_set
    minutes = request.minutes if request.games or "minutes" in given else competition.minutes
    check_opponents(competition, request.opponents)
    opponents = request.opponents if "opponents" in given else competition.opponents
    times = _FINAL_TIMES if request.final else 1
    if minutes:
        return Size(0, request.minutes or min(times * minutes, MAX_MINUTES), opponents)
    return Size(request.games or min(times * competition.games, MAX_GAMES_EACH), None, opponents)


def _entrants(session: Session, competition: Competition, request: RunRequest, connected: set[int]) -> int:
    """Those who have entered; until anyone has, everyone who could."""
    everyone = set(session.scalars(in_play(competition.id).with_only_columns(Entrant.id)))
    entered = connected if competition.entry == "live" else set(playing_versions(session, competition.id))
    return len(playing_baselines(session, competition.id)) + len(
        (everyone & entered or everyone)
        - {named_entrant(session, competition.id, login).id for login in request.without}
    )


def _example(session: Session, competition: Competition) -> Run | None:
    """The latest run of the same game, settings and entry: the competition's own if it has one."""
    others = select(Competition.id).where(Competition.entry == competition.entry, Competition.id != competition.id)
    for each in [competition.id, *session.scalars(others.order_by(Competition.id.desc()))]:
        run = session.scalar(select(Run).where(finished_in(each)).order_by(Run.id.desc()).limit(1))
        if run and run.played and run.terms == competition.terms:
            return run
    return None


def _game_bytes(session: Session, run: Run) -> float | None:
    sizes = session.scalars(select(GAME_BYTES).where(StoredGame.run_id == run.id).limit(_GAMES_WEIGHED)).all()
    return _PAGE_SLACK * sum(sizes) / len(sizes) if sizes else None


def estimate_run(session: Session, competition: Competition, request: RunRequest, connected: set[int]) -> Estimate:
    """`connected` has the ids of the live entrants that are waiting to play."""
    game, size = game_of(competition.terms, competition.definition), size_of(competition, request)
    field = max(game.players, _entrants(session, competition, request, connected))
    plan = Plan.of(game, field, size.games or 1, cast(Dealing, competition.dealing), "", size.opponents)
    example = _example(session, competition)
    if size.minutes:
        budget = Budget(plan, size.minutes)
        plan = budget.plan_of(budget.deals(example.played, (example.seconds or 0.0)) if example else LEAST_DEALS)
    estimate = Estimate(entrants=field, games=len(plan), minutes=size.minutes)
    if example:
        estimate.seconds = len(plan) * (example.seconds or 0.0) / example.played
        if weight := _game_bytes(session, example):
            packed = max(0, len(plan) - whole_games(field, game.players)) if size.minutes else 0
            whole = len(plan) - packed + min(packed, WORST_GAMES * field)
            estimate.disk_bytes = round(whole * weight + packed * game.players * PACKED_SEAT_BYTES)
    return estimate
