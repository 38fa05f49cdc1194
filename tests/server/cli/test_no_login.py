"""Which server a command asks when nobody has logged in."""

import pytest

from server.cli.terminal import remote
from tests.support.servers import arena


@pytest.mark.parametrize("line", ["status", "replay 7", "admin log"])
def test_a_command_says_to_log_in(tmp_path, line):
    done = arena(*line.split(), cwd=tmp_path)
    assert done.returncode == 2
    assert "isn't logged in; run `arena login URL`" in done.stderr


@pytest.mark.parametrize("variable", ["ARENA_TOKEN", "ARENA_ADMIN_TOKEN"])
@pytest.mark.parametrize("staff", [True, False])
def test_a_token_alone_means_the_server_on_this_machine(tmp_path, monkeypatch, variable, staff):
    for name in ("ARENA_URL", "ARENA_TOKEN", "ARENA_ADMIN_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv(variable, "secret")
    with remote.connect(staff=staff) as api:  # which sends nothing yet
        assert api.url == "http://127.0.0.1:8000"
