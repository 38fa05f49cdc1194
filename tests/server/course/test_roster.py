import csv
from pathlib import Path

import pytest

from agent_sdk.core.errors import UsageError
from server.course.roster.reading import read_roster
from server.grades.lms import read_sheet
from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN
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
    "Blackboard": ("Last Name,Username,Availability\nLee,ann,Yes\nWu,bo,No\n", [("ann", "Lee", None)]),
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
        ("Username,Email\n#ivy,\n", "r.csv:2: the row has no login in the column 'email'"),
        ("ann\n#bo\n", "r.csv:2: '#bo' is not a login"),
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
    "blackboard-gradebook": ([("", None)], ["3: passed over 'student2', whose avail", "4: passed over 'tea_preview"]),
    "brightspace-gradebook": ([("S01", None)] * 2, []),
    "moodle-gradebook": ([("", None)], ["r.csv:3: passed over 'student2@example.edu', who is suspended"]),
    "canvas-groups": ([("S01", "Pair 1")] * 2, []),
    "canvas-split-names": ([("S01", None)], []),
    "dropped": ([("", None)], ["r.csv:3: passed over 'student2@example.edu', whose status is 'Dropped'"]),
    "moodle-small-section": ([("", None)] * 2, ["no Role column", "not used: 'Groups'; if one names teams"]),
    "team-number": ([("", "1"), ("", "1"), ("", "2")], []),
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


@pytest.mark.parametrize(
    ("title", "students", "others"),
    [
        ("Role", ["Learner", "STUDENT", "StudentEnrollment", "Student, Student", ""], ["Instructor", "Demo Student"]),
        ("Roles", ["Student"], ["Student, Non-editing teacher", "No roles"]),
        ("role_name", ["Learner"], ["Teacher"]),
        ("Suspended", ["", "No", "0", "-"], ["Yes", "1", "TRUE"]),
        ("is_active", ["1", "TRUE"], ["0", "FALSE"]),
        ("Status", ["Active"], ["Suspended", "Not current"]),
    ],
)
def test_only_enrolled_students_are_read(title, students, others):
    rows = "".join(f'#s{at},"{cell}"\n' for at, cell in enumerate([*students, *others]))
    roster = read_roster(f"Username,{title}\n{rows}", "r.csv")
    assert [each.login for each in roster.people] == [f"s{at}" for at in range(len(students))]
    says(roster.notes, ["passed over"] * len(others))


@pytest.mark.parametrize("titles", ["Email,Email", "Email,E-mail"])
@pytest.mark.parametrize("cells", ["a@x.edu,", ",a@x.edu", "N/A,a@x.edu", "a@x.edu,A@x.edu", "a@x.edu,b@y.org"])
def test_an_address_is_found_in_either_of_two_columns(titles, cells):
    for text, login in ((f"Login,{titles}\nann,{cells}\n", "ann"), (f"{titles}\n{cells}\n{titles}\n", "a@x.edu")):
        roster = read_roster(text, "r.csv")
        assert [(each.login, each.email) for each in roster.people] == [(login, "a@x.edu")]
        says(roster.notes, ["several addresses"] if "b@y.org" in cells else [])


def test_any_two_columns_may_share_a_heading():
    roster = read_roster("Login,Name,Role,Login,Name,Role\nann,Ann,,a1,,\n,,,bo,Bo,\ntia,Tia,TA,,,\n", "r.csv")
    assert [(each.login, each.real_name) for each in roster.people] == [("ann", "Ann"), ("bo", "Bo")]
    says(roster.notes, ["passed over 'tia'", "2: where the columns headed 'login' differ"])


@pytest.mark.parametrize(
    ("text", "login"),
    [
        (CANVAS, "jnunez"),
        ("OrgDefinedId,Username,End-of-Line Indicator\n#007,#ivy,#\n", "ivy"),
        ("OrgDefinedId,Username,Email,End-of-Line Indicator\n#007,#ivy,i.li@x.edu,#\n", "i.li@x.edu"),
        ("Email address,Email address,Lab (Real)\n,ivy@x.edu,-\n", "ivy@x.edu"),
    ],
)
def test_a_gradebook_that_was_the_roster_is_filled_by_the_same_login(text, login):
    sheet = read_sheet(text, "r.csv")
    [person], [row] = read_roster(text, "r.csv").people, sheet.students()
    assert person.login == login
    assert login in sheet.keys(row)


