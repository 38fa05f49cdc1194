"""Files as desktops make them."""

import zipfile

import pytest

from agent_sdk.agents.loader import AgentFile
from agent_sdk.core.errors import UsageError
from server.cli.terminal.lineup import NamedAgent
from server.course.uploads.archives import Upload
from server.sandbox.archive import BadArchive, unpack
from tests.server.sandbox.test_archive import zipped

AGENT = b"from agent_sdk import OneDayAgent\nclass Mine(OneDayAgent): pass\n"
HELPER = b"class Table(dict): pass\n"
LEFT_BEHIND = ["a.py:Zone.Identifier", "a.py\uf03aZone.Identifier", "Icon\r", "Desktop.ini", "Thumbs.db", ".DS_Store"]


def files_to_send(reference):
    return NamedAgent.find(reference).bundle(None)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.parametrize("around", ["", "hw 1/", "hw/hw/"])
@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"My Bot (1).PY": b"", "run 12:30.csv": b"1"}, "My Bot (1).PY"),
        ({"my_agent.py": b"\xef\xbb\xbf" + AGENT.replace(b"\n", b"\r\n"), "helper.py": HELPER}, "my_agent.py"),
        ({"agent.py": AGENT, "old.py": AGENT}, "agent.py"),
        ({"base.py": AGENT, "bold.py": b"from base import Mine as M\nclass Bold(M): pass"}, "bold.py"),
        ({"a.py": HELPER, "b.py": b"from sample_agents import Truthful\nclass B(Truthful): pass"}, "b.py"),
        ({"a.py": HELPER, "typo.py": b"class Mine(OneDayAgent) pass"}, "typo.py"),
    ],
)
def test_a_folder_and_its_zip_give_the_same_agent_and_files(tmp_path, around, files, main):
    sent = {around + name: data for name, data in (files | dict.fromkeys(LEFT_BEHIND, b"")).items()}
    write(tmp_path / "mine", sent)
    (tmp_path / "mine.zip").write_bytes(zipped(sent))
    upload = Upload.read(zipped(sent), "agent.py")
    assert (unpack(upload.archive), upload.main) == (files, main)
    for reference in ("mine", "mine.zip"):
        assert files_to_send(str(tmp_path / reference)) == (files, main)
    assert AgentFile.find(str(tmp_path / "mine")).has_folder


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"report.pdf": b""}, "it holds report.pdf; an agent is a .py file"),
        ({"hw.ipynb": b""}, "hw.ipynb is a notebook, so copy"),
        ({"agent.py.txt": b""}, "ends in .py"),
        ({"inner.zip": b""}, "unpack inner.zip"),
        ({"a.py": AGENT, "b.py": AGENT}, "may be the agent: a.py, b.py"),
        ({"my_agent.py": AGENT, "train.py": b"import my_agent\n" + AGENT}, "may be the agent"),
        ({"a.py": HELPER, "b.py": b""}, "no file that defines an agent class"),
        ({"report.pdf": b"", "code/a.py": AGENT}, "only inside folders: code/a.py"),
        ({"a.py": AGENT * 20_000, "b.py": b""}, "too much code"),
        ({"a:b.py": AGENT}, "rename 'a:b.py'"),
    ],
)
def test_a_refusal_says_what_was_found(tmp_path, files, words):
    write(tmp_path, files)
    with pytest.raises(BadArchive, match=words):
        Upload.read(zipped(files), "agent.py")
    with pytest.raises((UsageError, BadArchive), match=words):
        files_to_send(str(tmp_path))


def test_a_class_picks_its_file():
    files = {"agent.py": AGENT, "b.py": AGENT.replace(b"Mine", b"Bold")}
    assert Upload.read(zipped(files), "agent.py:Bold").main == "b.py:Bold"


@pytest.mark.parametrize(
    ("system", "stored", "code", "name"),
    [
        (3, b"caf\xc3\xa9.csv", "", "caf\xe9.csv"),  # zip
        (3, b"cafe\xcc\x81.csv", "", "caf\xe9.csv"),  # Finder
        (3, b"cafe\xcc\x81.csv", "open('cafe\u0301.csv')", "cafe\u0301.csv"),
        (0, b"caf\x82.csv", "", "caf\xe9.csv"),  # Explorer
    ],
)
def test_an_accented_name_without_the_flag(system, stored, code, name):
    member = zipfile.ZipInfo("x" * len(stored))
    member.create_system = system
    content = zipped({"agent.py": code, member: b"1"}).replace(member.filename.encode(), stored)
    assert unpack(Upload.read(content, "agent.py").archive).keys() == {"agent.py", name}


def test_a_file_goes_with_what_it_imports_and_agent_py_with_its_folder(tmp_path):
    needed = {
        "mine.py": b"import os, first\ndef later():\n    from tools.bids import low\n    import_module('named')",
        "first.py": b"import mine\nfrom pack import table",
        "named.py": b"",
        "tools/bids.py": b"from . import near",
        "tools/near.py": b"",
        "pack/__init__.py": b"import last",
        "pack/table.csv": b"1",
        "last.py": b"not python!",
    }
    others = {"agent.py": b"", "unused.py": b"", "tools/unused.py": b"", "os/notes.txt": b""}
    write(tmp_path, needed | others)
    assert files_to_send(f"{tmp_path}/mine.py:Mine") == (needed, "mine.py:Mine")
    assert files_to_send(f"{tmp_path}/agent.py") == (needed | others, "agent.py")
