"""The staff step that starts a run or a final."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.seeding import run_seed
from server.course.access.tokens import Caller
from server.course.calendar.dates import final_due_at
from server.course.calendar.deadlines import last_upload_at, notes_on_final
from server.course.competitions import game_of, get_competition
from server.course.errors import Refusal
from server.course.steps import Step
from server.course.teams import members, named_entrant
from server.course.uploads.submissions import playing_versions
from server.grades.gradebook import graded_in
from server.results.leaderboard import leading_run, run_info
from server.schedule.queue import queue_run, require_can_queue, run_with_status, trials_awaited
from server.schedule.sizing import estimate_run, size_of
from server.store.models import Competition, Run, Submission
from server.store.queries import frozen_run
from server.wire.competitions import Sized
from server.wire.runs import RunQueued, RunRequest
from server.wire.steps import Preview, Touch, by_command
from server.wire.times import time_in


def _settled_run(session: Session, competition: Competition) -> Run | None:
    """The unfrozen run that gives the grades, if it is the final or began once everyone's time was up."""
    shown = leading_run(session, competition.id)
    if shown is None or shown.frozen or competition.draft:
        return None
    last = last_upload_at(session, competition) if competition.entry == "upload" else None
    return shown if shown.final or (last and shown.started_at and last < shown.started_at) else None


