"""A graded lab, as staff and students go through it.

It is a prisoner's dilemma of ten rounds. Two tit-for-tats get 3 a round. One that defects in the last round gets 3.2
from a tit-for-tat, which gets 2.7. One that always defects gets 1.4 from either, and leaves them 0.9. So with the
baseline, the means are 2.2 for ann and the baseline, 2.43 for bo and 1.4 for cy.
"""

from contextlib import closing
from datetime import timedelta

from sqlalchemy import func, select

from server.sandbox.archive import pack
from server.sandbox.errors import PlatformError
from server.store.database import Database
from server.store.models import Choice, Mark, ReleasedRow, now
from server.upkeep.backup import restore_backup, write_backup
from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN, server_thread, until
from tests.support.uploads import needs_sandbox, send

pytestmark = needs_sandbox

MOVES = {
    "fair": "self.history[-1].opponent_action if self.history else 0",
    "sly": "1 if len(self.history) == 9 else self.history[-1].opponent_action if self.history else 0",
    "mean": "1",
}
PLAYED = """\
late_percent_a_day = 10
[[parts]]
name = "No faults"
points = 2
rule = "no-faults"
[[parts]]
name = "Keeps up"
points = 6
rule = "keeps-up"
baseline = "steady"
[[parts]]
name = "Beats"
points = 2
rule = "beats"
baseline = "steady"
by = 0.1
"""
WITH_WRITE_UP = (
    PLAYED.replace("points = 6", "points = 4") + '[[parts]]\nname = "Write-up"\npoints = 2\nrule = "marked"\n'
)
CANVAS = "Student,ID,SIS Login ID,Lab (1)\nPoints Possible,,,10\nA,1,ann,\nB,2,bo,\nC,3,cy,\nD,4,dee,\n"


def agent(kind):
    return (
        f"from agent_sdk import *\nclass A(MatrixAgent):\n name = {kind!r}\n def get_action(self): return {MOVES[kind]}"
    )


def at(**offset):
    return (now() + timedelta(**offset)).isoformat()


class Lab:
    """ann, bo and cy have entered. dee hasn't."""

    def __init__(self, course, rubric=PLAYED, **options):
        self.course = course
        usual = {"entry": "upload", "settings": {"rounds": 10}, "deadline": at(days=1)}
        course.create("c", "prisoners-dilemma", **usual | options)
        baseline = pack({"agent.py": agent("fair").encode()})
        course.call("POST", "/competitions/c/baselines", content=baseline, params={"called": "steady"})
        course.call("PATCH", "/competitions/c/materials", json={"rubric": rubric})
        self.tokens = {login: course.entrant(login) for login in ("ann", "bo", "cy", "dee")}
        self.ta = course.entrant("tia", staff=True, role="ta")
        for login, kind in (("ann", "fair"), ("bo", "sly"), ("cy", "mean")):
            self.send(login, kind)

    def send(self, login, kind):
        return send(self.course, self.tokens[login], agent(kind)).json()

    def set(self, **fields):
        return self.course.call("PATCH", "/competitions/c", json=fields)

    def extend(self, login, end, token=ADMIN_TOKEN):
        return self.course.request("POST", "/competitions/c/extensions", token, json={"login": login, "until": end})

    def final(self):
        return self.course.run(final=True, games=2)["id"]

    def draft(self):
        return self.course.get("/competitions/c/grades")

    def points(self, key="points"):
        return {row["login"]: row[key] for row in self.draft()["rows"]}

    def status(self, login):
        return self.course.get("/competitions/c/status", self.tokens[login])

    def graded_after(self, run_id=0):
        return until(lambda: (run := self.draft()["run"]) and run > run_id and run)

    def finals(self):
        """Once the calendar has done all that is due."""
        self.course.arena.scheduler.ticks.stop()
        self.course.arena.scheduler.ticks.once()
        return [run["status"] for run in reversed(self.course.get("/competitions/c/runs")) if run["final"]]


