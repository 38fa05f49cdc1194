"""Which of the candidate's games a practice keeps, and what it keeps of them."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from agent_sdk.core.game import Game
from agent_sdk.core.plain import adapter
from agent_sdk.referee.record import OPPONENT, SeatView, seat_view
from server.play.practice.sampling import OWN
from server.store.models import PracticeGame
from server.store.played import PlayedGame, unpack_record

WORST_GAMES = 5
_GAMES_OF_A_FAULT = 3
"""For each kind of fault and line."""
_FAULTED_GAMES = 30


def own_seat(played: PlayedGame) -> int:
    return [seat.position for seat in played.seats].index(OWN)


class KeptGames:
    def __init__(self) -> None:
        self._worst: list[PlayedGame] = []
        self._faulted: list[PlayedGame] = []
        self._faults: Counter[tuple[str, str | None]] = Counter()

    def add(self, played: PlayedGame) -> None:
        fault, _ = played.feedback.get(own_seat(played), (None, ""))
        if fault is None:
            by_score = sorted([*self._worst, played], key=lambda game: game.seats[own_seat(game)].score)
            self._worst = by_score[:WORST_GAMES]
        elif self._faults[fault.kind, fault.where] < _GAMES_OF_A_FAULT and len(self._faulted) < _FAULTED_GAMES:
            self._faults[fault.kind, fault.where] += 1
            self._faulted.append(played)

    def rows(self, game: Game, name: str, version_scores: Mapping[int, float]) -> Iterator[PracticeGame]:
        """Only the student's side is stored, without classmates' names, so nothing of theirs needs erasing."""
        for played in (*self._faulted, *self._worst):
            seat = own_seat(played)
            agents = [name if at == seat else OPPONENT for at in range(game.players)]
            view = replace(seat_view(game, unpack_record(game.spec, played.record), seat), agents=agents)
            fault, output = played.feedback.get(seat, (None, ""))
            yield PracticeGame(
                seat=seat,
                score=view.score,
                version_score=version_scores.get(played.number),
                fault=fault and asdict(fault),
                output=output,
                view=zlib.compress(adapter(SeatView).dump_json(view)),
            )