@pytest.mark.parametrize("title", ["Groups", "Groupes", "Group name", "Team size"])
def test_another_column_makes_teams_only_when_it_is_named(title):
    text = f"Login,{title},Empty\nann,Red,\nbo,No groups,\n"
    unasked = read_roster(text, "r.csv")
    assert [each.team for each in unasked.people] == [None, None]
    says(unasked.notes, [f"not used: '{title}'; if"])
    assert [each.team for each in read_roster(text, "r.csv", title.upper()).people] == ["Red", None]
    with pytest.raises(UsageError, match="2: 'Monday, Red' may be several groups"):
        read_roster(text.replace("Red", '"Monday, Red"'), "r.csv", title)


def test_a_second_import_repairs_a_name_and_a_redirected_csv_keeps_it(course, tmp_path):
    with Terminal(tmp_path, course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN, PYTHONIOENCODING="cp1252") as staff:
        text = "login,name,Pair\nluk,Łukasz,Red\n"
        (staff.folder / "old.csv").write_text(text, encoding="cp1250")
        (staff.folder / "new.csv").write_text(
            text.replace("Łukasz", "Łukasz Żak") + "ola,Łucja,Red\n", encoding="utf-8"
        )
        assert "read as Windows-1250" in staff.start("admin roster import old.csv").ends().err
        assert course.get("/people")[0]["real_name"] == "Łukasz"
        again = staff.start("admin roster import new.csv --teams-from pair --yes").ends()
        assert again.out.startswith("\ufefflogin,")
        assert ",Red,Łucja," in again.out
        assert "the name changes for 1 student: luk" in again.err
        assert "not Unicode" not in again.err
    assert course.get("/people")[0]["real_name"] == "Łukasz Żak"


def send(course, text, **options):
    return course.call("POST", "/roster", json={"text": text, **options})


def test_a_file_without_roles_makes_no_student_of_known_staff(course):
    course.entrant("tia", staff=True, role="ta", email="Tia@x.edu")
    done = send(course, "First name,Last name,Email address\nAnn,Lee,ann@x.edu\nTia,Wu,tia@x.edu\n")
    assert [each["login"] for each in done["entrants"]] == ["ann@x.edu"]
    assert "tia is staff, and was left as they are" in done["notes"]


def test_a_file_of_tokens_is_never_written_over(course, tmp_path):
    with Terminal(tmp_path, course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        (staff.folder / "r.csv").write_text("login,name\nluk,Łukasz\n", encoding="utf-8")
        assert "arena_" not in staff.run("admin roster import r.csv --output tokens.csv").out
        saved = (staff.folder / "tokens.csv").read_text(encoding="utf-8-sig")
        assert "is there already" in staff.run("admin token reissue --output tokens.csv", code=2).err
        staff.run("admin roster import r.csv --output nobody-new.csv")
        assert sorted(path.name for path in staff.folder.glob("*.csv")) == ["r.csv", "tokens.csv"]
        assert (staff.folder / "tokens.csv").read_text(encoding="utf-8-sig") == saved
        assert (staff.folder / "tokens.csv").stat().st_mode & 0o077 == 0
    (row,) = csv.DictReader(saved.splitlines())
    assert (row["name"], course.get("/me", row["token"])["login"]) == ("Łukasz", "luk")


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
    says(done["notes"], ["ann in c: leaves 1 version behind", "1 student: ann", "hold in c only"])
    assert done["entrants"][0]["team"] == "Blue"
    teams = [(each["team"], each["teams"]) for each in course.get("/people")]
    assert teams == [("Red", {"c": "Blue"}), ("Red", {"c": None}), (None, {"c": "Blue"})]


@pytest.mark.parametrize(
    ("text", "teams"),
    [
        ("Login,Team,Team Number\nann,,1\nbo,,1\n", ["1", "1"]),
        ("Login,Team,Team\nann,Ants,\nbo,Bees,\n", ["Ants", "Bees"]),
        ("Login,Team Number,Team Name\nann,1,Ants\nbo,1,Ants\ncy,2,Bees\n", ["Ants", "Ants", "Bees"]),
    ],
)
def test_several_team_columns_that_agree_are_read_as_one(text, teams):
    assert [each.team for each in read_roster(text, "f.csv").people] == teams


def test_team_columns_that_disagree_are_not_chosen_from():
    text = "Login,Team,Team Number\nann,Ants,1\nbo,Ants,2\n"
    with pytest.raises(UsageError, match=r"different teams: 'Team', 'Team Number'.*--teams-from"):
        read_roster(text, "f.csv")
    assert [each.team for each in read_roster(text, "f.csv", "Team Number").people] == ["1", "2"]


def test_an_empty_team_column_does_not_hide_the_unused_ones():
    [note] = read_roster("Login,Team,Groups\nann,,Ants\n", "f.csv").notes
    assert "were not used: 'Groups';" in note
