"""Reading docker-compose.yml."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
FILE = ROOT / "docker-compose.yml"
COMPOSE = yaml.safe_load(FILE.read_text())
SERVICES = COMPOSE["services"]


def settings(service, given):
    """A service's environment, with `given` as the .env file."""

    def fill(match):
        name, kind, default = match.groups()
        return given[name] if kind == "?" else given.get(name, default)

    variables = SERVICES[service].get("environment", {})
    return {name: re.sub(r"\$\{(\w+):([-?])([^}]*)\}", fill, value) for name, value in variables.items()}
