"""An upload competition from the terminal, from the roster to the gradebook."""

import csv
import gc
import io
import json
import re

from server.sandbox.archive import pack, unpack
from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import create, enter, mark, needs_sandbox, source

STAFF = {"ARENA_ADMIN_TOKEN": ADMIN_TOKEN}


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@needs_sandbox
def test_a_student_submits_a_folder_and_goes_back(terminal, course):
    create(course)
    ann = {"ARENA_TOKEN": course.entrant("ann")}
    sent = {
        "agent.py": source("tidy", "import helper; print('share', helper.SHARE)"),
        "helper.py": "from pathlib import Path\nSHARE = Path(__file__).with_name('share.txt').read_text()\n",
        "share.txt": "0.8",
    }
    for name, text in (sent | dict.fromkeys([".env", "__pycache__/a.pyc", "env/pyvenv.cfg"], "")).items():
        path = terminal.folder / "mine" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert "Version 1 (tidy) is accepted" in terminal.run("submit mine", **ann).out
    assert unpack(course.request("GET", "/competitions/c/submissions/1/archive?login=ann").content).keys() == {*sent}
    (terminal.folder / "mine/agent.py").rename(terminal.folder / "mine/alone.py")
    alone = terminal.run("submit mine/alone.py", code=1, **ann)
    assert "2 files to c: alone.py, helper.py." in alone.err
    assert re.search(r"rejected.*helper.py:2: FileNotFoundError.*submit a folder", alone.out, re.DOTALL)
    assert terminal.run("submit truthful --json", **ann).json["playing"]
    assert "Version 1 (tidy) is chosen" in terminal.run("revert 1", **ann).out
    course.run()
    status = terminal.run("status", **ann).out
    assert re.search(r"version 1: rank \d of 3.*accepted.*rejected.*playing.*share 0.8", status, re.DOTALL)


@needs_sandbox
def test_staff_find_failing_agents_play_a_final_and_export_it(terminal, course):
    options = "--game adx-one-day --entry upload --games 3 --set players=3 --schedule none"
    terminal.run(f"admin competition create c {options}", **STAFF)
    course.entrant("mate", team="Red")
    enter(course, "ann", name="=1+1", team="Red")
    enter(course, "bo", "if marked: 1 / 0")
    enter(course, "cy")
    (terminal.folder / "roster.csv").write_text("login,team\nann,Red\nmate,Red\nidle,\n")
    issued = table(terminal.run("admin roster import roster.csv", **STAFF).out)
    assert [course.get("/me", row["token"])["login"] for row in issued] == ["idle"]
    mark(course)

    final = terminal.run("admin final c --without cy --yes --json", **STAFF).json
    assert (final["frozen"], {row["games"] for row in final["standings"]}) == (True, {30})
    course.run()
    failing = terminal.run("admin failing c", **STAFF).out
    assert re.search(r"bo +bo-bot .* 30 +agent.py:7: ZeroDivisionError.*Not entered\s+idle", failing, re.DOTALL)

    book = {row["login"]: row for row in table(terminal.run("admin export c", **STAFF).out)}
    assert ",".join(book["ann"]).startswith("login,agent,version,rank,mean,margin,faults,rank_low,rank_high,")
    assert book["ann"] == book["mate"] | {"login": "ann"}
    assert (book["ann"]["agent"], book["bo"]["faults"], book["cy"]["rank"]) == ("'=1+1", "30", "")
    assert float(book["ann"]["mean"]) == next(row["mean"] for row in final["standings"] if row["name"] == "=1+1")
    assert "nowhere" in terminal.run("admin export c -o nowhere/grades.csv", code=2, **STAFF).err
    assert f"started final run {final['id']} of c without cy" in terminal.run("admin log", **STAFF).out


def test_a_time_out_is_replayed_from_a_zip_and_measured(terminal):
    terminal.write("slow")
    terminal.run("simulate slow.py --games 1 --set players=3 --save games")
    path = next((terminal.folder / "games").glob("*.json"))
    record = json.loads(path.read_text())
    seat = record["agents"].index("slow")
    record["faults"] = [{"kind": "timeout", "message": "the limit is 0.1 s", "seat": seat, "turn": 2}]
    record["actions"][1][seat] = None
    path.write_text(json.dumps(record))
    terminal.write("slow", "time.sleep(float(open('pause').read()) * (day - 1))")
    files = {
        "slow.py": (terminal.folder / "slow.py").read_bytes() + b"import helper",
        "helper.py": b"print('imported')",
        "pause": b"0.2",
    }
    (terminal.folder / "1.zip").write_bytes(pack(files))
    done = terminal.run(f"replay {path} --seat {seat} --agent 1.zip")
    assert done.err.count("imported") == 1
    told = " ".join(done.out.split())
    assert "slow.py of 1.zip" in told
    gc.collect()  # the command ran in this process, which has not ended
    assert "did not happen" not in told
    assert float(re.search(r"in day 2: the limit is 0.1 s.* ([\d.]+) s on the clock", told)[1]) >= 0.2
    assert not list(terminal.temp.iterdir())
