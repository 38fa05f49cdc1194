"""A finished game in the form that is stored, which is also the form in which it leaves a worker."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from agent_sdk.agents.faults import Fault
from agent_sdk.core.plain import adapter
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.standings import fault_counts


class Seat(NamedTuple):
    position: int
    score: float
    faults: int
    timed_out: bool


@dataclass(frozen=True)
class Played:
    number: int
    seats: list[Seat]
    record: bytes
    feedback: dict[int, tuple[Fault | None, str]]
    """The first fault and the output of each seat that has either."""

    @classmethod
    def of(cls, fixture: Fixture, record: Record, outputs: Mapping[int, str] | None = None) -> "Played":
        timed_out = {fault.seat for fault in record.faults if fault.kind == "timeout"}
        columns = zip(fixture.positions, record.scores, fault_counts(record), strict=True)
        seats = [Seat(*values, seat in timed_out) for seat, values in enumerate(columns)]
        first_faults = {fault.seat: fault for fault in reversed(record.faults)}
        printed = {seat: text for seat, text in (outputs or {}).items() if text}
        feedback = {seat: (first_faults.get(seat), printed.get(seat, "")) for seat in {*first_faults, *printed}}
        return cls(fixture.number, seats, zlib.compress(adapter(Record).dump_json(record, exclude={"game"})), feedback)
