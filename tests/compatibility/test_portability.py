import subprocess
import sys

WITHOUT_UNIX = """
import os, select, signal, sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp"]))
del os.fork, os.sched_getaffinity, select.poll, signal.SIGUSR1, signal.SIGSTOP, signal.SIGCONT
import importlib, pkgutil, server.cli
for module in pkgutil.walk_packages(server.cli.__path__, "server.cli."):
    importlib.import_module(module.name)
    print(module.name)
"""


def test_the_commands_import_without_what_only_unix_has():
    result = subprocess.run([sys.executable, "-c", WITHOUT_UNIX], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "server.cli.student.laptop.test.against_bots" in result.stdout
