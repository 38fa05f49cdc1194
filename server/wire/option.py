"""What is declared about an option of a competition. The options themselves are in `competitions.py`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel, GetJsonSchemaHandler

from server.wire.times import Edge, read_time, typed_time

Typed = str | float | bool
"""A value as one would write it after a flag, or in a TOML file."""


def is_none(given: Any) -> bool:
    return given is None or (isinstance(given, str) and given.strip().lower() == "none")


class Word(NamedTuple):
    """A word that may stand in place of a time. A form has a tick box for it."""

    text: str
    box: str
    label: str
    hint: str


@dataclass(frozen=True)
class Option:
    """Goes in a field's `Annotated`. The field itself gives the name, the type, the bounds and the default."""

    label: str
    help: str
    metavar: str = ""
    """Not needed for a time, a choice of words, or yes and no."""
    docs: str = ""
    """Where to read more, as a link from the page that lists the options."""
    usually: str = ""
    """The default in words, where it depends on something else."""
    heading: str = "Schedule and size"
    """The part of the form that it is in."""
    time: Edge | None = None
    """For a time: whether a day or a minute stands for its start or its end."""
    word: Word | None = None
    empty: str = "none"
    """How null is written. `none` always works too."""
    entry: Literal["live", "upload"] | None = None
    """The only kind of entry for which it may be turned on."""
    copied: Literal["always", "never", "same entry", "same format"] = "always"
    """When `--like` takes it. One that is for a single kind of entry is never copied to the other."""
    column: bool = False
    """Whether `Competition` has an attribute for it. All others share one JSON column, and need no migration."""

    # `options_of` fills these in from the field.
    name: str = ""
    default: Any = None
    types: tuple[Any, ...] = ()

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return handler(schema) | {"description": self.help}

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def is_switch(self) -> bool:
        return bool in self.types

    @property
    def is_number(self) -> bool:
        return int in self.types or float in self.types

    @property
    def may_be_empty(self) -> bool:
        return type(None) in self.types

    @property
    def choices(self) -> list[str]:
        return [word for each in self.types if get_origin(each) is Literal for word in get_args(each)]

    @property
    def syntax(self) -> str:
        """What may follow its flag, such as `TIME|deadline|none`."""
        parts = ["TIME" if self.time else self.metavar, *self.choices, self.empty if self.may_be_empty else ""]
        return "|".join(filter(None, parts))

    @property
    def default_text(self) -> str:
        if self.is_switch:
            return "on" if self.default else "off"
        return self.usually or str(self.typed(self.default, "UTC"))

    def holds_for(self, entry: str) -> bool:
        return self.entry in (None, entry)

    def read(self, given: Any) -> Any:
        """From a flag, a form, JSON or TOML, for pydantic to check. `none` empties it, or else gives the default."""
        word = given.strip().lower() if isinstance(given, str) else None
        if is_none(given) or word == self.empty:
            return None if self.may_be_empty else self.default
        if word in self.choices:
            return word
        if self.time:
            return read_time(given, self.time)
        if isinstance(given, bool) and not self.is_switch:  # or true would count as 1
            raise ValueError(f"give {self.syntax}, not true or false")
        return given.strip() if isinstance(given, str) else given

    def typed(self, value: Any, zone: str) -> Typed:
        """What `read` takes back to the same value."""
        if isinstance(value, datetime) and self.time:
            return typed_time(value, zone, self.time)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        return self.empty if value is None else value


def options_of(model: type[BaseModel]) -> Iterator[Option]:
    for name, field in model.model_fields.items():
        (option,) = (each for each in field.metadata if isinstance(each, Option))
        kind = field.annotation
        types = (kind,) if get_origin(kind) in (None, Literal) else get_args(kind)
        yield replace(option, name=name, default=field.default, types=types)
