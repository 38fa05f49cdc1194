"""Between a competition's form and the requests that the commands and routes make."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.game import Game
from agent_sdk.core.settings import every_setting, typed
from server.course.calendar.slots import zone_named
from server.course.competitions import default_limits
from server.web.forms.form import Form
from server.wire.competitions import CHANGEABLE, OPTIONS, CompetitionInfo, Limits, Options
from server.wire.option import Option
from server.wire.times import end_of_minute

_BOXES = {option.word.box: name for name, option in OPTIONS.items() if option.word}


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
    return _BOXES.get(name) or name.rpartition(".")[2]


def limit_fields(entry: str) -> list[Field]:
    own = (field for field in fields_of(Limits, "limits") if field.label in Limits().of_entry(entry))
    return [field._replace(hint=field.hint.partition(": ")[2]) for field in own]


def prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, str]:
    return {f"{prefix}.{key}": "" if value is None else typed(value) for key, value in values.items()}


def starting_settings(kind: type[Game]) -> dict[str, str]:
    return prefixed("settings", every_setting(kind.Settings()))


def starting_values(kind: type[Game]) -> dict[str, Any]:
    return _values(OPTIONS.values(), Options()) | starting_settings(kind)


def options_shown(competition: CompetitionInfo) -> list[Option]:
    """Those that can be changed, and that mean something for it."""
    shown = [option for option in CHANGEABLE.values() if option.holds_for(competition.entry)]
    unused = {"opponents": competition.format == "tables", "dealing": competition.entry == "live"}
    return [option for option in shown if not unused.get(option.name)]


def _as_typed(moment: datetime | str | None, zone: str) -> str | None:
    """Without seconds if it includes its minute. A browser also leaves out seconds that are zero."""
    if not isinstance(moment, datetime):
        return None
    local = moment.astimezone(zone_named(zone))
    whole_minute = local.second == 0 or local.time() == end_of_minute(local).time()
    return local.replace(tzinfo=None).isoformat(timespec="minutes" if whole_minute else "seconds")


def _values(shown: Iterable[Option], options: Options) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for option in shown:
        value = getattr(options, option.name)
        values[option.name] = _as_typed(value, options.timezone) if option.time else value
        if option.word:
            values[option.word.box] = value == option.word.text
    return values


def current_values(competition: CompetitionInfo, options: Options, game: Game | None) -> dict[str, Any]:
    return {
        **_values(options_shown(competition), options),
        "closed": competition.closed,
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
    request: dict[str, Any] = {"closed": bool(given["closed"])} if "closed" in given else {}
    for name, option in OPTIONS.items():
        word = option.word
        # A time and its box exclude each other, so the one that was edited takes the other's place.
        if word and given.get(word.box):
            if given.get(name):
                with about(name):
                    raise UsageError("give a time or tick the box below, but not both")
            request[name] = word.text
        elif name in given or (word and word.box in given):
            request[name] = bool(form[name]) if option.is_switch else form[name] or None
    return request | {"limits": _part(given, "limits", dict(default_limits(game) if game else Limits()))}
