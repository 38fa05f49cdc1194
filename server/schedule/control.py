"""Staff steps that cancel runs, and that freeze and unfreeze the leaderboard."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from server.course.access.tokens import Caller
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.steps import Step
from server.grades.gradebook import graded_in
from server.results.leaderboard import get_run, leading_run, run_info
from server.store.models import ACTIVE, Run, now
from server.store.queries import frozen_run, latest_run
from server.wire.runs import RunInfo
from server.wire.steps import Preview, Touch


def freeze_at(session: Session, run: Run) -> None:
    """A competition is frozen at one run at most."""
    session.execute(update(Run).where(Run.competition_id == run.competition_id, Run.frozen).values(frozen=False))
    session.execute(update(Run).where(Run.id == run.id).values(frozen=True))


def regraded(session: Session, old: Run | None, graded: set[str], by: str) -> Iterator[Touch]:
    """Whose grades change if the export leaves one run for another, which is called `by` and grades these logins."""
    if old is None:
        return
    name = old.competition.name
    if lost := sorted(graded_in(session, old) - graded):
        yield Touch(logins=lost, competition=name, how=f"no grade, since they aren't in {by}", harms=True)
    if graded:
        yield Touch(logins=sorted(graded), competition=name, how=f"graded by {by}, and not by run {old.id}")


def _regraded_by_move(session: Session, old: Run | None, new: Run | None) -> list[Touch]:
    if new is None or new is old:
        return []
    touched = list(regraded(session, old, graded_in(session, new), f"run {new.id}"))
    if old and old.final and not new.final and new.seed != old.seed:  # a rerun stands for the final
        how = f"the final, run {old.id}, no longer gives their grade"
        logins = sorted(graded_in(session, old))
        touched.append(Touch(logins=logins, competition=old.competition.name, how=how, harms=True))
    return touched


@dataclass(frozen=True)
class Cancel(Step[list[RunInfo]]):
    """One run, or else the one that is going on and any that waits. Its server stops at its next write."""

    competition: str
    run_id: int | None = None

    def _runs(self, session: Session) -> list[Run]:
        name, run_id = self.competition, self.run_id
        active = select(Run).where(Run.competition_id == get_competition(session, name).id, Run.status.in_(ACTIVE))
        runs = [run for run in session.scalars(active.order_by(Run.id)) if run_id in (None, run.id)]
        if not runs:
            raise Refusal(
                f"{name} has no run going on" if run_id is None else f"run {run_id} of {name} is not going on"
            )
        return runs

    def preview(self, session: Session) -> Preview:
        runs = " and ".join(f"run {run.id}" + (", the final" if run.final else "") for run in self._runs(session))
        notes = ["Its games count for nothing, and the leaderboard stays as it is."]
        return Preview(action=f"Cancel {runs}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> list[RunInfo]:
        runs = self._runs(session)
        for run in runs:
            run.status, run.note, run.ended_at = "cancelled", "staff cancelled it", now()
            caller.log(session, f"cancelled run {run.id} of {self.competition}")
        return [run_info(run) for run in runs]


@dataclass(frozen=True)
class Freeze(Step[RunInfo]):
    """Hold the leaderboard at a run, the latest by default."""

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
        return Preview(
            action=f"Freeze at run {run.id}",
            touched=_regraded_by_move(session, leading_run(session, run.competition_id), run),
            notes=["Scheduled runs are skipped until it is unfrozen."],
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> RunInfo:
        freeze_at(session, run := self._run(session))
        caller.log(session, f"froze {self.competition} at run {run.id}")
        return run_info(run)


@dataclass(frozen=True)
class Unfreeze(Step[None]):
    competition: str

    def preview(self, session: Session) -> Preview:
        competition_id = get_competition(session, self.competition).id
        preview = Preview(action=f"Unfreeze {self.competition}")
        if frozen := frozen_run(session, competition_id):
            preview.touched += _regraded_by_move(session, frozen, latest_run(session, competition_id))
            preview.notes += [
                f"The leaderboard and the grades leave run {frozen.id}, and follow the latest run again.",
                "Scheduled runs start again.",
                f"Run {frozen.id} stays, and can still be frozen and exported.",
            ]
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> None:
        if frozen := frozen_run(session, get_competition(session, self.competition).id):
            frozen.frozen = False
        caller.log(session, f"unfroze {self.competition}")
