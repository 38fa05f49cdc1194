"""What a typed deadline and a typed zone mean."""

import pytest

from server.course.competitions import get_competition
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


@pytest.mark.parametrize("time", ["2027-03-14 02:30", "2027-11-07 01:30"])
def test_a_time_that_a_change_of_the_clocks_skips_or_repeats_is_refused(course, time):
    course.create(timezone="America/New_York")
    assert "twice or not at all" in course.request("PATCH", "/competitions/c", json={"deadline": time}).text
    assert course.call("PATCH", "/competitions/c", json={"deadline": f"{time}-05:00"})["deadline"]
