"""How each entrant of a run fared against each baseline."""

from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from agent_sdk.tournament.ranges import ROUNDING, spread_of
from server.store.models import Place, Run
from server.wire.runs import AgainstBaseline


def against(baseline: str, difference: float, margin: float) -> AgainstBaseline:
    verdict: Literal["beats", "too close", "loses"] = "too close"
    if abs(difference) > margin + ROUNDING:
        verdict = "beats" if difference > 0 else "loses"
    known = margin if np.isfinite(margin) else None
    return AgainstBaseline(baseline=baseline, difference=difference, margin=known, verdict=verdict)


def against_baselines(session: Session, run: Run) -> dict[int, list[AgainstBaseline]]:
    """By entrant. The margins are paired over deals, so luck that both shared doesn't count."""
    field = select(Place).where(Place.run_id == run.id).order_by(Place.position)
    if run.status != "finished" or not (baselines := session.scalars(field.where(Place.baseline)).all()):
        return {}
    places = session.scalars(field.options(undefer(Place.deal_leads))).all()
    gaps = spread_of(
        np.column_stack([np.frombuffer(place.deal_leads or b"", "<f8") for place in places]),
        np.array(run.deal_games, float),
    ).gaps
    return {
        place.entrant_id: [
            against(each.name, (place.mean or 0.0) - (each.mean or 0.0), float(gaps[place.position, each.position]))
            for each in baselines
        ]
        for place in places
        if place.entrant_id is not None and not place.baseline
    }