@dataclass(frozen=True)
class StartRun(Step[RunQueued]):
    """Queue a run. It starts at once, or after the run that is going on."""

    competition: str
    request: RunRequest
    connected: Collection[int]
    """The live entrants that are waiting to play."""

    def check_caller(self, session: Session, caller: Caller) -> None:
        # A null size is a choice too: it sets the competition's own aside.
        sized = self.request.model_fields_set & Sized.model_fields.keys()
        if chosen := sorted({*self.request.model_dump(exclude_defaults=True), *sized}):
            caller.as_instructor(f"start any but an ordinary run (this one sets {', '.join(chosen)})")
        if settled := _settled_run(session, get_competition(session, self.competition)):
            why = "is the final" if settled.final else "was played after the deadline"
            caller.as_instructor(f"replace run {settled.id}, which {why} and gives the grades")

    def _left_out(self, session: Session, competition: Competition) -> list[int]:
        with about("without"):
            return [named_entrant(session, competition.id, login).id for login in self.request.without]

    def _entered(self, session: Session, competition: Competition) -> set[int]:
        if competition.entry == "live":
            return set(self.connected)
        on_trial = session.scalars(select(Submission.entrant_id).where(trials_awaited(competition.id)))
        return {*playing_versions(session, competition.id), *on_trial}

    def _touched(self, session: Session, competition: Competition) -> Iterator[Touch]:
        """Who gets no grade from it, and whose grade it replaces."""
        students, entered = members(session, competition.id), self._entered(session, competition)
        left_out, live = set(self._left_out(session, competition)), competition.entry == "live"
        playing = (entered & students.keys()) - left_out
        if self.request.final and not playing:
            why = "no agent is connected" if live else "no student has an accepted submission"
            with about("without" if left_out else ""):
                raise Refusal(f"{why}{' but those left out' if left_out else ''}, so a final would freeze blank grades")
        shown = leading_run(session, competition.id)
        if shown and shown.frozen and not self.request.final:
            return
        graded = graded_in(session, shown) if shown else set()

        def logins(entrants: Collection[int]) -> set[str]:
            return {person.login for entrant in entrants for person in students.get(entrant, ())}

        absent = logins(students.keys() - entered - left_out)
        reason = "not connected" if live else "no accepted submission"
        # An ordinary run is soon replaced, so those who miss it lose nothing for good.
        final = self.request.final
        groups = [
            (logins(left_out), "no grade from it: left out, with their whole team", final or bool(graded)),
            (absent & graded, f"no grade from it, though they have one now: {reason}", final),
            (absent - graded if final else set(), f"no grade from it: {reason}", False),
            (graded - logins(students), "no grade from it, though they have one now: withdrawn", False),
        ]
        for who, how, harms in groups:
            if who:
                yield Touch(logins=sorted(who), competition=competition.name, how=how, harms=harms)
        if final:
            how = "graded by it" + (f", and not by run {shown.id}" if shown else "")
            yield Touch(logins=sorted(logins(playing)), competition=competition.name, how=how)
        elif settled := _settled_run(session, competition):
            how = f"no longer graded by {'the final, ' if settled.final else ''}run {settled.id}"
            yield Touch(
                logins=sorted(graded | logins(playing)), competition=competition.name, how=how, harms=settled.final
            )

    def _notes(self, session: Session, competition: Competition) -> Iterator[str]:
        if not self.request.final:
            if frozen := frozen_run(session, competition.id):
                unfreeze = by_command(f"admin unfreeze {competition.name}")
                yield f"The leaderboard and the grades stay at run {frozen.id} until you unfreeze them{unfreeze}."
            return
        yield estimate_run(session, competition, self.request, set(self.connected)).sentence("A final")
        yield "When it finishes, the leaderboard and the grades freeze at it, and scheduled runs stop."
        if going := run_with_status(session, competition.id, "running"):
            yield f"It waits for run {going.id} to end."
        if competition.entry == "upload":
            yield "It starts once every upload has had its trial."
        yield from notes_on_final(session, competition)
        if due := final_due_at(session, competition):
            instead = by_command(f"admin competition set {competition.name} --final-at none")
            planned = f"The final that is planned for {time_in(due, competition.timezone)}"
            yield f"{planned} will replace it, unless you take that away{instead}."

    def _differences(self, competition: Competition) -> dict[str, Any]:
        """What an unranked run plays by, in place of the competition's."""
        request = self.request
        if request.settings and not request.unranked:
            with about("settings"):
                raise UsageError(
                    f"only an unranked run can have settings of its own{by_command('admin run --unranked')}"
                )
        if request.unranked and request.final:
            raise UsageError("a final gives the grades, so it can't be unranked")
        if request.unranked and competition.entry == "live" and not competition.draft:
            raise Refusal(
                f"{competition.name} is played on the students' own computers, so no run can be kept from them"
            )
        if not request.settings:
            return {}
        with about("settings"):
            game = game_of(competition.terms, competition.definition, request.settings)
        differences: dict[str, Any] = {"terms": asdict(game.terms)}
        # The usual size counts games at tables and passes in a round robin, so it doesn't carry over.
        if game.format != game_of(competition.terms, competition.definition).format:
            differences |= {"opponents": None} | (
                {} if request.minutes else {"games": request.games or game.default_games, "minutes": None}
            )
        return differences

    def preview(self, session: Session) -> Preview:
        competition = get_competition(session, self.competition)
        require_can_queue(session, competition)
        size_of(competition, self.request)
        self._differences(competition)
        if self.request.unranked or competition.draft:
            self._left_out(session, competition)
            what = "an unranked run" if self.request.unranked else "a rehearsal"
            return Preview(action=f"Start {what}", notes=["Only staff see it, and it changes no student's grade."])
        return Preview(
            action="Play the final" if self.request.final else "Start a run",
            touched=list(self._touched(session, competition)),
            notes=list(self._notes(session, competition)),
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> RunQueued:
        competition, request = get_competition(session, self.competition), self.request
        run = queue_run(
            session,
            competition,
            request,
            left_out=self._left_out(session, competition),
            **self._differences(competition),
        )
        if request.seed is not None:
            run.seed = run_seed(request.seed, competition.secret_key)
        session.flush()
        without = f" without {', '.join(request.without)}" if request.without else ""
        kind = "final run" if run.final else "unranked run" if run.unranked else "run"
        caller.log(session, f"started {kind} {run.id} of {competition.name}{without}")
        return RunQueued(**dict(run_info(run)), notes=preview.sentences())
