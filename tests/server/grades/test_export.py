"""The export, and filling gradebooks."""

import csv
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from server.sandbox.archive import pack
from server.store.models import Participant, Submission
from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN, server_thread
from tests.support.uploads import create, enter, needs_sandbox, source

pytestmark = needs_sandbox

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (41),Lab 2 (42),Final Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,5.00,(read only)
"Ås, Ann",1,007,ANN,S1,{},-1.50,=1
"Bo, B",2,008,b.b@example.edu,S1,{},,
"Mate, M",3,009,mate,S1,EX,,
"Idle, I",4,010,idle,S1,3.00,,
"New, N",5,011,new,S1,4.00,,
"Unlisted, U",6,,,S1,,,
"Student, Test",9,,1f3c,S1,,,
Total,,,,,16.00,-1.50,
"""
MOODLE = """\
First name;Last name;ID number;Email address;Assignment: Lab 1 (Real);Assignment: Lab 1 (Feedback);Course total (Real)\r
Ann;Ås;;ann@example.edu;{};"Good;\nvery";12,50\r
Other;Bo;;bo@elsewhere.edu;-;;-\r
"""
UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (41)
    Points Possible,,,,,10.00
"Ås, Ann",1,007,ANN,S1,{}
"Bo, B",2,008,b.b@example.edu,S1,{}
"""
WORKSHEET = """\
Identifier,Full name,Email address,Grade,Maximum Grade,Grade can be changed,Last modified (grade),Feedback comments
Participant 1,Bo,b.b@example.edu,,100.00,Yes,-,Good
Participant 2,Ann,ann@example.edu,,100.00,No,-,
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,Lab 1 Points Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator
#1,#bo,Bo,,#
Total,,,0,
"""


