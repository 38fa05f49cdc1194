"""What a student needs to begin: the game's code, a starter, a handout and other files."""

import re
from base64 import b64encode
from collections.abc import Mapping

from pydantic import Base64Bytes, Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply
from server.wire.rubric import Rubric

MAX_CHARACTERS = 200_000
STARTER_FILE = "my_agent.py"
HANDOUT_FILE = "handout.md"
MAX_FILE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 20_000_000
MAX_FILES = 100

# A name that every system can write, and that no shell or editor takes for its own settings.
_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .,+()=@-]{0,99}(?<![ .])", re.IGNORECASE)
_DEEPEST = 5


def file_name_problem(path: str) -> str | None:
    """Why students can't be given a file under this path."""
    names = path.split("/")
    if ".." in names:
        return "it lies outside the handout's folder"
    if len(names) > _DEEPEST or not all(map(_NAME.fullmatch, names)):
        return f"a path has up to {_DEEPEST} names of letters, digits, spaces and . , - _ + ( ), none a hidden file"
    return "students have a file of that name already" if names[0].lower() in (STARTER_FILE, HANDOUT_FILE) else None


def in_base64(files: Mapping[str, bytes]) -> dict[str, str]:
    """As a request takes them."""
    return {path: b64encode(content).decode() for path, content in files.items()}


class GameSource(Reply):
    """Where a course's own game comes from: a file that the server hands out, or a package to install."""

    fingerprint: str = Field(description="The SHA-256 of its code, with Unix line ends.")
    file: str | None = Field(None, description="What to call the file, so that agents can import from it.")
    package: str | None = None
    install: str | None = Field(None, description="The command that installs the package, if the server knows one.")


class AttachedFile(Reply):
    path: str
    size: int
    digest: str = Field(description="The SHA-256 of its bytes.")
    linked: bool = Field(description="Whether it came with the handout.")


class Materials(Reply):
    competition: str
    install: str | None = Field(description="The command that installs the SDK, if the server knows one.")
    game_source: GameSource | None = Field(description="Null for a built-in game.")
    starter: str | None = Field(description="Staff's own, or else the game's, if it has one.")
    own_starter: bool = Field(description="Whether the starter is staff's.")
    handout: str | None = Field(description="In Markdown, without its comments and front matter.")
    rubric: Rubric | None = None
    files: list[AttachedFile] = Field([], description="Each is at `files/PATH`, below this route.")


class MaterialsChange(Request):
    """Only the fields that are sent change. Null removes one."""

    handout: str | None = Field(None, max_length=MAX_CHARACTERS, description="In Markdown.")
    starter: str | None = Field(None, max_length=MAX_CHARACTERS, description="In Python. The server never runs it.")
    rubric: str | None = Field(None, max_length=MAX_CHARACTERS, description="In TOML.")
    handout_files: dict[str, Base64Bytes] = Field({}, description="With `handout`: what it links to, by path.")
    files: dict[str, Base64Bytes] | None = Field(
        None, description="Other files, by path, in place of all earlier ones."
    )
