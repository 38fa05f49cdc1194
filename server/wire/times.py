"""How times are read from people, and told to them."""

import re
from datetime import datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from agent_sdk.core.text import count, show

_MOMENT = TypeAdapter(datetime)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MINUTE = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d(?!:)")


def read_moment(given: Any) -> Any:
    """For a field's validator: the first moment of the day or the minute that is given."""
    if not isinstance(given, str):
        return given
    try:
        return _MOMENT.validate_python(given)
    except ValidationError:
        raise ValueError(f"{show(given)} is not a time; write it as '2027-03-01 23:59'") from None


def read_deadline(given: Any) -> Any:
    """For a field's validator: the last moment of the day or the minute that is given. A time with seconds is exact."""
    if not isinstance(given, str):
        return given
    moment = read_moment(given)
    if _DAY.fullmatch(given):
        return datetime.combine(moment, time.max.replace(fold=1))  # where clocks go back at midnight, the later one
    return end_of_minute(moment) if _MINUTE.match(given) else moment


def end_of_minute(moment: datetime) -> datetime:
    return moment.replace(second=59, microsecond=999_999)


def time_in(moment: datetime, zone: str | None) -> str:
    """Without a zone, in this computer's."""
    return moment.astimezone(ZoneInfo(zone) if zone else None).strftime("%Y-%m-%d %H:%M %Z")


def how_late(minutes: int) -> str:
    days, hours = divmod(minutes // 60, 24)
    parts = {"day": days, "hour": hours, "minute": minutes % 60}
    return f"{' '.join(count(number, unit) for unit, number in parts.items() if number)} late"
