"""What decided a run, and playing it again under today's settings."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.competitions import game_of, get_competition
from server.course.errors import Refusal
from server.course.tokens import Caller
from server.results.leaderboard import get_run, leading_run, run_info
from server.schedule.queue import queue_run
from server.store.models import Competition, Entrant, Place, Run, Submission
from server.wire.competitions import Limits
from server.wire.runs import Entered, RunQueued, RunRequest, RunSetup


def run_setup(session: Session, run_id: int) -> RunSetup:
    run = get_run(session, run_id)
    field = select(Place, Submission.version).outerjoin(Submission).where(Place.run_id == run.id)
    return RunSetup(
        **dict(run_info(run)),
        game=run.terms,
        rules_version=run.rules_version,
        limits=run.limits,
        seed=run.seed,
        rerun_of=run.rerun_of,
        entrants=[
            Entered(id=place.key, name=place.name, logins=place.logins, version=version)
            for place, version in session.execute(field.order_by(Place.position))
        ],
    )


def _places(session: Session, run_id: int) -> Sequence[Place]:
    return session.scalars(select(Place).where(Place.run_id == run_id).order_by(Place.position)).all()


def repeated_field(session: Session, run_id: int) -> list[Place]:
    """A run's entrants in their order, with the versions and members that they had. House bots are added afresh."""
    kept = ("entrant_id", "submission_id", "key", "name", "bot", "baseline", "logins")
    return [
        Place(**{column: getattr(place, column) for column in kept})
        for place in _places(session, run_id)
        if place.submission_id
    ]


def _require_repeatable(old: Run, competition: Competition, places: Sequence[Place]) -> None:
    instead = f"`arena admin run {competition.name}` starts a new one"
    if competition.entry == "live":
        raise Refusal(f"run {old.id} was live, so the server has no code to play again; {instead}")
    if not places:
        raise Refusal(f"run {old.id} is {old.status} and has no entrants to play again; {instead}")
    if not old.games:
        raise Refusal(f"run {old.id} was timed and hasn't finished, so it has no count to repeat; {instead}")
    then, today = (game_of(terms, competition.definition).format for terms in (old.terms, competition.terms))
    if then != today:
        raise Refusal(f"run {old.id} was played as {then}, and today's settings give {today}, so its count doesn't fit")


def _conditions(run: Run) -> dict[str, Any]:
    limits = Limits.model_validate(run.limits).model_dump(include={"cpu_seconds", "wall_seconds", "memory_mb"})
    return {**run.terms["settings"], **limits, "dealing": run.dealing, "rules_version": run.rules_version}


def _notes(session: Session, old: Run, new: Run, places: Sequence[Place]) -> Iterator[str]:
    then, today, name = _conditions(old), _conditions(new), new.competition.name
    changes = [
        f"{key} from {then.get(key, 'unset')} to {value}" for key, value in today.items() if then.get(key) != value
    ]
    yield (
        f"Changed since run {old.id}: {'; '.join(changes)}." if changes else f"The settings are those of run {old.id}."
    )
    if old.minutes:
        yield f"Run {old.id} was timed. This one plays the same count (--games {old.games}), however long that takes."
    if gone := sum(1 for place in places if place.entrant_id and not place.submission_id):
        yield f"It leaves out {count(gone, 'entrant')} whose code was erased, so the tables and the scores will differ."
    withdrawn = set(session.scalars(select(Entrant.id).where(Entrant.withdrawn)))
    if back := [", ".join(p.logins) or p.name for p in places if p.submission_id and p.entrant_id in withdrawn]:
        yield f"These have since been withdrawn or removed, and play all the same: {'; '.join(back)}."
    leading = leading_run(session, new.competition_id)
    if leading and leading.frozen:
        yield f"To grade by it and not run {leading.id}, once it ends: arena admin freeze {name} --run {new.id}"
    else:
        yield "When it finishes it is the latest run, which the leaderboard and the export show."


def request_rerun(session: Session, caller: Caller, run_id: int) -> RunQueued:
    old = get_run(session, run_id)
    competition, places = get_competition(session, old.competition.name, lock=True), _places(session, old.id)
    _require_repeatable(old, competition, places)
    size = RunRequest(games=old.games, opponents=old.opponents)
    new = queue_run(session, competition, size, seed=old.seed, rerun_of=old.id)
    session.flush()
    caller.log(session, f"started run {new.id} of {competition.name}, a rerun of run {old.id}")
    return RunQueued(**dict(run_info(new)), notes=list(_notes(session, old, new, places)))
