"""What only staff may know of: drafts with all their runs, and unranked runs."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import suggestion
from agent_sdk.core.text import show
from server.course.errors import NotFound
from server.store.models import Competition, Run

STAFF_ONLY_RUNS = Run.unranked | Run.competition_id.in_(select(Competition.id).where(Competition.draft))


@dataclass(frozen=True)
class StaffOnly:
    open_names: Collection[str]
    """Of the competitions that anyone may know of."""
    runs: Collection[int]

    @classmethod
    def read(cls, session: Session) -> "StaffOnly":
        names = session.scalars(select(Competition.name).where(~Competition.draft))
        return cls(frozenset(names), frozenset(session.scalars(select(Run.id).where(STAFF_ONLY_RUNS))))

    def refusal(self, name: str | None, run_ids: Collection[int | None]) -> NotFound | None:
        """What others are told. This also answers for a name that doesn't exist, so nothing sets a draft apart."""
        if name and name not in self.open_names:
            return NotFound(f"there is no competition {show(name)}{suggestion(name, self.open_names)}")
        return next((NotFound(f"there is no run {each}") for each in run_ids if each in self.runs), None)
