"""`arena practice`."""

from tests.support.gates import workers_busy
from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import create, enter, needs_sandbox, source

pytestmark = needs_sandbox


def test_ctrl_c_loses_nothing_and_the_worst_game_replays_before_the_files_are_submitted(course, terminal):
    create(course, limits={"practice_seconds": 3600})
    ann = {"ARENA_TOKEN": enter(course, "ann")}
    (terminal.folder / "bold.py").write_text(source("bold"))
    with workers_busy(course):
        command = terminal.start("practice bold.py --games 30", **ann)
        command.says("arena practice --show 1")
        command.ctrl_c()
        command.ends(130)

    told = terminal.run("practice --show 1", **ann).out
    assert "It played 30 games against today's class, and version 1 played the same hands." in told
    answer = terminal.run("practice --show 1 --json", **ann).json
    assert (answer["games"], answer["difference"]) == (30, 0)  # only its name differs
    assert "bold" in terminal.run("practice --list", **ann).out
    worst = answer["kept"][0]
    assert f"{worst['score']:z,.2f}" in terminal.run("replay", worst["id"], **ann).out
    assert "exactly as on record" in terminal.run("replay", worst["id"], "--agent", "bold.py", **ann).out
    assert "Version 2" in terminal.run("practice --submit 1", **ann).out


def test_a_fault_is_shown_at_its_line(course, terminal):
    create(course)
    ann = {"ARENA_TOKEN": course.entrant("ann")}
    (terminal.folder / "broken.py").write_text(source("broken", "1 / 0"))
    told = terminal.run("practice broken.py", code=1, **ann).out
    assert "broken.py:7" in told
    assert "--submit" not in told
    assert "give an AGENT" in terminal.run("practice", code=2, **ann).err


def test_an_answer_offers_to_submit_only_while_an_upload_would_be_taken(course, terminal):
    create(course)
    ann = {"ARENA_TOKEN": enter(course, "ann")}
    (terminal.folder / "bold.py").write_text(source("bold"))
    assert "arena practice --submit 1" in terminal.run("practice bold.py --games 10", **ann).out
    course.call("PATCH", "/competitions/c", json={"deadline": "2020-01-01T12:00:00Z"})
    told = terminal.run("practice --show 1", **ann).out
    assert "These files can't be submitted: the deadline" in told
    assert "--submit" not in told
    assert course.get("/practices/1")["why_no_upload"] is None  # an instructor still may
    for_ann = terminal.run("practice --submit 1 --login ann", ARENA_TOKEN=ADMIN_TOKEN)
    assert "it is late, and may cost them marks" in for_ann.err
    assert course.get("/competitions/c/status", login="ann")["versions"][0]["late_minutes"] > 0
    assert "may cost" not in terminal.run("status", **ann).out  # she can send nothing
    (terminal.folder / "bold.py").write_text(source("bolder"))
    course.post("/competitions/c/extensions", {"login": "ann", "until": "2100-01-01T12:00:00Z"})
    assert "arena practice --submit 2" in terminal.run("practice bold.py --games 10", **ann).out
