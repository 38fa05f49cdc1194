"""From the staff's forms to the same requests that the JSON routes take."""

from collections.abc import Mapping
from typing import Any

from agent_sdk.core.settings import split_settings
from server.course.slots import zone_named
from server.web.forms.form import Form
from server.wire.competitions import HOURLY, CompetitionChange, CompetitionInfo, Limits, NewCompetition
from server.wire.runs import RunRequest


def _size(form: Form) -> dict[str, Any]:
    size = {name: form[name] or None for name in ("games", "minutes", "opponents") if form[name]}
    if size.get("games") and size.get("minutes") and form["sized_by"] in ("games", "minutes"):
        size[form["sized_by"]] = None  # the form came with this one filled in, so the other is the choice
    if size.get("minutes") and not size.get("games"):
        size.pop("games", None)
    return size


def size_values(size: Mapping[str, float], opponents: int | None) -> dict[str, Any]:
    """What the fields that size a run start with. `size` has either games or minutes."""
    [(name, value)] = size.items()
    return {name: f"{value:g}", "sized_by": name, "opponents": opponents or ""}


def _shared_fields(form: Form) -> dict[str, Any]:
    return {
        "settings": split_settings(filter(str.strip, form["settings"].splitlines())),
        "timezone": form["timezone"] or "UTC",
        "limits": {name: form[name] for name in Limits.model_fields if form[name]},
        **{name: form[name] or None for name in ("schedule", "deadline")},
        **_size(form),
    }


def new_competition(form: Form) -> NewCompetition:
    game, text = form.text_file("game_file") or (form["game"], None)
    own = {"name": form["name"], "entry": form["entry"], "game": game, "game_file": text}
    return form.read(NewCompetition, _shared_fields(form) | own)


def competition_change(form: Form) -> CompetitionChange:
    return form.read(CompetitionChange, _shared_fields(form) | {"closed": bool(form["closed"])})


def run_request(form: Form) -> RunRequest:
    without = form["without"].replace(",", " ").split()
    return form.read(RunRequest, _size(form) | {"final": bool(form["final"]), "without": without})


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
