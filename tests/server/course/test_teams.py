"""Teams belong to a competition, withdrawals and extensions to a person, and no move loses anyone's work."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from server.sandbox.archive import pack
from tests.support.gates import workers_busy
from tests.support.servers import until
from tests.support.uploads import create, enter, needs_sandbox, send, source


def change(course, login, **fields):
    return course.call("PATCH", f"/people/{login}", json=fields)


def preview(course, method, path, **body):
    return course.request(method, path, json=body, params={"confirmed": ""}).json()["error"]["preview"]


def agents(course, name):
    course.run(name, games=1)
    return {row["login"]: row["agent"] for row in course.get(f"/competitions/{name}/gradebook")["entrants"]}


def versions(course, token, name="c"):
    return [each["name"] for each in course.get(f"/competitions/{name}/status", token)["versions"]]


def at_once(*calls):
    start = Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(lambda call: (start.wait(), call())[1], calls))


@needs_sandbox
def test_joining_a_project_team_keeps_the_lab(course):
    create(course)
    create(course, "project")
    ann, bo = enter(course, "ann"), course.entrant("bo", team="Ants")
    reached, left_alone = change(course, "ann", team="ants")["notes"]
    assert ("change in project" in reached, "c is left alone for ann, since it has sub" in left_alone) == (True, True)
    assert send(course, bo, source("shared"), "project").json()["sent_by"] == "bo"
    assert agents(course, "c") == {"ann": "ann-bot", "bo": None}
    assert agents(course, "project") == {"ann": "shared", "bo": "shared"}
    played = course.get("/competitions/c/leaderboard")["run"]["id"]

    assert "ann in c: leaves 1 version behind" in change(course, "ann", team="Ants", competition="c")["notes"][0]
    assert versions(course, ann) == []
    assert course.get(f"/runs/{played}/games", ann)
    assert not course.get(f"/runs/{played}/games", bo)
    (orphan,) = course.get("/orphans")
    assert (orphan["competition"], orphan["logins"], orphan["versions"]) == ("c", ["ann"], 1)
    assert course.get("/competitions/c/status", login=orphan["id"])["versions"][0]["name"] == "ann-bot"
    change(course, "ann", team=None, competition="c")
    assert (versions(course, ann), versions(course, ann, "project")) == (["ann-bot"], ["shared"])

    change(course, "ann", withdrawn=True)
    assert agents(course, "project") == {"bo": "shared"}
    assert send(course, ann, source("late"), "project").status_code == 403


@needs_sandbox
def test_new_groups_with_the_old_names_leave_an_earlier_lab_alone(course):
    tokens = course.post("/roster", {"text": "login,team\nann,Group 1\nbo,Group 2\ncy,Group 2"})["entrants"]
    ann, bo, _ = (each["token"] for each in tokens)
    create(course)
    create(course, "missed", deadline="2020-01-01")
    send(course, ann, source("lab"))
    notes = " ".join(course.post("/roster", {"text": "login,team\nann,Group 2\nbo,Group 1\nlate,Group 1"})["notes"])
    assert "c is left alone for ann, bo, late, since it has submissions" in notes
    assert "missed is left alone for ann, bo, late, since its deadline has passed" in notes
    assert (versions(course, ann), versions(course, bo)) == (["lab"], [])
    assert agents(course, "c") == {"ann": "lab", "bo": None, "cy": None, "late": None}

    joining = preview(course, "PATCH", "/people/late", team="group 1", competition="c")
    assert joining["asks"]
    assert [(each["logins"], each["how"][:25]) for each in joining["touched"]] == [
        (["late"], "gets the code of the team"),
        (["ann"], "their code is shared with"),
    ]
    send(course, ann, source("newer"))
    body, stale = {"team": "group 1", "competition": "c"}, {"confirmed": joining["digest"]}
    assert "(2 versions)" in course.request("PATCH", "/people/late", json=body, params=stale).text
    assert change(course, "late", **body)["ids"]["c"] == course.get("/competitions/c/status", ann)["id"]


@needs_sandbox
def test_an_extension_goes_with_its_student(course):
    create(course, deadline="2020-01-01 12:00")
    ann, bo, cy = (course.entrant(login) for login in ("ann", "bo", "cy"))
    for login in ("ann", "cy"):
        change(course, login, team="Old", competition="c")
    course.post("/competitions/c/extensions", {"login": "ann", "until": "2100-01-01 12:00"})
    change(course, "bo", team="New", competition="c")
    assert change(course, "ann", team="New", competition="c")["notes"] == [
        "bo in c: their deadline moves from 2020-01-01 12:00 UTC to 2100-01-01 12:00 UTC.",
        "cy in c: their deadline moves from 2100-01-01 12:00 UTC to 2020-01-01 12:00 UTC.",
    ]
    assert [send(course, token, source("a")).status_code for token in (ann, bo, cy)] == [201, 201, 409]
    (listed,) = course.get("/competitions/c/extensions")
    assert (listed["holders"], listed["logins"]) == (["ann"], ["ann", "bo"])


def test_a_move_never_changes_who_is_withdrawn(course):
    course.create("a"), course.create("b")
    for login in ("ann", "bo", "cy"):
        course.entrant(login)

    def withdrawn():
        return [each["login"] for each in course.get("/people") if each["withdrawn"]]

    change(course, "ann", withdrawn=True)
    for login, competition in (("ann", "a"), ("bo", "a"), ("cy", "b")):
        change(course, login, team="Team 1", competition=competition)
    assert withdrawn() == ["ann"]
    ids = {(each["login"], where): key for each in course.get("/people") for where, key in each["ids"].items()}
    assert ids["ann", "a"] == ids["bo", "a"] != ids["cy", "b"]
    assert change(course, "ann", withdrawn=True, alone=False)["affected"] == ["bo"]
    assert change(course, "ann", withdrawn=False)["affected"] == []
    assert withdrawn() == ["bo"]


def test_staff_who_name_one_new_team_at_once_make_one(course):
    course.create("a")
    logins = [f"s{n}" for n in range(6)]
    course.post("/roster", {"text": "\n".join(logins)})
    for team, competition in (("Ants", None), ("Bees", "a")):
        at_once(*(lambda it=it: change(course, it, team=team, competition=competition) for it in logins))  # noqa: B023
        assert len({each["ids"]["a"] for each in course.get("/people")}) == 1


def test_a_student_who_is_added_while_a_competition_is_made_is_in_it(course):
    adding = [lambda n=n: course.entrant(f"s{n}", team="Ants") for n in range(4)]
    at_once(*adding, *(lambda n=n: course.create(f"c{n}") for n in range(4)))
    people = course.get("/people")
    assert [each["ids"] for each in people] == [{f"c{n}": people[0]["id"] for n in range(4)} | people[0]["ids"]] * 4
    assert set(people[0]["ids"].values()) == {people[0]["id"]}


@needs_sandbox
def test_a_move_during_an_upload(course):
    create(course)
    ann = course.entrant("ann")

    def slowly():
        archive = pack({"agent.py": source("first").encode()})
        yield archive[:10]
        change(course, "ann", team="Ants", competition="c")
        yield archive[10:]

    assert course.request("POST", "/competitions/c/submissions", ann, content=slowly()).json()["playing"]
    assert (versions(course, ann), course.get("/orphans")) == (["first"], [])

    with ThreadPoolExecutor(1) as thread, workers_busy(course):
        answer = thread.submit(send, course, ann, source("second"))
        until(lambda: len(versions(course, ann)) == 2)
        assert "leaves 2 versions behind" in change(course, "ann", team="Bees", competition="c")["notes"][0]
    assert answer.result().json()["error"]["code"] == "moved"


def test_the_last_staff_token_stays(course):
    first = course.entrant("ta", staff=True)
    course.arena.config.admin_token = None
    refused = course.request("DELETE", "/people/ta/token", first)
    assert (refused.status_code, "last instructor" in refused.text) == (409, True)
    second = course.post("/people", {"login": "prof", "staff": True}, first)["token"]
    assert course.call("DELETE", "/people/ta/token", second)["has_token"] is False
