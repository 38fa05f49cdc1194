import io

import numpy as np
import pytest

from agent_sdk.games.registry import named_game
from agent_sdk.referee.turns import play_local
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.launcher import Launcher
from tests.server.sandbox.jobs import agent, job_for, play

WORK = {
    "helper modules": "from tools.sums import ANSWER; print(ANSWER)",
    "json by a relative path": "import json; print(json.load(open('data/answer.json')))",
    "a path from __file__": "print(open(os.path.dirname(__file__) + '/data/answer.json').read())",
    "np.load": "import numpy; print(numpy.load('weights.npy').sum())",
    "a mapped array": "import numpy; print(numpy.load('weights.npy', mmap_mode='r').sum())",
    "linalg": "import numpy; print(round(numpy.linalg.solve(numpy.eye(200) / 42, numpy.ones(200))[0]))",
    "stdlib": "import csv, decimal, gzip, hashlib, logging, pickle, secrets, statistics, uuid; uuid.uuid4(); print(42)",
    "sample agents": "import sample_agents.matrix.learners; print(42)",
    "threads": "from concurrent.futures import ThreadPoolExecutor as P; print(sum(P(4).map(abs, [-20, 22])))",
}
SCIPY = "from scipy.linalg import det; print(round(det([[6, 0], [0, 7]])))"

BIDDER = """\
from agent_sdk import *
class Mine(TwoDaysTwoCampaignsAgent):
    def get_bid_bundle(self, day):
        c = self.get_second_campaign() or self.get_first_campaign()
        entry = SimpleBidEntry(c.market_segment, self.rng.random() * self.get_quality_score(), c.budget)
        return TwoDaysBidBundle(day, c.id, c.budget, [entry])
"""
MIXER = agent("return self.history[-1].opponent_action if self.history and self.rng.random() < 0.5 else self.pick()")
MIXER += "    def pick(self): return self.rng.randrange(3)\n"


@pytest.mark.parametrize("work", WORK)
def test_ordinary_work_is_allowed(launcher, work):
    weights = io.BytesIO()
    np.save(weights, [40, 2])
    files = {"tools/sums.py": b"ANSWER = 42", "data/answer.json": b"42", "weights.npy": weights.getvalue()}
    assert play(launcher, WORK[work], files) == (None, "42\n")


def test_scipy_works_and_starts_no_thread_for_each_core(launcher, unsafe_launcher):
    assert play(launcher, SCIPY) == (None, "42\n")
    count = "import scipy.linalg; print(len(os.listdir('/proc/self/task')))"
    assert play(unsafe_launcher, count) == (None, "1\n")


def test_a_preloaded_module_is_there_before_the_agent(launcher):
    body = f"print('scipy.linalg' in sys.modules); {SCIPY}"
    with Launcher(SandboxOptions(preload=("scipy.linalg",))) as preloaded:
        assert play(preloaded, body) == (None, "True\n42\n")
    assert play(launcher, "print('scipy.linalg' in sys.modules)") == (None, "False\n")


def test_an_agent_remembers_nothing_of_its_last_game(launcher):
    body = "sys.turns = getattr(sys, 'turns', 0) + 1; print(sys.turns)"
    assert [play(launcher, body, rounds=2) for _ in range(2)] == [(None, "1\n2\n")] * 2


def test_the_global_generators_are_seeded_for_each_seat(launcher):
    job = job_for([agent("import random, numpy; print(random.random(), numpy.random.random())")] * 2)
    first, second = (play_on(launcher, job)[0].played.feedback for _ in range(2))
    assert first == second
    assert len({number for _, output in first.values() for number in output.split()}) == 4


@pytest.mark.parametrize(("name", "source"), [("adx-two-day", BIDDER), ("rps", MIXER)], ids=["adx", "matrix"])
def test_scores_are_the_same_as_in_process(launcher, name, source):
    game, module = named_game(name), {}
    exec(source, module)
    job = job_for([source] * game.players, game)
    record = play_local(
        game,
        job.batch[0].fixture.seed,
        job.batch[0].fixture.agent_seeds(),
        [module["Mine"]] * game.players,
        job.batch[0].names,
    )
    assert not record.faults
    assert any(record.scores)
    assert [seat.score for seat in play_on(launcher, job)[0].played.seats] == record.scores
