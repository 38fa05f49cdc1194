"""How each entrant fared against each baseline, in a run or in the overall table."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.figures.intervals import TOO_FEW
from agent_sdk.tournament.ranges import ROUNDING, Spread, spread_of
from agent_sdk.tournament.standings import Standing
from server.results.leaderboard import standings_of
from server.results.overall import pooled_field
from server.results.pooling import PooledScores
from server.store.models import OverallTable, Participant, Run
from server.wire.rubric import Gap, Result
from server.wire.runs import AgainstBaseline


def against(baseline: str, difference: float, margin: float | None) -> AgainstBaseline:
    if margin is None or not np.isfinite(margin):
        return AgainstBaseline(baseline=baseline, difference=difference, margin=None, verdict=TOO_FEW)
    return AgainstBaseline(
        baseline=baseline,
        difference=difference,
        margin=margin,
        verdict="too close" if abs(difference) <= margin + ROUNDING else "beats" if difference > 0 else "loses",
    )


def against_baselines(result: Result) -> list[AgainstBaseline]:
    return [against(name, *gap) for name, gap in result.gaps.items()]


def results_from(field: Sequence[Standing], spread: Spread | None) -> dict[str, Result]:
    """`field` is by position. The margins are paired over deals, so luck that both shared doesn't count."""

    def gap(at: int, other: int) -> Gap:
        margin = float(spread.gaps[at, other]) if spread else np.inf
        return Gap(field[at].mean - field[other].mean, margin if np.isfinite(margin) else None)

    baselines = [at for at, row in enumerate(field) if row.baseline]
    return {
        row.id: Result(row.mean, row.lead, row.rank, row.faults, {field[it].name: gap(at, it) for it in baselines})
        for at, row in enumerate(field)
    }


def results_in(session: Session, run: Run) -> dict[str, Result]:
    """Of a finished run, by each entrant's id in the standings."""
    rows = {row.id: row for row in standings_of(session, run)}
    participants = (
        select(Participant.key, Participant.deal_leads)
        .where(Participant.run_id == run.id)
        .order_by(Participant.position)
    )
    leads = {key: np.frombuffer(packed or b"", "<f8") for key, packed in session.execute(participants)}
    compared = any(row.baseline for row in rows.values())
    spread = spread_of(np.column_stack(list(leads.values())), np.array(run.deal_games, float)) if compared else None
    return results_from([rows[key] for key in leads], spread)


def overall_results(session: Session, table: OverallTable) -> dict[str, Result]:
    field, scores = pooled_field(session, table), PooledScores.unpack(table.scores)
    rows = {row.id: row for row in scores.standings(field)}
    return results_from([rows[each.id] for each in field], scores.spread(field))
