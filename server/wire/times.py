"""How times are read from people, and told to them."""

import re
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, Literal
from zoneinfo import ZoneInfo

from agent_sdk.core.text import count, show

Edge = Literal["start", "end"]

_ADVICE = "write it as '2027-03-01 23:59'"
_LONGEST = 100
# These differ in every part, so a part that was left out differs between two readings.
_EARLY, _LATE = datetime(2000, 1, 1), datetime(2004, 12, 31, 23, 59, 59)  # noqa: DTZ001
_YEAR_FIRST = re.compile(r"^\d{4} |\d{4}([-/.])\d\d?\1\d")
_CLOCK = re.compile(r"(?<![-+:\d])\d+:\d")
_SIGNED_ZONE = re.compile(r"(UTC|GMT|Z) ?[-+]", re.IGNORECASE)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile("|".join(_WEEKDAYS), re.IGNORECASE)


class _UnclearZone(ValueError):
    pass


def _offset(name: str | None, seconds: int | None) -> timezone | None:
    if name not in (None, "UTC"):
        raise _UnclearZone
    return None if seconds is None else timezone(timedelta(seconds=seconds))


def _parse(text: str, default: datetime, *, dayfirst: bool = False) -> datetime:
    from dateutil.parser import parse  # most commands read no time, and start sooner without it

    try:
        if _SIGNED_ZONE.search(text):  # dateutil takes UTC+3 for three hours behind UTC
            raise _UnclearZone
        if len(text) > _LONGEST or len(_CLOCK.findall(text)) > 1:
            raise ValueError
        return parse(text, default=default, dayfirst=dayfirst, tzinfos=_offset)
    except _UnclearZone:
        raise ValueError(
            f"the zone in {show(text)} could be misread; leave it out to mean the competition's, "
            "or give only an offset, as in '2027-03-01 23:59-05:00'"
        ) from None
    except (ValueError, ArithmeticError):
        raise ValueError(f"{show(text)} is not a time; {_ADVICE}") from None


def read_time(given: Any, edge: Edge) -> datetime:
    """A day or a minute stands for its start or its end. A time with seconds is exact. Nothing is guessed."""
    if isinstance(given, datetime):
        return given
    if not isinstance(given, str | date):
        raise ValueError(f"{show(str(given))} is not a time; {_ADVICE}")
    text = " ".join(str(given).split())
    moment, late = _parse(text, _EARLY), _parse(text, _LATE)
    if moment.date() != late.date() or f"{moment.year:04}" not in re.findall(r"\d+", text):
        raise ValueError(f"{show(text)} is not a time with a day, a month and a year of four digits; {_ADVICE}")
    if not _YEAR_FIRST.search(text) and _parse(text, _EARLY, dayfirst=True) != moment:
        raise ValueError(f"in {show(text)}, the day and the month could be either way round; {_ADVICE}")
    if (weekday := _WEEKDAY.search(text)) and _WEEKDAYS.index(weekday[0].lower()) != moment.weekday():
        raise ValueError(f"in {show(text)}, the day of the week doesn't fit the date, which is a {moment:%A}")
    if edge == "start" or moment.second == late.second:
        return moment
    return end_of_minute(moment) if moment.hour == late.hour else _end_of_day(moment)


def typed_time(moment: datetime, zone: str, edge: Edge) -> str:
    """What `read_time` takes back to the same moment, in that zone."""
    local = moment.astimezone(ZoneInfo(zone))
    plain = end_of_minute(local) if edge == "end" else local.replace(second=0, microsecond=0)
    comes_twice = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
    shown = local if comes_twice else local.replace(tzinfo=None)
    return shown.isoformat(" ", "minutes" if local.time() == plain.time() else "auto")


def time_of_day(moment: datetime, zone: str) -> datetime:
    """What that zone's clocks and calendars show, to be read again in another zone."""
    local = moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None, fold=0)
    return _end_of_day(local) if local.time() == time.max else local


def _end_of_day(moment: datetime) -> datetime:
    """Where clocks go back at midnight, the later one."""
    return end_of_minute(moment).replace(hour=23, minute=59, fold=1)


def end_of_minute(moment: datetime) -> datetime:
    return moment.replace(second=59, microsecond=999_999)


def time_in(moment: datetime, zone: str | None) -> str:
    """Without a zone, in this computer's."""
    return moment.astimezone(ZoneInfo(zone) if zone else None).strftime("%Y-%m-%d %H:%M %Z")


def how_late(minutes: int) -> str:
    days, hours = divmod(minutes // 60, 24)
    parts = {"day": days, "hour": hours, "minute": minutes % 60}
    return f"{' '.join(count(number, unit) for unit, number in parts.items() if number)} late"
