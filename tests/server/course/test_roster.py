from pathlib import Path

import pytest

from agent_sdk.core.errors import UsageError
from server.course.roster.reading import read_roster
from tests.support.uploads import create, enter, needs_sandbox

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW1 (101)
,,,,,Manual Posting
    Points Possible,,,,,10
"Núñez, José",11,0011,jnunez,CS 1,9.5
"Student, Test",99,,4f1c,CS 1,
"""
TEAMS = [("ann", "", "Red"), ("bo", "", None)]
PLAIN = [("ann", "", None), ("bo@x.edu", "", None)]
ROSTERS = {
    "plain": ("ann\n\n bo@x.edu \nANN\n", PLAIN),
    "plain, from Windows": ("\ufeffann\r\nbo@x.edu\r\n", PLAIN),
    "plain, with empty columns": ("ann;;\nbo@x.edu;;\n;;\n", PLAIN),
    "plain, under a heading": ("Students\nann\nbo@x.edu\n", PLAIN),
    "Canvas": (CANVAS, [("jnunez", "Núñez, José", None)]),
    "Gradescope": (
        "Name,SID,Email,Role\nAnn Lee,1,al@x.edu,Student\nTom Ash,,ta@x.edu,TA\n",
        [("al@x.edu", "Ann Lee", None)],
    ),
    "Gradescope, two names": (
        "First Name,Last Name,SID,Email,Role\nAnn,Lee,1,al@x.edu,Student\n",
        [("al@x.edu", "Ann Lee", None)],
    ),
    "Moodle": (
        '"First name","Last name","Email address",Groups\nAnn,O\'Lee,a.o\'lee@x.edu,Section 1\n',
        [("a.o'lee@x.edu", "Ann O'Lee", None)],
    ),
    "teams": ("login,team\nann,Red\nbo\n", TEAMS),
    "semicolons under a title": ("CS 1, spring;\n\nLogin;Team Name\nann;Red\nbo;\n", TEAMS),
    "tabs": ("TEAM\tLOGIN\nRed\tann\n\tbo\n", TEAMS),
}


@pytest.mark.parametrize(("text", "people"), ROSTERS.values(), ids=ROSTERS)
def test_rosters(text, people):
    assert [(each.login, each.real_name, each.team) for each in read_roster(text, "r.csv").people] == people


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ann\nBo Wu\n", "r.csv:2: 'Bo Wu' is not a login"),
        ("Name,Email\nAnn,a@x.edu\nBo,\n", "r.csv:3: 'Bo' has no login"),
        ("login,team\nann,Red\nann,Blue\n", "r.csv:3: ann is also on line 2"),
        ("Name,Email\nLee, Ann,a@x.edu\n", "r.csv:2: the row has more columns"),
        ("ann,Red\nbo,Blue\n", "r.csv:1: .* add a header row"),
        ('login,team\nann,"Red\nbo,Blue\n', "r.csv:2: a quote is never closed"),
        ("admin\n", "r.csv:1: the login admin is kept"),
        ("login\n", "lists no students"),
        ("", "lists no students"),
        pytest.param("ann\n" * 200_000, "too many rows; the limit is 5,000", id="too long"),
    ],
)
def test_a_bad_row_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        read_roster(text, "r.csv")


CASES = {
    "canvas-groups": ([("S01", "Pair 1")] * 2, []),
    "canvas-split-names": ([("S01", None)], []),
    "dropped": ([("", None)], ["r.csv:3: passed over 'student2@example.edu', whose status is 'Dropped'"]),
    "placeholder-teams": ([("", None)] * 5, ["2: 'N/A' was read as no team", "4: '-' was", "6: 'none' was"]),
    "teams-by-section": ([("S01", "1 (S01)")] * 2 + [("S02", "1 (S02)")] * 2, ["'1' is in 2 sections"]),
}


def says(notes, parts):
    assert len(notes) == len(parts), notes
    for note, part in zip(notes, parts, strict=True):
        assert part in note


@pytest.mark.parametrize("name", CASES)
def test_rosters_as_staff_have_them(name):
    roster = read_roster((Path(__file__).parent / "rosters" / f"{name}.csv").read_text(), "r.csv")
    assert [(each.section, each.team) for each in roster.people] == CASES[name][0]
    says(roster.notes, CASES[name][1])


def test_only_small_moodle_groups_are_teams():
    cells = ["Monday, Ants", "Ants, Monday", "Monday, Bees, Cats", *["Monday"] * 4, "No groups", "Lab 2, Labs"]
    text = "Email address,Groups\n" + "".join(f's{n}@x.edu,"{cell}"\n' for n, cell in enumerate(cells))
    roster = read_roster(text, "r.csv")
    assert [each.team for each in roster.people] == ["Ants", "Ants", *[None] * 6, "Labs"]
    assert [each.section for each in roster.people] == [*["Monday"] * 7, "", "Lab 2"]
    says(roster.notes, ["s2@x.edu got no team", "'Lab 2', 'Monday'", "read as teams"])


def send(course, text, **options):
    return course.call("POST", "/roster", json={"text": text, **options})


def test_a_dry_run_says_what_the_import_does_and_changes_nothing(course):
    send(course, "login,team,section\nann,,\nbo,Red,S1\ncy,,\nout,,\n")
    course.call("PATCH", "/people/out", json={"withdrawn": True})
    text = "login,name,email,section,team\nann,Ann,a@x.edu,S2,Red\ncy@x.edu,Cy,,,\nout,,,,Blue\n"
    before = course.get("/people"), course.get("/log")
    dry = send(course, text, dry_run=True)
    assert (course.get("/people"), course.get("/log")) == before
    done = send(course, text)
    assert dry == done | {"entrants": [], "dry_run": True}
    assert [row["change"] for row in done["rows"]] == ["moved", "added", "moved"]
    assert [(each["name"], each["email"]) for each in done["entrants"]] == [("Cy", "cy@x.edu")]
    assert done["missing"] == ["bo", "cy"]
    notes = [
        "out stays withdrawn",
        "2 students: ann, out",
        "also has bo",
        "(S1, S2)",
        "cy and cy@x.edu",
        "file: bo, cy",
    ]
    says(done["notes"], notes)
    ann, _, _, out, _ = course.get("/people")
    assert [ann[key] for key in ("real_name", "email", "section", "team")] == ["Ann", "a@x.edu", "S2", "Red"]
    assert out["withdrawn"]


@needs_sandbox
def test_a_roster_sets_the_rosters_teams_or_those_of_one_competition(course):
    create(course)
    enter(course, "ann")
    says(send(course, "login,team\nann,Red\nbo,Red\n")["notes"], ["1 student: ann", "c is left alone for ann, bo"])
    assert [(each["team"], each["teams"]) for each in course.get("/people")] == [("Red", {"c": None})] * 2
    done = send(course, "login,team\nann,Blue\nbo,\ncy,Blue\n", competition="c")
    says(done["notes"], ["ann in c: leaves 1 version behind", "1 student: ann"])
    assert done["entrants"][0]["team"] == "Blue"
    teams = [(each["team"], each["teams"]) for each in course.get("/people")]
    assert teams == [("Red", {"c": "Blue"}), ("Red", {"c": None}), (None, {"c": "Blue"})]
