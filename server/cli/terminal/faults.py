"""Telling a student about an agent's faults without repeating one a hundred times."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from agent_sdk.agents.faults import Fault
from agent_sdk.core.text import count
from server.cli.terminal.output import notice

_MOST_DISTINCT_FAULTS = 20
_PARTICULARS = re.compile(r"0x[0-9a-f]+|\d+(?:[.,]\d+)*(?:e[-+]?\d+)?|\b[A-Z_]{3,}\b")


def mistake(fault: Fault) -> str:
    """A key that all repeats of a fault share.

    It includes the message, since one line can hold several mistakes. Numbers and enum names are left out, since they
    vary by game.
    """
    return f"{fault.kind} {fault.where} {_PARTICULARS.sub('_', fault.message)}"


def fault_text(fault: Fault | None) -> str:
    return str(fault) if fault else ""


def explanation(fault: Fault | None, printed: str) -> Iterator[str]:
    if fault:
        yield str(fault)
        if fault.traceback:
            yield fault.traceback.rstrip()
    if printed:
        yield f"It printed:\n{printed.rstrip()}"


@dataclass
class _RepeatedFault:
    agent: str
    first: Fault
    times: int = 0


class FaultLog:
    def __init__(self) -> None:
        self._seen: dict[tuple[int, str], _RepeatedFault] = {}

    def __bool__(self) -> bool:
        return bool(self._seen)

    def add(self, position: int, agent: str, faults: Iterable[Fault]) -> None:
        for fault in faults:
            key = (position, mistake(fault))
            if key in self._seen or sum(seen[0] == position for seen in self._seen) < _MOST_DISTINCT_FAULTS:
                self._seen.setdefault(key, _RepeatedFault(agent, fault)).times += 1

    def data(self) -> list[dict[str, Any]]:
        return [{"agent": seen.agent, "count": seen.times, **asdict(seen.first)} for seen in self._seen.values()]

    def tell(self) -> None:
        for seen in self._seen.values():
            notice(f"{seen.agent} faulted {count(seen.times, 'time')}: {seen.first}")
            if seen.first.traceback:
                notice(seen.first.traceback)
