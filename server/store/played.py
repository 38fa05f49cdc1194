"""A finished game in the form that is stored, which is also the form in which it leaves a worker."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from agent_sdk.agents.faults import Fault
from agent_sdk.core.documents.hindsight import PastGame
from agent_sdk.core.game import GameSpec
from agent_sdk.core.plain import adapter
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.standings import fault_counts


class SeatScore(NamedTuple):
    position: int
    score: float
    faults: int
    timed_out: bool


class Used(NamedTuple):
    """What an agent used in one game. For a live agent, only the first field is known."""

    seconds: float
    cpu_seconds: float = 0.0
    memory_mb: float = 0.0


@dataclass(frozen=True)
class PlayedGame:
    number: int
    seats: list[SeatScore]
    record: bytes
    feedback: dict[int, tuple[Fault | None, str]]
    """The first fault and the output of each seat that has either."""
    usage: Mapping[int, Used] = field(default_factory=dict)
    """By seat, for entrants."""

    @classmethod
    def of(
        cls,
        fixture: Fixture,
        record: Record,
        outputs: Mapping[int, str] | None = None,
        usage: Mapping[int, Used] | None = None,
    ) -> "PlayedGame":
        timed_out = {fault.seat for fault in record.faults if fault.kind == "timeout"}
        columns = zip(fixture.positions, record.scores, fault_counts(record), strict=True)
        seats = [SeatScore(*values, seat in timed_out) for seat, values in enumerate(columns)]
        packed = zlib.compress(adapter(Record).dump_json(record, exclude={"game"}))
        return cls(fixture.number, seats, packed, _feedback(record.faults, outputs or {}), usage or {})

    @classmethod
    def cut_short(cls, fixture: Fixture, faults: Sequence[Fault], outputs: Mapping[int, str]) -> "PlayedGame":
        """A trial game that was left at its first fault, and so has no scores and no record."""
        return cls(fixture.number, [], b"", _feedback(faults, outputs))


def unpack_record(game: GameSpec, packed: bytes) -> Record:
    data = json.loads(zlib.decompress(packed))
    # The actions are ours, and validating would copy them, which in a long match is most of the record.
    record: Record = adapter(Record).validate_python(data | {"game": game, "actions": []})
    return replace(record, actions=data["actions"])


def past_game(packed: bytes, seat: int) -> PastGame:
    record = json.loads(zlib.decompress(packed))
    return PastGame(record["seed"], record["actions"], record["outcomes"], seat)


def _feedback(faults: Sequence[Fault], outputs: Mapping[int, str]) -> dict[int, tuple[Fault | None, str]]:
    first_faults = {fault.seat: fault for fault in reversed(faults)}
    printed = {seat: text for seat, text in outputs.items() if text}
    return {seat: (first_faults.get(seat), printed.get(seat, "")) for seat in {*first_faults, *printed}}
