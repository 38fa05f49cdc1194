"""Working a market out from a sample of the stored games."""

import json
import random
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import MarketRows, Section
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.games.registry import outside_origin
from server.course.competitions import game_of
from server.course.errors import NotFound
from server.results.leaderboard import get_run
from server.results.market.choosing import Source
from server.results.market.margins import BATCHES, margins_of
from server.store.database import Database
from server.store.models import StoredGame
from server.store.played import past_game
from server.wire.runs import RunMarket

MOST_GAMES = 600
MOST_BYTES = 20_000_000
"""Of records, as JSON. Long games make a smaller sample, so that no market takes much longer than another."""
ENOUGH_DEALS = 50
REPLAYED_GAMES = 100


def _in_turn(source: Source) -> Iterator[tuple[int, int, int]]:
    """A run's id, a deal's first game, and a game's number: one game at random from each deal, then a second."""
    chance = random.Random(0)
    deals = [(each, start) for each in source for start in each.starts][:MOST_GAMES]
    share = -(-MOST_GAMES // len(deals))
    drawn = []
    for (run_id, games, size), start in deals:
        numbers = range(start, min(start + size, games))
        drawn.append([(run_id, start, number) for number in chance.sample(numbers, min(share, len(numbers)))])
    return filter(None, chain.from_iterable(zip_longest(*drawn)))


def _sample(session: Session, source: Source) -> dict[tuple[int, int], list[bytes]]:
    """Compressed records, by run and deal. They are the same whenever it is asked."""
    deals: dict[tuple[int, int], list[bytes]] = {}
    games = size = 0
    for run_id, start, number in _in_turn(source):
        record = session.scalar(select(StoredGame.record).filter_by(run_id=run_id, number=number))
        if record is None:  # it is being pruned
            continue
        deals.setdefault((run_id, start), []).append(record)
        games, size = games + 1, size + len(zlib.decompress(record))
        if games >= MOST_GAMES or size >= MOST_BYTES:
            break
    if not deals:
        raise NotFound(f"the games of run {source[0].run_id} have been pruned, and its market with them")
    return deals


def _rows(game: Game, deals: Iterable[Sequence[bytes]]) -> MarketRows:
    rows: MarketRows = game.market_rows(json.loads(zlib.decompress(each))["outcomes"] for each in chain(*deals))
    return rows


def _replay_some(game: Game, deals: Sequence[list[bytes]]) -> None:
    """Put what a replay adds into a few records, spread over the deals and the seats."""
    places = ((deal, at) for at in range(max(map(len, deals))) for deal in deals if at < len(deal))
    for number, (deal, at) in enumerate(islice(places, REPLAYED_GAMES)):
        outcomes = game.replay_for_market(past_game(deal[at], number % game.players))
        deal[at] = zlib.compress(json.dumps({"outcomes": outcomes}).encode(), 1)


def _sections(game: Game, rows: MarketRows, margins: MarketRows) -> list[Section]:
    """The built-in tables have room for margins. A course's own tables know nothing of them, so theirs follow."""
    if outside_origin(type(game)):
        tables = Game.tell_market_rows(margins)
        return [*game.tell_market_rows(rows), *(replace(each, title=f"{each.title}: margins") for each in tables)]
    both = {
        name: [
            row | {f"{column}_margin": margin for column, margin in own.items()}
            for row, own in zip(rows[name], listed, strict=True)
        ]
        for name, listed in margins.items()
    }
    return list(game.tell_market_rows(rows | both))


def work_out_market(database: Database, source: Source) -> RunMarket:
    with database.read() as session:
        sample = _sample(session, source)
        runs = [get_run(session, run_id) for run_id in dict.fromkeys(run_id for run_id, _ in sample)]
        name, game = runs[0].competition.name, game_of(runs[0].terms, runs[0].competition.definition)
        run_ids, played = [run.id for run in runs], sum(run.played for run in runs)
    deals = list(sample.values())
    with game_code(type(game)):
        if game.replay_for_market is not None:
            _replay_some(game, deals)
        rows = _rows(game, deals)
        batches = [_rows(game, deals[first::BATCHES]) for first in range(BATCHES)] if len(deals) >= BATCHES else []
        margins = margins_of(rows, batches)
        return RunMarket(
            competition=name,
            run=run_ids[0],
            runs=run_ids,
            kind=game.kind,
            deals=len(deals),
            too_few_deals=len(deals) < ENOUGH_DEALS,
            note=_note(len(deals)),
            games=sum(map(len, deals)),
            played=played,
            rows=rows,
            margins=margins,
            sections=_sections(game, rows, margins),
        )


def _note(deals: int) -> str:
    if deals < BATCHES:
        return (
            f"Too few deals to tell: these figures may be mostly luck. A margin takes {BATCHES} deals, "
            f"and a steady market at least {ENOUGH_DEALS}."
        )
    meaning = (
        "A margin (±) is how far the luck of the deals may have moved a figure. "
        "A price or share without one was seen in too few deals to tell."
    )
    if deals < ENOUGH_DEALS:
        return f"Too few deals to rely on: a steady market takes at least {ENOUGH_DEALS}. {meaning}"
    return meaning
