"""The staff step that starts a run or a final."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.seeding import run_seed
from server.course.auth.tokens import Caller
from server.course.calendar.deadlines import notes_on_final
from server.course.calendar.finals import planned_time
from server.course.competitions import game_of, get_competition
from server.course.errors import Refusal
from server.course.steps import GradeNeutralStep
from server.course.teams import members, named_entrant
from server.course.uploads.versions import graded_versions
from server.results.leaderboard import run_info
from server.schedule.queue import queue_run, require_can_queue, run_with_status, trials_awaited
from server.schedule.sizing import estimate_run, size_of
from server.store.models import Competition, Submission, now
from server.store.queries import frozen_run, graded_run, participants_of
from server.wire.competitions import Sized
from server.wire.runs import RunQueued, RunRequest
from server.wire.steps import Effect, Preview, by_command
from server.wire.times import time_in

_LEFT_OUT = "left out, with their whole team"


def who_plays_final(
    session: Session, competition: Competition, playing: Set[str], reasons: Mapping[str, str]
) -> Iterator[Effect]:
    """Who is in a final's field, and who isn't. `reasons` says why not, by login."""
    graded, absent = graded_run(session, competition.id), defaultdict(list)
    were_in = (
        {login for participant in participants_of(session, graded.id) for login in participant.logins}
        if graded
        else set()
    )
    students = {person.login for people in members(session, competition.id).values() for person in people}
    for login in sorted((students | were_in) - playing):
        reason = reasons.get(login, "" if login in students else "withdrawn")
        absent[reason, login in students and (login in were_in or reason == _LEFT_OUT)].append(login)
    for (reason, harms), logins in absent.items():
        how = "not in this final" + (f": {reason}" if reason else "")
        yield Effect(logins=logins, competition=competition.name, how=how, harms=harms)
    yield Effect(logins=sorted(playing), competition=competition.name, how="in this final")


@dataclass(frozen=True)
class StartRun(GradeNeutralStep[RunQueued]):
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

    def _left_out(self, session: Session, competition: Competition) -> list[int]:
        with about("without"):
            return [named_entrant(session, competition.id, login).id for login in self.request.without]

    def _entered(self, session: Session, competition: Competition) -> set[int]:
        if competition.entry == "live":
            return set(self.connected)
        on_trial = session.scalars(select(Submission.entrant_id).where(trials_awaited(competition.id)))
        return {*graded_versions(session, competition), *on_trial}

    def _final_field(self, session: Session, competition: Competition) -> Iterator[Effect]:
        students, entered = members(session, competition.id), self._entered(session, competition)
        left_out, live = set(self._left_out(session, competition)), competition.entry == "live"
        if not (entered & students.keys()) - left_out:
            why = "no agent is connected" if live else "no student has a graded version"
            with about("without" if left_out else ""):
                raise Refusal(f"{why}{' but those left out' if left_out else ''}, so a final would give blank grades")
        reasons = {
            person.login: _LEFT_OUT if key in left_out else "not connected" if live else "no graded version"
            for key, people in students.items()
            for person in people
            if key in left_out or key not in entered
        }
        playing = {person.login for people in students.values() for person in people} - reasons.keys()
        return who_plays_final(session, competition, playing, reasons)

    def _notes(self, session: Session, competition: Competition) -> Iterator[str]:
        if not self.request.final:
            if frozen := frozen_run(session, competition.id):
                unfreeze = by_command(f"admin unfreeze {competition.name}")
                yield f"The leaderboard stays at run {frozen.id} until you unfreeze it{unfreeze}."
            return
        yield estimate_run(session, competition, self.request, set(self.connected)).sentence("A final")
        freezes = "" if competition.options.keep_playing else " The leaderboard freezes at it, and scheduled runs stop."
        yield f"When it finishes, it is the graded run.{freezes}"
        if going := run_with_status(session, competition.id, "running"):
            yield f"It waits for run {going.id} to end."
        if competition.entry == "upload":
            yield "It starts once every upload has had its trial."
        yield from notes_on_final(session, competition)
        if (due := planned_time(session, competition)) and due > now():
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
        self._left_out(session, competition)
        if self.request.unranked or competition.draft:
            what = "an unranked run" if self.request.unranked else "a rehearsal"
            return Preview(action=f"Start {what}", notes=["Only staff see it, and it changes no student's grade."])
        return Preview(
            action="Play the final" if self.request.final else "Start a run",
            touched=list(self._final_field(session, competition)) if self.request.final else [],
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
