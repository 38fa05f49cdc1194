"""Cron lines in a time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from agent_sdk.core.errors import UsageError, about, suggestion
from agent_sdk.core.text import show
from server.wire.competitions import HOURLY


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
