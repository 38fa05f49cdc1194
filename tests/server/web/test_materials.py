"""The handout, staff's starter and the pip command."""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import PathDistribution

import pytest

from agent_sdk.core.errors import UsageError
from server.config import Config
from server.course.materials.installing import command_for, install_command
from server.upkeep.backup import write_backup
from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import Visitor, text
from tests.support.servers import ADMIN_TOKEN, server_thread, until

FORM, PAGE = "/staff/competitions/c/materials", "/competitions/c/materials"


def test_staff_attach_and_students_read(course, staff, visit):
    course.create()
    ann, stranger = visit(course.entrant("ann")), visit()
    assert "TwoDaysTwoCampaignsAgent" in ann.get(f"{PAGE}/starter").text
    assert ann.get(f"{PAGE}/handout").status_code == 404

    files = {"handout": ("lab.md", "Bid **löw** <script>x</script>".encode()), "starter": ("s.py", b"def broken(:")}
    assert "not valid Python: line 1" in text(staff.send_form(FORM, files))
    assert course.get(PAGE)["handout"] is None
    assert "Attached" in text(staff.send_form(FORM, files | {"starter": ("s.py", b"# ours\n")}))
    assert "<strong>löw</strong> &lt;script&gt;" in ann.get(PAGE).text
    assert "Read the handout" in text(ann.get("/competitions/c/rules"))
    download = ann.get(f"{PAGE}/starter")
    assert (download.text, download.headers["content-disposition"]) == (
        "# ours\n",
        'attachment; filename="my_agent.py"',
    )
    for path in (PAGE, f"{PAGE}/starter", f"{PAGE}/handout"):
        seen = stranger.get(path).text
        assert "Sign in" in seen and "löw" not in seen and "# ours" not in seen

    staff.confirm(staff.send_form(f"{FORM}/remove", part="starter"))
    assert "TwoDaysTwoCampaignsAgent" in ann.get(f"{PAGE}/starter").text
    assert "löw" in ann.get(f"{PAGE}/handout").text


def test_the_command_backups_and_deleting(course, tmp_path):
    course.create()
    with Terminal(tmp_path / "ta", course.url, ARENA_TOKEN=ADMIN_TOKEN) as ta:
        (ta.folder / "lab.md").write_text("# Lab\n")
        (ta.folder / "empty.md").write_text("\n")
        assert "is empty" in ta.run("admin competition attach c --handout empty.md", code=1).err
        assert "no starter of staff's" in ta.run("admin competition attach c --remove starter", code=1).err
        assert ta.run("admin competition attach c --handout lab.md --json").json["handout"] == "# Lab\n"
    assert "attached the handout of c" in json.dumps(course.get("/log"))
    write_backup(course.arena.database, tmp_path / "backup.db")
    with closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        assert backup.execute("select handout from competitions").fetchall() == [("# Lab\n",)]
    course.call("DELETE", "/competitions/c")
    until(lambda: course.request("GET", PAGE).status_code == 404)
    course.create()
    assert course.get(PAGE)["handout"] is None


def test_how_to_enter_begins_with_pip(tmp_path):
    with server_thread(tmp_path, install="git+https://example.edu/arena.git@v2") as course, Visitor(course.url) as you:
        course.create(entry="upload")
        assert (
            f'pip install "git+https://example.edu/arena.git@v2" arena login {course.url} arena get c '
            "arena test my_agent.py --competition c arena submit my_agent.py --competition c"
        ) in text(you.get("/competitions/c"))


def test_the_setting_may_be_a_whole_command():
    assert install_command("uv pip install adx-arena==2") == "uv pip install adx-arena==2"


def test_the_setting_may_hold_no_credentials():
    for setting in ("git+https://hunter2@example.edu/a.git", "pip install -i HTTPS://me:hunter2@example.edu/simple a"):
        with pytest.raises(UsageError, match="install: everyone can read it") as refused:
            Config.read(install=setting)
        assert "hunter2" not in str(refused.value)
    for setting in ("git+ssh://git@example.edu/a.git", "adx-arena @ git+https://example.edu/a.git@v2"):
        assert Config.read(install=setting).install == setting


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}}


@pytest.mark.parametrize(
    ("origin", "requirement"),
    [
        ({"url": "https://example.edu/a.git"} | GIT, "git+https://example.edu/a.git@abc123"),
        ({"url": "https://example.edu/a.whl", "archive_info": {}}, "https://example.edu/a.whl"),
        ({"url": "https://example.edu/a.zip", "subdirectory": "sdk"}, "https://example.edu/a.zip#subdirectory=sdk"),
        ({"url": "https://token@example.edu/a.git"} | GIT, None),
        ({"url": "https://${USER}:${PASSWORD}@example.edu/a.git"} | GIT, None),
        ({"url": "https://example.edu/a.whl?signature=secret"}, None),
        ({"url": "ssh://git@example.edu/a.git"} | GIT, None),
        ({"url": "http://localhost:8080/a.whl"}, None),
        ({"url": "file:///srv/arena", "dir_info": {}}, None),
        ([], None),
        (None, None),
    ],
)
def test_where_the_server_was_installed_from(tmp_path, origin, requirement):
    (tmp_path / "METADATA").write_text("Name: adx-arena\n")
    if origin is not None:
        (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    assert command_for(PathDistribution(tmp_path)) == (requirement and f'pip install "adx-arena @ {requirement}"')
