"""The time of a run by the clock, and how many deals fit in it."""

import time
from dataclasses import replace

from agent_sdk.tournament.dealing import Plan
from server.wire.competitions import MAX_GAMES_EACH

LEAST_DEALS = 2


class Budget:
    """A longer plan begins with the games of a shorter one, so a run can stop after any deal (or pass)."""

    def __init__(self, plan: Plan, minutes: float) -> None:
        self._plan = plan
        self._seconds = 60 * minutes
        self._step = 1 if plan.format == "round-robin" else plan.players
        self._most = MAX_GAMES_EACH // self._step
        self.deal = len(self.plan_of(1))
        """How many games make one."""

    def plan_of(self, deals: int) -> Plan:
        return replace(self._plan, games=deals * self._step)

    def longest(self) -> Plan:
        return self.plan_of(self._most)

    def deals(self, played: int, seconds: float) -> int:
        """How many the whole run has time for, if `played` games take `seconds`."""
        fitting = int(self._seconds * played / seconds / self.deal) if seconds > 0 else 0
        return min(self._most, max(LEAST_DEALS, fitting))


class Stopwatch:
    """Times a run, going on from the time that earlier servers used. Time while no server played doesn't count."""

    def __init__(self, used: float) -> None:
        self._zero = time.monotonic() - used

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._zero
