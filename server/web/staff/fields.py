"""Between a competition's form and the requests that the commands and routes make."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.game import Game
from agent_sdk.core.settings import every_setting, typed
from server.course.calendar.slots import zone_named
from server.course.competitions import default_limits
from server.web.forms.form import Form
from server.wire.competitions import HOURLY, CompetitionInfo, Limits
from server.wire.times import end_of_minute

_DATES = ("opens", "deadline", "late_until", "final_at")
_WORDS = {"never_opens": ("opens", "never"), "final_at_deadline": ("final_at", "deadline")}
"""Each of these tick boxes stands for a word in place of a date."""


class Field(NamedTuple):
    name: str
    label: str
    hint: str
    choices: list[str]


def fields_of(model: type[BaseModel], prefix: str) -> list[Field]:
    """From a model's own description of itself."""
    found = []
    for name, field in model.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        choices = (True, False) if field.annotation is bool else choices
        found.append(Field(f"{prefix}.{name}", name, field.description or "", list(map(typed, choices))))
    return found


def option_of(name: str) -> str:
    """What the command and the docs call the thing that a field sets."""
    return _WORDS[name][0] if name in _WORDS else name.rpartition(".")[2]


def limit_fields(entry: str) -> list[Field]:
    own = (field for field in fields_of(Limits, "limits") if field.label in Limits().of_entry(entry))
    return [field._replace(hint=field.hint.partition(": ")[2]) for field in own]


def prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, str]:
    return {f"{prefix}.{key}": "" if value is None else typed(value) for key, value in values.items()}


def starting_settings(kind: type[Game]) -> dict[str, str]:
    return prefixed("settings", every_setting(kind.Settings()))


def starting_values(kind: type[Game]) -> dict[str, Any]:
    usual = {"schedule": HOURLY, "timezone": "UTC", "entry": "live", "release": "manual"}
    return usual | starting_settings(kind)


def _as_typed(moment: datetime | str | None, zone: str) -> str | None:
    """Without seconds if it includes its minute. A browser also leaves out seconds that are zero."""
    if not isinstance(moment, datetime):
        return None
    local = moment.astimezone(zone_named(zone))
    whole_minute = local.second == 0 or local.time() == end_of_minute(local).time()
    return local.replace(tzinfo=None).isoformat(timespec="minutes" if whole_minute else "seconds")


def current_values(competition: CompetitionInfo, game: Game | None) -> dict[str, Any]:
    return {
        "schedule": competition.schedule,
        "timezone": competition.timezone,
        "games": None if competition.minutes else competition.games,
        "minutes": competition.minutes,
        "opponents": competition.opponents,
        "dealing": competition.dealing,
        **{name: _as_typed(getattr(competition, name), competition.timezone) for name in _DATES},
        **{box: getattr(competition, name) == word for box, (name, word) in _WORDS.items()},
        "closed": competition.closed,
        "keep_playing": competition.keep_playing,
        "release": competition.release,
        "keep_days": competition.keep_days,
        "extra_minutes": competition.extra_minutes,
        **prefixed("settings", every_setting(game.settings) if game else {}),
        **prefixed(
            "limits",
            {field.label: getattr(competition.limits, field.label) for field in limit_fields(competition.entry)},
        ),
    }


def _part(given: Mapping[str, str], prefix: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A field that is emptied goes back to its default."""
    keys = {name.removeprefix(f"{prefix}."): name for name in given if name.startswith(f"{prefix}.")}
    return {key: given[name] or defaults.get(key) for key, name in keys.items()}


def settings_given(given: Mapping[str, str], kind: type[Game], current: Mapping[str, Any]) -> dict[str, Any]:
    settings = _part(given, "settings", every_setting(kind.Settings()))
    Form.read(kind.Settings, {**current, **settings}, "settings")  # to mark the field, in plain words
    return settings


def request_from(form: Form, given: Mapping[str, str], game: Game | None) -> dict[str, Any]:
    """All but the game's settings, from those of the form's fields that are given."""
    optional = ("schedule", "games", "minutes", "opponents", "dealing", "keep_days", "extra_minutes", *_DATES)
    request: dict[str, Any] = {name: given[name] or None for name in optional if name in given}
    for box, (name, word) in _WORDS.items():
        if form[box] and form[name]:
            with about(name):
                raise UsageError("give a time or tick the box below, but not both")
        if box in given or name in given:
            request[name] = word if form[box] else form[name] or None
    request |= {"timezone": given["timezone"] or "UTC"} if "timezone" in given else {}
    request |= {"release": given["release"] or "manual"} if "release" in given else {}
    request |= {box: bool(given[box]) for box in ("closed", "keep_playing") if box in given}
    return request | {"limits": _part(given, "limits", dict(default_limits(game) if game else Limits()))}
