"""Hosted seats on a student's computer that has no sandbox, and only what Windows has."""

from contextlib import closing

import psutil
import pytest

from agent_sdk.games.registry import named_game
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.spawned import UnconfinedLauncher
from tests.server.sandbox.jobs import agent, job_for
from tests.support.without_unix import WITHOUT_UNIX

pytestmark = pytest.mark.slow


@pytest.fixture
def play(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_UNIX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def play(body, **limits):
        job = job_for([agent(body)], named_game("prisoners-dilemma", {"rounds": 1}), **limits)
        job.batch[0].seats.append("grim")
        before = set(psutil.Process().children())
        with closing(UnconfinedLauncher(None)) as launcher:
            played = play_on(launcher, job)[0].played
        assert set(psutil.Process().children()) <= before
        return played.feedback[0]

    return play


def test_what_the_sandbox_forbids_fails_and_the_rest_works(play, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("kept")
    attempts = {
        "open('agent.py').close()": "allowed",
        "os.environ['PYTHONPATH']": "'PYTHONPATH'",
        "tempfile.TemporaryFile()": "can't write files",
        f"open({str(outside)!r}, 'w')": "can't write files",
        f"open({str(outside)!r})": "can't read files outside",
        "multiprocessing.get_context('spawn').Process(target=int).start()": "can't start processes",
        "open(os.devnull, 'w')": "can't write files",
        "os.kill(os.getpid(), 0)": "can't send signals",
        "socket.socket()": "can't use the network",
    }
    body = "import multiprocessing, socket, tempfile\n"
    for attempt in attempts:
        body += f"try: {attempt}; print('allowed')\nexcept Exception as error: print(error)\n"
    fault, output = play(body)
    assert fault is None
    for expected, line in zip(attempts.values(), output.splitlines(), strict=True):
        assert expected in line
    assert outside.read_text() == "kept"


@pytest.mark.parametrize(
    ("body", "limits", "told"),
    [
        ("while True: pass", {"cpu_seconds": 0.2}, "agent.py:5: the agent passed its limit of 0.2 s of CPU"),
        ("time.sleep(60)", {"wall_seconds": 0.5}, "agent.py:5: the agent passed its limit of 0.5 s of waiting"),
        ("held = b'x' * 50_000_000; time.sleep(60)", {"memory_mb": 20}, "the agent passed its limit of 20 MB"),
        ("os._exit(9)", {}, "the agent's process exited with code 9"),
    ],
)
def test_it_is_held_to_the_limits_of_an_upload(play, body, limits, told):
    fault, _ = play(body, **limits)
    assert str(fault).startswith(told)
