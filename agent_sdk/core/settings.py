"""A game's settings, and reading them as people type them."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from agent_sdk.core.errors import UsageError, describe_invalid, suggestion
from agent_sdk.core.text import show


class Settings(BaseModel):
    """The base of each game's settings: a pydantic model in which every field has a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    _before_they_existed: ClassVar[Mapping[str, Any]] = {}
    """For settings that came later: what a stored game that doesn't name them was played with."""

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state | {"__dict__": as_played(type(self), state["__dict__"])})


S = TypeVar("S", bound=Settings)


def read_settings(model: type[S], values: Mapping[str, Any] | None) -> S:
    if not isinstance(values, Mapping | None):
        raise UsageError(f"the settings are {show(values)}; they must be a dict")
    known = list(model.model_fields)
    for key, value in (values or {}).items():
        if key not in known:
            choices = f"the settings are {', '.join(known)}" if known else "this game has none"
            raise UsageError(f"there is no setting {show(key)}{suggestion(str(key), known)}; {choices}")
        if isinstance(value, bool) and model.model_fields[key].annotation is not bool:
            raise UsageError(f"bad setting {show(key)}: it can't be {value}")
    try:
        return model.model_validate(dict(values or {}))
    except ValidationError as error:
        raise UsageError(f"bad setting {describe_invalid(error.errors())}") from None


def as_played(model: type[Settings], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, with those that they don't name as they were then. Today's defaults may differ."""
    return {**stored, **{key: value for key, value in model._before_they_existed.items() if key not in stored}}


def every_setting(settings: Settings) -> dict[str, Any]:
    """As plain data, with those that a game's terms leave out while they are off."""
    return dict(settings) | settings.model_dump(mode="json")


def split_settings(pairs: Iterable[str]) -> dict[str, str]:
    """From KEY=VALUE, as people type it."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"{show(pair)} must have the form KEY=VALUE")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings


def typed(value: Any) -> str:
    """A setting's value as one would type it after `KEY=`."""
    if isinstance(value, list | tuple):
        return ",".join(map(typed, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
