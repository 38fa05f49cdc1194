import subprocess
import sys

from tests.support.without_unix import WITHOUT_UNIX

IMPORT_ALL = """
import importlib, pkgutil, server.cli
for module in pkgutil.walk_packages(server.cli.__path__, "server.cli."):
    importlib.import_module(module.name)
    print(module.name)
"""


def test_the_commands_import_without_what_only_unix_has():
    command = [sys.executable, "-c", WITHOUT_UNIX + IMPORT_ALL]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "server.cli.student.laptop.test.against_bots" in result.stdout
