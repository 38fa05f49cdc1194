"""A final is right, or says why not."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from server.course.competitions import get_competition
from server.course.uploads.archives import Upload
from server.store.models import now
from tests.support.gates import workers_busy
from tests.support.servers import until
from tests.support.uploads import create, enter, needs_sandbox, send, source

pytestmark = needs_sandbox


def grades(course):
    return {row["login"]: row["agent"] for row in course.get("/competitions/c/gradebook")["entrants"]}


def frozen(course):
    return [run["id"] for run in course.get("/competitions/c/runs") if run["frozen"]]


def test_a_final_is_tenfold_needs_a_student_and_names_who_gets_no_grade(course):
    create(course, games=3)
    course.entrant("mate", team="Red"), course.entrant("idle")
    assert "blank grades" in course.request("POST", "/competitions/c/runs", json={"final": True}).text
    enter(course, "ann", team="Red")
    body = {"final": True, "without": ["ann"]}
    assert "blank grades" in course.request("POST", "/competitions/c/runs", json=body).text
    enter(course, "bo")
    queued = course.post("/competitions/c/runs", body)
    assert queued["games"] == 30
    assert queued["notes"][:2] == [
        "ann, mate in c: not in this final: left out, with their whole team.",
        "idle in c: not in this final: no graded version.",
    ]


def test_a_final_waits_for_every_upload_however_long_the_trials_take(course, time_machine):
    create(course)
    ann, bo = enter(course, "ann"), course.entrant("bo")
    with ThreadPoolExecutor(2) as threads, workers_busy(course):
        for token in (ann, bo):
            threads.submit(send, course, token, source("last"))
        until(lambda: [len(course.get("/competitions/c/status", it)["versions"]) for it in (ann, bo)] == [2, 1])
        final = course.start(final=True, games=1)
        time_machine.move_to(now() + timedelta(minutes=10))  # an ordinary run waits for five
        course.arena.scheduler.ticks.once()
        assert course.get(f"/runs/{final}")["status"] == "queued"
    assert course.ended(final)["frozen"]
    assert grades(course) == {"ann": "last", "bo": "last"}


def test_a_final_whose_students_have_gone_freezes_nothing(course):
    create(course)
    enter(course, "ann")
    course.arena.scheduler.ticks.stop()
    final = course.start(final=True)
    course.call("PATCH", "/people/ann", json={"withdrawn": True})
    course.arena.scheduler.ticks.once()
    assert ("blank grades" in course.ended(final)["note"], frozen(course)) == (True, [])


def test_one_run_is_frozen_and_a_rerun_of_an_old_one_stays_aside(course):
    create(course, games=1)
    ann = enter(course, "ann", name="old")
    old = course.run()["id"]
    send(course, ann, source("new"))
    final = course.run(final=True, games=1)["id"]
    again = course.ended(course.post(f"/runs/{final}/rerun")["id"])["id"]
    course.post(f"/competitions/c/freeze?run={again}")
    assert frozen(course) == [again]

    course.call("DELETE", "/competitions/c/freeze")
    outdated = course.ended(course.post(f"/runs/{old}/rerun")["id"])["id"]
    course.ended(course.post(f"/runs/{outdated}/rerun")["id"])
    assert (grades(course), course.post("/competitions/c/freeze")["id"]) == ({"ann": "new"}, again)
    course.post(f"/competitions/c/freeze?run={outdated}")
    assert (grades(course), frozen(course)) == ({"ann": "old"}, [outdated])


def test_a_deleted_competitions_trial_and_runs_pass_to_nobody(course):
    create(course, games=1)
    ann, bo = enter(course, "ann"), course.entrant("bo")
    gone = course.run()["id"]
    create(course, "other", games=1)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(send, course, ann, source("slow", "time.sleep(0.4)"))
        until(lambda: len(course.get("/competitions/c/status", ann)["versions"]) == 2)
        course.call("DELETE", "/competitions/c")
        assert send(course, bo, "def (", "other").json()["verdict"] == "rejected"
    assert course.run("other")["id"] > gone


def test_a_rerun_of_a_final_that_was_cut_short_is_the_final_and_names_who_loses_a_grade(course):
    create(course, games=1)
    enter(course, "ann"), enter(course, "bo")
    course.run()
    with workers_busy(course):
        final = course.start(final=True, games=3, without=["ann"])
        until(lambda: course.get(f"/runs/{final}")["total"])
        course.post("/competitions/c/cancel")
    again = course.post(f"/runs/{final}/rerun")
    assert again["notes"][0] == "ann in c: not in this final."
    assert course.ended(again["id"])["frozen"]


def test_an_upload_is_in_time_if_it_arrived_in_time(course, time_machine, monkeypatch):
    arrived, read = threading.Event(), Upload.read
    monkeypatch.setattr(Upload, "read", lambda *given: arrived.set() or read(*given))
    create(course)
    ann = course.entrant("ann")
    course.get("/me", ann)  # a token's first use is a write too
    due = now() + timedelta(hours=1)
    course.call("PATCH", "/competitions/c", json={"deadline": due.isoformat()})
    with ThreadPoolExecutor(1) as thread:
        with course.arena.database.write() as session:  # as a slow staff step would
            get_competition(session, "c", lock=True)
            answer = thread.submit(send, course, ann, source("punctual"))
            until(arrived.is_set)
            time_machine.move_to(due + timedelta(seconds=1))
        assert answer.result().json()["playing"]


def test_leaving_a_final_for_an_ordinary_run_asks_first(course):
    create(course, games=1)
    enter(course, "ann")
    course.run(final=True, games=1)
    again, ordinary = course.ended(course.post("/runs/1/rerun")["id"])["id"], course.run()["id"]

    def asks(method, **query):
        refusal = course.request(method, "/competitions/c/freeze", params=query | {"confirmed": ""})
        return refusal.json()["error"]["preview"]["asks"]

    assert (asks("POST", run=again), asks("POST", run=ordinary), asks("DELETE")) == (False, True, False)
