"""The public surface as lines of text, one fact a line, so that a removal shows as a missing line."""

import dataclasses
import enum
import inspect
import json
import re

import typer.main

import agent_sdk
import agent_sdk.rl
import sample_agents
from agent_sdk.agents.samples import house_bots, samples_for
from agent_sdk.core.plain import adapter
from agent_sdk.games.registry import catalogue, named_game
from agent_sdk.referee.record import SeatView, seat_view, to_plain
from server.cli.tree import app
from tests.support.servers import ADMIN_TOKEN, arena


def _parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if (
            not each.name.startswith("_")
            and each.name != "self"
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ):
            default = "" if each.default is each.empty else f"={each.default!r}"
            yield f"{name}({'*' if each.kind is each.KEYWORD_ONLY else place}: {each.name}{default})"


def _members(name, value):
    if issubclass(value, enum.Enum):
        yield from (f"{name}[{place}] {member.name}" for place, member in enumerate(value))
    elif not issubclass(value, Exception):
        yield from _parameters(name, value.__init__)
    own = (base for base in value.__mro__ if base.__module__.startswith("agent_sdk"))
    fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    for member in {*fields, *(key for base in own for key in (*vars(base), *inspect.get_annotations(base)))}:
        if not member.startswith("_") and not member.isupper():
            yield f"{name}.{member}"
            if inspect.isfunction(method := getattr(value, member, None)):
                yield from _parameters(f"{name}.{member}", method)


def python_names():
    for module in (agent_sdk, agent_sdk.games, agent_sdk.rl, sample_agents):
        for key in module.__all__:
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            yield name
            if module is sample_agents:
                yield from _parameters(name, value.__init__)
            else:
                yield from _members(name, value) if inspect.isclass(value) else _parameters(name, value)


def commands(command=None, path="arena"):
    command = command or typer.main.get_command(app)
    yield path
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for place, each in enumerate(arguments, 1):
        yield f"{path}: argument {place}"
        if not each.required:
            yield f"{path}: argument {place}, optional"
    for each in command.params:
        if each not in arguments:
            yield from (f"{path}: {flag}" for flag in (*each.opts, *each.secondary_opts))
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{path} {name}")


def _schema(prefix, schema, definitions):
    """The paths of a schema's fields. Models' own names are private."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for choice in schema.get("anyOf", ()):
        yield from _schema(prefix, choice, definitions)
    if isinstance(schema.get("items"), dict):
        yield from _schema(f"{prefix}[]", schema["items"], definitions)
    for name, below in schema.get("properties", {}).items():
        yield f"{prefix}.{name}"
        yield from _schema(f"{prefix}.{name}", below, definitions)


def routes(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {re.sub('{[a-z_]+}', '{}', path)}"
            yield from (f"{route} ?{each['name']}" for each in operation.get("parameters", ()) if each["in"] == "query")
            successes = {status: body for status, body in operation["responses"].items() if status.startswith("2")}
            if "requestBody" in operation:
                successes["body"] = operation["requestBody"]
            for part, body in successes.items():
                yield f"{route} {part}"
                schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                yield from _schema(f"{route} {part}", schema, document["components"]["schemas"])


def _keys(prefix, data, depth=9):
    if isinstance(data, list):
        for item in data:
            yield from _keys(f"{prefix}[]", item, depth)
    elif isinstance(data, dict) and depth:
        for key, value in data.items():
            yield f"{prefix}.{key}"
            yield from _keys(f"{prefix}.{key}", value, depth - 1)


def games_and_records():
    for shape in (agent_sdk.Record, SeatView):
        schema = adapter(shape).json_schema()
        yield from _schema(shape.__name__, schema, schema["$defs"])
    for name in catalogue():
        game = named_game(name)
        yield from (f"{name} setting {key}={json.dumps(value)}" for key, value in game.terms.settings.items())
        yield from (f"{name} sample agent {agent.name}" for agent in samples_for(game.terms))
        results = agent_sdk.simulate(name, house_bots(game, game.players), games=1, seed=1)
        record = results.records[0]
        yield from _keys(f"{game.kind} record", {key: to_plain(record)[key] for key in ("game", "actions", "outcomes")})
        yield from _keys(f"{game.kind} view", seat_view(game, record, 0).outcomes)
        yield from _keys(f"{game.kind} row", results.rows()[0])


LOCAL = (
    "game list",
    "game show kota",
    "simulate truthful --games 10 --seed 1 --save games",
    "simulate random grim --game kota --set rounds=5",
    "compare truthful shading --games 10",
    "review truthful --games 40 --seed 1 --set players=4",
    "replay games/game-0001.json --verify --agent truthful",
    "test truthful --games 1 --set players=3",
    "demo --games 1",
    "monopoly --games 2 --rounds 2",
    "game show nothing",
)
STAFF = (
    "admin roster import roster.csv",
    "admin entrant add bob",
    "admin entrant list",
    "admin competition create c --game adx-two-day --games 1 --schedule none",
    "admin competition list",
    "admin run c --wait",
    "admin runs c",
    "admin failing c",
    "admin export c",
    "admin log",
    "leaderboard c",
    "market",
    "games --all",
    "status --login bob",
)


def command_json(course, folder):
    """Two levels of keys. What lies deeper comes from a route or a record, and is pinned there."""
    (folder / "roster.csv").write_text("ann\n")
    for line in (*LOCAL, *STAFF):
        result = arena(*line.split(), "--json", cwd=folder, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)
        yield from _keys(f"{line} ", json.loads(result.stdout), depth=2)
