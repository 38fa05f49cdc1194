"""A command that plays an agent starts again with the sandbox's hash seed."""

import os
import signal
import subprocess
import sys

import pytest

from server.cli.hash_seed import plays_an_agent
from server.sandbox.protocol import ENVIRONMENT
from tests.server.cli.terminal import Terminal

ORDER = "''.join(set('abcdefghijklmnop'))"
START = """
import sys
from server.cli import hash_seed
hash_seed._CAN_EXEC = {can_exec}
hash_seed.use_servers_hash_seed()
"""
both_ways = pytest.mark.parametrize("can_exec", [True, False], ids=["exec", "as-on-windows"])


def python(*arguments, seed="7", **options):
    env = os.environ | {"PYTHONHASHSEED": seed}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, *arguments], env=env, text=True, **pipes, **options)


@pytest.fixture(scope="module")
def servers_order():
    return python("-c", f"print({ORDER})", seed=ENVIRONMENT["PYTHONHASHSEED"]).communicate()[0].strip()


@pytest.mark.parametrize("line", ["test a.py", "demo", "play a", "game check g.py", "replay 1 --agent=a", "-- sweep a"])
def test_commands_that_play(line):
    assert plays_an_agent(line.split())


@pytest.mark.parametrize("line", ["", "serve", "replay 1", "game show test", "admin run test", "simulate --help"])
def test_commands_that_dont(line):
    assert not plays_an_agent(line.split())


def test_nothing_heavy_is_imported_before_the_restart():
    modules = python("-c", "import sys, server.cli.main; print(*sys.modules)").communicate()[0].split()
    assert "server.cli.hash_seed" in modules
    assert not {"typer", "agent_sdk", "numpy", "pydantic"} & set(modules)


@both_ways
@pytest.mark.parametrize("flags", ["-O -W error -Xutf8", "-IO -X utf8 -Werror", "-E -R -OWerror -X utf8"])
def test_flags_arguments_input_and_exit_code_are_kept(can_exec, flags, servers_order):
    shown = f"print({ORDER}, sys.flags.optimize, sys.flags.utf8_mode, sys.warnoptions, sys.argv[1:], input())"
    child = python(*flags.split(), "-c", START.format(can_exec=can_exec) + f"{shown}; sys.exit(3)", "-E", "a b")
    assert child.communicate("typed\n") == (f"{servers_order} 1 1 ['error'] ['-E', 'a b'] typed\n", "")
    assert child.returncode == 3


@both_ways
def test_ctrl_c_is_left_to_the_command(can_exec):
    waits = "try:\n    print('ready', flush=True)\n    input()\nexcept KeyboardInterrupt:\n    sys.exit(5)"
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  A background job ignores it.
    with python("-c", START.format(can_exec=can_exec) + waits, start_new_session=True, preexec_fn=default) as child:
        assert child.stdout.readline() == "ready\n"
        os.killpg(child.pid, signal.SIGINT)
        assert (child.wait(), child.stderr.read()) == (5, "")


def test_workers_and_the_debugger_have_the_servers_order(tmp_path, servers_order):
    with Terminal(tmp_path, "http://127.0.0.1:1") as terminal:
        game = "--games 1 --set players=2 --set users=100"
        terminal.write("checks", f"assert {ORDER} == {servers_order!r}")
        terminal.run(f"simulate checks.py {game} --workers 2", PYTHONHASHSEED="7")
        terminal.write("stops", "day == 1 and breakpoint()")
        stopped = terminal.run(f"simulate stops.py {game}", stdin=f"p {ORDER}\nc\nc\n", PYTHONHASHSEED="random")
        assert servers_order in stopped.out + stopped.err
