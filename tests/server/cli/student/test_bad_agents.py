"""A bad agent's owner gets the cause and the line, the run finishes, and nothing is left behind."""

import psutil
import pytest

from tests.support.servers import until

# name: the code, the line to blame, the cause
BAD = {
    "raises": ({"line": "1 / 0"}, 7, "ZeroDivisionError"),
    "exits": ({"line": "sys.exit(0)"}, 7, "sys.exit(0)"),
    "writes": ({"line": "c.budget = 1e9"}, 7, "cannot assign to field 'budget'"),
    "none": ({"line": "return None"}, 5, "returned None"),
    "wrong_type": ({"line": "return [1]"}, 5, "returned [1]"),
    "nan": ({"line": "bid = math.nan"}, 8, "is nan"),
    "infinite": ({"line": "bid = math.inf"}, 8, "is inf"),
    "negative": ({"line": "bid = -1"}, 8, "is -1"),
    "wrong_day": ({"line": "day = 3 - day"}, 9, "for day 2, but today is day 1"),
    "wrong_campaign": ({"line": "id = 999"}, 9, "for campaign 999"),
    "misspelt": ({"method": "def get_bid_bundel(self, day)"}, 5, "but it has get_bid_bundel"),
    "signature": ({"method": "def get_bid_bundle(self)"}, 5, "write `def get_bid_bundle(self, day)`"),
    "syntax": ({"line": "bid = = 1"}, 7, "SyntaxError"),
}


def faulted(command, games):
    """The names of those who faulted, in a run that everyone finished."""
    standings = command.json["standings"]
    assert len(standings) >= 10
    assert {row["games"] for row in standings} == {games}
    return {row["name"] for row in standings if row["faults"]}


def assert_told(command, name, line, cause):
    told = [text for text in command.err.splitlines() if text.startswith(f"{name} faulted")]
    assert any(f"{name}.py:{line}: " in text and cause in text for text in told), command.err
    assert any(f["where"] == f"{name}.py:{line}" and cause in f["message"] for f in command.json["faults"])


def test_every_bad_agent_in_one_simulation(terminal):
    for name, (code, _, _) in BAD.items():
        terminal.write(name, **code)
    done = terminal.run("simulate truthful --games 10 --json", *(f"{name}.py" for name in BAD), code=1)
    assert faulted(done, 10) == set(BAD)
    for name, (_, line, cause) in BAD.items():
        assert_told(done, name, line, cause)
    assert [fault["count"] for fault in done.json["faults"] if fault["agent"] == "nan"] == [20]  # told once


@pytest.mark.parametrize("name", ["syntax", "misspelt"])
def test_an_agent_that_cannot_start_plays_no_game(terminal, name):
    code, line, cause = BAD[name]
    terminal.write(name, **code)
    done = terminal.run(f"test {name}.py --json", code=1)
    assert done.json["games"] == done.json["standings"] == []
    assert_told(done, name, line, cause)


def test_every_bad_turn_over_http(terminal):
    """One agent commits the next misdeed in each game."""
    deeds = [(code["line"], line, cause) for name, (code, line, cause) in BAD.items() if "line" in code]
    deeds.remove(("bid = = 1", 7, "SyntaxError"))
    lines = ["self.deed = next(NUMBERS) if day == 1 else None"]
    lines += [f"if self.deed == {number}: {code}" for number, (code, _, _) in enumerate(deeds)]
    terminal.write("bad", "\n        ".join(lines))
    with (terminal.folder / "bad.py").open("a") as file:
        file.write("NUMBERS = iter(range(100))\n")
    done = terminal.run(f"test bad.py --games {len(deeds)} --json", code=1)
    assert faulted(done, len(deeds)) == {"bad"}
    for number, (_, line, cause) in enumerate(deeds):
        assert_told(done, "bad", {5: 5, 7: 8 + number}.get(line, line + len(deeds)), cause)


def test_an_agent_that_ends_its_process(terminal):
    terminal.write("dies", "os._exit(9)")
    done = terminal.run("test dies.py --json", code=1)
    assert faulted(done, 5) == {"dies"}
    assert "process ended with code 9" in done.err


def test_a_stuck_agent_is_stopped_at_its_line(terminal):
    terminal.write("loops", "while True: pass")
    terminal.write("sleeps", "time.sleep(1000)")
    # At once, since each waits out a turn's ten seconds.
    commands = {"loops": terminal.start("test loops.py --json")}
    commands["sleeps"] = terminal.start("simulate sleeps.py --games 5 --dealing independent --json")
    for name, command in commands.items():
        command.ends(1)
        assert faulted(command, 5) == {name}
        assert_told(command, name, 7, "more than 10 seconds")
        assert not command.left_a_process()
    assert terminal.files() == ["loops.py", "sleeps.py"]


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm"])
def test_an_interrupted_test_leaves_nothing_behind(terminal, how):
    deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); print('stuck', flush=True)"
    terminal.write("loops", f"{deaf}\n        while True: pass")
    command = terminal.start("test loops.py")
    command.says("stuck")
    assert psutil.Process(command.process.pid).children()
    until(lambda: "arena.db" in terminal.files())
    if how == "ctrl-c":
        command.ctrl_c()
    else:
        command.process.terminate()
    command.ends(130)
    assert "Traceback" not in command.err
    assert not command.left_a_process()
    assert terminal.files() == ["loops.py"]
