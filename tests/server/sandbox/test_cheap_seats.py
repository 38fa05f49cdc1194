"""What makes a hosted seat cheap must cost no guard, and change nothing that an agent sees."""

import json
import pickle
from importlib.metadata import version

import pytest
from scipy import sparse

from agent_sdk.games.registry import named_game
from server.sandbox import trusted
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.launcher import Launcher
from tests.server.sandbox.jobs import agent, job_for, play
from tests.support.servers import arena

LOADED = "print(*(name for name in ('scipy.stats', 'pandas') if name in sys.modules))"


def test_a_trusted_library_costs_its_agent_nothing_and_is_absent_for_others(launcher):
    body = "import scipy.optimize, scipy.stats\nprint(scipy.stats.norm.cdf(0))"
    assert play(launcher, f"{LOADED}\n{body}", cpu_seconds=0.2, memory_mb=32) == (None, "scipy.stats\n0.5\n")
    assert play(launcher, LOADED) == (None, "\n")
    with Launcher(SandboxOptions(libraries=trusted.read_libraries("none"))) as distrustful:
        assert play(distrustful, body, cpu_seconds=0.2)[0].kind == "timeout"


def test_a_library_s_helper_confines_and_forgets_as_any_other(launcher):
    body = "import scipy.stats\nprint(hasattr(scipy.stats, 'mark')); scipy.stats.mark = 1\nopen('file', 'w')"
    for _ in range(2):
        fault, output = play(launcher, body)
        assert (output, fault.message.partition(":")[0]) == ("False\n", "PermissionError")


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"a.py": b"import os, scipy.stats as st"}, ("scipy",)),
        ({"a.py": b"", "b/c.py": b"def f():\r\n  from pandas import DataFrame"}, ("scipy", "pandas")),
        ({"a.py": b"importlib.import_module('scipy.optimize')"}, ("scipy",)),
        ({"a.py": b"", "model.pkl": pickle.dumps(sparse.eye(2))}, ("scipy",)),
        ({"a.py": b"import scipy_like, numpy  # no scipy, no pandas", "notes.md": b"import scipy.stats"}, ()),
        ({"a.py": b"import absent"}, ()),
    ],
)
def test_a_submission_only_picks_among_the_operator_s_libraries(files, wanted):
    assert trusted.wanted_by(files, ("numpy", "scipy", "absent", "pandas")) == wanted


def test_an_agent_that_answers_early_and_goes_on_computing_is_stopped_and_charged(launcher):
    forger = agent("""os.write(4, b'{"action": 1, "fault": null}\\n')\nwhile True: pass""")
    game = named_game("prisoners-dilemma", {"rounds": 1})
    played = play_on(launcher, job_for([forger, agent("time.sleep(0.6)")], game, cpu_seconds=0.2))[0].played
    assert played.seats[1].faults == 0
    # Paused through its opponent's turn, it used no more than its limit, and that only when it was woken for the end.
    assert 0.2 < played.usage[0].cpu_seconds < 0.4


def test_code_is_compiled_once_and_errors_and_warnings_still_show(launcher):
    files = {"big.py": "".join(f"def f{n}(x): return x + {n}\n" for n in range(3000)).encode()}
    files |= {"warns.py": b"1 is 1", "broken.py": b"\ndef"}
    body = "seen = []; sys.addaudithook(lambda event, _: seen.append(event))\nimport big\n"
    body += "print('compile' in seen, sorted(os.listdir()))\nimport warns, broken"
    fault, output = play(launcher, body, files)
    assert output.startswith("False ['agent.py', 'big.py', 'broken.py', 'warns.py']\n")
    assert "SyntaxWarning" in output
    assert fault.where == "broken.py:2"


def test_students_see_the_server_s_libraries(course, tmp_path):
    signed_in = {"ARENA_URL": course.url, "ARENA_TOKEN": course.entrant("ann")}
    listed = {
        each.pop("name"): each
        for each in json.loads(arena("libraries", "--json", cwd=tmp_path, **signed_in).stdout)["libraries"]
    }
    assert listed["scipy"] == {"version": version("scipy"), "trusted": True}
    assert listed["matplotlib"] == {"version": version("matplotlib"), "trusted": False}
