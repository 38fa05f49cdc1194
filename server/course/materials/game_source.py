"""Telling students which code the server plays a course's own game with."""

from functools import cache
from importlib.metadata import entry_points

from agent_sdk.core.game import Game
from agent_sdk.games.registry import ENTRY_POINTS, outside_origin
from server.course.materials.installing import command_for
from server.wire.materials import GameSource


@cache
def game_source(kind: type[Game]) -> GameSource | None:
    """None for a built-in game. A package is left to pip, which also brings its data and what it depends on."""
    origin = outside_origin(kind)
    if origin is None:
        return None
    if origin.is_file:
        return GameSource(fingerprint=origin.fingerprint, file=f"{origin.module}.py")
    top = origin.module.partition(".")[0]
    entries = entry_points(group=ENTRY_POINTS)
    package = next((each.dist for each in entries if each.module.partition(".")[0] == top), None)
    if package is None:
        return GameSource(fingerprint=origin.fingerprint, package=top)
    return GameSource(fingerprint=origin.fingerprint, package=package.name, install=command_for(package))
