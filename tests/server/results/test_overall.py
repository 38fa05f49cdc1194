"""The overall table and its extra deals, on a prisoner's dilemma in which every score can be worked by hand."""

import pytest
from sqlalchemy import func, select

from server.results import overall, pooling
from server.sandbox.archive import pack
from server.store.models import OverallTable, StoredGame
from tests.support.clocks import YEARLY
from tests.support.servers import server_thread, until
from tests.support.uploads import needs_sandbox, send

AGENT = "from agent_sdk import *\nclass A(MatrixAgent):\n  name = {!r}\n  def get_action(self): return {}\n"
SAW_DEFECTION = "any(each.opponent_action for each in self.history{})"
COIN = "int(self.rng.random() < 0.5)"
FOUR = {
    "defect": 1,
    "coop": 0,
    "tft": f"int({SAW_DEFECTION.format('[-1:]')})",
    "grim": f"int({SAW_DEFECTION.format('')})",
}


def board(course):
    return course.get("/competitions/c/leaderboard")


def pooled(course, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in board(course)["overall"]}


def fill(course, moves, rounds=1, **fields):
    course.create("c", "prisoners-dilemma", entry="upload", settings={"rounds": rounds}, **fields)
    tokens = {name: course.entrant(name) for name in moves}
    for name, move in moves.items():
        assert send(course, tokens[name], AGENT.format(name, move)).json()["playing"]
    return tokens


def extra_deals_end(course):
    def ended():
        with course.arena.database.read() as session:
            table = session.scalars(select(OverallTable)).one()
            return table.extra_seconds >= 60 * course.get("/competitions/c")["extra_minutes"] - 1e-6

    until(ended)
    return board(course)


@needs_sandbox
def test_it_pools_only_games_among_todays_agents(course):
    tokens = fill(course, {"ann": 0, "bo": 0, "cy": 1})
    assert board(course)["overall"] == []
    course.run(), course.run(seed=1)
    send(course, tokens["bo"], AGENT.format("bo", 0))  # the same code again
    course.run(), course.run(seed=1)  # and the same luck again
    # A cooperator earns 3 and 0, and the defector 5 and 5. A run is 4 games each.
    before = {"cy": (1, 5, 3.5, 12, 3, False), "ann": (2, 1.5, 0, 12, 3, False), "bo": (2, 1.5, 0, 12, 3, False)}
    columns = ("rank", "mean", "lead", "games", "runs", "new")
    assert pooled(course, *columns) == before

    send(course, tokens["bo"], AGENT.format("bo", 1))
    course.post("/prune", {"older_than_days": 0})
    assert pooled(course, *columns) == before  # it hasn't played yet
    course.run()  # now ann earns 0, and each defector 3
    after = {"bo": (1, 3, 0, 4, 1, True), "cy": (1, 3, 0, 4, 1, False), "ann": (3, 0, -3, 4, 1, False)}
    assert pooled(course, *columns) == after

    for change in ({"settings": {"rounds": 2}}, {"limits": {"cpu_seconds": 2}}):
        course.call("PATCH", "/competitions/c", json=change)
        course.run()
        assert board(course)["overall_runs"] == 1
    course.run(final=True, games=1)
    assert board(course)["overall"] is None


@needs_sandbox
def test_one_pass_gives_no_margin_and_two_give_what_is_certain(course):
    fill(course, FOUR, rounds=10)
    assert {(row["margin"], row["rank_low"], row["rank_high"]) for row in course.run()["standings"]} == {(None, 1, 4)}
    course.run()
    expected = {"defect": (2.6, 0, 1, 1), "tft": (2.3, 0, 2, 3), "grim": (2.3, 0, 2, 3), "coop": (2.0, 0, 4, 4)}
    found = pooled(course, "mean", "margin", "rank_low", "rank_high")
    assert found == {name: pytest.approx(row) for name, row in expected.items()}


@needs_sandbox
def test_status_takes_the_verdict_on_a_baseline_from_the_table_with_more_games(course):
    ann = fill(course, {"ann": 0})["ann"]
    course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": AGENT.format("bar", 1).encode()}))
    for source, margin, verdict in (("run", None, "too few games to tell"), ("overall", 0, "loses")):
        course.run()
        status = course.get("/competitions/c/status", ann)
        assert status["baselines"] == [{"baseline": "bar", "difference": -5, "margin": margin, "verdict": verdict}]
        assert (status["baselines_from"], status["standing"]["too_close"]) == (source, True)
    assert course.get("/competitions/c/gradebook")["entrants"][0]["bar_verdict"] == "too few games to tell"


def test_a_move_counts_only_if_the_ranges_part():
    assert overall.moved((2, 1, 4), (9, 5, 12)) == 7
    assert overall.moved((9, 5, 12), (2, 1, 4)) == -7
    assert overall.moved((2, 1, 5), (9, 5, 12)) == overall.moved((2, 1, 4), None) == 0


def test_extra_deals_come_with_a_schedule(course):
    assert course.create("live", schedule="0 * * * *")["extra_minutes"] == 0
    assert "only for upload" in course.request("PATCH", "/competitions/live", json={"extra_minutes": 1}).text


@needs_sandbox
def test_extra_deals_stop_once_the_scores_hold_no_chance_and_are_no_run(course):
    fill(course, {"ann": 0, "bo": 1}, schedule=YEARLY)
    assert course.get("/competitions/c")["extra_minutes"] == 15
    run = course.run()
    shown = extra_deals_end(course)
    assert [(row["rank_low"], row["rank_high"]) for row in shown["overall"]] == [(1, 1), (2, 2)]
    assert shown["overall"][0]["games"] == 2 + shown["overall_extra_games"] > 2
    assert (shown["standings"], len(course.get("/competitions/c/runs"))) == (run["standings"], 1)
    with course.arena.database.read() as session:
        assert session.scalar(select(func.count(StoredGame.id))) == 2
    course.run()
    assert extra_deals_end(course)["overall_extra_games"] == shown["overall_extra_games"]


@needs_sandbox
def test_extra_deals_go_on_after_a_restart_until_there_are_enough_or_time_is_up(tmp_path, database_url, monkeypatch):
    with server_thread(tmp_path / "data", database_url) as course:
        tokens = fill(course, {"ann": COIN, "bo": COIN}, extra_minutes=10)
        course.run()
        first = until(lambda: board(course)["overall_extra_games"])
    monkeypatch.setattr(pooling, "ENOUGH_GAMES", first + 10)
    with server_thread(tmp_path / "data", database_url) as course:
        assert extra_deals_end(course)["overall_extra_games"] >= first + 8

        monkeypatch.setattr(pooling, "ENOUGH_GAMES", 10**9)
        send(course, tokens["ann"], AGENT.format("ann", f"0 + {COIN}"))
        course.call("PATCH", "/competitions/c", json={"extra_minutes": 0.02})
        course.run()
        games = extra_deals_end(course)["overall_extra_games"]
        course.arena.extra_deals.checks.once()
        course.arena.extra_deals.join()  # any dealer that this look began
        assert board(course)["overall_extra_games"] == games