def canvas(points, cell=""):
    return f"Student;ID;SIS Login ID;Section;Notes;Lab 1 (1)\nPoints Possible;;;;;{points}\nBo;2;bo;S1;10,11;{cell}\n"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A finished run, whose figures are then set by hand."""
    with server_thread(tmp_path_factory.mktemp("graded"), workers=1) as course:
        create(course, games=9, timezone="Asia/Tokyo")
        course.ann = enter(course, "ann", name="same", team="Red", real_name="Ann Ås", section="S1")
        course.entrant("mate")
        course.call("PATCH", "/people/mate", json={"team": "Red", "competition": "c"})
        enter(course, "bo", "pass  # mine", name="same", email="b.b@example.edu")
        course.entrant("idle")
        course.call("PATCH", "/people/idle", json={"team": "Blue", "competition": "c"})
        course.entrant("gone")
        course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": source("Bar").encode()}))
        course.run()
        course.post("/competitions/c/freeze")
        with course.arena.database.write() as session:
            for sent, rank, mean in ((1, 1, 12.3456), (2, 2, -0.001), (3, 3, -1e6)):
                session.execute(
                    update(Participant).filter_by(submission_id=sent).values(rank=rank, mean=mean, lead=rank)
                )
            session.execute(update(Submission).filter_by(id=2).values(extended=True))
        yield course


@pytest.fixture
def staff(tmp_path, graded):
    with Terminal(tmp_path, graded.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        yield staff


def fill(course, text, column="Lab 1", value="mean", **more):
    body = {"text": text, "column": column, "value": value, "filename": "f.csv"} | more
    return course.request("POST", "/competitions/c/gradebook/fill", json=body).json()


def test_the_export_says_who_when_and_which_run(staff):
    rows = {row["login"]: row for row in csv.DictReader(staff.run("admin export c").out.splitlines())}
    columns = ("name", "email", "section", "team", "lead", "extended", "run")
    assert {login: [row[column] for column in columns] for login, row in rows.items()} == {
        "ann": ["Ann Ås", "", "S1", "Red", "1.0", "False", "1"],
        "mate": ["", "", "", "Red", "1.0", "False", "1"],
        "bo": ["", "b.b@example.edu", "", "", "2.0", "True", "1"],
        "idle": ["", "", "", "Blue", "", "", "1"],
        "gone": ["", "", "", "", "", "", "1"],
    }
    assert list(rows["ann"])[-5:] == ["run", "late_minutes", "Bar_difference", "Bar_margin", "Bar_verdict"]
    assert float(rows["ann"]["Bar_difference"]) == pytest.approx(1_000_012.3456)
    assert (rows["ann"]["Bar_verdict"], rows["idle"]["Bar_verdict"]) == ("beats", "")
    sent = datetime.fromisoformat(rows["ann"]["submitted_at"])
    assert sent.utcoffset() == timedelta(hours=9)
    assert abs(datetime.now(UTC) - sent) < timedelta(minutes=10)


def test_a_canvas_gradebook_changes_in_one_column_of_a_new_file(staff):
    given = CANVAS.format("", "9.00").encode("utf-8-sig")
    (staff.folder / "g.csv").write_bytes(given)
    command = ("admin export c --into g.csv --value mean --scale -5:20 --column", "lab 1")
    told = staff.run(*command).out
    assert (staff.folder / "g-filled.csv").read_bytes().decode() == UPLOAD.format("6.94", "2.00")
    assert "2 grades from run 1 in the column Lab 1 (41)" in told
    assert "Replaced 1 earlier grade" in told
    assert "Excused, so left out: mate." in told
    assert told.endswith(
        "idle\nIn g.csv but not in c:\n  New, N (new)\n  Unlisted, U\nIn c but not in g.csv:\n  gone\n"
    )
    assert "give one --value" in staff.run(*command, "--value", "rank", code=2).err
    assert "must be a new file" in staff.run(*command, "-o", "g.csv", code=2).err
    assert "'pass' or 'fail'" in staff.run(*command, "-o", "h.csv", "--too-close", "maybe", code=2).err
    assert (staff.folder / "g.csv").read_bytes() == given


def test_moodle_gets_decimal_points_and_another_address_is_another_person(graded):
    filled = fill(graded, "Grades\r\n" + MOODLE.format("-"))
    assert filled["text"] == (
        "First name,Last name,ID number,Email address,Assignment: Lab 1 (Real)\r\nAnn,Ås,,ann@example.edu,12.35\r\n"
    )
    assert filled["only_in_file"] == ["Other Bo (bo@elsewhere.edu)"]
    assert "doesn't say what the column is out of" in filled["notes"][0]
    assert "ann@example.edu as ann" in filled["notes"][1]
    twins = fill(graded, "Email,Lab 1 (Real)\nann@a.edu,\nann@b.edu,\nbo,\n", value="rank")
    assert twins["text"] == "Email,Lab 1 (Real)\nbo,2\n"


@pytest.mark.parametrize(
    ("text", "more", "cell"),
    [
        (canvas("10.00"), {}, "10.00"),
        (canvas("12,5"), {"points": 12.5}, "12,50"),
        (canvas("1.000,00"), {}, "1000,00"),
        (canvas("1,000.00"), {}, "1000.00"),
        (canvas("1,000"), {"points": 1000}, "1000.00"),
        (canvas("10"), {"value": "rank", "scale": "5:1"}, "7.50"),
        (canvas("10"), {"value": "lead", "scale": "0:1"}, "10.00"),
        (canvas("10"), {"value": "lead", "scale": "3:4"}, "0.00"),
    ],
)
def test_a_cell_gets_its_share_of_what_the_column_is_out_of(graded, text, more, cell):
    assert fill(graded, text, **{"value": "beats:bar"} | more)["text"].endswith(f"\nBo;2;bo;S1;{cell}\n")


def test_a_student_who_is_not_assigned_has_no_row(graded):
    filled = fill(graded, canvas("10", "N/A"), value="beats:Bar")
    assert filled["text"] == "Student;ID;SIS Login ID;Section;Lab 1 (1)\nPoints Possible;;;;10\n"
    assert filled["notes"] == ["Not assigned, so left out: bo."]


def test_a_worksheet_goes_back_without_its_feedback(graded):
    filled = fill(graded, WORKSHEET, "grade", "beats:Bar")
    assert filled["text"].splitlines() == [
        "Identifier,Full name,Email address,Grade,Last modified (grade)",
        "Participant 1,Bo,b.b@example.edu,100.00,-",
    ]
    assert "Locked, so left out: ann." in filled["notes"]


def test_brightspace_keeps_its_keys_and_its_last_column(graded):
    upload = "OrgDefinedId,Username,{} Points Grade <Numeric MaxPoints:{}>,End-of-Line Indicator\n#1,#bo,{},#\n"
    assert fill(graded, BRIGHTSPACE, value="beats:Bar")["text"] == upload.format("Lab 1", "10 Weight:5", "10.00")
    assert fill(graded, BRIGHTSPACE, value="beats:Bar")["only_in_file"] == []
    assert fill(graded, BRIGHTSPACE, "New", "rank", points=5)["text"] == upload.format("New", "5.00", "2")


def test_a_new_column_gets_its_points(graded):
    header = "LastName,FirstName,ID,SIS Login ID,Section"
    filled = fill(graded, f"{header}\nB,Bo,2,bo,S1\n", "Arena", "lead", points=20)
    assert filled["text"] == f"{header},Arena\n    Points Possible,,,,,20.00\nB,Bo,2,bo,S1,2.00\n"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"column": "Final Score"}, "not a column that takes grades"),
        ({"text": canvas("10"), "column": "Notes"}, "not a column that takes grades"),
        ({"column": "section"}, "not a column that takes grades"),
        ({"text": CANVAS.replace("Lab 2", "Lab 1")}, "could be any of 'Lab 1 (41)', 'Lab 1 (42)'"),
        ({"value": "best"}, "mean, lead, rank or beats:BASELINE"),
        ({"value": "beats:Nobody"}, "run 1 has no baseline 'Nobody'"),
        ({"text": "a,b\n1,2\n"}, "f.csv is not a gradebook from"),
        ({"text": "Email,Lab 1\nbo,\n"}, "f.csv is not a gradebook from"),
        ({}, "takes 0 to 10, but the values run from 0.00 to 12.35"),
        ({"points": 100}, "out of '10.00', and an upload can't make that 100"),
        ({"text": canvas("0"), "points": 5}, "out of '0', and an upload can't"),
        ({"text": canvas("0"), "value": "beats:Bar"}, "out of 0, so all would get 0"),
        ({"text": canvas("1,000")}, "could be 1 or 1000"),
        ({"text": MOODLE, "value": "beats:Bar"}, "--points N"),
        ({"text": MOODLE, "column": "Assignment: Lab 1 (Feedback)"}, "not a column that takes grades"),
        ({"text": WORKSHEET}, "--column Grade"),
        ({"scale": "1:1"}, "two different numbers"),
        ({"scale": "0:nan"}, "two different numbers"),
        ({"scale": "0:1", "value": "beats:Bar"}, "only mean, lead and rank"),
        ({"too_close": "pass"}, "only beats:BASELINE"),
        ({"text": 'Email,x (Real)\nann,"1\nbo,2\n'}, "f.csv:2: a quote is never closed"),
        ({"text": "Email,x (Real)\nann,1,2\n"}, "f.csv:2: the row has more columns"),
        ({"text": "Email,x (Real)\nzed,1\n"}, "no student in the file, such as zed,"),
    ],
)
def test_a_file_that_cannot_be_filled_is_told_why(graded, change, cause):
    assert cause in fill(graded, **{"text": CANVAS} | change)["error"]["message"]
