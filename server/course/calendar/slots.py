"""Cron lines in a time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from agent_sdk.core.errors import UsageError, about, suggestion
from agent_sdk.core.text import show
from server.wire.competitions import HOURLY

# Each is only half of a place's year, or has no summer time. CET and EET, which do have it, are zones.
_ZONES_MEANT = {
    "EST EDT ET": "America/New_York",
    "CST CDT CT": "America/Chicago",
    "MST MDT MT": "America/Denver (or America/Phoenix, which has no summer time)",
    "PST PDT PT": "America/Los_Angeles",
    "AKST AKDT": "America/Anchorage",
    "HST": "Pacific/Honolulu",
    "AST ADT": "America/Halifax",
    "GMT BST": "Europe/London (or UTC, which has no summer time)",
    "CEST": "Europe/Berlin",
    "EEST": "Europe/Athens",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "AEST AEDT": "Australia/Sydney",
    "NZST NZDT": "Pacific/Auckland",
}


def check_zone(name: str) -> str:
    """For a zone that staff choose. One that is already stored needs only `zone_named`."""
    for abbreviations, meant in _ZONES_MEANT.items():
        if name.strip().upper() in abbreviations.split():
            raise UsageError(
                f"{show(name)} is an abbreviation, which doesn't follow a place's clocks into and out of summer time; "
                f"you probably mean {meant}"
            )
    return zone_named(name).key


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = suggestion(name, available_timezones())
        raise UsageError(f"there is no time zone {show(name)}{hint}; use a name such as America/New_York") from None


def five_fields(schedule: str) -> str:
    """A sixth field would be read as seconds, in front, so the line would mean something else than it seems to."""
    if (fields := len(schedule.split())) > 5:
        with about("schedule"):
            raise UsageError(
                f"the schedule {show(schedule)} has {fields} fields; a cron line has five "
                f"(minute, hour, day, month, weekday), as in '{HOURLY}'"
            )
    return schedule


def slots_after(schedule: str, timezone: str, moment: datetime) -> Iterator[datetime]:
    start = moment.astimezone(zone_named(timezone))
    try:
        slots = CronSim(schedule, start)
    except (CronSimError, ValueError) as error:
        raise UsageError(
            f"the schedule {show(schedule)} is not a cron line ({error}); use one such as '{HOURLY}', or none"
        ) from None
    # While the clocks go back, a time of day that is still ahead may be a moment that has passed.
    return (slot for slot in (local.astimezone(UTC) for local in slots) if slot > moment)
