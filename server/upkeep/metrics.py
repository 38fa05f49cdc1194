"""Figures for Prometheus. They are read from the database when asked for, so all servers of a course agree."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from server.play.live.lobby import Lobby
from server.results.staff_only import STAFF_ONLY_RUNS
from server.schedule.scheduler import Scheduler
from server.store.database import Database
from server.store.models import Competition, Run, Submission
from server.upkeep.health import check_health


@dataclass(eq=False)
class Metrics(Collector):
    database: Database
    scheduler: Scheduler
    lobby: Lobby
    data: Path

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("arena_healthy", "1 if /health passes", check_health(self.database, self.scheduler).ok)
        yield GaugeMetricFamily("arena_disk_free_bytes", "Under the data folder", shutil.disk_usage(self.data).free)
        with suppress(SQLAlchemyError), self.database.read() as session:
            yield from self._stored(session)

    def _stored(self, session: Session) -> Iterator[Metric]:
        runs = GaugeMetricFamily("arena_runs", "Runs and slots", labels=["competition", "status"])
        games = CounterMetricFamily("arena_games", "Games of finished runs", labels=["competition"])
        latest = GaugeMetricFamily(
            "arena_last_run_timestamp_seconds", "When a run last finished", labels=["competition"]
        )
        totals = select(Competition.name, Run.status, func.count(), func.sum(Run.played), func.max(Run.ended_at))
        for name, status, count, played, ended_at in session.execute(
            totals.join(Run).where(~STAFF_ONLY_RUNS).group_by(Competition.name, Run.status)
        ):
            runs.add_metric([name, status], count)
            if status == "finished" and ended_at:
                games.add_metric([name], played)
                latest.add_metric([name], ended_at.timestamp())
        submissions = GaugeMetricFamily("arena_submissions", "Versions", labels=["competition", "verdict"])
        verdicts = select(Competition.name, Submission.verdict, func.count()).join(Submission).where(~Competition.draft)
        for name, verdict, count in session.execute(verdicts.group_by(Competition.name, Submission.verdict)):
            submissions.add_metric([name, verdict], count)
        connected = GaugeMetricFamily("arena_connected_agents", "Live agents at this server", labels=["competition"])
        for name in session.scalars(select(Competition.name).where(Competition.entry == "live", ~Competition.draft)):
            connected.add_metric([name], len(self.lobby.connected(name)))
        yield from (runs, games, latest, submissions, connected)

    def text(self) -> bytes:
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)
        return generate_latest(registry)
