from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered, answer
from tests.support.servers import server_thread, until


def board(course):
    return course.get("/competitions/c/leaderboard", token=None)


def test_the_leaderboard_is_the_latest_finished_run_and_earlier_ones_stay(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        course.create(games=2, settings={"players": 3})
        assert board(course) == {
            "competition": "c",
            "run": None,
            "standings": [],
            "overall": None,
            "overall_runs": 0,
            "overall_extra_games": 0,
        }
        time_agents_by_hand(course)
        ann = Steered(course, "ann")
        first = course.start()
        ann.play(2)
        earlier = course.ended(first)
        record = course.get("/games/1")

        second = course.start()
        held = ann.turns()[0]
        ann.play(3, lambda turn: None if turn["table"] == held["table"] else answer(turn))
        until(lambda: course.get(f"/runs/{second}")["played"] == 1)
        assert course.get(f"/runs/{second}")["standings"] == []
        assert (board(course)["run"]["id"], board(course)["standings"]) == (first, earlier["standings"])

        ann.play(4)
        shown = until(lambda: (seen := board(course))["run"]["id"] == second and seen)
        assert [row["games"] for row in shown["standings"]] == [2, 2, 2]
        course.call("PATCH", "/competitions/c", json={"settings": {"players": 5}})

        cut_short = course.start()
        ann.turns()

    with server_thread(tmp_path / "data", database_url) as course:
        assert board(course) == shown
        assert course.get(f"/runs/{first}", token=None) == earlier
        assert course.get("/games/1") == record
        runs = [(run["id"], run["status"]) for run in course.get("/competitions/c/runs", token=None)]
        assert runs == [(cut_short, "abandoned"), (second, "finished"), (first, "finished")]
        assert [run["id"] for run in course.get("/competitions/c/runs", before=cut_short, limit=1)] == [second]


def test_an_entrant_reads_only_its_own_seat(course):
    course.create(games=1, settings={"players": 3})
    ann, outsider = Steered(course, "ann"), course.entrant("bob")
    run = course.start()
    ann.play(1)
    course.ended(run)
    [game] = course.get(f"/runs/{run}/games", ann.token)
    path, seat = f"/games/{game['id']}", game["seat"]
    record, view = course.get(path), course.request("GET", path, ann.token)
    unnamed = {"agents": None, "scores": None}
    assert view.json() | unnamed == course.get(path, seat=seat) | unnamed
    assert view.json()["actions"] == [day[seat] for day in record["actions"]]
    for other in {0, 1, 2} - {seat}:
        budget = record["outcomes"]["days"][0]["seats"][other]["campaign"]["budget"]
        assert not any(secret in view.text for secret in (record["seed"], record["agent_seeds"][other]))
        assert budget in [each["campaign"]["budget"] for each in course.get(path, seat=other)["outcomes"]["days"]]
        assert course.request("GET", path, ann.token, params={"seat": other}).status_code == 403
    assert course.get(f"/runs/{run}/games", outsider) == []
    assert course.request("GET", path, outsider).status_code == 403
    assert course.request("GET", path, params={"seat": 3}).status_code == 404
