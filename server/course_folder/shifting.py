"""Moving a course's dates for a new term. The rest of `course.toml` stays as it was typed."""

import re
from collections.abc import Iterator, MutableMapping
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import tomlkit
from tomlkit.items import Item

from agent_sdk.core.errors import UsageError
from server.course.calendar.slots import zone_named
from server.course_folder.reading import Mistake, parse_course_file, refuse
from server.course_folder.sources import COURSE_FILE
from server.wire.competitions import OPTIONS
from server.wire.option import Option
from server.wire.times import end_of_minute

Table = MutableMapping[str, Any]

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_YEARS = range(2000, 2201)


class Shifted(NamedTuple):
    text: str
    days: int
    dates: int
    last: date


class _Date(NamedTuple):
    table: Table
    option: Option
    moment: datetime
    zone: ZoneInfo


def _tables(document: Table) -> Iterator[tuple[str, Table]]:
    labs = document.get("labs")
    named = {f"labs.{name}": lab for name, lab in labs.items()} if isinstance(labs, dict) else {}
    for where, table in ({"defaults": document.get("defaults")} | named).items():
        if isinstance(table, dict):
            yield where, table


def _dates(document: Table) -> list[_Date]:
    dates, mistakes = [], []
    tables = dict(_tables(document))
    usual_zone = tables.get("defaults", {}).get("timezone", document.get("timezone", "UTC"))
    for where, table in tables.items():
        for option in (each for each in OPTIONS.values() if each.time and each.name in table):
            given = table[option.name]
            try:
                moment = option.read(given.unwrap() if isinstance(given, Item) else given)
                if isinstance(moment, datetime):
                    if moment.year not in _YEARS:
                        raise UsageError(f"it is in the year {moment.year}; check the date")
                    dates.append(_Date(table, option, moment, zone_named(str(table.get("timezone", usual_zone)))))
            except ValueError as error:
                mistakes.append(Mistake(COURSE_FILE, f"{where}.{option.name}", str(error)))
    refuse(mistakes)
    refuse(list(_undated_openings(tables, dates)))
    return dates


def _undated_openings(tables: dict[str, Table], dates: list[_Date]) -> Iterator[Mistake]:
    """Such a lab would open at once in the new term, and its deadline might be taken for the term's start."""
    defaults, opens = tables.get("defaults", {}), OPTIONS["opens"]
    for where, lab in tables.items():
        given = lab.get("opens", defaults.get("opens", "never"))
        is_dated = any(each.table is (lab if each.option.name in lab else defaults) for each in dates)
        if (
            lab is not defaults
            and is_dated
            and opens.read(given.unwrap() if isinstance(given, Item) else given) is None
        ):
            advice = 'give the day on which it opened, or "never" for a draft'
            yield Mistake(COURSE_FILE, f"{where}.opens", f"it opens at once, which is no date to move; {advice}")


def _move(it: _Date, by: timedelta) -> None:
    moved = it.moment + by
    if it.moment.utcoffset() == it.moment.astimezone(it.zone).utcoffset():  # the lab's own offset follows summer time
        moved = moved.replace(tzinfo=it.zone)
    typed = it.table[it.option.name].as_string()
    if _DAY.search(typed) and moved.utcoffset() == it.moment.utcoffset():
        it.table[it.option.name] = tomlkit.value(_DAY.sub(moved.date().isoformat(), _without_weekday(typed), count=1))
    else:
        whole_minute = end_of_minute(moved) if it.option.time == "end" else moved.replace(second=0, microsecond=0)
        it.table[it.option.name] = moved.isoformat(" ", "minutes" if moved == whole_minute else "auto")


def _without_weekday(typed: str) -> str:
    """It would no longer fit the date."""
    return re.sub(r"(?i)(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]*", "", typed)


def shifted(text: str, start: date, zone: str | None = None) -> Shifted:
    """The earliest date falls on `start`. With `zone`, that becomes the course's."""
    try:
        parse_course_file(text)
    except UsageError as error:
        refuse([Mistake(COURSE_FILE, "", str(error))])
    document = tomlkit.parse(text)
    if zone:
        document["timezone"] = zone
    if not (dates := _dates(document)):
        raise UsageError(f"{COURSE_FILE} has no dates to move")
    days = [each.moment.date() for each in dates]
    by = start - min(days)
    if start.year not in _YEARS or (max(days) + by).year not in _YEARS:
        raise UsageError(f"a course must lie in the years {_YEARS[0]} to {_YEARS[-1]}; check --start")
    for each in dates if by else ():
        _move(each, by)
    return Shifted(document.as_string(), by.days, len(dates), max(days) + by)
