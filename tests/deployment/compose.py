"""Reading docker-compose.yml."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
FILE = ROOT / "docker-compose.yml"
COMPOSE = yaml.safe_load(FILE.read_text())
SERVICES = COMPOSE["services"]


def filled(text, given):
    """A value of the file, with `given` as the .env file."""

    def fill(match):
        name, kind, default = match.groups()
        return given[name] if kind == "?" else given.get(name, default)

    return re.sub(r"\$\{(\w+):([-?])([^}]*)\}", fill, text)


def settings(service, given):
    """A service's environment."""
    return {name: filled(value, given) for name, value in SERVICES[service].get("environment", {}).items()}


def gateway(given):
    """The address from which Docker passes on a connection to the published port."""
    [addresses] = COMPOSE["networks"]["outside"]["ipam"]["config"]
    return filled(addresses["gateway"], given)
