"""The overall table, on a prisoner's dilemma of three entrants in which every score can be worked by hand."""

import pytest

from server.results import overall
from tests.support.uploads import needs_sandbox, send

AGENT = "from agent_sdk import *\nclass A(MatrixAgent):\n  name = {!r}\n  def get_action(self): return {}\n"


def board(course):
    return course.get("/competitions/c/leaderboard")


def pooled(course, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in board(course)["overall"]}


@needs_sandbox
def test_it_follows_versions_settings_and_freezing_and_outlasts_prune(course, monkeypatch):
    monkeypatch.setattr(overall, "POOLED_RUNS", 3)
    course.create("c", "prisoners-dilemma", entry="upload", games=2, settings={"rounds": 1})
    tokens = {name: course.entrant(name) for name in ("ann", "bo", "cy")}
    for name, move in (("ann", 0), ("bo", 0), ("cy", 1)):
        send(course, tokens[name], AGENT.format(name, move))
    assert board(course)["overall"] == []
    for _ in range(4):
        course.run()
    # A cooperator earns 3 and 0, and the defector 5 and 5. A run is 8 games each.
    before = {"cy": (1, 3.5, 24, False), "ann": (2, 0, 24, False), "bo": (2, 0, 24, False)}
    assert pooled(course, "rank", "lead", "games", "new") == before
    assert [row["games"] for row in board(course)["standings"]] == [8] * 3

    send(course, tokens["bo"], AGENT.format("bo", 1))
    assert pooled(course, "rank", "lead", "games", "new") == before  # it hasn't played yet
    course.run()  # now ann earns 0, and each defector 3
    assert pooled(course, "games", "new") == {"cy": (24, False), "ann": (24, False), "bo": (8, True)}
    assert pooled(course, "lead") == {"cy": (pytest.approx(7 / 3),), "bo": (0,), "ann": (pytest.approx(-1),)}

    key, shown = course.get("/me", tokens["cy"])["id"], board(course)
    course.post("/prune", {"older_than_days": 0})
    overall._remembered.clear()
    assert board(course) == shown
    history = course.get(f"/competitions/c/agents/{key}")["history"]
    assert [point["lead"] for point in history] == pytest.approx([3.5] * 4 + [7 / 3])

    course.post("/competitions/c/submissions/1/revert", token=tokens["bo"])
    assert pooled(course, "games")["bo"] == (16,)
    course.call("PATCH", "/people/ann", json={"withdrawn": True})
    assert pooled(course, "games").keys() == {"bo", "cy"}
    course.call("PATCH", "/competitions/c", json={"settings": {"rounds": 2}})
    assert board(course)["overall"] == []
    course.run(final=True)
    assert board(course)["overall"] is None


def test_a_move_counts_only_if_the_ranges_part():
    assert overall.moved((2, 1, 4), (9, 5, 12)) == 7
    assert overall.moved((9, 5, 12), (2, 1, 4)) == -7
    assert overall.moved((2, 1, 5), (9, 5, 12)) == overall.moved((2, 1, 4), None) == 0


def test_runs_from_before_a_setting_existed_still_count():
    old = {"kind": "adx-two-day", "settings": {"players": 10}}
    assert overall.same_settings(old, old | {"settings": {"players": 10, "reserve": 0.0}})
    assert not overall.same_settings(old, old | {"settings": {"players": 10, "reserve": 0.5}})


@needs_sandbox
def test_a_seed_that_is_played_again_counts_once(course):
    course.create("c", "prisoners-dilemma", entry="upload", settings={"rounds": 1})
    for name in ("ann", "bo"):
        send(course, course.entrant(name), AGENT.format(name, 0))
    for seed in (1, 2, 1):
        course.run(seed=seed)
    assert pooled(course, "runs", "games") == {"ann": (2, 4), "bo": (2, 4)}
