"""The overall table: each entrant's playing version, pooled over recent runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pydantic_core import to_jsonable_python
from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from agent_sdk.tournament.ranges import Numbers, spread_of, weighted_means
from agent_sdk.tournament.standings import Identity, ranked
from server.course.baselines import playing_baselines
from server.course.competitions import kind_or_default
from server.course.submissions import playing_versions
from server.course.teams import in_play
from server.store.models import Competition, Entrant, Place, Run
from server.store.queries import REMOVALS, finished_in
from server.wire.runs import Pooled

POOLED_RUNS = 12
_RUNS_SEARCHED = 240  # for those with today's settings

Ranks = Sequence[int | None]
"""A rank, and the two ends of its range."""

_remembered: WeakKeyDictionary[Any, dict[int, tuple[Any, list[Pooled]]]] = WeakKeyDictionary()
"""By database and competition. Pooling takes far longer than finding out that nothing has changed."""


def pack_leads(leads: Numbers) -> bytes:
    return leads.astype("<f8").tobytes()


def deal_leads(place: Place) -> Numbers:
    """A run of 1.0.0 kept none, and counts as one large deal."""
    return np.array([place.lead]) if place.deal_leads is None else np.frombuffer(place.deal_leads, "<f8")


def moved(now: Ranks, before: Ranks | None) -> int:
    """Places gained, if that is more than luck could do: the two ranges have no rank in common."""
    if before is None or None in (*now, *before):
        return 0
    (rank, low, high), (was, was_low, was_high) = ([each or 0 for each in ranks] for ranks in (now, before))
    return was - rank if high < was_low or low > was_high else 0


def runs_to_pool(session: Session, competition_id: int, terms: Mapping[str, Any]) -> list[int]:
    """Newest first. Of runs with one seed only the last counts, or the same luck would count twice."""
    recent = (
        select(Run.id, Run.terms, Run.rules_version, Run.seed)
        .where(finished_in(competition_id), ~Run.aside)
        .order_by(Run.id.desc())
    )
    found: dict[str | None, int] = {}
    rules = None
    with session.execute(recent.limit(_RUNS_SEARCHED).execution_options(yield_per=POOLED_RUNS)) as rows:
        for run in rows:
            rules = rules or run.rules_version
            if same_settings(run.terms, terms) and run.rules_version == rules:
                found.setdefault(run.seed, run.id)
            if len(found) == POOLED_RUNS:
                break
    return list(found.values())


def same_settings(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """A setting that only one of them has came with an upgrade, and counts as the same while it is at its default."""
    first, second = one["settings"], other["settings"]
    if first.keys() == second.keys():
        return bool(first == second)
    fields = kind_or_default(one["kind"]).Settings.model_fields
    defaults = {
        name: to_jsonable_python(field.get_default(call_default_factory=True)) for name, field in fields.items()
    }
    return bool(defaults | first == defaults | second)


def pool(session: Session, run_ids: Sequence[int], versions: Mapping[str, int | None]) -> list[Pooled]:
    """A row for each key of `versions`. If its version hasn't played yet, the one that played last stands for it."""
    query = select(Place).where(Place.run_id.in_(run_ids)).options(undefer(Place.deal_leads))
    played: defaultdict[str, list[Place]] = defaultdict(list)
    earlier: dict[str, Ranks | None] = {}
    weights: dict[int, Any] = dict(session.execute(select(Run.id, Run.deal_games).where(Run.id.in_(run_ids))).all())
    for place in session.scalars(query.order_by(Place.run_id.desc(), Place.position)):
        weights[place.run_id] = weights[place.run_id] or [place.games]
        if place.key in versions:
            played[place.key].append(place)
        if place.run_id in run_ids[1:2]:
            earlier[place.key] = place.pooled_ranks
    field = []
    for key, places in played.items():
        version = (
            versions[key] if any(each.submission_id == versions[key] for each in places) else places[0].submission_id
        )
        field.append([place for place in places if place.submission_id == version])
    if not field:
        return []
    starts = dict(zip(run_ids, np.cumsum([0, *(len(weights[run]) for run in run_ids)]).tolist(), strict=False))
    games = np.concatenate([weights[run] for run in run_ids], dtype=float)
    leads = np.full((len(games), len(field)), np.nan)
    for column, places in enumerate(field):
        for place in places:
            leads[starts[place.run_id] :, column][: len(weights[place.run_id])] = deal_leads(place)
    counts = [sum(place.games or 0 for place in places) for places in field]
    rows = ranked(
        [Identity(places[0].key, places[0].name, places[0].bot, places[0].baseline) for places in field],
        means=[
            sum((p.mean or 0) * (p.games or 0) for p in own) / count for own, count in zip(field, counts, strict=True)
        ],
        leads=weighted_means(leads, games).tolist(),
        spread=spread_of(leads, games),
        games=counts,
        faults=[sum(place.faults or 0 for place in places) for places in field],
    )
    runs = {places[0].key: len(places) for places in field}
    return [
        Pooled(
            **vars(row),
            runs=runs[row.id],
            new=runs[row.id] == 1 < len(run_ids) and not row.bot,
            moved=moved((row.rank, row.rank_low, row.rank_high), earlier.get(row.id)),
        )
        for row in rows
    ]


def overall(session: Session, competition: Competition) -> tuple[list[Pooled], list[int]]:
    """The rows, and the runs that they pool. House bots are there while they fill the latest run's field."""
    run_ids = runs_to_pool(session, competition.id, competition.terms)
    playing = playing_versions(session, competition.id)
    entrants = session.execute(in_play(competition.id).with_only_columns(Entrant.id, Entrant.key))
    versions: dict[str, int | None] = {key: playing[entrant].id for entrant, key in entrants if entrant in playing}
    versions |= {each.entrant.key: each.version.id for each in playing_baselines(session, competition.id)}
    bots = select(Place.key).where(Place.run_id.in_(run_ids[:1]), Place.entrant_id.is_(None))
    versions |= dict.fromkeys(session.scalars(bots))
    remembered = _remembered.setdefault(session.get_bind(), {})
    state = competition.secret_key, run_ids, versions, session.scalar(select(func.count()).where(REMOVALS))
    if competition.id not in remembered or remembered[competition.id][0] != state:
        remembered[competition.id] = state, pool(session, run_ids, versions)
    return remembered[competition.id][1], run_ids
