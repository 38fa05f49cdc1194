"""Teams belong to a competition, and no move loses anyone's work."""

import gzip
import sqlite3
from contextlib import closing

from tests.compatibility.store_release import RELEASES
from tests.support.servers import server_thread
from tests.support.uploads import create, enter, needs_sandbox, send, source


def change(course, login, **fields):
    return course.call("PATCH", f"/people/{login}", json=fields)


def agents(course, name):
    course.run(name, games=1)
    return {row["login"]: row["agent"] for row in course.get(f"/competitions/{name}/gradebook")["entrants"]}


def versions(course, token, name="c"):
    return [each["name"] for each in course.get(f"/competitions/{name}/status", token)["versions"]]


@needs_sandbox
def test_joining_a_project_team_keeps_the_lab(course):
    create(course)
    create(course, "project")
    ann, bo = enter(course, "ann"), course.entrant("bo", team="Ants")
    assert "ann stays in no team for c, where they have a submission" in change(course, "ann", team="ants")["notes"][0]
    send(course, bo, source("shared"), "project")
    assert agents(course, "c") == {"ann": "ann-bot", "bo": None}
    assert agents(course, "project") == {"ann": "shared", "bo": "shared"}
    played = course.get("/competitions/c/leaderboard")["run"]["id"]

    assert "leaves 1 version in c behind" in change(course, "ann", team="Ants", competition="c")["notes"][0]
    assert versions(course, ann) == []
    assert course.get(f"/runs/{played}/games", ann)
    assert not course.get(f"/runs/{played}/games", bo)
    (orphan,) = course.get("/orphans")
    assert (orphan["competition"], orphan["logins"], orphan["versions"]) == ("c", ["ann"], 1)
    assert course.get("/competitions/c/status", login=orphan["id"])["versions"][0]["name"] == "ann-bot"
    change(course, "ann", team=None, competition="c")
    assert (versions(course, ann), versions(course, ann, "project")) == (["ann-bot"], ["shared"])

    change(course, "ann", withdrawn=True, alone=True)
    assert agents(course, "project") == {"bo": "shared"}
    assert send(course, ann, source("late"), "project").status_code == 403


def test_a_team_of_one_competition_and_who_is_withdrawn_with_it(course):
    course.create("a"), course.create("b")
    tokens = {login: course.entrant(login) for login in ("ann", "bo", "cy")}
    for login, competition in (("ann", "a"), ("bo", "a"), ("cy", "b")):
        change(course, login, team="Team 1", competition=competition)
    ids = {
        (who, where): course.get(f"/competitions/{where}/status", tokens[who])["id"] for who in tokens for where in "ab"
    }
    assert ids["ann", "a"] == ids["bo", "a"]
    assert len(set(ids.values())) == 5
    assert change(course, "ann", withdrawn=True)["affected"] == ["bo"]
    assert course.request("GET", "/competitions/a/status", tokens["bo"]).status_code == 403
    assert course.request("GET", "/competitions/b/status", tokens["bo"]).status_code == 200
    assert change(course, "ann", withdrawn=False)["affected"] == ["bo"]


def test_work_that_the_release_orphaned_can_be_given_back(tmp_path):
    (tmp_path / "arena.db").write_bytes(gzip.decompress((RELEASES / "1.0.0" / "arena.db.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "arena.db")) as database, database:  # as its `entrant team` did
        database.execute("UPDATE entrants SET team = NULL")
        database.execute("INSERT INTO entrants VALUES (9, 'abc', 'Bees', 0, 0)")
        database.execute("UPDATE people SET entrant_id = 9 WHERE login = 'ann'")
    with server_thread(tmp_path) as course:
        assert {(each["versions"], *each["logins"]) for each in course.get("/orphans")} == {(2, "ann")}
        change(course, "ann", team=None, competition="kota")
        assert len(course.get("/competitions/kota/status", login="ann")["versions"]) == 2


def test_the_last_staff_token_stays(course):
    first = course.entrant("ta", staff=True)
    course.arena.config.admin_token = None
    refused = course.request("DELETE", "/people/ta/token", first)
    assert (refused.status_code, "last staff token" in refused.text) == (409, True)
    second = course.post("/people", {"login": "prof", "staff": True}, first)["token"]
    assert course.call("DELETE", "/people/ta/token", second)["has_token"] is False
