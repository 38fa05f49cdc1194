"""An outside game plays the same at every kind of seat."""

import json
import subprocess
import zlib
from contextlib import ExitStack

import pytest

from agent_sdk.games.registry import open_game
from server.sandbox.errors import PlatformError
from server.sandbox.worker.jobs import pack_game, unpack_game
from tests.server.games.written import KUHN, POKER_AGENT, page, picker, store, submit
from tests.support.commands import ARENA
from tests.support.servers import arena, environment, until

AGENTS = {name: POKER_AGENT.format(name=name, cards=cards) for name, cards in {"ann": "K", "bob": "JQ"}.items()}


def means(document):
    assert document["standings"], document
    assert not any(row["faults"] for row in document["standings"]), document
    return {row["name"]: row["mean"] for row in document["standings"]}


def poker(lab, entry):
    lab.create(entry, "kuhn-poker", entry=entry, games=7, dealing="independent")
    store(lab.folder / "data", "UPDATE competitions SET secret_key = ''")  # so a seed means what it does on a laptop


@pytest.fixture(scope="module")
def local(lab):
    for name, code in AGENTS.items():
        (lab.folder / f"{name}.py").write_text(code)
    flags = "--game", KUHN, "--games", 7, "--seed", 5, "--dealing", "independent", "--json"
    done = arena("simulate", "ann.py", "bob.py", *flags, cwd=lab.folder)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("over after") == 28  # 7 passes, 2 roles, 2 agents
    return means(json.loads(done.stdout))


def test_hosted_seats_score_as_local_ones_and_can_be_replayed(lab, local):
    poker(lab, "upload")
    entered = [submit(lab, "upload", name, code) for name, code in AGENTS.items()]
    token, submission = entered[0]
    assert "over after" in submission["output"]
    run = lab.run("upload", seed=5)
    assert means(run) == local

    game = lab.get(f"/runs/{run['id']}/games", token)[0]["id"]
    shown = page(lab, f"/games/{game}", token)
    assert shown.status_code == 200, shown.text
    assert "moves" in shown.text.lower()
    flags = "--game", KUHN, "--agent", "ann.py"
    done = arena("replay", game, *flags, cwd=lab.folder, ARENA_URL=lab.url, ARENA_TOKEN=token)
    assert done.returncode == 0, done.stderr
    assert "exactly as on record" in done.stdout


def test_live_seats_score_as_local_ones(lab, local):
    poker(lab, "live")
    logs = {name: lab.folder / f"{name}.log" for name in AGENTS}
    with ExitStack() as stack:
        for name, log in logs.items():
            env = environment(lab.folder, ARENA_URL=lab.url, ARENA_TOKEN=lab.entrant(f"live-{name}"))
            command = [*ARENA, "play", f"{name}.py", "--competition", "live", "--game", str(KUHN)]
            out = stack.enter_context(log.open("w"))
            process = stack.enter_context(subprocess.Popen(command, cwd=lab.folder, env=env, stdout=out, stderr=out))
            stack.callback(process.kill)
            until(log.read_text)
        assert means(lab.run("live", seed=5)) == local, logs["ann"].read_text()
        until(lambda: all(log.read_text().count("over after") == 14 for log in logs.values()), 20)


def test_a_hosted_matrix_agent_gets_its_last_update(lab):
    lab.create("matrix", "rps", entry="upload", settings={"rounds": 3})
    code = (
        "from agent_sdk import MatrixAgent\n"
        "class Mine(MatrixAgent):\n"
        "    def get_action(self, *_): return 0\n"
        "    def update(self, *_): print('updated')\n"
    )
    assert submit(lab, "matrix", "mat", code)[1]["output"].count("updated") == 3


@pytest.mark.parametrize("game", ["pick", "packaged"])
def test_a_listed_or_installed_game_brings_its_agent_class_settings_and_limits(lab, game):
    created = lab.create(game, game, entry="upload", games=2, settings={"double": True})
    assert created["limits"]["cpu_seconds"] == 3
    submit(lab, game, f"{game}-student", picker(game))
    assert means(lab.run(game))["three"] == 6


def test_simulate_takes_a_game_file_to_its_workers(lab, tmp_path):
    (tmp_path / "agent.py").write_text(picker("pick"))
    flags = "--game", lab.folder / "pick.py", "--set", "double=true", "--workers", 2, "--json"
    done = arena("simulate", "agent.py", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert means(json.loads(done.stdout))["three"] == 6


def test_a_route_never_runs_a_game_file(lab, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (tmp_path / "sent.py").write_text(code)
    for body in ({"game": "sent.py", "game_file": code}, {"game": str(tmp_path / "sent.py")}):
        response = lab.request("POST", "/competitions", json={"name": "sent"} | body)
        assert response.status_code == 422
        assert "ARENA_GAMES" in response.text
    assert not (tmp_path / "ran").exists()


def test_a_worker_refuses_a_job_for_other_code():
    spec, _ = json.loads(zlib.decompress(pack_game(open_game(KUHN))))
    with pytest.raises(PlatformError, match="a worker has other code for the game kuhn-poker"):
        unpack_game(zlib.compress(json.dumps([spec, "another fingerprint"]).encode()))