def test_from_a_rubric_to_a_gradebook_at_a_terminal(course, tmp_path):
    lab = Lab(course)
    course.call("PATCH", "/people/dee", json={"team": lab.status("ann")["id"], "competition": "c"})
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        (staff.folder / "rubric.toml").write_text(WITH_WRITE_UP, encoding="utf-8-sig")
        (staff.folder / "g.csv").write_text(CANVAS)
        assert "4 parts, out of 10" in staff.run("admin competition attach c --rubric rubric.toml").out
        course.run(games=2)
        told = staff.run("status", ARENA_TOKEN=lab.tokens["cy"]).out
        assert ("This is no grade" in told, "clearly worse than steady (-0.8 ± 0)" in told) == (True, True)
        fill = "admin export c --into g.csv --column Lab"
        assert "no graded run" in staff.run(f"{fill} --value mean", code=1).err
        assert "no graded run" in staff.run("admin grades release c --yes", code=1).err

        staff.run("admin final c --games 2")
        marked = staff.run("admin grades mark c ann --part write-up --points 1.5 --comment Clear", ARENA_TOKEN=lab.ta)
        assert "ann, dee: 1.5 of 2 for Write-up." in marked.out
        assert "out of 2" in staff.run("admin grades mark c bo --part Write-up --points 3", code=1).err
        assert "takes no mark" in staff.run("admin grades mark c bo --part Beats --points 1", code=1).err
        staff.run("admin grades mark c bo --part Write-up --points 2")
        assert "your role is TA" in staff.run("admin grades show c", code=1, ARENA_TOKEN=lab.ta).err
        assert "cy: Write-up: not marked yet." in staff.run("admin grades show c").out
        assert lab.points() == {"ann": 7.5, "dee": 7.5, "bo": 10, "cy": None}
        assert "no released grades" in staff.run(fill, code=1).err

        assert "ann in c: gets 7.5 of 10." in staff.run("admin grades release c", code=1, stdin="no\n").err
        assert lab.status("ann")["grade"] is None
        assert "Left out: cy." in staff.run("admin grades release c", stdin="yes\n").out
        grade = staff.run("status --json", ARENA_TOKEN=lab.tokens["dee"]).json["grade"]
        assert (grade["points"], grade["out_of"], grade["parts"][3]["reason"]) == (7.5, 10, "Clear")
        assert lab.status("cy")["grade"] is course.get("/competitions/c/status", lab.ta, login="ann")["grade"] is None

        assert "give a reason" in staff.run("admin grades set c bo 6", code=1).err
        staff.run("admin grades set c bo 6 --why Copied")
        staff.run("admin grades mark c cy --part Write-up --points 1")
        staff.run("admin grades release c cy --yes")
        shown = staff.run("admin grades show c --json").json
        assert {row["login"]: (row["points"], row["released_points"]) for row in shown["rows"]} == {
            "ann": (7.5, 7.5),
            "bo": (6, 10),
            "cy": (3, 3),
            "dee": (7.5, 7.5),
        }
        assert "The draft has changed since their release: bo." in staff.run(fill).out
        cells = (staff.folder / "g-filled.csv").read_text().split()[-4:]
        assert cells == ["A,1,ann,7.50", "B,2,bo,10.00", "C,3,cy,3.00", "D,4,dee,7.50"]
        (staff.folder / "h.csv").write_text(CANVAS.replace(",10", ",100"))
        assert "released grades are out of 10" in staff.run("admin export c --into h.csv --column Lab", code=1).err
        assert "written as they are" in staff.run(f"{fill} --late-penalty 5 -o x.csv", code=1).err


