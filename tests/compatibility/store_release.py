"""Keeps what this version stores, for every later one to open: `python -m tests.compatibility.store_release NAME`.

Run it when a stored format gets a new version. Never change a folder that is already there.
"""

import gzip
import json
import sys
import tempfile
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from sqlalchemy import select, update

from agent_sdk import simulate
from agent_sdk.agents.samples import house_bots, starter
from agent_sdk.games.registry import BUILT_IN, catalogue, named_game
from server.course_folder.shifting import shifted
from server.lms.status import lms_state
from server.sandbox.archive import pack
from server.store.models import LmsAccount, Practice
from tests.compatibility import pickled
from tests.support.lms.moodle import Moodle
from tests.support.lms.steps import grade, join, launch
from tests.support.servers import server_thread, until

RELEASES = Path(__file__).with_name("releases")
_FAR_OFF = datetime(2199, 1, 1, tzinfo=UTC)
SMALL = {"players": 3, "days": 4, "rounds": 5, "increment": 5}


def small(name):
    return {key: value for key, value in SMALL.items() if key in named_game(name).terms.settings}


def submit(course, name, token, archive):
    return course.call("POST", f"/competitions/{name}/submissions", token, content=archive)


def fill_a_lab(course, token, folder):
    """A draft, a TA, a handout, a late version, a practice and an unranked run. Returns the paths that show them."""
    course.entrant("tia", staff=True, role="ta")
    course.create("draft", opens="never", deadline="2199-01-01", final_at="deadline")
    late = {"deadline": "2020-01-01", "late_until": "2199-01-01"}
    course.create("lab", "adx-one-day", entry="upload", games=3, settings=small("adx-one-day"), **late)
    course.call("PATCH", "/competitions/lab/materials", json={"handout": "# The lab"})
    archive = (folder / "submission-adx-one-day.zip").read_bytes()
    submit(course, "lab", token, archive)
    course.call("POST", "/competitions/lab/practices", token, content=archive, params={"games": 6})
    until(lambda: course.get("/practices/1")["status"] == "finished")
    with course.arena.database.write() as session:  # or its answers would change when its hour and its week end
        session.execute(update(Practice).values(created_at=_FAR_OFF, renews_at=_FAR_OFF))
    course.run("lab")
    course.run("lab", unranked=True, settings={"reserve": 0.1})
    own = ("runs", "gradebook", "status?login=ann")
    return ["/competitions/draft", "/practices/1", "/practice-games/1", *(f"/competitions/lab/{part}" for part in own)]


def lms_links(course):
    """What the LMS knows the server by, and who is who there. `GET /lms` would call the LMS, which is long gone."""
    with course.arena.database.read() as session:
        accounts = {each.id: each.person.login for each in session.scalars(select(LmsAccount))}
        state = lms_state(session).model_dump(mode="json", include={"platform", "courses"})
    return state | {"accounts": accounts, "keys": course.http.get(f"{course.url}/lti/jwks").json()}


def grade_the_lab(course):
    """A rubric, a mark, a release that has reached an LMS, and a later override that is only a draft."""
    rubric = """parts = [
        {name = "Runs", points = 4, rule = "no-faults"},
        {name = "Write-up", points = 6, rule = "marked"},
    ]"""
    course.call("PATCH", "/competitions/lab/materials", json={"rubric": rubric})
    course.run("lab", final=True)
    course.post(
        "/competitions/lab/grades/marks",
        {"marks": [{"login": "ann", "part": "Write-up", "points": 4.5, "comment": "Clear"}]},
    )
    with Moodle() as moodle:
        join(course, moodle)
        launch(moodle, moodle.enrol("ann"))
        course.post("/competitions/lab/grades/releases", {})
        until(lambda: [each["status"] for each in course.get("/lms")["grades"]] == ["arrived"])
    grade(course, ann=9)
    return ["/competitions/lab/grades"]


def a_course_folder():
    """The ready-made one, as a zip, for a term that is far off."""
    top = Path(str(files("server.course_folder") / "ready_made"))
    found = {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*.*") if path.suffix != ".pyc"}
    return pack(found | {"course.toml": shifted(found["course.toml"].decode(), _FAR_OFF.date()).text.encode()})


def fill(course, folder):
    """An upload competition of each kind with a rejected and an accepted version, and a live one from a game file."""
    token, paths = course.entrant("ann", team="Ants"), ["/people", "/log"]
    course.create("own-game", "own.txt", game_file="2 2  3 0 5 1  3 5 0 1", settings={"rounds": 5})
    runs = [course.run("own-game")]
    for kind in BUILT_IN:
        name = next(iter(kind.catalogue()))
        course.create(name, name, entry="upload", games=1, settings=small(name))
        archive = pack(
            {"agent.py": f"import helper\n{starter(named_game(name))}".encode(), "helper.py": b"print('hi')"}
        )
        assert submit(course, name, token, pack({"agent.py": b"1 / 0"}))["verdict"] == "rejected"
        assert submit(course, name, token, archive)["verdict"] == "accepted"
        (folder / f"submission-{name}.zip").write_bytes(archive)
        runs.append(course.run(name, final=True))
        paths += [f"/competitions/{name}/{part}" for part in ("status?login=ann", "gradebook")]
    paths += fill_a_lab(course, token, folder) + grade_the_lab(course)
    for run in runs:
        game = course.get(f"/runs/{run['id']}/games")[0]["id"]
        paths += [f"/competitions/{run['competition']}/leaderboard", f"/games/{game}", f"/games/{game}?seat=0"]
    return {"token": token, "answers": {path: course.call("GET", path) for path in paths}, "lms": lms_links(course)}


def main(release):
    folder = RELEASES / release
    folder.mkdir(parents=True)
    pickled.store(folder)
    (folder / "course.zip").write_bytes(a_course_folder())
    with tempfile.TemporaryDirectory() as scratch:
        for name in catalogue():
            game = named_game(name, small(name))
            results = simulate(name, house_bots(game, game.players), games=1, seed=1, settings=small(name))
            results.records[0].save(record := Path(scratch, "record.json"))
            (folder / f"record-{name}.json.gz").write_bytes(gzip.compress(record.read_bytes()))
        with server_thread(Path(scratch, "data")) as course:
            expected = fill(course, folder)
        (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))
        (folder / "arena.db.gz").write_bytes(gzip.compress(Path(scratch, "data", "arena.db").read_bytes()))


if __name__ == "__main__":
    main(sys.argv[1])
