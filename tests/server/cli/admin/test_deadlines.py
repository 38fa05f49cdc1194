"""Deadlines, extensions and reruns, from the terminal and over HTTP."""

import pytest
from sqlalchemy import select

from server.store.models import Submission
from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import create, enter, needs_sandbox, rows, send, source


@pytest.fixture
def staff(tmp_path, course):
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN, TZ="Australia/Perth") as staff:
        yield staff


def change(course, **fields):
    return " ".join(course.call("PATCH", "/competitions/c", json=fields)["notes"])


def extend(course, login, until):
    return course.request("POST", "/competitions/c/extensions", json={"login": login, "until": until})


@needs_sandbox
def test_an_extension_is_one_students_and_staff_can_act_for_anyone(staff, course):
    create(course, timezone="Asia/Tokyo", games=3)
    ann, mate = course.entrant("ann", team="Red"), course.entrant("bo", team="Red")
    send(course, ann, source("ann-bot"))
    cy = enter(course, "cy")
    assert "no deadline" in extend(course, "ann", "2100-01-01 09:00").text
    assert "2020-01-02 09:00 JST, has already passed" in change(course, deadline="2020-01-02 09:00")
    assert "must end after the deadline" in extend(course, "ann", "2020-01-02 08:59").text
    assert "is not a time" in extend(course, "ann", "Friday").text
    extended = staff.run("admin extend c ann --until 2100-01-01T09:00")
    assert "ann, bo in c: their deadline moves from 2020-01-02 09:00 JST to 2100-01-01 09:00 JST" in extended.err
    [listed] = course.get("/competitions/c/extensions")
    assert (listed["logins"], listed["until"], listed["open"]) == (["ann", "bo"], "2100-01-01T00:00:59.999999Z", True)
    assert "Extended for you to: 2100-01-01 09:00 JST" in staff.run("status", ARENA_TOKEN=mate).out
    assert course.get("/competitions/c/status", cy)["extension"] is None

    assert send(course, mate, source("late")).json()["playing"]
    assert "deadline of c passed at 2020-01-02 09:00 JST" in send(course, cy, source("late")).text
    assert "Version 2 (truthful) is accepted" in staff.run("submit truthful --login cy").out
    assert "Version 1 (cy-bot) is chosen" in staff.run("revert 1 --login cy").out
    assert [(each["login"], each["action"]) for each in course.get("/log", limit=3)] == [
        ("admin", "went back to version 1 in c for cy, after the deadline"),
        ("admin", "submitted version 2 in c for cy, after the deadline"),
        ("admin", "extended c for ann until 2100-01-01 09:00 JST"),
    ]
    with course.arena.database.read() as session:
        assert session.scalars(select(Submission.name).where(Submission.extended)).all() == ["late"]

    final = course.post("/competitions/c/runs", {"final": True, "games": 1})
    assert "Extensions are still open: ann, bo until 2100-01-01 09:00 JST." in final["notes"]
    course.ended(final["id"])
    assert "No final is planned" in extend(course, "ann", "2021-01-01 12:00").text
    assert "extended deadline in c passed at 2021-01-01 12:00 JST" in send(course, ann, source("later")).text
    change(course, deadline="2100-01-01 00:00")  # which overtakes the extension
    course.post("/competitions/c/submissions/1/revert", token=ann)
    assert extend(course, "ann", None).is_success
    assert extend(course, "ann", None).status_code == 404


def test_a_new_zone_says_what_becomes_of_the_deadline(staff, course):
    assert "only for uploads" in course.create(deadline="2100-03-01 23:59", schedule="0 9 * * *")["notes"][0]
    told = staff.run("admin competition set c --timezone Asia/Tokyo")
    assert "The deadline moves: 2100-03-01 23:59 UTC becomes 2100-03-01 23:59 JST." in told.err
    assert " 09:00 JST" in told.out


def test_a_live_run_is_not_rerun(course):
    course.create(games=1)
    course.run()
    assert "was live" in course.request("POST", "/runs/1/rerun").text


@needs_sandbox
def test_a_rerun_keeps_the_field_seed_and_count_and_takes_todays_settings(staff, course):
    create(course)
    ann, _ = enter(course, "ann"), enter(course, "bo")
    first = course.run(minutes=0.0001)
    send(course, ann, source("newer"))
    course.entrant("cy", team="Red")
    course.call("PATCH", "/people/bo", json={"team": "Red", "competition": "c"})
    course.post("/prune", {"older_than_days": 0})
    again = staff.run("admin rerun 1 --wait --json")
    assert again.json["standings"] == first["standings"]
    assert (again.json["id"], again.json["games"], again.json["minutes"]) == (2, 6, None)
    assert course.get("/competitions/c/leaderboard")["overall_runs"] == 1
    setup = course.get("/runs/2/setup")
    assert [(each["logins"], each["version"]) for each in setup["entrants"]] == [(["ann"], 1), (["bo"], 1), ([], None)]
    assert f"seed: {setup['seed']}" in staff.run("admin runs c --run 1").out
    assert setup["seed"] not in course.request("GET", "/runs/2", ann).text

    change(course, settings={"players": 4}, games=40)
    staff.run("admin entrant erase ann --yes")
    queued = course.post("/runs/1/rerun")
    assert queued["notes"][0] == "Changed since run 1: players from 3 to 4."
    assert "leaves out 1 entrant whose code was erased" in queued["notes"][2]
    ended = course.ended(queued["id"])
    assert [name for name, row in rows(ended).items() if not row["bot"]] == ["bo-bot"]
    assert len(ended["standings"]) == 4
