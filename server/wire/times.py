"""How times are read from people, and told to them."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from agent_sdk.core.text import show

_MOMENT = TypeAdapter(datetime)


def read_time(given: Any) -> Any:
    """For a field's validator: it says how to write a time, which pydantic's own error doesn't."""
    try:
        return _MOMENT.validate_python(given) if isinstance(given, str) else given
    except ValidationError:
        raise ValueError(f"{show(given)} is not a time; write it as '2027-03-01 23:59'") from None


def time_in(moment: datetime, zone: str | None) -> str:
    """Without a zone, in this computer's."""
    return moment.astimezone(ZoneInfo(zone) if zone else None).strftime("%Y-%m-%d %H:%M %Z")
