"""Which of the schedule's times will bring a run, as things stand."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from server.course.calendar.finals import active_finals, freezes, owed_final
from server.store.models import Competition, now
from server.store.queries import frozen_run


@dataclass(frozen=True)
class Outlook:
    frozen: bool
    freezing_final: datetime | None = None
    """When the final starts that will freeze the leaderboard. It may be a student's extension, so it isn't public."""

    @classmethod
    def of(cls, session: Session, competition: Competition) -> "Outlook":
        if frozen_run(session, competition.id):
            return cls(frozen=True)
        if competition.options.keep_playing:
            return cls(frozen=False)
        if competition.final_unfinished and any(freezes(session, it) for it in active_finals(session, competition)):
            return cls(frozen=False, freezing_final=competition.created_at)  # it has begun, so no slot comes first
        owed = owed_final(session, competition)
        return cls(frozen=False, freezing_final=owed.at if owed else None)

    def final_comes_before(self, slot: datetime | None) -> bool:
        """Without a slot, staff may start runs until the final is due."""
        return self.freezing_final is not None and self.freezing_final <= (slot or now())

    def plays(self, slot: datetime) -> bool:
        return not (self.frozen or self.final_comes_before(slot))
