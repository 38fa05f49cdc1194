"""Children that are kept from one game of a batch to the next."""

import random
from dataclasses import replace

import psutil
import pytest

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.dealing import Fixture
from server.sandbox.worker import batch
from server.sandbox.worker.batch import play_on
from tests.server.sandbox.jobs import agent, job_for, over
from tests.support.servers import until

# `sys` isn't among the agent's files, so what it puts there lasts as long as its process.
COUNTING = "sys.games = getattr(sys, 'games', 0) + 1; print(sys.games, end='')\n"

BIDDER = """
import random, sys
import numpy as np
sys.path.append(__file__.removesuffix("/bot/main.py"))
from agent_sdk import *
import beside
from parts import above
drawn, turns = random.random(), []
class Mine(TwoDaysTwoCampaignsAgent):
    def get_bid_bundle(self, day):
        c = self.get_second_campaign() or self.get_first_campaign()
        for seen in (turns, beside.seen, above.seen):
            seen.append(day)
        bid = (drawn + self.rng.random() + np.random.random()) * len(turns + beside.seen + above.seen) / 8
        return TwoDaysBidBundle(day, c.id, c.budget, [SimpleBidEntry(c.market_segment, bid, c.budget)])
"""


@pytest.fixture(autouse=True)
def whole_batches(monkeypatch):
    monkeypatch.setattr(batch, "BATCH_SECONDS", 600)


def told(launcher, body, deals="abc", **limits):
    """For each game: the kind of the agent's fault, and how many games it and its opponent had in their processes."""
    job = over(job_for([agent(COUNTING + body), agent(COUNTING)], **limits), deals)
    games = []
    for number, outcome in enumerate(play_on(launcher, job)):
        (fault, own), (harm, other) = (outcome.played.feedback[(number + at) % 2] for at in (0, 1))
        assert harm is None
        games.append((fault and fault.kind, own + other))
    return games


def test_a_batch_gives_the_records_of_a_new_process_for_each_game(launcher):
    files = {"bot/main.py": BIDDER.encode(), "bot/beside.py": b"seen = []", "parts/above.py": b"seen = []"}
    job = job_for([""] * 3, named_game("adx-two-day", {"players": 3}), files)
    job.batch[0].seats[:] = [seat._replace(main="bot/main.py") for seat in job.batch[0].seats]
    job = over(job, "abcd")
    kept = [each.played for each in play_on(launcher, job)]
    fresh = [play_on(launcher, replace(job, batch=[each]))[0].played for each in job.batch]
    assert [(each.record, each.feedback) for each in kept] == [(each.record, {}) for each in fresh]
    assert len({seat.score for each in kept for seat in each.seats}) > 6


def test_children_last_for_the_batch_and_no_longer(launcher):
    for _ in range(2):
        assert told(launcher, "") == [(None, "11"), (None, "22"), (None, "33")]
    helper = psutil.Process(launcher.helper(()).process.pid)
    until(lambda: all(child.status() == psutil.STATUS_ZOMBIE for child in helper.children()))


def test_no_child_sees_a_deal_twice(launcher):
    assert [counts for _, counts in told(launcher, "", "abab")] == ["11", "22", "11", "22"]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("1 / 0", "exception"),
        ("return 7", "invalid"),
        ("threading.Timer(60, int).start()", None),
        ("sys.kept = b'x' * 40 * 2**20", None),
    ],
)
def test_a_child_that_faults_leaves_a_thread_or_grows_is_replaced(launcher, body, kind):
    assert told(launcher, body) == [(kind, "11"), (kind, "12"), (kind, "13")]


@pytest.mark.parametrize("mistake", ["while True: pass", "bytes(2**31)", "1 / 0", "os._exit(1)"])
def test_a_fault_that_only_a_kept_child_makes_doesnt_count(launcher, mistake):
    games = told(launcher, f"if sys.games > 1:\n    {mistake}", cpu_seconds=0.2)
    assert games == [(None, "11"), (None, "11"), (None, "12")]  # the opponent had seen the second deal too


def test_a_fault_that_a_fresh_child_makes_too_counts(launcher):
    seed = Fixture(1, "b", (1, 0), "run").agent_seeds()[1]
    body = f"if self.rng.random() == {random.Random(int(seed, 16)).random()}:\n    while True: pass"
    assert told(launcher, body, cpu_seconds=0.2) == [(None, "11"), ("timeout", "11"), (None, "12")]


def test_the_limits_are_for_each_game(launcher):
    body = "began = time.process_time()\nwhile time.process_time() < began + 0.3: pass"
    assert told(launcher, body, "abcdefgh", cpu_seconds=0.9)[-1] == (None, "88")


def test_a_child_that_came_near_its_limit_is_not_kept(launcher):
    """What it did once, such as importing a library, would be free in the next game."""
    body = "import time\nend = time.process_time() + 0.35 * (sys.games == 1)\nwhile time.process_time() < end: pass"
    assert told(launcher, body, "ab", cpu_seconds=0.6) == [(None, "11"), (None, "12")]


def test_a_batch_ends_early_to_give_way_and_when_it_has_cost_enough(launcher, monkeypatch):
    job = over(job_for([agent("time.sleep(0.2)"), agent()]), "abc")
    assert len(play_on(launcher, job, must_give_way=lambda: True)) == 1
    monkeypatch.setattr(batch, "BATCH_SECONDS", 0.1)
    (outcome,) = play_on(launcher, job)
    assert outcome.cost > outcome.seat_costs[0] > 0.1  # sleeping holds a worker too
