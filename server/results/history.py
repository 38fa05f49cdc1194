"""Standings over time, and one agent's record in a competition."""

import math
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.figures.meetings import Meetings
from agent_sdk.core.text import printable, show
from agent_sdk.tournament.standings import Standing
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition, kind_or_default
from server.course.errors import NotFound
from server.results.anonymity import sees_rivals
from server.results.games import sees_games_of
from server.results.leaderboard import get_run, standings_of
from server.results.overall import moved
from server.store.models import Participant, Run, StoredGame, Submission
from server.store.queries import finished_in, participants_of
from server.store.scores import stored_seats
from server.wire.runs import AgentRecord, Opposition, Point

Lead = tuple[datetime, float, int | None]
"""When a run ended, an agent's lead in it, and its version."""


def _finished(competition_id: int) -> Select[int]:
    return select(Run.id).where(finished_in(competition_id), ~Run.aside).order_by(Run.id.desc())


def moves(session: Session, run: Run, standings: Sequence[Standing]) -> dict[str, int] | None:
    """Places gained beyond luck since the finished run before, if there was one. Newcomers are left out."""
    earlier = session.scalar(_finished(run.competition_id).where(Run.id < run.id).limit(1))
    if earlier is None:
        return None
    now, before = (
        {row.id: (row.rank, row.rank_low, row.rank_high) for row in rows}
        for rows in (standings, standings_of(session, get_run(session, earlier)))
    )
    return {key: moved(ranks, before[key]) for key, ranks in now.items() if key in before}


def recent_leads(session: Session, run: Run, keys: Sequence[str], runs: int | None) -> dict[str, list[Lead]]:
    """These agents' leads in each of the last runs. It is nan for a run or a slot that one didn't play.

    Earlier runs that stood aside are left out, since old code would show as a change in today's.
    """
    recent = _finished(run.competition_id).where(Run.id <= run.id).limit(runs).subquery()
    since = Run.id.between(select(func.min(recent.c.id)).scalar_subquery(), run.id)
    played = (
        select(Run.id, Participant.key, Participant.lead, Submission.version)
        .select_from(Participant)
        .join(Run)
        .outerjoin(Submission)
    )
    rows = session.execute(played.where(finished_in(run.competition_id), since, Participant.key.in_(keys)))
    found = {(row.id, row.key): (row.lead, row.version) for row in rows}
    slots = select(Run.id, Run.status, Run.slot, Run.ended_at).where(
        Run.competition_id == run.competition_id, ~Run.unranked, ~Run.aside | (Run.id == run.id), since
    )
    moments: list[tuple[int, datetime]] = []
    for each in session.execute(slots.order_by(Run.id)):
        moment = each.ended_at if each.status == "finished" else each.slot
        if moment and (not moments or moment >= moments[-1][1]):  # a slot that passed during a run is no gap
            moments.append((each.id, moment))
    return {key: [(at, *found.get((run_id, key), (math.nan, None))) for run_id, at in moments] for key in keys}


def sees_scores_of(session: Session, caller: Caller | None, run: Run, key: str) -> bool:
    """Game by game. A student can work out what another seat scored, and would look it up in each rival's list."""
    return sees_rivals(caller, run.terms["kind"]) or sees_games_of(session, caller, run, key)


def sees_opponents(caller: Caller | None, run: Run) -> bool:
    """Whether an agent's record has its results against each opponent."""
    return kind_or_default(run.terms["kind"]).head_to_head and sees_rivals(caller, run.terms["kind"])


def _games(session: Session, caller: Caller | None, run: Run, key: str) -> tuple[list[float], list[Opposition]]:
    if not sees_scores_of(session, caller, run, key):
        return [], []
    own = session.scalars(select(Participant.position).filter_by(run_id=run.id, key=key)).one()
    scores, meetings = [], Meetings()
    head_to_head = sees_opponents(caller, run)
    for _, seats in stored_seats(session, run.id, position=own):
        by_position = {seat.position: seat.score for seat in seats}
        scores.append(by_position[own])
        if head_to_head:
            meetings.add(list(by_position), list(by_position.values()))
    against = [
        Opposition(id=it.key, name=it.name, games=met.games, mean=met.mean, their_mean=meetings[it.position, own].mean)
        for it in (participants_of(session, run.id) if head_to_head else ())
        if (met := meetings.get((own, it.position)))
    ]
    return sorted(scores), sorted(against, key=lambda each: -each.mean)


def run_to_show(session: Session, name: str, key: str) -> int | None:
    """The run that the leaderboard shows, if the agent played in it; else its latest."""
    played = (
        select(Run.id)
        .join(Participant)
        .where(Participant.key == printable(key), finished_in(get_competition(session, name).id))
    )
    return session.scalar(played.order_by(Run.frozen.desc(), Run.aside, Run.id.desc()).limit(1))


def agent_record(
    session: Session, caller: Caller | None, name: str, key: str, run_id: int | None = None
) -> AgentRecord:
    """About one run, by default the latest that the agent played in."""
    competition = get_competition(session, name)
    asked_for = (Run.id == run_id) & (Run.competition_id == competition.id) & (Run.status == "finished")  # if unranked
    query = (
        select(
            Run.id.label("run"), Run.ended_at, Participant.rank, Participant.mean, Participant.lead, Submission.version
        )
        .select_from(Participant)
        .join(Run)
        .outerjoin(Submission)
        .where(Participant.key == printable(key), finished_in(competition.id) | asked_for)
    )
    history = [Point(**row) for row in session.execute(query.order_by(Run.id)).mappings()]
    if not history:
        raise NotFound(f"no agent with the id {show(key)} has played in {name}")
    if run_id is not None and all(point.run != run_id for point in history):
        raise NotFound(f"the agent with the id {show(key)} didn't play in a finished run {run_id} of {name}")
    run = get_run(session, run_id or history[-1].run)
    scores, against = _games(session, caller, run, key)
    standing = next(row for row in standings_of(session, run) if row.id == key)
    pruned = not session.scalar(select(exists().where(StoredGame.run_id == run.id)))
    return AgentRecord(run=run.id, standing=standing, history=history, scores=scores, against=against, pruned=pruned)