def test_after_the_final_only_an_instructor_changes_a_draft_and_is_told_so(course):
    lab = Lab(course)
    lab.set(deadline=at(hours=-30), late_until=at(days=1))
    assert lab.send("bo", "sly")["late_minutes"] > 0
    final = lab.final()
    assert lab.points() == {"ann": 8, "bo": 8, "cy": 2, "dee": 0}
    course.post("/competitions/c/grades/releases")

    refused = lab.extend("bo", at(hours=1), lab.ta)
    assert (refused.status_code, "bo" in refused.text, "of 10" in refused.text) == (403, True, False)
    assert lab.extend("ann", at(hours=1), lab.ta).is_success
    mark = {"marks": [{"login": "bo", "part": "x", "points": 1}]}
    assert "no marked part" in course.request("POST", "/competitions/c/grades/marks", lab.ta, json=mark).text
    course.call("DELETE", "/competitions/c/freeze")
    course.ended(course.post("/competitions/c/runs", {}, lab.ta)["id"])
    assert (lab.draft()["run"], course.get("/competitions/c/gradebook")["run"], lab.points()["bo"]) == (final, final, 8)

    moved = course.request("PATCH", "/competitions/c", json={"deadline": at(hours=2)}, params={"confirmed": ""})
    touch = moved.json()["error"]["preview"]["touched"][-1]
    assert (touch["logins"], touch["how"]) == (
        ["bo"],
        "in the draft grades, 8 of 10 becomes 10 of 10; 2 days late becomes in time",
    )
    assert lab.points()["bo"] == 8
    lab.set(deadline=at(hours=2))
    assert (lab.points()["bo"], lab.status("bo")["grade"]["points"]) == (10, 8)


def test_a_teams_extension_outlasts_its_holder_and_a_ta_cannot_end_the_last(course):
    lab = Lab(course, final_at="deadline")
    course.call("PATCH", "/people/dee", json={"team": lab.status("cy")["id"], "competition": "c"})
    lab.extend("dee", at(days=2), lab.ta)
    lab.set(deadline=at(minutes=-1))
    assert "A final of c starts now" in lab.extend("dee", None, lab.ta).json()["error"]["message"]
    assert "comes forward" in lab.extend("dee", at(minutes=1), lab.ta).json()["error"]["message"]
    course.call("PATCH", "/people/dee", json={"withdrawn": True})
    assert lab.send("cy", "fair")["graded"]
    course.call("DELETE", "/people/dee")
    assert lab.finals() == []
    assert lab.status("cy")["extension"]


def test_the_final_plays_again_for_work_that_came_before_a_new_deadline(course):
    lab = Lab(course, final_at="deadline", release="auto")
    lab.set(deadline=at(minutes=-1))
    first = lab.graded_after()
    assert lab.points("released_points") == {"ann": 8, "bo": 10, "cy": 2, "dee": 0}
    lab.set(deadline=at(days=1))
    assert lab.send("dee", "fair")["graded"]
    assert "not in run" in lab.draft()["rows"][3]["notes"][0]
    lab.set(deadline=at(minutes=-1))  # what was accepted as graded stays so
    lab.graded_after(first)
    assert (lab.points()["dee"], lab.points("released_points")["dee"]) == (8, 0)
    assert lab.finals() == ["finished", "finished"]


def test_a_final_that_fails_is_tried_again_and_health_fails_until_then(course, monkeypatch, time_machine):
    def broken(*_):
        raise PlatformError("the workers are gone")

    lab = Lab(course, final_at="deadline")
    with monkeypatch.context() as patch:
        patch.setattr(course.arena.dispatcher, "play_all", broken)
        lab.set(deadline=at(minutes=-1))
        until(lambda: course.http.get(f"{course.url}/health").status_code == 503)
        assert "the final of c failed (the workers are gone)" in course.http.get(f"{course.url}/health").text
    time_machine.move_to(now() + timedelta(seconds=5))  # the pause before the next try
    lab.graded_after()
    assert (lab.points()["bo"], course.http.get(f"{course.url}/health").status_code) == (10, 200)


def test_with_keep_playing_later_uploads_play_but_are_not_graded(course, time_machine):
    lab = Lab(course, final_at="deadline", keep_playing=True)
    lab.extend("ann", at(days=2))
    lab.set(deadline=at(hours=-1))
    assert "isn't graded" in lab.status("cy")["late_warning"]
    sent = lab.send("cy", "sly")
    assert (sent["playing"], sent["graded"], sent["after_window"]) == (True, False, True)
    hourly = course.run()["id"]
    lab.extend("ann", None)
    first = lab.graded_after()
    assert (lab.points()["cy"], lab.points("version")["cy"]) == (2, 1)
    board = course.get("/competitions/c/leaderboard")
    assert (board["run"]["id"], board["run"]["frozen"], len(board["overall"])) == (hourly, False, 4)

    assert lab.extend("cy", at(seconds=0), lab.ta).status_code == 403
    lab.extend("cy", at(seconds=0))
    lab.send("cy", "mean")
    time_machine.move_to(now() + timedelta(seconds=10))  # a final waits so long for uploads that came just in time
    lab.graded_after(first)
    assert (lab.points("version")["cy"], lab.points("late_days")["cy"]) == (2, 0)
    again = course.ended(course.post(f"/runs/{hourly}/rerun")["id"])
    assert (again["graded"], course.get("/competitions/c/leaderboard")["run"]["id"]) == (False, hourly)


