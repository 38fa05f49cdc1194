"""Practices on a real server, in the sandbox."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import Mock

import psutil
import pytest
from sqlalchemy import func, select, update

from server.sandbox.archive import pack, unpack
from server.sandbox.worker.jobs import Code
from server.store.models import Archive, Practice, PracticeGame, now
from tests.server.games.written import POKER_AGENT
from tests.support.games import KUHN
from tests.support.gates import PATIENT, Gate
from tests.support.processes import thinking
from tests.support.servers import server_process, server_thread, until
from tests.support.uploads import create, enter, mark, needs_sandbox, send, source

pytestmark = needs_sandbox


def thrower(option):
    return f"from agent_sdk import MatrixAgent\nclass Mine(MatrixAgent):\n    def get_action(self): return {option}\n"


def ask(course, token, code, **query):
    archive = pack({"agent.py": code.encode()})
    return course.request("POST", "/competitions/c/practices", token, content=archive, params=query)


def ended(course, token, practice_id):
    until(lambda: course.get(f"/practices/{practice_id}", token)["status"] in ("finished", "failed"))
    return course.get(f"/practices/{practice_id}", token)


def practise(course, token, code, games=6):
    asked = ask(course, token, code, games=games)
    assert asked.status_code == 201, asked.text
    return ended(course, token, asked.json()["id"])


def rows(course, model):
    with course.arena.database.read() as session:
        return session.scalar(select(func.count()).select_from(model))


@pytest.fixture
def lite(tmp_path):
    with server_thread(tmp_path / "data") as course:
        yield course


def test_paper_against_a_class_of_rocks_is_tried_and_then_submitted(course):
    course.create("c", "rps", entry="upload", settings={"rounds": 10})
    ann, bob, cy = (course.entrant(login) for login in ("ann", "bob", "cy"))
    for token in (ann, bob, cy):
        assert send(course, token, thrower(0)).json()["verdict"] == "accepted"
    course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": thrower(0).encode()}))

    practice = practise(course, ann, thrower(1), games=3)

    # Paper wins 1 a round. A classmate loses that against it, and draws with the two others.
    assert (practice["mean"], practice["version_mean"], practice["version"]) == (1, 0, 1)
    assert (practice["difference"], practice["margin"], practice["verdict"]) == (1, 0, "the second is better")
    assert practice["lead_change"] == pytest.approx(1 + 1 / 3)
    assert (practice["rank_low"], practice["rank_high"], practice["entrants"]) == (1, 1, 4)
    assert [(each["difference"], each["verdict"]) for each in practice["baselines"]] == [
        (pytest.approx(1 + 1 / 3), "beats")
    ]
    assert len(course.get("/competitions/c/status", ann)["versions"]) == 1
    assert course.get("/competitions/c/runs") == []

    assert course.post(f"/practices/{practice['id']}/submit", token=ann)["version"] == 2
    stored = course.request("GET", "/competitions/c/submissions/2/archive", ann).content
    assert unpack(stored) == {"agent.py": thrower(1).encode()}


def test_the_same_play_differs_by_exactly_nothing_and_a_newcomer_plays_alone(lite):
    create(lite)
    ann, bob = enter(lite, "ann"), lite.entrant("bob")
    same = practise(lite, ann, source("renamed", "pass  # other bytes"))
    assert (same["difference"], same["margin"], same["lead_change"], same["name"]) == (0, 0, 0, "renamed")
    alone = practise(lite, bob, source("first"))
    assert (alone["games"], alone["version"], alone["difference"], alone["verdict"]) == (6, None, None, None)


def test_a_student_sees_their_own_faults_and_nothing_of_a_classmate(lite):
    create(lite)
    ann, bob = enter(lite, "ann"), enter(lite, "bob", "assert not marked, print('SECRET') or 'SECRET'")
    mark(lite)

    practice = practise(lite, ann, source("broken", "print('mine'); 1 / 0"), games=60)

    assert (practice["games"], practice["faults"]) == (6, 6)
    assert "faulted in every game" in practice["note"]
    game = practice["kept"][0]
    assert (game["fault"]["where"], game["output"]) == ("agent.py:7", "mine\n")
    view = lite.get(f"/practice-games/{game['id'][1:]}", ann)
    assert sorted(view["agents"]) == ["broken", "opponent", "opponent"]
    assert view["scores"] == [game["score"] if seat == game["seat"] else None for seat in range(3)]
    assert view["outcomes"].keys() == {"revenue", "days", "outbid"}  # as in a run, with the prices that beat the seat
    assert not any(word in str([practice, view]) for word in ("SECRET", "bob", "'seed'"))
    assert lite.get("/competitions/c/status", bob)["feedback"] == []
    for path in (f"/practices/{practice['id']}", f"/practices/{practice['id']}/archive", "/practice-games/1"):
        assert lite.request("GET", path, bob).status_code == 404
    for step in ("stop", "submit"):
        assert lite.request("POST", f"/practices/{practice['id']}/{step}", bob).status_code == 404


def test_a_file_that_doesnt_run_says_so_and_costs_nothing(lite):
    create(lite, limits={"submissions_per_hour": 1})
    ann = lite.entrant("ann")
    for code, cause in (("def (", "SyntaxError"), ("import nothing_such", "nothing_such"), ("x = 1", "agent")):
        practice = practise(lite, ann, code)
        assert (practice["broken"], practice["verdict"], practice["mean"], practice["seconds"]) == (True, None, None, 0)
        assert "doesn't run" in practice["note"]
        assert cause in practice["kept"][0]["fault"]["message"]
        assert practice["allowance"] == {"seconds": 45, "left": 45, "renews_at": None}


def test_one_goes_at_a_time_and_the_hours_time_runs_out_and_renews(lite):
    create(lite, limits={"practice_seconds": 600})
    ann, slow = enter(lite, "ann"), source("slow", "time.sleep(0.05)")
    going = ask(lite, ann, slow, games=9000).json()["id"]
    assert ask(lite, ann, slow).json()["error"]["code"] == "practising"
    until(lambda: lite.get(f"/practices/{going}", ann)["seconds"] > 1)
    so_far = until(lambda: (found := lite.get(f"/practices/{going}", ann))["games_so_far"] and found)
    assert (so_far["difference"], so_far["verdict"], so_far["progress"] > 0) == (None, None, True)
    lite.post(f"/practices/{going}/stop", token=ann)
    stopped = ended(lite, ann, going)
    assert f"stopped after {stopped['games']} game" in stopped["note"]
    assert (stopped["games"] >= so_far["games_so_far"], stopped["games_so_far"]) == (True, None)
    assert stopped["allowance"]["left"] == pytest.approx(600 - stopped["seconds"])

    lite.call("PATCH", "/competitions/c", json={"limits": {"practice_seconds": 1}})
    refused = ask(lite, ann, slow)
    assert (refused.status_code, "they renew at" in refused.text) == (429, True)
    with lite.arena.database.write() as session:
        session.execute(update(Practice).values(renews_at=now()))
    assert "ran out" in practise(lite, ann, slow, games=9000)["note"]

    lite.call("PATCH", "/competitions/c", json={"limits": {"practice_seconds": 0}})
    assert ask(lite, ann, slow).json()["error"]["code"] == "no-practice"


def test_a_candidate_that_hangs_is_ended_before_it_uses_up_the_hour(lite):
    create(lite, settings={"players": 10}, limits={"wall_seconds": 0.5})
    practice = practise(lite, lite.entrant("ann"), source("hangs", "time.sleep(60)"), games=100)
    assert "ran out of time in each of its first games" in practice["note"]
    assert 2 <= practice["faults"] < 10
    assert practice["kept"][0]["fault"]["kind"] == "timeout"


def test_a_version_and_a_classmate_that_hang_forfeit_so_that_the_cure_is_tried(lite, monkeypatch):
    create(lite, limits={"practice_seconds": 20})
    ann, bob = (enter(lite, login, "marked and time.sleep(60)") for login in ("ann", "bob"))
    mark(lite, limits={"wall_seconds": 1})
    pool = lite.arena.dispatcher.pool
    monkeypatch.setattr(pool, "play", Mock(wraps=pool.play))
    # Every game has both. If either hung in all 24, and ann paid for it, her time wouldn't last.
    practice = practise(lite, ann, source("cured"), games=24)
    assert (practice["games"], practice["faults"]) == (24, 0)
    assert practice["note"] == "Version 1 ran out of time in its first games, and forfeited the rest."
    later = [game for (job, _), _ in pool.play.call_args_list for game in job.batch if game.fixture.number >= 2]
    assert len({seat for game in later for seat in game.seats if isinstance(seat, Code)}) == 1
    assert lite.get("/competitions/c/status", bob)["feedback"] == []


def test_a_trial_waits_for_the_game_in_play_and_the_batch_goes_on_afterwards(tmp_path, monkeypatch):
    gate = Gate(tmp_path)
    with server_thread(tmp_path / "data", workers=1) as course:
        create(course, limits={"practice_seconds": 600} | PATIENT)
        ann, bob, dispatcher = course.entrant("ann"), course.entrant("bob"), course.arena.dispatcher
        play, played, trial = dispatcher.pool.play, [], []
        give_way, asked = dispatcher.pool.give_way, threading.Event()

        def with_a_trial(job, stop):
            if len(job.batch) > 1 and not trial:
                with gate.closed():
                    going = threads.submit(play, job, stop)
                    until(lambda: thinking(psutil.Process()))
                    trial.append(threads.submit(send, course, bob, source("bob")))
                    until(asked.is_set)
                answer = going.result()
            else:
                answer = play(job, stop)
            played.extend([(job.trial, len(job.batch), len(answer))] if isinstance(answer, list) else [])
            return answer

        monkeypatch.setattr(dispatcher.pool, "give_way", lambda: (give_way(), asked.set()))
        monkeypatch.setattr(dispatcher.pool, "play", with_a_trial)
        with ThreadPoolExecutor(2) as threads:
            practice = practise(
                course,
                ann,
                source("slow", "import threading; threading.Timer(60, int).start(); " + gate.line),
                games=30,
            )
        assert trial[0].result().json()["verdict"] == "accepted"
    assert played[2:6] == [(False, 3, 1), *[(True, 1, 1)] * 3]
    assert (practice["games"], practice["faults"], practice["note"]) == (30, 0, None)


def test_games_in_play_at_a_stop_are_paid_for(lite, monkeypatch):
    create(lite)
    ann, pool = lite.entrant("ann"), lite.arena.dispatcher.pool
    begun, play = threading.Event(), pool.play

    def watched(job, _):
        if job.archives:  # without them, a worker only asks for the code
            begun.set()
        return play(job, threading.Event())

    monkeypatch.setattr(pool, "play", watched)
    going = ask(lite, ann, source("slow", "time.sleep(2)")).json()["id"]
    until(begun.is_set)
    lite.post(f"/practices/{going}/stop", token=ann)
    assert ended(lite, ann, going)["allowance"]["left"] <= 45 - 1.5


def test_a_practice_that_is_held_back_is_asked_about_less_often(lite):
    create(lite)
    ann = lite.entrant("ann")
    with lite.arena.dispatcher.queue.reserving(1000):
        asked = ask(lite, ann, source("waits"), games=3).json()
        with lite.arena.database.write() as session:
            session.execute(update(Practice).values(created_at=now() - timedelta(minutes=1)))
        held = lite.get(f"/practices/{asked['id']}", ann)
    assert (held["status"], held["ask_again_in"]) == ("queued", 10)
    assert ended(lite, ann, asked["id"])["ask_again_in"] == 1


def test_a_practice_that_a_server_leaves_is_played_by_the_next(tmp_path, database_url, monkeypatch):
    gate = Gate(tmp_path)
    with gate.closed(), server_thread(tmp_path / "data", database_url) as course:
        create(course, limits={"practice_seconds": 600} | PATIENT)
        ann = course.entrant("ann")
        pool = course.arena.dispatcher.pool
        outcomes, play = [], pool.play

        def counted(job, stop):
            outcome = play(job, stop)
            outcomes.extend(outcome if isinstance(outcome, list) else [])
            return outcome

        monkeypatch.setattr(pool, "play", counted)
        going = ask(course, ann, source("slow", gate.line), games=15).json()["id"]
        gate.let_pass_until(lambda: len(outcomes) >= 3)
        until(lambda: course.get(f"/practices/{going}", ann)["status"] == "running")
    with server_thread(tmp_path / "data", database_url) as course:
        practice = ended(course, ann, going)
        assert (practice["status"], practice["games"], practice["note"]) == ("finished", 15, None)


def test_practices_that_fill_the_storage_block_another_but_no_submission(lite):
    create(lite, limits={"storage_mb": 1})
    ann = lite.entrant("ann")
    large = pack({"agent.py": source("large").encode(), "weights.bin": random.Random(1).randbytes(1_100_000)})
    first = lite.request("POST", "/competitions/c/practices", ann, content=large, params={"games": 1})
    ended(lite, ann, first.json()["id"])
    refused = ask(lite, ann, source("small"))
    assert (refused.status_code, "versions and practices fill the 1 MB" in refused.text) == (413, True)
    assert send(lite, ann, source("small")).json()["verdict"] == "accepted"


def test_practices_go_with_age_and_with_their_owner_but_shared_code_stays(course):
    create(course)
    ann, bob = enter(course, "ann"), course.entrant("bob")
    for token, code in ((ann, source("ann-bot")), (ann, source("old")), (bob, source("bobs"))):
        practise(course, token, code, games=3)
    assert (rows(course, Practice), rows(course, Archive)) == (3, 3)
    with course.arena.database.write() as session:
        long_ago = now() - timedelta(days=8)
        session.execute(update(Practice).where(Practice.id < 3).values(created_at=long_ago, renews_at=long_ago))
    course.arena.practices.prune()
    assert (rows(course, Practice), rows(course, Archive)) == (1, 2)
    assert "1 practice" in str(course.call("DELETE", "/people/bob"))
    assert (rows(course, Practice), rows(course, PracticeGame), rows(course, Archive)) == (0, 0, 1)


def test_a_courses_own_game_is_practised(tmp_path):
    with server_process(tmp_path / "data", "--workers=1", ARENA_GAMES=str(KUHN)) as course:
        course.create("c", "kuhn-poker", entry="upload")
        ann, agent = course.entrant("ann"), POKER_AGENT.format(name="kings", cards="K")
        assert send(course, ann, agent).json()["verdict"] == "accepted"
        practice = practise(course, ann, agent + "\n# again\n", games=4)
        assert (practice["difference"], practice["faults"], len(practice["kept"])) == (0, 0, 5)
