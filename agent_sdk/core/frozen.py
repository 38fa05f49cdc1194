"""Making frozen dataclasses quickly. Their own `__init__` goes through `object.__setattr__` for every field."""

from collections.abc import Callable
from dataclasses import fields, make_dataclass
from typing import Any, TypeVar

T = TypeVar("T")


def maker(kind: type[T]) -> Callable[..., T]:
    """For a class with slots and no `__post_init__`. It takes every field, in order, in a third of the time."""
    thawed = make_dataclass(kind.__name__, [field.name for field in fields(kind)], slots=True)  # type: ignore[arg-type]

    def make(*values: Any) -> T:
        made = thawed(*values)
        made.__class__ = kind  # allowed between classes with the same slots
        return made  # type: ignore[no-any-return]

    return make
