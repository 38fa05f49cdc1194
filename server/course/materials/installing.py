"""The pip commands that give a student what the server has."""

import json
import re
from functools import cache
from importlib.metadata import Distribution, distribution
from urllib.parse import urlsplit

from agent_sdk.client.http import is_loopback

# With no user, password or query, any of which may be a secret, and nothing that a shell reads within double quotes.
_OPEN_ADDRESS = re.compile(r"(https?|git)://[A-Za-z0-9.-]+(:[0-9]+)?/[A-Za-z0-9_.~/%+-]*")
_PLAIN = re.compile(r"[A-Za-z0-9_./-]+")


def _pip(requirement: str) -> str:
    """Double quotes work in Windows' shells too."""
    return f"pip install {requirement}" if _PLAIN.fullmatch(requirement) else f'pip install "{requirement}"'


def command_for(package: Distribution) -> str | None:
    """From the record that installers keep (PEP 610). None unless a student could use that address too.

    A package without the record came from an index, and nothing says which. Its name on PyPI may be a stranger's.
    """
    try:
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        address, vcs, folder = origin["url"], origin.get("vcs_info"), origin.get("subdirectory")
        parts = [package.name, *([vcs["vcs"], vcs["commit_id"]] if vcs else []), *([folder] if folder else [])]
        if not (_OPEN_ADDRESS.fullmatch(address) and all(map(_PLAIN.fullmatch, parts))):
            return None
    except (ValueError, KeyError, TypeError):
        return None
    if is_loopback(urlsplit(address).hostname or ""):
        return None
    if vcs:
        address = f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
    return _pip(f"{package.name} @ {address}" + (f"#subdirectory={folder}" if folder else ""))


@cache
def install_command(setting: str | None) -> str | None:
    """For the SDK. The setting is ARENA_INSTALL: a whole command, or just what pip is to install."""
    if not (setting := (setting or "").strip()):
        return command_for(distribution("adx-arena"))
    return setting if "install" in setting.split() else _pip(setting)
