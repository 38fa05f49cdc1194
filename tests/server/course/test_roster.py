import pytest

from agent_sdk.core.errors import UsageError
from server.course.roster import read_roster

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
    ],
)
def test_a_bad_row_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        read_roster(text, "r.csv")
