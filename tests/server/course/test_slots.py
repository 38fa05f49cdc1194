"""New York's clocks go forward at 07:00 UTC on 8 March 2026, and back at 06:00 UTC on 1 November."""

from datetime import datetime
from itertools import islice

import pytest

from server.course.calendar.slots import slots_after
from server.wire.competitions import HOURLY

NEW_YORK = "America/New_York"


@pytest.mark.parametrize(
    ("schedule", "zone", "after", "expected"),
    [
        (HOURLY, "UTC", "01-05 12:00", ["01-05 13:00", "01-05 14:00"]),
        (HOURLY, "Asia/Kolkata", "01-05 12:00", ["01-05 12:30", "01-05 13:30"]),
        ("0 9 * * *", NEW_YORK, "03-07 00:00", ["03-07 14:00", "03-08 13:00"]),
        ("30 2 * * *", NEW_YORK, "03-08 00:00", ["03-08 07:00", "03-09 06:30"]),
        ("30 1 * * *", NEW_YORK, "11-01 00:00", ["11-01 05:30", "11-02 06:30"]),
        ("30 1 * * *", NEW_YORK, "11-01 05:30", ["11-02 06:30"]),
        ("30 1 * * *", NEW_YORK, "11-01 06:10", ["11-02 06:30"]),
        (HOURLY, NEW_YORK, "11-01 04:30", ["11-01 05:00", "11-01 06:00", "11-01 07:00"]),
        (HOURLY, NEW_YORK, "11-01 05:00", ["11-01 06:00", "11-01 07:00"]),
        (HOURLY, NEW_YORK, "11-01 06:00", ["11-01 07:00"]),
    ],
)
def test_slots_follow_the_local_clock(schedule, zone, after, expected):
    slots = slots_after(schedule, zone, datetime.fromisoformat(f"2026-{after}Z"))
    assert [f"{slot:%m-%d %H:%M}" for slot in islice(slots, len(expected))] == expected
