"""Runs of release 1.0.0 get the ranges and the duration that it didn't keep, so that no reader has to do without."""

import math
from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ROUNDING = 1e-9


def _fill_ranges() -> None:
    """It kept no deals, so two agents are clearly apart if their margins, taken as independent, say so."""
    bind = op.get_bind()
    places = "SELECT run_id, position, lead, margin FROM places WHERE rank IS NOT NULL AND rank_low IS NULL"
    update = "UPDATE places SET rank_low = :low, rank_high = :high WHERE run_id = :run AND position = :position"
    for run_id, found in groupby(bind.execute(sa.text(f"{places} ORDER BY run_id")).all(), lambda row: row.run_id):
        field = [(row.position, row.lead, math.inf if row.margin is None else row.margin) for row in found]
        ranges = []
        for position, lead, margin in field:
            clear = [other - lead for _, other, its in field if abs(other - lead) > math.hypot(margin, its) + _ROUNDING]
            better = sum(gap > 0 for gap in clear)
            low, high = 1 + better, len(field) - (len(clear) - better)
            ranges.append({"run": run_id, "position": position, "low": low, "high": high})
        bind.execute(sa.text(update), ranges)


def _fill_seconds() -> None:
    times = sa.column("started_at", sa.DateTime()), sa.column("ended_at", sa.DateTime())
    runs, bind = sa.table("runs", sa.column("id"), sa.column("seconds"), sa.column("status"), *times), op.get_bind()
    for run in bind.execute(sa.select(runs).where(runs.c.seconds.is_(None), runs.c.status == "finished")).all():
        if run.started_at and run.ended_at:
            seconds = (run.ended_at - run.started_at).total_seconds()
            bind.execute(runs.update().where(runs.c.id == run.id).values(seconds=seconds))


def upgrade() -> None:
    _fill_ranges()
    _fill_seconds()
