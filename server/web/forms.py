"""From the staff's forms to the same requests that the JSON routes take."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from agent_sdk.core.documents.files import decode
from agent_sdk.core.errors import UsageError, describe_invalid
from agent_sdk.core.settings import split_settings
from server.course.slots import zone_named
from server.web.visitor import field, files
from server.wire.competitions import HOURLY, CompetitionChange, CompetitionInfo, Limits, NewCompetition
from server.wire.runs import RunRequest

M = TypeVar("M", bound=BaseModel)


def _validated(model: type[M], values: dict[str, Any]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UsageError(describe_invalid(error.errors())) from None


def text_file(form: FormData, name: str) -> tuple[str, str] | None:
    """The name and the text of a chosen file."""
    return next(((filename, decode(data, filename)) for filename, data in files(form, name).items()), None)


def _size(form: FormData) -> dict[str, Any]:
    size = {name: field(form, name) or None for name in ("games", "minutes", "opponents") if name in form}
    if size.get("games") and size.get("minutes") and field(form, "sized_by") in ("games", "minutes"):
        size[field(form, "sized_by")] = None  # the form came with this one filled in, so the other is the choice
    if size.get("minutes") and not size.get("games"):
        size.pop("games", None)
    return size


def size_values(size: Mapping[str, float], opponents: int | None) -> dict[str, Any]:
    """What the fields that size a run start with. `size` has either games or minutes."""
    [(name, value)] = size.items()
    return {name: f"{value:g}", "sized_by": name, "opponents": opponents or ""}


def _shared_fields(form: FormData) -> dict[str, Any]:
    return {
        "settings": split_settings(filter(str.strip, field(form, "settings").splitlines())),
        "timezone": field(form, "timezone") or "UTC",
        "limits": {name: field(form, name) for name in Limits.model_fields if field(form, name)},
        **{name: field(form, name) or None for name in ("schedule", "deadline")},
        **_size(form),
    }


def new_competition(form: FormData) -> NewCompetition:
    game, text = text_file(form, "game_file") or (field(form, "game"), None)
    own = {"name": field(form, "name"), "entry": field(form, "entry"), "game": game, "game_file": text}
    return _validated(NewCompetition, _shared_fields(form) | own)


def competition_change(form: FormData) -> CompetitionChange:
    return _validated(CompetitionChange, _shared_fields(form) | {"closed": "closed" in form})


def run_request(form: FormData) -> RunRequest:
    without = field(form, "without").replace(",", " ").split()
    return _validated(RunRequest, _size(form) | {"final": "final" in form, "without": without})


def form_values(competition: CompetitionInfo | None) -> dict[str, Any]:
    """What a competition's form starts with."""
    if competition is None:
        return {"schedule": HOURLY, "timezone": "UTC", "entry": "live"}
    deadline = competition.deadline and competition.deadline.astimezone(zone_named(competition.timezone))
    size = {"minutes": competition.minutes} if competition.minutes else {"games": competition.games}
    settings = [
        f"{key}={', '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in competition.game.settings.items()
    ]
    return {
        **{name: f"{value:g}" for name, value in competition.limits},
        "schedule": competition.schedule or "",
        "timezone": competition.timezone,
        **size_values(size, competition.opponents),
        "deadline": f"{deadline:%Y-%m-%dT%H:%M}" if deadline else "",
        "settings": "\n".join(settings),
        "closed": competition.closed,
    }
