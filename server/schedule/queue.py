"""Putting runs in the queue: by the schedule, or because staff ask."""

import secrets
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import about
from agent_sdk.core.seeding import run_seed
from server.course.competitions import game_problem, get_competition, kind_or_default, require_game
from server.course.deadlines import notes_on_final
from server.course.errors import Refusal
from server.course.slots import slots_after
from server.course.teams import named_entrant
from server.course.tokens import Caller
from server.results.leaderboard import run_info
from server.results.usage import still_going
from server.schedule.sizing import size_of
from server.store.database import Database
from server.store.models import ACTIVE, Competition, Run, now
from server.store.queries import finished_in
from server.wire.competitions import MAX_WAITING_SECONDS
from server.wire.runs import RunQueued, RunRequest, RunStatus


def _add_run(
    session: Session, competition: Competition, status: RunStatus, request: RunRequest | None = None, **fields: Any
) -> Run:
    size, waiting = size_of(competition, request or RunRequest()), competition.limits["waiting_seconds"]
    # A longer run allows a live entrant as much more waiting. A run by the clock waits for its slowest throughout.
    waiting = waiting + 60 * size.minutes if size.minutes else waiting * max(1, size.games / competition.games)
    usual = {
        "seed": secrets.token_hex(16),
        "terms": competition.terms,
        "rules_version": kind_or_default(competition.terms["kind"]).rules_version,
        "dealing": competition.dealing,
        "limits": competition.limits | {"waiting_seconds": min(waiting, MAX_WAITING_SECONDS)},
    }
    run = Run(competition=competition, status=status, **usual | size._asdict() | fields)
    session.add(run)
    return run


def run_with_status(session: Session, competition_id: int, *statuses: RunStatus) -> Run | None:
    query = select(Run).where(Run.competition_id == competition_id, Run.status.in_(statuses))
    return session.scalar(query.order_by(Run.id).limit(1))


def is_frozen(session: Session, competition_id: int) -> bool:
    frozen = select(Run.id).where(finished_in(competition_id), Run.frozen)
    return session.scalar(frozen.limit(1)) is not None


def queue_run(session: Session, competition: Competition, request: RunRequest, **fields: Any) -> Run:
    """It starts at once, or after the run that is going on. The caller holds the competition's lock."""
    require_game(competition.terms)
    if waiting := run_with_status(session, competition.id, "queued"):
        raise Refusal(f"run {waiting.id} of {competition.name} is already waiting to start")
    return _add_run(session, competition, "queued", request, **fields)


def run_queued(session: Session, run: Run) -> RunQueued:
    return RunQueued(**dict(run_info(run)), notes=notes_on_final(session, run.competition) if run.final else [])


def request_run(session: Session, caller: Caller, name: str, request: RunRequest) -> Run:
    competition = get_competition(session, name, lock=True)
    with about("without"):
        left_out = [named_entrant(session, competition.id, login).id for login in request.without]
    run = queue_run(session, competition, request, left_out=left_out)
    run.final = run.frozen = request.final
    if request.seed is not None:
        run.seed = run_seed(request.seed, competition.secret_key)
    session.flush()
    without = f" without {', '.join(request.without)}" if left_out else ""
    caller.log(session, f"started {'final ' * run.final}run {run.id} of {name}{without}")
    return run


def _fill_slots(session: Session, competition: Competition, moment: datetime) -> None:
    if competition.schedule is None or competition.next_slot is None or competition.next_slot > moment:
        return  # another server was first
    due = [competition.next_slot]
    competition.next_slot = None
    for slot in slots_after(competition.schedule, competition.timezone, due[0]):
        if slot > moment:
            competition.next_slot = slot
            break
        due.append(slot)
    # After the system's clock is set back, a slot can be planned again. A second row would fail at every tick.
    filled = set(session.scalars(select(Run.slot).where(Run.competition_id == competition.id, Run.slot >= due[0])))
    due = [slot for slot in due if slot not in filled]
    if not due:
        return
    going = run_with_status(session, competition.id, *ACTIVE)
    for slot in due[:-1]:
        _add_run(session, competition, "missed", slot=slot, note="the server was down")
    if going:
        _add_run(session, competition, "skipped", slot=due[-1], note=still_going(going))
    elif problem := game_problem(competition.terms):
        _add_run(session, competition, "skipped", slot=due[-1], note=problem)
    elif is_frozen(session, competition.id):
        _add_run(session, competition, "skipped", slot=due[-1], note="the leaderboard is frozen")
    else:
        _add_run(session, competition, "queued", slot=due[-1])


def fill_due_slots(database: Database, moment: datetime | None = None) -> bool:
    """Give every slot that has come its one row. Returns whether any had."""
    moment = moment or now()
    with database.read() as session:
        names = session.scalars(select(Competition.name).where(Competition.next_slot <= moment)).all()
    for name in names:
        with database.write() as session:
            _fill_slots(session, get_competition(session, name, lock=True), moment)
    return bool(names)
