"""The flags that stand for a competition's options, and those of them that size a single run."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from agent_sdk.core.errors import UsageError, describe_invalid
from server.wire.competitions import OPTIONS, Sized
from server.wire.option import Option, is_none

Command = Callable[..., None]


def _flag(option: Option, *, with_default: bool = False) -> Any:
    told = f"{option.help} Default: {option.default_text}." if with_default else option.help
    if option.is_switch:
        return typer.Option(help=told)
    return typer.Option(option.flag, metavar=option.syntax, help=told)


Minutes = Annotated[str | None, _flag(OPTIONS["minutes"])]
Opponents = Annotated[str | None, _flag(OPTIONS["opponents"])]


def with_flags(options: Mapping[str, Option], *, with_defaults: bool) -> Callable[[Command], Command]:
    """Gives a command a flag for each option. It gets their values in its `**` parameter."""

    def decorate(command: Command) -> Command:
        parameters = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
        for name, option in options.items():
            kind = bool | None if option.is_switch else str | None
            flag = Annotated[kind, _flag(option, with_default=with_defaults)]  # type: ignore[valid-type]
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag))
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def request_from(flags: Mapping[str, Any]) -> dict[str, Any]:
    """`none` is sent as null, and a flag that wasn't given is left out."""
    return {name: None if is_none(value) else value for name, value in flags.items() if value is not None}


def size_from(games: int | None, minutes: str | None, opponents: str | None) -> dict[str, Any]:
    size = request_from({"games": games, "minutes": minutes, "opponents": opponents})
    try:
        return Sized.model_validate(size).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise UsageError(describe_invalid(error.errors())) from None
