"""Who may see a run's market, and working it out from the stored games."""

import json
import random
import zlib

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agent_sdk.core.blame import game_code
from server.course.access.tokens import Caller
from server.course.competitions import game_of, require_game
from server.course.errors import Forbidden, NotFound, Refusal
from server.results.games import own_place
from server.results.leaderboard import get_run
from server.store.database import Database
from server.store.models import Place, Run, StoredGame
from server.store.scores import unpacked_games
from server.wire.runs import RunMarket

MOST_GAMES = 600
MOST_BYTES = 20_000_000
"""Of records, as JSON. Long games make a smaller sample, so that no market takes much longer than another."""


def _would_single_out(session: Session, caller: Caller, run: Run) -> bool:
    """A student knows their own agent and the sample agents. If that leaves just one, the market describes it."""
    own = own_place(session, caller, run)
    unknown = session.scalars(select(Place.position).where(Place.run_id == run.id, Place.baseline | ~Place.bot))
    return len(set(unknown) - {own.position if own else None}) == 1


def check_market(session: Session, caller: Caller, run_id: int) -> None:
    """Refuses, unless the run has a market that the caller may see."""
    run = get_run(session, run_id)
    if require_game(run.terms).market_rows is None:
        raise NotFound(f"the game {run.terms['id']} has no market to show", code="no-market")
    if run.status != "finished":  # or a live agent could read the prices of the run that it is playing
        raise Refusal(f"only a finished run has a market, and run {run.id} is {run.status}")
    if not session.scalar(select(exists().where(StoredGame.run_id == run.id))):
        raise NotFound(f"the games of run {run.id} have been pruned, and its market with them")
    if not caller.staff and _would_single_out(session, caller, run):
        raise Forbidden(
            f"only staff can see the market of run {run.id}: besides yours and the bots it had just one agent, "
            "whose play the market would give away"
        )


def _sample(session: Session, run_id: int) -> list[bytes]:
    """The same records whenever it is asked. Games in a row share a deal, so they are taken in a shuffled order."""
    ids = unpacked_games(session, run_id)
    random.Random(0).shuffle(ids)
    records: list[bytes] = []
    size = 0
    for game_id in ids[:MOST_GAMES]:
        records.append(
            zlib.decompress(session.scalars(select(StoredGame.record).where(StoredGame.id == game_id)).one())
        )
        if (size := size + len(records[-1])) >= MOST_BYTES:
            break
    return records


def work_out_market(database: Database, run_id: int) -> tuple[RunMarket, str | None]:
    """For a run that `check_market` passed. With the game's reason, if it has one, to keep the market from students."""
    with database.read() as session:
        run = get_run(session, run_id)
        name, game = run.competition.name, game_of(run.terms, run.competition.definition)
        played, records = run.played, _sample(session, run_id)
    with game_code(type(game)):
        rows = game.market_rows(json.loads(record)["outcomes"] for record in records)
        sections = list(game.tell_market_rows(rows))
        market = RunMarket(
            competition=name,
            run=run_id,
            kind=game.kind,
            games=len(records),
            played=played,
            rows=rows,
            sections=sections,
        )
        return market, game.market_secret()
