import pytest
from sqlalchemy import select, update

from agent_sdk import simulate
from server.store.models import Competition, Participant
from tests.support.servers import server_thread, until
from tests.support.uploads import create, enter, mark, needs_sandbox, rows, source

pytestmark = needs_sandbox


def agent_class(name):
    namespace = {"__name__": name}
    exec(source(name), namespace)
    return namespace["Mine"]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_gives_the_standings_of_simulate(tmp_path, database_url, workers):
    names = ["a", "b", "c", "d"]
    expected = simulate("adx-one-day", [*map(agent_class, names)], games=9, seed=5, settings={"players": 3})
    with server_thread(tmp_path / "data", database_url, workers=workers) as course:
        create(course, games=9)
        for name in names:
            enter(course, name, name=name)
        keyed = course.run(seed=5)
        with course.arena.database.write() as session:
            session.execute(update(Competition).values(secret_key=""))  # `simulate` has none
        run = course.run(seed=5)
    columns = ("name", "rank", "mean", "lead", "margin", "games", "faults", "too_close")
    assert [[row[key] for key in columns] for row in run["standings"]] == [
        [getattr(row, key) for key in columns] for row in expected.standings
    ]
    assert rows(keyed)["a"]["mean"] != rows(run)["a"]["mean"]


@pytest.mark.parametrize("workers", [1, 2])
def test_hanging_through_a_deal_forfeits_the_later_ones(tmp_path, database_url, workers):
    with server_thread(tmp_path / "data", database_url, workers=workers) as course:
        create(course, games=9)
        ann = enter(course, "ann", "if marked: time.sleep(60)")
        enter(course, "bo")
        mark(course, limits={"wall_seconds": 0.5})
        run = course.run()
        games = course.get(f"/runs/{run['id']}/games", ann)
        kinds = [course.get(f"/games/{game['id']}", ann)["faults"][0]["kind"] for game in games]
        assert kinds == ["timeout"] * 3 + ["forfeit"] * 6
        assert rows(run)["bo-bot"]["faults"] == 0
        with course.arena.database.read() as session:
            assert session.scalars(select(Participant.forfeits_from).order_by(Participant.position)).all() == [
                3,
                None,
                None,
            ]
        [failing] = course.get("/competitions/c/failing")["failing"]
        assert (failing["logins"], failing["forfeited"]) == (["ann"], True)


def test_cancelling_freezing_and_withdrawing(course):
    def shown():
        return course.get("/competitions/c/leaderboard", None)["run"]["id"]

    create(course, games=3)
    ann = enter(course, "ann")
    first = course.run()["id"]
    long = course.start(games=90_000, final=True)
    until(lambda: course.get(f"/runs/{long}")["played"])
    course.post("/competitions/c/cancel")
    cancelled = course.get(f"/runs/{long}")
    assert (cancelled["status"], cancelled["standings"], shown()) == ("cancelled", [], first)
    assert "no run going on" in course.request("POST", "/competitions/c/cancel").text
    assert "no finished run" in course.request("POST", f"/competitions/c/freeze?run={long}").text

    course.post("/competitions/c/freeze")
    course.call("PATCH", "/people/ann", json={"withdrawn": True})
    assert "withdrawn" in course.request("POST", "/competitions/c/submissions/1/revert", ann).text
    later = course.run()
    assert "ann-bot" not in rows(later)
    assert shown() == course.get("/competitions/c/gradebook")["run"] == first
    course.call("DELETE", "/competitions/c/freeze")
    assert shown() == later["id"]
    course.call("PATCH", "/people/ann", json={"withdrawn": False})
    assert "ann-bot" in rows(course.run())
    assert course.get(f"/runs/{long}") == cancelled


def test_reckless_bidders_are_listed_as_outliers(course):
    create(course, games=30)
    for login in ("ann", "bo", "cy"):
        enter(course, login)
    enter(course, "dee", "bid, limit = 60, 1e9")
    enter(course, "eve", "bid, limit = 50, 1e9")
    course.run()
    found = course.get("/competitions/c/failing")
    assert ["dee"] in [each["logins"] for each in found["outliers"]]
    assert {each["logins"][0] for each in found["outliers"]} <= {"dee", "eve"}
    assert found["failing"] == []
