"""What decided a run, and playing it again under today's settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.auth.tokens import Caller
from server.course.competitions import check_opponents, game_of, require_game
from server.course.errors import Refusal
from server.course.steps import GradeNeutralStep
from server.course.teams import members
from server.course.uploads.versions import playing_versions
from server.results.leaderboard import get_run, leading_run, run_info
from server.schedule.queue import queue_run, require_can_queue
from server.schedule.starting import who_plays_final
from server.store.models import Competition, Entrant, Participant, Person, Run, Submission
from server.store.queries import finished_in, newest_final, original_run, participants_of
from server.wire.competitions import Limits
from server.wire.runs import Entered, RunQueued, RunRequest, RunSetup
from server.wire.steps import Preview, by_command


def run_setup(session: Session, run_id: int) -> RunSetup:
    run = get_run(session, run_id)
    field = select(Participant, Submission.version).outerjoin(Submission).where(Participant.run_id == run.id)
    return RunSetup(
        **dict(run_info(run)),
        game=run.terms,
        rules_version=run.rules_version,
        limits=run.limits,
        seed=run.seed,
        entrants=[
            Entered(id=participant.key, name=participant.name, logins=participant.logins, version=version)
            for participant, version in session.execute(field.order_by(Participant.position))
        ],
    )


def repeated_field(session: Session, run_id: int) -> list[Participant]:
    """A run's entrants in their order, with the versions and members that they had. House bots are added afresh."""
    kept = ("entrant_id", "submission_id", "key", "name", "bot", "baseline", "logins")
    return [
        Participant(**{column: getattr(participant, column) for column in kept})
        for participant in participants_of(session, run_id)
        if participant.submission_id
    ]


def _require_repeatable(old: Run, competition: Competition, participants: Sequence[Participant]) -> None:
    instead = f"start a new run{by_command(f'admin run {competition.name}')}"
    if competition.entry == "live":
        raise Refusal(f"run {old.id} was live, so the server has no code to play again; {instead}")
    if not participants:
        raise Refusal(f"run {old.id} is {old.status} and has no entrants to play again; {instead}")
    if not old.games:
        raise Refusal(f"run {old.id} was timed and hasn't finished, so it has no count to repeat; {instead}")
    then, today = (game_of(terms, competition.definition).format for terms in (old.terms, competition.terms))
    if then != today:
        raise Refusal(f"run {old.id} was played as {then}, and today's settings give {today}, so its count doesn't fit")


def is_outdated(session: Session, run: Run) -> bool:
    """Whether a run has finished that may have newer versions than this one plays."""
    newer = finished_in(run.competition_id) & Run.rerun_of.is_(None) & (Run.id > original_run(session, run).id)
    return bool(session.scalar(select(exists().where(newer))))


def lags_behind(session: Session, run: Run, field: Sequence[Participant]) -> bool:
    """Whether a final has graded versions that the runs of a competition that keeps playing have left behind."""
    if not (run.final and run.competition.options.keep_playing):
        return False
    playing, participants = playing_versions(session, run.competition_id), {each.entrant_id: each for each in field}
    students = members(session, run.competition_id).keys() & playing.keys()
    return any(key not in participants or participants[key].submission_id != playing[key].id for key in students)


def _conditions(terms: dict[str, Any], limits: dict[str, Any], dealing: str, rules_version: int) -> dict[str, Any]:
    limits = Limits.model_validate(limits).model_dump(include={"cpu_seconds", "wall_seconds", "memory_mb"})
    return {**terms["settings"], **limits, "dealing": dealing, "rules_version": rules_version}


def _notes(session: Session, old: Run, participants: Sequence[Participant]) -> Iterator[str]:
    it = old.competition
    then = _conditions(old.terms, old.limits, old.dealing, old.rules_version)
    today = _conditions(it.terms, it.limits, it.dealing, require_game(it.terms).rules_version)
    changes = [
        f"{key} from {then.get(key, 'unset')} to {value}" for key, value in today.items() if then.get(key) != value
    ]
    yield (
        f"Changed since run {old.id}: {'; '.join(changes)}." if changes else f"The settings are those of run {old.id}."
    )
    if old.minutes:
        yield f"Run {old.id} was timed. This one plays the same count ({old.games} each), however long that takes."
    if gone := sum(1 for participant in participants if participant.entrant_id and not participant.submission_id):
        yield f"It leaves out {count(gone, 'entrant')} whose code was erased, so the tables and the scores will differ."
    out = set(session.scalars(select(Person.login).where(Person.withdrawn)))
    removed = set(session.scalars(select(Entrant.id).where(Entrant.removed)))
    back = [login for participant in participants for login in participant.logins if login in out]
    back += [participant.name for participant in participants if participant.entrant_id in removed]
    if back:
        yield f"These have since been withdrawn or removed, and play all the same: {'; '.join(back)}."


def _stands_for_final(session: Session, old: Run) -> bool:
    """Whether its rerun is a final: it is one, or repeats one, and no later final has finished."""
    original, newest = original_run(session, old), newest_final(session, old.competition_id)
    return original.final and not old.unranked and (newest is None or original_run(session, newest).id <= original.id)


@dataclass(frozen=True)
class Rerun(GradeNeutralStep[RunQueued]):
    run_id: int

    def preview(self, session: Session) -> Preview:
        old = get_run(session, self.run_id)
        participants = participants_of(session, old.id)
        require_can_queue(session, old.competition)
        _require_repeatable(old, old.competition, participants)
        check_opponents(old.competition, old.opponents)
        preview = Preview(action=f"Play run {old.id} again", notes=list(_notes(session, old, participants)))
        leading = leading_run(session, old.competition_id)
        if old.unranked:
            preview.notes.append("It is unranked too, so only staff see it.")
        elif _stands_for_final(session, old):
            playing = {
                login for participant in participants if participant.submission_id for login in participant.logins
            }
            preview.touched += who_plays_final(session, old.competition, playing, {})
            preview.notes.append("It is the final, so it becomes the graded run when it finishes.")
        elif leading and (leading.frozen or is_outdated(session, old)):
            preview.notes.append(f"The leaderboard stays at run {leading.id}.")
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> RunQueued:
        old = get_run(session, self.run_id)
        name, final = old.competition.name, _stands_for_final(session, old)
        size = RunRequest(games=old.games, opponents=old.opponents, final=final, unranked=old.unranked)
        left_out = original_run(session, old).left_out
        new = queue_run(session, old.competition, size, seed=old.seed, rerun_of=old.id, left_out=left_out)
        session.flush()
        caller.log(session, f"started run {new.id} of {name}, a rerun of run {old.id}")
        notes = preview.sentences()
        if not (old.unranked or final):
            notes.append(
                f"To grade by it, freeze at it once it ends{by_command(f'admin freeze {name} --run {new.id}')}."
            )
        return RunQueued(**dict(run_info(new)), notes=notes)
