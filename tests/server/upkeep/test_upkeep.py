"""Pruning, metrics and health."""

import json
from datetime import timedelta

from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from server.store.models import Competition, Run, now
from tests.support.servers import ADMIN_TOKEN, arena


def change(course, statement):
    with course.arena.database.write() as session:
        session.execute(statement)


def test_prune_drops_only_the_games_of_old_runs(course, tmp_path):
    course.create(games=2)
    runs = [course.run(), course.run(), course.run()]
    change(course, update(Run).where(Run.id == runs[2]["id"]).values(final=True))
    change(course, update(Run).where(Run.id != runs[1]["id"]).values(ended_at=now() - timedelta(days=15)))

    def stored():
        return [len(course.get(f"/runs/{run['id']}/games")) for run in runs]

    assert course.post("/prune", {"older_than_days": 14, "dry_run": True}) == {"runs": 1, "games": 2}
    assert course.request("POST", "/prune", json={"older_than_days": 0, "competition": "x"}).status_code == 404
    assert stored() == [2, 2, 2]
    done = arena("admin", "prune", "--json", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)
    assert json.loads(done.stdout) == {"runs": 1, "games": 2}
    assert stored() == [0, 2, 2]
    assert course.get(f"/runs/{runs[0]['id']}")["standings"] == runs[0]["standings"]


def test_prometheus_reads_the_metrics(course):
    course.create(games=2)
    course.run()
    families = text_string_to_metric_families(course.http.get(f"{course.url}/metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["arena_healthy",] == values["arena_runs", "c", "finished"] == 1
    assert values["arena_games_total", "c"] == 2
    assert values["arena_connected_agents", "c"] == 0
    assert 0 <= now().timestamp() - values["arena_last_run_timestamp_seconds", "c"] < 180


def test_health_fails_when_runs_have_stopped(course):
    def problem():
        response = course.http.get(f"{course.url}/health")
        assert response.status_code == (200 if response.json()["ok"] else 503)
        return not response.json()["ok"] and response.json()["schedule"]

    course.create(games=1)
    course.run()
    course.arena.scheduler.stop()
    assert not problem()
    change(course, update(Run).values(status="failed", note="no workers"))
    assert problem() == "the last run of c failed: no workers"
    change(course, update(Run).values(status="running", progressed_at=now() - timedelta(minutes=16)))
    assert "stored no game" in problem()
    change(course, update(Competition).values(next_slot=now() - timedelta(minutes=2)))
    assert "hasn't started" in problem()
