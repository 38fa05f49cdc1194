"""Every game's scores, whether the game is stored whole or packed with the rest of its deal."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Text, func, select
from sqlalchemy.orm import Session

from server.store.models import PackedDeal, StoredGame
from server.store.played import PlayedGame, SeatScore

WHOLE_GAMES_EACH = 100
"""A run by the clock stores this many of each entrant's games whole, and packs the rest."""
WORST_GAMES = 3
"""Of the packed games, this many of each entrant's worst are also stored whole."""
PACKED_SEAT_BYTES = 10
"""About, once compressed."""

GAME_BYTES = func.length(StoredGame.record) + func.length(StoredGame.seats.cast(Text))
"""What one stored game takes, in SQL."""

_SEAT = np.dtype([("position", "<u4"), ("score", "<f8"), ("faults", "<u4"), ("timed_out", "?")])
_END = 2**31 - 1


def whole_games(field: int, players: int) -> int:
    """The number of the first game that a run by the clock packs. Each `field` games give everyone `players`."""
    return -(-WHOLE_GAMES_EACH // players) * field


def pack_deal(run_id: int, games: Sequence[PlayedGame]) -> PackedDeal:
    seats = np.array([tuple(seat) for game in games for seat in game.seats], _SEAT)
    return PackedDeal(run_id=run_id, start=games[0].number, games=len(games), seats=zlib.compress(seats.tobytes()))


def stored_seats(
    session: Session, run_id: int, start: int = 0, stop: int = _END, *, position: int | None = None
) -> Iterator[tuple[int, list[SeatScore]]]:
    """The number and the seats of each game in a range, in order; with `position`, of that entrant's games."""
    deals = select(PackedDeal.start, PackedDeal.games, PackedDeal.seats).where(PackedDeal.run_id == run_id)
    first = session.scalar(select(func.min(PackedDeal.start)).where(PackedDeal.run_id == run_id))
    whole = select(StoredGame.number, StoredGame.seats).where(
        StoredGame.run_id == run_id, StoredGame.number >= start, StoredGame.number < min(stop, first or _END)
    )
    for number, seats in session.execute(whole.order_by(StoredGame.number)):
        if position is None or any(seat[0] == position for seat in seats):
            yield number, [SeatScore(*seat) for seat in seats]
    if first is None:
        return
    size = session.get_one(PackedDeal, (run_id, first)).games
    deals = deals.where(PackedDeal.start > start - size, PackedDeal.start < stop)
    for begins, games, packed in session.execute(deals.order_by(PackedDeal.start)):
        table = np.frombuffer(zlib.decompress(packed), _SEAT).reshape(games, -1)
        rows = range(games) if position is None else np.flatnonzero((table["position"] == position).any(1)).tolist()
        for row in rows:
            if start <= begins + row < stop:
                yield begins + row, [SeatScore(*seat) for seat in table[row].tolist()]


def _before_packing(run_id: int) -> ColumnElement[bool]:
    """A run's games before its first packed one. Later records are kept only for being unusual."""
    first = select(func.min(PackedDeal.start)).where(PackedDeal.run_id == run_id).scalar_subquery()
    return (StoredGame.run_id == run_id) & (StoredGame.number < func.coalesce(first, _END))


def count_games(session: Session, run_id: int) -> int:
    """A game that is both packed and stored whole counts once."""
    packed = session.scalar(select(func.sum(PackedDeal.games)).where(PackedDeal.run_id == run_id))
    return (packed or 0) + (session.scalar(select(func.count()).where(_before_packing(run_id))) or 0)
