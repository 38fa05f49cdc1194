"""A file's own modules, on a laptop and in the sandbox. Prisoner's dilemma, 20 rounds, against a cooperator."""

import json
import subprocess
import sys

import pytest

from server.sandbox.archive import gather, pack
from tests.support.servers import arena
from tests.support.uploads import needs_sandbox

GAME = ["--game", "prisoners-dilemma", "--set", "rounds=20", "--seed", "1", "--json"]
HEAD = "import pickle\nfrom agent_sdk import MatrixAgent\nclass Mine(MatrixAgent):\n"
POLICY = "class Policy:\n    def move(self): return {}\n"
IMPORTS = HEAD + "    def get_action(self):\n        import {0}\n        return {0}.Policy().move()\n"
UNPICKLES = HEAD + "    def get_action(self):\n        return pickle.load(open('p', 'rb')).move()\n"
SAVES = "if __name__ == '__main__': pickle.dump(Policy(), open('p', 'wb'))\n"
REMEMBERS = HEAD + "    seen = []\n    def get_action(self):\n        self.seen.append(1)\n"
REMEMBERS += "        return int(len(self.seen) > 20)\n"
NAMED = HEAD + "    def __init__(self): self.name = 'chosen'\n    def get_action(self): return INNER.get_action()\n"
NAMED += "from sample_agents import Constant\nINNER = Constant(1)\n"

# Each folder's files, and its score: 3 for cooperating, 5 for defecting.
FOLDERS = {
    "old": ({"agent.py": IMPORTS.format("policy"), "policy.py": POLICY.format(0)}, 3),
    "new": ({"agent.py": IMPORTS.format("policy"), "policy.py": POLICY.format(1)}, 5),
    "pickled": ({"agent.py": UNPICKLES, "policy.py": POLICY.format(0), "p": "cpolicy\nPolicy\n)R."}, 3),
    "from-main": ({"agent.py": UNPICKLES + POLICY.format(1) + SAVES}, 5),
    "own-server": ({"agent.py": IMPORTS.format("server"), "server.py": POLICY.format(1)}, 5),
    "remembers": ({"agent.py": REMEMBERS}, 3),
    "named": ({"agent.py": NAMED}, 5),
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    for name, (files, _) in FOLDERS.items():
        (work / name).mkdir()
        for file, text in files.items():
            (work / name / file).write_text(text)
    subprocess.run([sys.executable, "agent.py"], cwd=work / "from-main", check=True)
    (work / "random.py").write_text("raise SystemExit('not the library')")
    return work


def test_compare_keeps_two_folders_apart(work):
    assert json.loads(arena("compare", "old", "new", "--against", "constant", *GAME, cwd=work).stdout)["means"] == [
        3,
        5,
    ]


@pytest.mark.parametrize("workers", [1, 2])
def test_simulate_starts_every_game_afresh(work, workers):
    result = arena("simulate", "constant", *FOLDERS, "--workers", workers, "--games", 2, *GAME, cwd=work)
    assert result.returncode == 0, result.stderr
    against = json.loads(result.stdout)["against"]
    assert [row[0] for row in against["scores"][1:]] == [score for _, score in FOLDERS.values()]
    assert against["agents"][-1] == "chosen"
    assert not list(work.rglob("__pycache__"))


def test_keep_state(work):
    line = ["simulate", "remembers", "constant", "--keep-state", "--games", 2, *GAME]
    assert json.loads(arena(*line, cwd=work).stdout)["standings"][0]["mean"] == (3 + 5 + 5 + 5) / 4
    assert "needs one worker" in arena(*line, "--workers", 2, cwd=work).stderr


def test_agents_of_one_file_keep_one_state(work):
    line = ["simulate", "remembers", "remembers/agent.py:Mine", "--keep-state", "--games", 1, *GAME]
    # They fill one list, so both defect from round 11 of the first of their two games.
    assert [row["mean"] for row in json.loads(arena(*line, cwd=work).stdout)["standings"]] == [(2 + 1) / 2] * 2


def test_a_zip_plays_as_its_folder_does(work):
    (work / "mine.zip").write_bytes(pack(gather(work / "from-main")))
    result = arena("simulate", "mine.zip", "constant", "--games", 1, *GAME, cwd=work)
    assert json.loads(result.stdout)["standings"][0]["mean"] == 5


def test_a_sweep_of_lists_leaves_an_opponent_from_the_same_file_alone(work):
    plays = "    def get_action(self): return Mine.plan.pop() if Mine.plan else 'cooperate'\n"
    (work / "planned.py").write_text(HEAD + "    plan = []\n" + plays)
    line = ["sweep", "planned.py", "--against", "planned.py", "--workers", 1, "--games", 2, *GAME, "--param"]
    result = arena(*line, 'plan=["defect","defect"],["defect"],[],["cooperate"]', cwd=work)
    means = {tuple(row["params"]["plan"]): row["mean"] for row in json.loads(result.stdout)["standings"]}
    assert means == pytest.approx({("defect", "defect"): 3.2, ("defect",): 3.1, (): 3, ("cooperate",): 3})
    assert "identical play in every game: plan=[]; plan=['cooperate']." in result.stderr
    assert "can't read the value" in arena(*line, 'plan=["defect",["defect"]', cwd=work).stderr


@needs_sandbox
def test_a_syntax_error_is_all_of_its_traceback(course):
    course.create("c", "prisoners-dilemma", entry="upload")
    content = pack({"agent.py": b"def (\n"})
    fault = course.call("POST", "/competitions/c/submissions", course.entrant("ann"), content=content)["fault"]
    assert fault["traceback"].startswith('  File "agent.py", line 1')


def test_what_cannot_work_is_explained(work):
    (work / "hidden.py").write_text("from random import mine\n")
    (work / "lost.py").write_text("import pickle\npickle.loads(b'c__main__\\nModel\\n)R.')\n")
    result = arena("simulate", "hidden.py", "lost.py", *GAME, cwd=work)
    assert "random.py has the name of one of Python's own modules" in result.stderr
    assert "lost.py:2: AttributeError: Can't get attribute 'Model'" in result.stderr
    assert "Move the class into a helper" in result.stderr


@needs_sandbox
def test_the_server_gives_the_same_scores(work, course):
    course.create("c", "prisoners-dilemma", entry="upload", settings={"rounds": 20})
    for name in FOLDERS:
        sent = course.call(
            "POST", "/competitions/c/submissions", course.entrant(name), content=pack(gather(work / name))
        )
        assert sent["verdict"] == "accepted", sent
    assert sent["name"] == "chosen"
    course.run()
    # Three cooperate and four defect. Each meets the other six.
    means = {row["login"]: row["mean"] for row in course.get("/competitions/c/gradebook")["entrants"]}
    assert means == {name: {3: 2 * 3 / 6, 5: (3 * 5 + 3 * 1) / 6}[score] for name, (_, score) in FOLDERS.items()}
