"""What only staff may know of: drafts with all their runs, and unranked runs."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import show
from server.course.errors import NotFound
from server.store.models import Competition, Run

STAFF_ONLY_RUNS = Run.unranked | Run.competition_id.in_(select(Competition.id).where(Competition.draft))


@dataclass(frozen=True)
class StaffOnly:
    competitions: Collection[str]
    runs: Collection[int]

    @classmethod
    def read(cls, session: Session) -> "StaffOnly":
        names = session.scalars(select(Competition.name).where(Competition.draft))
        return cls(frozenset(names), frozenset(session.scalars(select(Run.id).where(STAFF_ONLY_RUNS))))

    def refusal(self, name: str | None, run_ids: Collection[int | None]) -> NotFound | None:
        """What others are told, which is what they would be told if it didn't exist."""
        if name in self.competitions:
            return NotFound(f"there is no competition {show(name)}")
        return next((NotFound(f"there is no run {each}") for each in run_ids if each in self.runs), None)
