"""What a typed deadline and a typed zone mean."""

from datetime import UTC, date, datetime, time, timedelta

import pytest

from server.course.competitions import get_competition
from server.wire.times import read_time, typed_time
from tests.support.uploads import needs_sandbox


def change(course, **fields):
    return course.request("PATCH", "/competitions/c", json=fields)


def test_a_deadline_includes_its_minute_or_its_day(course):
    course.create()
    for zone, typed, stored in [
        ("UTC", "2090-03-01 23:59", "2090-03-01T23:59:59.999999Z"),
        ("UTC", "2090-03-01T12:00+02:00", "2090-03-01T10:00:59.999999Z"),
        ("UTC", "2090-03-01 23:59:00", "2090-03-01T23:59:00Z"),
        ("America/New_York", "2090-07-01", "2090-07-02T03:59:59.999999Z"),
        ("America/Santiago", "2024-04-06", "2024-04-07T03:59:59.999999Z"),  # that day had 23:59 twice
    ]:
        change(course, timezone=zone, deadline=typed)
        assert course.get("/competitions/c")["deadline"] == stored, typed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("EST", "America/New_York"), ("edt", "America/New_York"), ("Mst", "America/Denver"), ("GMT", "Europe/London")],
)
def test_an_abbreviation_is_no_zone(course, typed, meant):
    course.create()
    refused = change(course, timezone=typed)
    assert (refused.status_code, meant in refused.text) == (422, True)


def test_a_stored_abbreviation_keeps_working(course):
    course.create()
    with course.arena.database.write() as session:
        get_competition(session, "c").timezone = "EST"
    assert change(course, timezone="EST", schedule="0 9 * * *", deadline="2090-07-01 12:00:00").is_success
    assert course.get("/competitions/c")["deadline"] == "2090-07-01T17:00:00Z"


@needs_sandbox
def test_a_new_deadline_names_those_whose_own_deadline_moves(course):
    course.create(entry="upload", deadline="2090-03-01 12:00")
    for login in ("ann", "bo", "cy"):
        course.entrant(login)
    course.post("/competitions/c/extensions", {"login": "bo", "until": "2090-03-09 12:00"})
    asked = course.request("PATCH", "/competitions/c", json={"deadline": "2090-03-02 12:00"}, params={"confirmed": ""})
    preview = asked.json()["error"]["preview"]
    assert ([each["logins"] for each in preview["touched"]], preview["asks"]) == ([["ann", "cy"]], False)
    assert course.get("/competitions/c")["deadline"].startswith("2090-03-01")


@pytest.mark.parametrize("typed", ["2027-03-14 02:30", "2027-11-07 01:30"])
def test_a_time_that_a_change_of_the_clocks_skips_or_repeats_is_refused(course, typed):
    course.create(timezone="America/New_York")
    assert "twice or not at all" in course.request("PATCH", "/competitions/c", json={"deadline": typed}).text
    assert course.call("PATCH", "/competitions/c", json={"deadline": f"{typed}-05:00"})["deadline"]


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("2027-03-01 9:00", "03-01T09:00:00", "03-01T09:00:59.999999"),
        ("  2027-03-01   11:59 PM ", "03-01T23:59:00", "03-01T23:59:59.999999"),
        ("2027-03-01 12:00 am", "03-01T00:00:00", "03-01T00:00:59.999999"),
        ("March 1 2027", "03-01T00:00:00", "03-01T23:59:59.999999"),
        ("Monday, 1 March 2027, 9pm", "03-01T21:00:00", "03-01T21:00:59.999999"),
        ("25.03.2027", "03-25T00:00:00", "03-25T23:59:59.999999"),
        ("2027/3/1 9:00:05", "03-01T09:00:05", "03-01T09:00:05"),
        ("2027-03-01 9:00 PM -05:00", "03-01T21:00:00-05:00", "03-01T21:00:59.999999-05:00"),
        ("2027-03-01T09:00Z", "03-01T09:00:00+00:00", "03-01T09:00:59.999999+00:00"),
        (date(2027, 3, 1), "03-01T00:00:00", "03-01T23:59:59.999999"),
    ],
)
def test_times_are_read_as_people_type_them(typed, start, end):
    assert [read_time(typed, edge).isoformat() for edge in ("start", "end")] == [f"2027-{start}", f"2027-{end}"]


@pytest.mark.parametrize(
    ("cause", "examples"),
    [
        (
            "not a time",
            ["2703012359", 2703012359, True, time(9), "", "2027-13-01", "2027-03-01 9:00 10:00", "9" * 5000],
        ),
        ("not a time", ["2027-03-01 9:00+99:00", "2027-02-30", "nan", "2027-03-01 9:00 est"]),
        ("a year of four digits", ["11:59 PM", "March 1", "March 2027", "March 1 27", "25-03-27", "Friday"]),
        ("either way round", ["03/01/2027", "1.3.2027 9:00", "9:00 3-1-2027"]),
        ("could be misread", [f"2027-03-01 9:00 {zone}" for zone in ("EST", "CET", "UTC+3", "UTC +3", "GMT-5")]),
        ("which is a Monday", ["Friday March 1 2027"]),
    ],
)
def test_a_time_is_never_guessed(cause, examples):
    for typed in examples:
        with pytest.raises(ValueError, match=cause):
            read_time(typed, "end")


def test_a_time_that_comes_twice_is_typed_with_its_offset():
    second = datetime(2027, 11, 7, 6, 30, tzinfo=UTC)
    assert typed_time(second, "America/New_York", "start") == "2027-11-07 01:30-05:00"


@needs_sandbox
def test_in_a_new_zone_dates_to_come_keep_their_time_of_day(course):
    dates = {"opens": "2090-01-01 9:00", "late_until": "2090-07-01", "final_at": "2090-07-02 9:00:00"}
    course.create(entry="upload", deadline="2090-03-01 23:59", **dates)
    course.entrant("bo")
    course.post("/competitions/c/extensions", {"login": "bo", "until": "March 9 2090, 12:00"})
    asked = course.request("PATCH", "/competitions/c", json={"timezone": "America/New_York"}, params={"confirmed": ""})
    preview = asked.json()["error"]["preview"]
    assert "The deadline moves: 2090-03-01 23:59 UTC becomes 2090-03-01 23:59 EST." in preview["notes"]
    assert preview["touched"][0]["how"].endswith("from 2090-03-09 12:00 UTC to 2090-03-09 12:00 EST")

    saved = change(course, timezone="America/New_York").json()
    moved = [datetime.fromisoformat(saved[name]).astimezone(UTC) for name in ("deadline", *dates)]
    assert [f"{each:%m-%d %H:%M}" for each in moved] == ["03-02 04:59", "01-01 14:00", "07-02 03:59", "07-02 13:00"]
    assert course.get("/competitions/c/extensions")[0]["until"] == "2090-03-09T17:00:59.999999Z"


def test_a_new_zone_moves_no_date_out_of_the_past_or_into_it(course):
    course.create(deadline="2020-03-01 12:00:00")
    assert change(course, timezone="America/New_York").json()["deadline"] == "2020-03-01T12:00:00Z"
    change(course, deadline=(datetime.now(UTC) + timedelta(hours=3)).isoformat())
    assert "has already passed; give it a new time" in change(course, timezone="Asia/Tokyo").text
    assert change(course, timezone="Asia/Tokyo", deadline="2090-01-01").is_success
