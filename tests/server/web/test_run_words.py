"""Pages and commands tell of reruns, extra deals and pruned runs as they are."""

import re
from datetime import UTC, datetime

import pytest

from server.store.models import Run
from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import table_rows, text
from tests.server.web.test_standings import GAME, upload
from tests.support.servers import ADMIN_TOKEN, until
from tests.support.uploads import needs_sandbox, rows

pytestmark = needs_sandbox


@pytest.fixture
def ann(course, visit):
    course.create("c", "g.txt", game_file=GAME, entry="upload", games=1, settings={"rounds": 1})
    course.token = course.entrant("ann")
    upload(ann := visit(course.token), "Ann", 0)
    return ann


def rerun(course, run):
    return course.ended(course.post(f"/runs/{run}/rerun")["id"])


def page_of(run):
    return f"/competitions/c/agents/{rows(run)['Ann']['id']}"


def test_reruns_are_marked_and_a_run_has_one_time(course, ann, tmp_path, monkeypatch):
    agent = page_of(course.run(final=True, games=1))
    upload(ann, "Ann", 2)
    course.run(final=True, games=1)
    rerun(course, 2)
    course.call("DELETE", "/competitions/c/freeze")
    again = rerun(course, 1)
    assert [again[key] for key in ("id", "final", "rerun_of", "repeats_final")] == [4, False, 1, True]
    with course.arena.database.write() as session:
        run = session.get_one(Run, 4)
        run.started_at, run.ended_at = (datetime(2020, 1, 1, 9, minute, tzinfo=UTC) for minute in (10, 50))

    for path in ("/competitions/c/runs", agent):
        old, newest = (" ".join(row) for row in table_rows(ann.get(path))[1:3])
        assert "rerun of final run 1" in old and "09:50" in old
        assert "final graded rerun of run 2" in newest
    for path in ("/runs/4", f"{agent}?run=4"):
        told = text(ann.get(path))
        assert "doesn't move the leaderboard, which is at run 3" in told and "09:50" in told
        assert "has moved on to run 3" in text(ann.get(path[:-1] + "1"))
    with Terminal(tmp_path, course.url, ARENA_TOKEN=ADMIN_TOKEN, COLUMNS="200") as terminal:
        for command in ("admin runs c", "leaderboard --run 4"):
            assert re.search("09:50.*rerun of final run 1", terminal.run(command).out)

    course.run()
    assert re.findall(r">(v\d)<", ann.get(f"{agent}/means.svg").text) == ["v2", "v1"]

    monkeypatch.setattr("server.web.results.agents._RUNS_LISTED", 2)
    for path in (f"{agent}?run=5&", "/competitions/c/runs?"):
        assert "Newest runs" in text(ann.get(f"{path}before=4"))
        assert "Newest runs" not in text(ann.get(path))


def test_extra_deals_and_new_code_are_explained(course, ann, visit, tmp_path):
    course.run()
    upload(ann, "Ann", 2)
    course.call("PATCH", "/competitions/c", json={"extra_minutes": 1})
    run = course.run()
    until(lambda: course.get("/competitions/c/leaderboard")["overall_extra_games"])

    def explains(told):
        extra, games = re.search(r"Extra deals gave each agent ([\d,]+) of its ([\d,]+) games", told).groups()
        assert int(games.replace(",", "")) - int(extra.replace(",", "")) == rows(run)["Ann"]["games"]
        assert "1 run and extra deals" in told and '"new" marks code' in told

    for path in ("/competitions/c", "/competitions/c/embed", page_of(run)):
        explains(text(visit().get(path)))
    explains(text(ann.get("/me/c")))
    with Terminal(tmp_path, course.url, ARENA_TOKEN=course.token) as terminal:
        explains(" ".join(terminal.run("leaderboard").out.split()))
        assert "of those are from extra deals" in terminal.run("status").out


def test_the_market_is_linked_only_where_it_opens_and_pruning_is_told(course, ann, visit, staff):
    bo = visit(course.entrant("bo"))

    def linked(run):
        found = []
        for visitor in (staff, ann, bo):
            pages = ("/competitions/c", f"/runs/{run['id']}")
            links = [f'{path[1:]}/market"' in visitor.get(path).text for path in pages]
            assert links == [visitor.get(f"{path}/market").is_success for path in pages]
            found.append(all(links))
        return found

    assert linked(course.run()) == [True, True, False]  # it would show Bo how Ann plays
    course.call("PATCH", "/competitions/c", json={"settings": {"information": "payoff"}})
    run = course.run()
    assert linked(run) == [True, False, False]
    assert "newest runs together" not in text(ann.get("/runs/1/market"))

    told = text(visit().get(page_of(run)))
    assert "Against each opponent" in told and "pruned" not in told
    course.post("/prune", {"older_than_days": 0})
    assert linked(run) == [False] * 3
    assert re.search("have been pruned.*chart.*table against each opponent", text(visit().get(page_of(run))))
