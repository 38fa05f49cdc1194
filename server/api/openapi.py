"""Adds each game's observations and actions to the OpenAPI description."""

from typing import Any

from pydantic import TypeAdapter

from agent_sdk.games.registry import kinds

DESCRIPTION = """\
To play live: `POST /api/v1/competitions/{name}/connections` once, then `POST /api/v1/competitions/{name}/turns` in a
loop, answering each turn that comes back. If that gives the error `not-connected`, connect again.
Hand in answers as they are ready: an agent that sends nothing for three times `turn_seconds` counts as disconnected,
whatever its turns' deadlines.

The connection names the game's kind. `x-games` in this document has the schemas of its observation and action.
"""


def add_games(document: dict[str, Any]) -> dict[str, Any]:
    shapes: list[Any] = [
        ((kind.kind, part), "validation", TypeAdapter(shape))
        for kind in kinds()
        for part, shape in (("observation", kind.observation_type), ("action", kind.action_type))
    ]
    found, definitions = TypeAdapter.json_schemas(shapes, ref_template="#/components/schemas/{model}")
    schemas = document["components"]["schemas"]
    schemas.update(definitions["$defs"])
    games: dict[str, dict[str, Any]] = {}
    for ((kind, part), _), schema in found.items():
        games.setdefault(kind, {})[part] = schema
    document["x-games"] = games
    for model, part in (("Turn", "observation"), ("Ending", "observation"), ("Answer", "action")):
        choices = {str(game[part]): game[part] for game in games.values()}
        nothing = [] if model == "Turn" else [{"type": "null"}]
        schemas[model]["properties"][part]["anyOf"] = [*choices.values(), *nothing]
    return document
