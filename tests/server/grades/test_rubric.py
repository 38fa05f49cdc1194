"""Reading a rubric, and its cases worked by hand."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from agent_sdk.core.errors import UsageError
from server.course.calendar.deadlines import Lateness
from server.grades.changes import changes
from server.grades.draft import GivenMark, GradedRun, Student, Version, draft
from server.wire.rubric import Gap, Result, read_rubric
from server.wire.windows import Window

RUBRIC = """\
late_percent_a_day = 10

[[parts]]
name = "Plays without a fault"
points = 2
rule = "no-faults"

[[parts]]
name = "Keeps up with steady"
points = 4
rule = "keeps-up"
baseline = "steady"
within = 0.01

[[parts]]
name = "Beats planner"
points = 2
rule = "beats"
baseline = "planner"

[[parts]]
name = "Write-up"
points = 2
rule = "marked"
"""
V1 = Version(1, 1, "digest")
MARKED = {"write-up": GivenMark(1.5, "Clear")}


def one_part(**keys):
    text = "".join(f"{key} = {value!r}\n" for key, value in ({"name": "P", "points": 4} | keys).items())
    return read_rubric(f"[[parts]]\n{text}").parts[0]


def result(mean=0.0, lead=0.0, rank=1, faults=0, **gaps):
    return Result(mean, lead, rank, faults, {name: Gap(*gap) for name, gap in gaps.items()})


GOOD = result(Steady=(0, 0), planner=(5, 1))


def sheet(played=GOOD, *, days=0, marks=MARKED, version=V1, rubric=RUBRIC, left_out=()):
    ann = Student(1, "ann", "", ["ann"], version, Lateness(days * 60, days))
    run = GradedRun(7, True, {"ann": played} if played else {}, {"ann": V1} if played else {}, frozenset(left_out))
    return draft(run, rubric and read_rubric(rubric), [ann], {"ann": marks})


def points(*arguments, **options):
    return sheet(*arguments, **options).grades["ann"].assessment.points


@pytest.mark.parametrize(
    ("keys", "difference", "margin", "earned"),
    [
        ({"rule": "keeps-up"}, 0, 0, 4),  # the baseline's twin
        ({"rule": "keeps-up"}, -0.0005, 0, 0),
        ({"rule": "keeps-up", "within": 0.01}, -0.0005, 0, 4),
        ({"rule": "keeps-up", "within": 0.01}, 2.99 - 3, 0, 4),  # exactly at the bar, but for rounding
        ({"rule": "keeps-up", "within": 0.01}, -0.011, 0, 0),
        ({"rule": "keeps-up", "within": 5}, -29, 25, 4),  # luck leaves room for -4
        ({"rule": "keeps-up", "within": 5}, -31, 25, 0),
        ({"rule": "beats"}, 0, 0, 0),
        ({"rule": "beats"}, 0.007, 0, 4),
        ({"rule": "beats", "by": 0.01}, 0.007, 0, 0),
        ({"rule": "beats", "by": 0.1}, 3.1 - 3, 0, 0),
        ({"rule": "beats", "by": 10}, 34, 25, 0),  # luck leaves room for +9
        ({"rule": "beats", "by": 10}, 36, 25, 4),
        ({"rule": "beats"}, 100, None, None),
        ({"rule": "keeps-up"}, 100, None, None),
    ],
)
def test_a_part_against_a_baseline(keys, difference, margin, earned):
    assert one_part(baseline="b", **keys).judge(result(b=(difference, margin))).points == earned


@pytest.mark.parametrize(
    ("value", "low", "high", "earned"),
    [("mean", 0, 500, 3.2), ("mean", 0, 300, 4), ("lead", 0, 100, 0), ("lead", -30, 30, 1.33), ("rank", 21, 1, 3)],
)
def test_a_scale(value, low, high, earned):
    assert one_part(rule="scale", value=value, low=low, high=high).judge(result(400, -10, 6)).points == earned


def test_the_parts_add_up_and_lateness_takes_a_share_of_all():
    assert points() == 9.5
    assert points(result(faults=1, steady=(-1, 0.5), planner=(5, 1))) == 3.5
    assert [points(days=days) for days in (1, 3, 12)] == [8.55, 6.65, 0]


def test_what_cannot_be_decided_gives_no_points_and_says_why():
    cases = {
        "Write-up: not marked yet.": sheet(marks={}),
        "Write-up: 3 points were given, but it is now out of 2.": sheet(marks={"write-up": GivenMark(3, "")}),
        "Beats planner: the baseline planner didn't play.": sheet(result(steady=(0, 0))),
        "too few games to compare it with steady": sheet(result(steady=(0, None), planner=(9, 1))),
        "not in run 7, though version 1 is to be graded": sheet(None),
        "left out of run 7": sheet(None, left_out=["ann"]),
    }
    for why, each in cases.items():
        grade = each.grades["ann"]
        assert (grade.assessment.points, why in " ".join(grade.notes)) == (None, True), why


def test_a_student_with_no_graded_version_keeps_only_their_marks():
    grade = sheet(None, version=None).grades["ann"]
    assert [part.points for part in grade.assessment.parts] == [0, 0, 0, 1.5]
    assert (grade.assessment.points, "No agent was entered in time" in grade.notes[0]) == (1.5, True)


def test_an_override_stands_in_place_of_the_parts_and_the_lateness():
    assert points(days=2, marks={"": GivenMark(7, "Ill")}) == 7


def test_a_change_is_told_with_its_cause_and_harms_only_if_it_takes_something():
    late, in_time = sheet(days=2), sheet()
    assert changes(late, in_time) == [("ann", "7.6 of 10 becomes 9.5 of 10; 2 days late becomes in time", False)]
    assert changes(in_time, late)[0].harms
    assert changes(late, sheet(days=2)) == []
    assert changes(sheet(days=2, rubric=None), sheet(rubric=None)) == [("ann", "2 days late becomes in time", False)]


@pytest.mark.parametrize(
    ("due", "sent", "days"),
    [
        ("2027-11-06 23:59", "2027-11-07 23:30", 1),  # 24.5 hours, since the clocks go back
        ("2027-11-06 23:59", "2027-11-08 00:00", 2),
        ("2027-03-13 23:59", "2027-03-15 00:30", 2),  # 23.5 hours, since they go forward
        ("2027-03-01 12:00", "2027-03-01 12:00", 0),
        ("2027-03-01 12:00", "2027-03-01 12:01", 1),
        ("2027-03-01 12:00", "2027-03-02 12:00", 1),
        ("2027-03-01 12:00", "2027-03-02 12:01", 2),
    ],
)
def test_late_days_go_by_the_clocks_of_the_zone(due, sent, days):
    zone = ZoneInfo("America/New_York")
    due, sent = (datetime.fromisoformat(each).replace(tzinfo=zone).astimezone(UTC) for each in (due, sent))
    due = due.replace(second=59)
    assert Lateness.of(sent, due, Window(due, due), zone.key).days == days


def test_letter_case_and_line_ends_make_no_difference():
    shouted = RUBRIC.replace("rule", "Rule").replace("keeps-up", "Keeps-Up").replace("[[parts]]", "[[Parts]]")
    assert read_rubric(shouted.replace("\n", "\r\n")) == read_rubric(RUBRIC)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("within", "withn", "part 2: there is no key 'withn' (did you mean within?)"),
        ("late_percent_a_day", "late_percent", "did you mean late_percent_a_day?"),
        ('"no-faults"', '"clean"', "part 1: its rule must be one of no-faults, keeps-up, beats, scale, marked"),
        ('rule = "marked"', "", "part 4: it needs a rule"),
        ('baseline = "planner"', "", "part 3: baseline: this is missing"),
        ("points = 4", "points = -4", "part 2: points: this must be greater than 0"),
        ("points = 4", "points = true", "part 2: points: this must be a valid number"),
        ("points = 4", "points = nan", "part 2: points: this must be a finite number"),
        ("= 10", "= 110", "late_percent_a_day: this must be less than or equal to 100"),
        ("Beats planner", "write-UP", "two parts are named"),
        ('"marked"', '"scale"\nvalue = "mean"\nlow = 1\nhigh = 1', "low and high must be different"),
        (
            "points = 4",
            "points = 4,5",
            "not valid TOML: Expected newline or end of document after a statement (at line 10",
        ),
        ('"marked"', '"scale"\nvalue = "rank"\nlow = 1\nhigh = 9', "low must be the worse rank"),
        ('"marked"', '"marked"\nlate_percent_a_day = 5', "move it above the first [[parts]]"),
        (RUBRIC, "# nothing", "parts: this is missing"),
    ],
)
def test_a_mistake_is_told_with_its_part_and_key(old, new, cause):
    with pytest.raises(UsageError) as raised:
        read_rubric(RUBRIC.replace(old, new))
    assert cause in str(raised.value)
