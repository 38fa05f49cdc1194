"""Staff steps that cancel runs, and that freeze and unfreeze the leaderboard."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from server.course.auth.tokens import Caller
from server.course.calendar.finals import active_finals, failed_finals, plan_is_unmet
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.steps import CompetitionStep
from server.results.leaderboard import get_run, run_info
from server.store.models import ACTIVE, Run, now
from server.store.queries import frozen_run, latest_run
from server.wire.runs import RunInfo
from server.wire.steps import Preview, by_command


def move_mark(session: Session, run: Run, mark: Literal["frozen", "graded"]) -> None:
    """Only one run of a competition has each of these."""
    session.execute(update(Run).filter_by(competition_id=run.competition_id, **{mark: True}).values({mark: False}))
    session.execute(update(Run).where(Run.id == run.id).values({mark: True}))


@dataclass(frozen=True)
class Cancel(CompetitionStep[list[RunInfo]]):
    """One run, or else the one that is going on and any that waits. Its server stops at its next write."""

    competition: str
    run_id: int | None = None

    def _runs(self, session: Session) -> list[Run]:
        competition, run_id = get_competition(session, self.competition), self.run_id
        active = select(Run).where(Run.competition_id == competition.id, Run.status.in_(ACTIVE))
        runs = [run for run in session.scalars(active.order_by(Run.id)) if run_id in (None, run.id)]
        if run_id is not None and not runs:
            raise Refusal(f"run {run_id} of {competition.name} is not going on")
        if not (runs or competition.final_unfinished):
            raise Refusal(f"{competition.name} has no run going on")
        return runs

    def _gives_up_final(self, session: Session) -> bool:
        """With no run going on, what is cancelled is the wait for a failed final to be played again."""
        competition, runs = get_competition(session, self.competition), self._runs(session)
        finals = set(active_finals(session, competition))
        return competition.final_unfinished and (finals <= set(runs) if finals else not runs)

    def preview(self, session: Session) -> Preview:
        competition = get_competition(session, self.competition)
        runs = " and ".join(f"run {run.id}" + (", the final" if run.final else "") for run in self._runs(session))
        notes = [
            "Its games count for nothing, and the leaderboard stays as it is." if runs else "It isn't tried again."
        ]
        if self._gives_up_final(session) and plan_is_unmet(session, competition):
            again = by_command(f"admin competition set {competition.name} --final-at TIME|deadline")
            notes.append(f"No final starts by itself any more, until you plan one again{again}.")
        return Preview(action=f"Cancel {runs or 'the final that failed'}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> list[RunInfo]:
        competition, runs = get_competition(session, self.competition), self._runs(session)
        if self._gives_up_final(session):
            if not runs and (failed := failed_finals(session, competition)):  # or it would count against the next
                failed[0].status, failed[0].note = "cancelled", f"staff cancelled it after it failed: {failed[0].note}"
            if plan_is_unmet(session, competition):  # or it would start again at once
                competition.final_time, competition.final_at_deadline = None, False
            competition.final_unfinished = False
        for run in runs:
            run.status, run.note, run.ended_at = "cancelled", "staff cancelled it", now()
            caller.log(session, f"cancelled run {run.id} of {self.competition}")
        if not runs:
            caller.log(session, f"cancelled the final of competition {self.competition}")
        return [run_info(run) for run in runs]


@dataclass(frozen=True)
class Freeze(CompetitionStep[RunInfo]):
    """Hold the leaderboard at a run, the latest by default, and make that the graded run."""

    competition: str
    run_id: int | None = None

    def _run(self, session: Session) -> Run:
        competition = get_competition(session, self.competition)
        run = latest_run(session, competition.id) if self.run_id is None else get_run(session, self.run_id)
        if run is None or run.status != "finished" or run.competition_id != competition.id:
            raise Refusal(f"{self.competition} has no finished run {self.run_id or 'yet'}")
        if run.unranked:
            raise Refusal(f"run {run.id} is unranked, so it can't be shown on the leaderboard")
        return run

    def preview(self, session: Session) -> Preview:
        run = self._run(session)
        return Preview(action=f"Freeze at run {run.id}", notes=["Scheduled runs are skipped until it is unfrozen."])

    def apply(self, session: Session, caller: Caller, preview: Preview) -> RunInfo:
        run = self._run(session)
        move_mark(session, run, "frozen")
        move_mark(session, run, "graded")
        caller.log(session, f"froze {self.competition} at run {run.id}")
        return run_info(run)


@dataclass(frozen=True)
class Unfreeze(CompetitionStep[None]):
    competition: str

    def preview(self, session: Session) -> Preview:
        competition_id = get_competition(session, self.competition).id
        preview = Preview(action=f"Unfreeze {self.competition}")
        if frozen := frozen_run(session, competition_id):
            preview.notes += [
                f"The leaderboard leaves run {frozen.id}, and follows the latest run again.",
                "Scheduled runs start again. The graded run stays as it is.",
            ]
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> None:
        if frozen := frozen_run(session, get_competition(session, self.competition).id):
            frozen.frozen = False
        caller.log(session, f"unfroze {self.competition}")
