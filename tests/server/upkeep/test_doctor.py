import json
import os
from pathlib import Path

from typer.testing import CliRunner

import agent_sdk
from server.cli.tree import app


def doctor(data, **variables):
    result = CliRunner().invoke(app, ["doctor", "--json", "--data", str(data)], env=variables)
    return result.exit_code, json.loads(result.stdout)["checks"]


def failed(checks):
    return {check["name"].removeprefix("an agent "): check["detail"] for check in checks if not check["ok"]}


def test_every_guard_holds_and_nothing_is_changed(sandbox, tmp_path):
    code, checks = doctor(tmp_path)
    assert (code, failed(checks), len(checks)) == (0, {}, 14)
    assert not list(tmp_path.iterdir())


def test_guards_that_are_off_are_reported(sandbox, tmp_path):
    code, checks = doctor(tmp_path, ARENA_UNSAFE_NO_SANDBOX="1")
    assert code == 1
    assert set(failed(checks)) == {
        "reads no other file",
        "can't list the data folder",
        "writes nowhere",
        "opens no socket",
        "starts no process",
        "signals no other process",
        *(["has no capabilities"] if os.geteuid() == 0 else []),
    }


def test_a_data_folder_that_agents_could_read_is_reported(sandbox):
    code, checks = doctor(Path(agent_sdk.__file__).parent / "data")
    assert code == 1
    assert "which agents may read; move it" in failed(checks)["sandbox"]


def test_a_damaged_database_is_reported(sandbox, tmp_path):
    (tmp_path / "arena.db").write_bytes(b"not a database" * 100)
    code, checks = doctor(tmp_path)
    assert (code, list(failed(checks))) == (1, ["database"])
