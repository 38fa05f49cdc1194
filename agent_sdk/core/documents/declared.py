"""A game's declared types, as tables for a student to read."""

import dataclasses
import inspect
import json
from collections.abc import Iterator
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, NewType, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typing_extensions import get_type_hints, is_typeddict

from agent_sdk.core.documents.story import Cell, Section


class _Field(NamedTuple):
    name: str
    type: Any
    meaning: str | None


def _is_alias(shape: Any) -> bool:
    """One made with the `type` statement, or with its stand-in for older Pythons."""
    return type(shape).__name__ == "TypeAliasType"


def _has_fields(shape: Any) -> bool:
    return isinstance(shape, type) and (
        dataclasses.is_dataclass(shape) or is_typeddict(shape) or issubclass(shape, BaseModel) or _is_named_tuple(shape)
    )


def _is_named_tuple(shape: type) -> bool:
    return issubclass(shape, tuple) and hasattr(shape, "_fields")


def _fields(shape: Any) -> list[_Field]:
    if issubclass(shape, BaseModel):
        return [_Field(name, field.annotation, field.description) for name, field in shape.model_fields.items()]
    try:
        hints = get_type_hints(shape, localns={shape.__name__: shape}, include_extras=True)
    except NameError:  # a name that only a function knows is shown as it was written
        hints = {name: hint for base in shape.__mro__[::-1] for name, hint in inspect.get_annotations(base).items()}
    if dataclasses.is_dataclass(shape):
        defaults = {field.name: field.default for field in dataclasses.fields(shape)}
    else:
        defaults = dict.fromkeys(shape._fields if _is_named_tuple(shape) else hints)
    fields = []
    for name, default in defaults.items():
        hint = hints.get(name, Any)
        marks = [default, *getattr(hint, "__metadata__", ())]
        meanings = (mark.description for mark in marks if isinstance(mark, FieldInfo) and mark.description)
        fields.append(_Field(name, hint, next(meanings, None)))
    return fields


def _docstring(shape: type) -> list[str]:
    """Python makes one up, from the signature, for a dataclass that has none."""
    text = " ".join((shape.__doc__ or "").split())
    return [text] if text and text.partition("(")[0] != shape.__name__ else []


class _Types:
    """Spells types as Python does, and keeps those that it meets which need a section of their own."""

    def __init__(self) -> None:
        self.named: list[Any] = []

    def spell(self, shape: Any) -> str:
        origin, arguments = get_origin(shape), get_args(shape)
        if origin is Annotated:
            return self.spell(arguments[0])
        if origin is Literal:
            return " | ".join(map(self._value, arguments))
        if origin in (Union, UnionType):
            return " | ".join(map(self.spell, arguments))
        if origin is not None:
            return self.spell(origin) + (f"[{', '.join(map(self.spell, arguments))}]" if arguments else "")
        if isinstance(shape, NewType):
            return self.spell(shape.__supertype__)
        if shape is NoneType or shape is ...:
            return "..." if shape is ... else "None"
        has_section = _has_fields(shape) or _is_alias(shape) or (isinstance(shape, type) and issubclass(shape, Enum))
        if has_section and shape not in self.named:
            self.named.append(shape)
        return str(getattr(shape, "__name__", None) or getattr(shape, "__forward_arg__", shape))

    def _value(self, value: Any) -> str:
        if isinstance(value, Enum):
            return f"{type(value).__name__}.{value.name}"
        return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)

    def section(self, title: str, shape: Any) -> Section:
        if _is_alias(shape):
            return Section(title, notes=[self.spell(shape.__value__)])
        if issubclass(shape, Enum):
            return Section(title, notes=[" | ".join(map(self._value, shape)), *_docstring(shape)])
        fields = _fields(shape)
        columns = ["Field", "Type", *(["Meaning"] if any(field.meaning for field in fields) else [])]
        rows: list[list[Cell]] = [[field.name, self.spell(field.type), field.meaning or ""] for field in fields]
        notes = _docstring(shape) + (["It is a dict with these keys."] if is_typeddict(shape) else [])
        return Section(title, columns, [row[: len(columns)] for row in rows], notes if rows else ["It has no fields."])


def tell_types(observation_type: Any, action_type: Any) -> Iterator[Section]:
    """Each of the two, followed by the classes that it is made of."""
    types, told = _Types(), 0
    for title, shape in (("What an agent sees", observation_type), ("What an agent returns", action_type)):
        spelt = types.spell(shape)
        if types.named[told:] == [shape]:
            yield types.section(f"{title}: {spelt}", shape)
            told += 1
        else:
            yield Section(title, notes=[spelt])
        while told < len(types.named):  # a section may meet more of them
            yield types.section(types.named[told].__name__, types.named[told])
            told += 1
