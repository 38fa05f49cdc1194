"""A live agent's failure costs only its owner, and the run finishes."""

import math
from collections import Counter
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from agent_sdk import simulate
from agent_sdk.core.seeding import run_seed
from agent_sdk.referee.record import to_plain
from sample_agents import QualitySeeker, RandomBidder, Shading, Truthful
from server.store.models import Competition, Run
from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered, answer, faults_by_name, playing
from tests.support.servers import until

GAMES = 2


@pytest.fixture
def bad(course):
    """An agent to steer, at a table of three with a sound live agent and a bot. Its `.clock` is its own."""
    course.create(games=GAMES, settings={"players": 3})
    with playing(course.url, course.entrant("good"), Truthful) as good:
        clock, bad = time_agents_by_hand(course), Steered(course, "bad")
        bad.clock = clock
        yield bad
    good.outcome.result()


def start(course, **limits):
    course.call("PATCH", "/competitions/c", json={"limits": limits})
    return course.start()


def kinds(agent):
    return [fault["kind"] for fault in agent.faults()]


def stored_faults(course, run, token):
    games = course.get(f"/runs/{run}/games", token)
    return [fault for game in games for fault in course.get(f"/games/{game['id']}", token)["faults"]]


def test_a_late_answer_is_ignored_and_the_seat_has_timed_out(course, bad):
    run = start(course, turn_seconds=0.7)
    late = bad.turns()[0]

    def all_but_one(turn):
        return None if turn["id"] == late["id"] else answer(turn)

    bad.play(GAMES - 1, all_but_one)
    bad.clock.shift(2.5)  # two open turns and the grace come to 2.1 seconds
    bad.play(GAMES, all_but_one)
    assert "deadline has passed" in bad.exchange([answer(late)])["ignored"][0]["message"]
    assert faults_by_name(course.ended(run)) == {"bad": 1}
    assert kinds(bad) == ["timeout"]
    assert "0.7 seconds" in bad.faults()[0]["message"]


def test_of_two_answers_the_first_counts(course, bad):
    run = course.start()
    turn = bad.turns()[0]
    assert len(bad.exchange([answer(turn, 0.25), answer(turn, 0.75)])["ignored"]) == 1
    assert len(bad.exchange([answer(turn, -1)])["ignored"]) == 1
    bad.play(GAMES)
    assert faults_by_name(course.ended(run)) == {}
    views = [course.get(f"/games/{game['id']}", bad.token) for game in course.get(f"/runs/{run}/games", bad.token)]
    assert Counter(day["bid_entries"][0]["bid"] for view in views for day in view["actions"]) == {0.25: 1, 0.5: 3}


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def test_an_invalid_action_loses_its_turn_and_names_the_cause(course, bad):
    bids = [math.nan, math.inf, -1, 10**400, "\ud800\0", nested(400)]
    changes = [{"day": 7}, {"campaign_id": 999}, {"bid_entries": [None]}, {"day_limit": math.nan}]
    causes = ["is nan", "is inf", "is -1.0", "is inf", "the bid", "the bid"]
    causes += ["for day 7", "campaign 999", "holds None", "day limit is nan", "returned None", "returned 'x'"]
    run = course.start(games=len(causes))
    expected = {}

    def respond(turn):
        if turn["number"] == 2:
            return answer(turn)
        sound = answer(turn)["action"]
        actions = [*(answer(turn, bid)["action"] for bid in bids), *(sound | c for c in changes), None, "x"]
        case = expected.setdefault(turn["table"], len(expected))
        return {"turn": turn["id"], "action": actions[case]}

    bad.play(len(causes), respond)
    assert faults_by_name(course.ended(run)) == {"bad": len(causes)}
    for ending in bad.ended:
        [fault] = ending["faults"]
        assert (fault["kind"], fault["turn"]) == ("invalid", 1)
        assert causes[expected[ending["table"]]] in fault["message"]


def test_a_reported_fault_is_stored_short_and_printable(course, bad):
    run = course.start()
    fault = {"kind": "exception", "message": "\x1b[2J\0" + "x" * 9000, "where": "a.py:3", "traceback": "\0" * 9000}
    bad.play(GAMES, lambda turn: {"turn": turn["id"], "fault": fault})
    assert faults_by_name(course.ended(run)) == {"bad": GAMES}
    stored = stored_faults(course, run, bad.token)[0]
    assert stored["where"] == "a.py:3"
    assert len(stored["message"]) <= 500
    assert (stored["message"] + stored["traceback"]).isprintable()


def test_nobody_can_act_for_another(course):
    course.create(games=1, settings={"players": 2})
    ann, bob = Steered(course, "ann"), Steered(course, "bob")
    run = course.start()
    turn = ann.turns()[0]
    assert bob.turns()[0]["table"] != turn["table"]
    assert [each["turn"] for each in bob.exchange([answer(turn, -1)])["ignored"]] == [turn["id"]]
    stolen = {"connection": ann.connection, "answers": [answer(turn, -1)], "wait": 0}
    assert course.request("POST", "/competitions/c/turns", bob.token, json=stolen).status_code == 409
    assert course.request("DELETE", f"/competitions/c/connections/{ann.connection}", bob.token).status_code == 409
    assert ann.turns()[0]["id"] == turn["id"]
    with playing(course.url, bob.token, Truthful), playing(course.url, ann.token, Truthful):
        assert faults_by_name(course.ended(run)) == {}