def test_after_a_move_a_student_sees_the_result_that_graded_them(course):
    lab = Lab(course)
    lab.final()
    for login in ("cy", "dee"):
        course.call("PATCH", f"/people/{login}", json={"team": lab.status("bo")["id"], "competition": "c"})
    assert (lab.status("cy")["standing"]["name"], lab.status("dee")["standing"]) == ("mean", None)
    assert lab.points() == {"ann": 8, "bo": 10, "cy": 2, "dee": None}


def test_a_section_or_several_students_get_an_extension_at_once(course, tmp_path):
    course.create(entry="upload", deadline=at(days=1))
    for login, section in {"ann": "S1", "bo": "s1", "cy": "S2", "dee": ""}.items():
        course.entrant(login, section=section)
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        assert staff.run("admin extend c --section S1 --until 2199-01-01 --json").json["holders"] == ["ann", "bo"]
        assert "nobody has the login" in staff.run("admin extend c cy zed --until 2199-01-02", code=1).err
        assert "the sections are" in staff.run("admin extend c --section Z --until 2199-01-02", code=1).err
        assert "name a student" in staff.run("admin extend c --until 2199-01-02", code=1).err
        assert len(course.get("/competitions/c/extensions")) == 2
        staff.run("admin extend c cy dee --until 2199-01-02")
    assert len(course.get("/competitions/c/extensions")) == 4


def test_backups_erasing_and_deleting_cover_grades(tmp_path, database_url):
    with server_thread(tmp_path / "old") as course:
        lab = Lab(course, WITH_WRITE_UP)
        course.call("PATCH", "/people/dee", json={"team": lab.status("ann")["id"], "competition": "c"})
        lab.final()
        mark = {"login": "ann", "part": "Write-up", "points": 2, "comment": "Dee's proof is neat"}
        course.post("/competitions/c/grades/marks", {"marks": [mark]})
        course.post("/competitions/c/grades/releases")
        before = lab.draft(), lab.status("ann")["grade"]
        write_backup(course.arena.database, tmp_path / "backup.db")
    with closing(Database(database_url)) as database:
        database.migrate()
        restore_backup(tmp_path / "backup.db", database, tmp_path)
    with server_thread(tmp_path / "new", database_url) as lab.course:
        assert (lab.draft(), lab.status("ann")["grade"]) == before

        def stored():
            with lab.course.arena.database.read() as session:
                return [session.scalar(select(func.count()).select_from(it)) for it in (Mark, ReleasedRow, Choice)]

        lab.course.call("DELETE", "/people/dee")
        grade = lab.status("ann")["grade"]
        assert (grade["points"], grade["parts"][3]["reason"]) == (8, "(erased)'s proof is neat")
        assert (stored(), lab.draft()["rows"][0]["change"]) == ([1, 1, 4], None)
        lab.course.call("DELETE", "/competitions/c")
        assert stored() == [0, 0, 0]


def test_a_rubric_says_when_its_baseline_is_missing_and_is_refused_where_there_can_be_none(course):
    rubric = PLAYED.replace("steady", "stedy")
    course.create("live", "rps")
    assert "is live" in course.request("PATCH", "/competitions/live/materials", json={"rubric": rubric}).text
    Lab(course)
    asked = course.request("PATCH", "/competitions/c/materials", json={"rubric": rubric}, params={"confirmed": ""})
    assert "There is no baseline stedy yet (did you mean steady?)" in asked.text
