"""Which deals a market is taken from, and who may see it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.tournament.dealing import Dealing, Plan
from server.course.auth.tokens import Caller
from server.course.competitions import game_of, get_competition, require_game
from server.course.errors import Forbidden, NotFound, Refusal
from server.results.games import own_participant
from server.results.leaderboard import get_run, leading_run
from server.store.models import PackedDeal, Participant, Run, StoredGame
from server.store.queries import finished_in

POOLED_DEALS = 200


class Deals(NamedTuple):
    """The first deals of a run."""

    run_id: int
    games: int
    size: int
    """How many games in a row make one deal."""

    @property
    def starts(self) -> range:
        return range(0, self.games, self.size)


class Candidate(NamedTuple):
    deals: Deals
    field: int
    unknown: int
    """How many of the run's agents are not house bots."""
    secret: str | None
    """The game's reason, if it has one, to keep its market from students."""

    @property
    def is_crowd(self) -> bool:
        """Whether it singles out nobody, whoever asks."""
        return self.unknown > 2


Source = tuple[Deals, ...]
"""Newest first."""

_UNKNOWN = Participant.baseline | ~Participant.bot
GIVES_AWAY = "besides yours and the bots it had just one agent, whose play that would give away"


def _game_with_market(run: Run) -> Game:
    if require_game(run.terms).market_rows is None:
        raise NotFound(f"the game {run.terms['id']} has no market to show", code="no-market")
    return game_of(run.terms, run.competition.definition)


def candidate_of(session: Session, run: Run, game: Game) -> Candidate | None:
    """None if the run has been pruned. Records after the first packed game are kept only for being unusual."""
    last = session.scalar(select(func.max(StoredGame.number)).where(StoredGame.run_id == run.id))
    if last is None:
        return None
    packed = session.scalar(select(func.min(PackedDeal.start)).where(PackedDeal.run_id == run.id))
    counts = select(func.count(), func.count().filter(_UNKNOWN)).where(Participant.run_id == run.id)
    field, unknown = session.execute(counts).one()
    plan = Plan.of(game, field, 1, cast(Dealing, run.dealing), "", run.opponents)
    with game_code(type(game)):
        secret = game.market_secret()
    return Candidate(Deals(run.id, min(last + 1, packed or last + 1), plan.block or 1), field, unknown, secret)


def singles_out(session: Session, candidate: Candidate, own: int | None) -> bool:
    """A student knows their own agent, at the position `own`, and the sample agents. Is just one other left?"""
    unknown = select(Participant.position).where(Participant.run_id == candidate.deals.run_id, _UNKNOWN)
    return len(set(session.scalars(unknown)) - {own}) == 1


def _would_single_out(session: Session, caller: Caller | None, candidate: Candidate) -> bool:
    if candidate.is_crowd:
        return False
    own = own_participant(session, caller, get_run(session, candidate.deals.run_id)) if caller else None
    return singles_out(session, candidate, own.position if own else None)


def deals_of_run(session: Session, caller: Caller | None, run_id: int) -> Source:
    """Refuses, unless the run has a market that the caller may see."""
    run = get_run(session, run_id)
    game = _game_with_market(run)
    if run.status != "finished":  # or a live agent could read the prices of the run that it is playing
        raise Refusal(f"only a finished run has a market, and run {run.id} is {run.status}")
    if (candidate := candidate_of(session, run, game)) is None:
        raise NotFound(f"the games of run {run.id} have been pruned, and its market with them")
    return deals_shown(session, caller, [candidate])


def runs_like(session: Session, leading: Run, *conditions: ColumnElement[bool]) -> Iterator[Run]:
    """The leaderboard's run, and the earlier ones with its settings and rules. A repeated seed has the same luck."""
    query = select(Run).where(
        finished_in(leading.competition_id),
        (Run.id == leading.id) | ((Run.id < leading.id) & ~Run.aside),
        Run.rules_version == leading.rules_version,
        exists().where(StoredGame.run_id == Run.id),
        *conditions,
    )
    seeds, before = set(), leading.id + 1
    while runs := session.scalars(query.where(Run.id < before).order_by(Run.id.desc()).limit(50)).all():
        for run in runs:
            if run.terms == leading.terms and run.seed not in seeds:
                seeds.add(run.seed)
                yield run
        before = runs[-1].id


def _pool(session: Session, name: str) -> Iterator[Candidate]:
    leading = leading_run(session, get_competition(session, name).id)
    if leading is None:
        raise NotFound(f"{name} has no finished run yet")
    game, wanted = _game_with_market(leading), POOLED_DEALS
    for run in runs_like(session, leading):
        if candidate := candidate_of(session, run, game):
            deals = candidate.deals._replace(games=min(candidate.deals.games, wanted * candidate.deals.size))
            yield candidate._replace(deals=deals)
            if not (wanted := wanted - len(deals.starts)):
                break
    if wanted == POOLED_DEALS:
        raise NotFound(f"the games of run {leading.id} have been pruned, and the market with them")


def newest_deals(session: Session, name: str) -> list[Candidate]:
    """A competition's pool. It is the same for everyone, so that a class can share one reading."""
    return list(_pool(session, name))


def deals_shown(session: Session, caller: Caller | None, pool: Sequence[Candidate]) -> Source:
    """A pool holds no run whose own market the caller may not see, since the others could be subtracted from it."""
    if caller and caller.staff:
        return tuple(each.deals for each in pool)
    if pool[0].secret:
        raise Forbidden(f"only staff can see the market of run {pool[0].deals.run_id}, since {pool[0].secret}")
    source = tuple(each.deals for each in pool if not _would_single_out(session, caller, each))
    if not source:
        raise Forbidden(f"only staff can see the market of run {pool[0].deals.run_id}: {GIVES_AWAY}")
    return source


def start_of_pool(session: Session, name: str) -> list[Candidate]:
    """As much of the pool as decides who may see it, which is usually one run. Empty if there is no market."""
    start = []
    with suppress(ArenaError):
        for candidate in _pool(session, name):
            start.append(candidate)
            if candidate.is_crowd:
                break
    return start


def sees_pool(session: Session, caller: Caller | None, start: Sequence[Candidate]) -> bool:
    """Whether to link to it. Here and below, a visitor who hasn't signed in counts as a student with no agent."""
    try:
        return bool(start and deals_shown(session, caller, start))
    except Forbidden:
        return False


def sees_market_of(session: Session, caller: Caller | None, run_id: int) -> bool:
    try:
        return bool(deals_of_run(session, caller, run_id))
    except ArenaError:
        return False
