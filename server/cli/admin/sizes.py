"""The options that size a run."""

from typing import Annotated, Any

import typer
from pydantic import ValidationError

from agent_sdk.core.errors import UsageError, describe_invalid
from server.wire.competitions import Sized

Minutes = Annotated[
    str | None,
    typer.Option(metavar="M|none", help="In place of --games: play whole deals for this long, at least two."),
]
Opponents = Annotated[
    str | None, typer.Option(metavar="K|none", help="In a round robin, each entrant meets K others, in both roles.")
]


def size_from(games: int | None, minutes: str | None, opponents: str | None) -> dict[str, Any]:
    """The keys of a request. `none` is sent as null, and an option that wasn't given is left out."""
    given = {"games": games, "minutes": minutes, "opponents": opponents}
    size = {key: None if str(value).lower() == "none" else value for key, value in given.items() if value is not None}
    try:
        return Sized.model_validate(size).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise UsageError(describe_invalid(error.errors())) from None