def test_an_agent_that_polls_but_never_answers_times_out(course, bad):
    run = start(course, turn_seconds=0.5)
    until(lambda: len(bad.turns()) == GAMES)
    bad.clock.shift(1.75)  # past the deadlines, but short of the 2 seconds of silence that are a disconnect
    bad.play(GAMES, lambda turn: None)
    assert faults_by_name(course.ended(run)) == {"bad": GAMES}
    assert kinds(bad) == ["timeout"] * GAMES


def test_nobody_waits_for_an_agent_that_leaves(course, bad):
    run = start(course, turn_seconds=600)
    bad.turns()
    bad.leave()
    assert faults_by_name(course.ended(run)) == {"bad": GAMES}
    assert {fault["kind"] for fault in stored_faults(course, run, bad.token)} == {"disconnect"}
    assert "bad" not in [row["name"] for row in course.run()["standings"]]


def test_an_agent_that_vanishes_is_not_waited_for_at_every_table(course, bad):
    course.call("PATCH", "/competitions/c", json={"games": 60})  # more tables than are open at once
    run = start(course, turn_seconds=0.5)
    bad.turns()
    bad.clock.shift(2.25)  # few of the open turns are due by then
    assert faults_by_name(course.ended(run)) == {"bad": 60}
    last = course.get(f"/runs/{run}/games", bad.token)[-1]
    assert course.get(f"/games/{last['id']}", bad.token)["faults"][0]["kind"] == "disconnect"


def test_the_waiting_limit_forfeits_one_run_only(course, bad):
    run = start(course, turn_seconds=600, waiting_seconds=1.5)
    bad.turns()
    bad.clock.shift(2.75)  # the first second is free
    bad.play(GAMES, lambda turn: None)
    assert faults_by_name(course.ended(run)) == {"bad": GAMES}
    assert kinds(bad) == ["forfeit"] * GAMES
    assert "1.5 seconds in all" in bad.faults()[0]["message"]
    run = course.start()
    bad.play(2 * GAMES)
    assert faults_by_name(course.ended(run)) == {}


def test_a_replacement_takes_over_the_open_turns(course, bad):
    run = course.start()
    turn = bad.turns()[0]
    newer = Steered(course, "bad", token=bad.token)
    assert bad.send([answer(turn, -1)]).json()["error"]["code"] == "replaced"
    newer.play(GAMES)
    assert faults_by_name(course.ended(run)) == {}


def test_equal_names_stay_apart_and_spare_bots_even_the_counts(course):
    course.create(games=5, settings={"players": 3})
    tokens = [course.entrant(f"s{number}") for number in range(4)]
    with ExitStack() as stack:
        for token in tokens:
            stack.enter_context(playing(course.url, token, Truthful, name="truthful"))
        run = course.run()
    assert faults_by_name(run) == {}
    assert {row["id"] for row in run["standings"]} == {course.get("/me", token)["id"] for token in tokens}
    assert [(row["name"], row["bot"], row["games"]) for row in run["standings"]] == [("truthful", False, 5)] * 4
    assert run["played"] == run["total"] == 7  # 20 seats for entrants and 1 spare
    for token in tokens:
        games = course.get(f"/runs/{run['id']}/games", token)
        [row] = [row for row in run["standings"] if row["id"] == course.get("/me", token)["id"]]
        assert len(games) == 5
        assert row["mean"] == pytest.approx(sum(game["scores"][game["seat"]] for game in games) / 5)


def test_the_same_seed_gives_the_same_games_in_process_and_over_http(course):
    live = [RandomBidder, QualitySeeker, Shading]
    course.create(games=8, settings={"players": 4})
    with course.arena.database.write() as session:
        session.scalars(select(Competition)).one().secret_key = ""  # as `simulate` has none
    with ExitStack() as stack:
        for agent in live:
            stack.enter_context(playing(course.url, course.entrant(agent.name), agent, agent.name))
        run = course.run(seed=7)
    field = [*live, RandomBidder]  # the first house bot fills the table
    local = simulate("adx-two-day", field, games=8, seed=7, dealing="independent", settings={"players": 4})
    stored = [course.get(f"/games/{game['id']}") for game in course.get(f"/runs/{run['id']}/games")]
    assert stored == [to_plain(record) for record in local.records]
    columns = [(row["name"], row["mean"], row["lead"], row["margin"]) for row in run["standings"]]
    assert columns == [(row.name, row.mean, row.lead, row.margin) for row in local.standings]


def test_a_chosen_seed_is_mixed_with_each_competitions_key(course):
    for name in ("c", "d"):
        course.create(name, games=1)
        course.start(name, seed=7)
    with course.arena.database.read() as session:
        assert len({run_seed(7), *session.scalars(select(Run.seed))}) == 3
