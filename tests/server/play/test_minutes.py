"""Runs by the clock, drawn opponents, and what staff are told of a run's size."""

import pytest
from sqlalchemy import func, select, update

from agent_sdk.tournament.dealing import Plan
from server.play.recorder import RunRecorder
from server.schedule.budget import Budget
from server.store.models import PackedDeal, Run, StoredGame, now
from server.wire.runs import Estimate
from tests.support.servers import until
from tests.support.uploads import create, enter, mark, needs_sandbox, rows, send


@pytest.fixture
def a_second_a_game(monkeypatch):
    """The clock of a run, made exact."""
    add = RunRecorder.add

    class Stopwatch:
        def __init__(self, used):
            self.seconds = used
            Stopwatch.newest = self

    def add_and_tick(recorder, played):
        Stopwatch.newest.seconds += 1
        add(recorder, played)

    monkeypatch.setattr("server.play.recorder.Stopwatch", Stopwatch)
    monkeypatch.setattr(RunRecorder, "add", add_and_tick)


@pytest.mark.parametrize(
    ("plan", "deal", "each"),
    [
        (Plan(7, 3, 1, "duplicate", "s"), 7, 3),
        (Plan(7, 3, 1, "independent", "s"), 7, 3),
        (Plan(7, 2, 1, "duplicate", "s", "round-robin"), 42, 1),
        (Plan(7, 2, 1, "independent", "s", "round-robin", 2), 14, 1),
    ],
)
def test_a_run_can_stop_after_any_deal(plan, deal, each):
    minute = Budget(plan, 1)
    assert (minute.deal, minute.plan_of(3).games) == (deal, 3 * each)
    assert list(minute.plan_of(5))[: 3 * deal] == list(minute.plan_of(3))
    assert [minute.deals(deal, seconds) for seconds in (0, 11, 100)] == [2, 5, 2]


@needs_sandbox
def test_a_timed_run_is_packed_repeated_and_pruned(course, a_second_a_game, monkeypatch):
    monkeypatch.setattr("server.store.scores.WHOLE_GAMES_EACH", 3)
    create(course, games=None, minutes=1.03)  # 61 seconds hold 20 deals of three games
    ann = enter(course, "ann", "assert not marked or self.rng.random() < 0.7")
    mark(course)
    timed = course.run(seed=1)
    assert [timed[key] for key in ("games", "played", "total", "minutes")] == [60, 60, 60, 1.03]
    agent = f"/competitions/c/agents/{rows(timed)['ann-bot']['id']}"
    scores = course.get(agent)["scores"]
    again = course.run(seed=1, games=60)
    assert (again["standings"], again["minutes"], course.get(agent)["scores"]) == (timed["standings"], None, scores)

    kept, every = (course.get(f"/runs/{run['id']}/games") for run in (timed, again))
    worst = {
        game["number"]
        for position in range(3)
        for game in sorted(_seen_by(course, again["id"], position)[3:], key=lambda game: game["score"])[:3]
    }
    faulted = {game["number"] for game in kept if any(game["faults"])}
    assert {0, 1, 2} | worst <= {game["number"] for game in kept} <= {0, 1, 2} | worst | faulted
    assert len(faulted) >= 5
    assert len(kept) <= 3 + 9 + 5 < len(every)
    view = course.get(f"/games/{kept[-1]['id']}", ann)
    assert view["scores"][view["seat"]] == every[kept[-1]["number"]]["scores"][view["seat"]]

    assert course.post("/prune", {"older_than_days": 0}) == {"runs": 2, "games": 120}
    with course.arena.database.read() as session:
        assert session.scalar(select(func.count()).select_from(PackedDeal)) == 0


def _seen_by(course, run_id, position):
    with course.arena.database.read() as session:
        games = session.scalars(select(StoredGame).where(StoredGame.run_id == run_id).order_by(StoredGame.number))
        return [{"number": g.number, "score": s[1]} for g in games for s in g.seats if s[0] == position]


@needs_sandbox
def test_a_resumed_run_counts_the_time_that_it_used(course, a_second_a_game, monkeypatch):
    monkeypatch.setattr("server.store.scores.WHOLE_GAMES_EACH", 3)
    create(course)
    enter(course, "ann")
    run = course.start(seed=1, minutes=1000)

    def die_between_deals():
        """As if its server had died with the time all but used."""
        dead = update(Run).values(lease="gone", lease_until=now(), seconds=59_999)
        with course.arena.database.write() as session:
            return session.scalar(dead.where(Run.played > 9, Run.played % 3 == 0).returning(Run.played))

    played = until(die_between_deals)
    resumed = course.ended(run)
    assert (resumed["status"], resumed["played"]) == ("finished", played)
    assert course.run(seed=1, games=resumed["games"])["standings"] == resumed["standings"]


def test_a_live_round_robin_plays_whole_passes(course, a_second_a_game):
    course.create(game="rps", minutes=2.05, settings={"rounds": 2})  # 123 seconds hold 61 passes of two games
    timed = course.run(seed=3)
    assert (timed["games"], timed["played"]) == (61, 122)
    assert course.run(seed=3, games=61)["standings"] == timed["standings"]
    assert course.run(minutes=0.001)["games"] == 2


def test_games_and_minutes_replace_each_other(course):
    def change(**fields):
        changed = course.call("PATCH", "/competitions/c", json=fields)
        return changed["games"], changed["minutes"]

    course.create(games=30)
    assert [change(minutes=0.5), change(closed=False), change(minutes=None)] == [(30, 0.5), (30, 0.5), (30, None)]
    assert [change(minutes=2), change(games=7)] == [(30, 2), (7, None)]
    for body, cause in [
        ({"games": 5, "minutes": 1}, "not both"),
        ({"minutes": 0}, "minutes"),
        ({"opponents": 3}, "round robin"),
    ]:
        assert cause in course.request("PATCH", "/competitions/c", json=body).json()["error"]["message"]
        assert cause in course.request("POST", "/competitions/c/runs", json=body).json()["error"]["message"]


def test_staff_are_told_the_size_of_a_run(course, a_second_a_game):
    def told(**request):
        return Estimate(**course.post("/competitions/c/estimate", request))

    for number in range(12):
        course.entrant(f"student{number}")
    course.create(game="rps", opponents=4, settings={"rounds": 2})
    assert (told().games, told(opponents=None).games, told(games=10, without=["student0"]).games) == (48, 132, 440)
    assert (told().seconds, told(minutes=10).games) == (None, 96)
    course.run()
    assert told(games=10).sentence().startswith("A run of 12 entrants plays 480 games. It takes about 8 minutes and ")
    assert told(minutes=10).games == 576  # 600 seconds hold 12 passes


@needs_sandbox
def test_each_entrant_meets_its_opponents_in_both_roles(course):
    course.create(game="rps", entry="upload", opponents=2, settings={"rounds": 2})
    code = "from agent_sdk import MatrixAgent\nclass Mine(MatrixAgent):\n    def get_action(self): return 0\n"
    for number in range(5):
        answer = send(course, course.entrant(f"student{number}"), code).json()
        assert answer["verdict"] == "accepted", answer
    run = course.run()
    assert (run["opponents"], run["played"], {row["games"] for row in run["standings"]}) == (2, 10, {4})
