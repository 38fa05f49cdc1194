"""What a student needs to begin: the game's code, a starter and a handout."""

from pydantic import Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply
from server.wire.rubric import Rubric

MAX_CHARACTERS = 200_000
STARTER_FILE = "my_agent.py"
HANDOUT_FILE = "handout.md"


class GameSource(Reply):
    """Where a course's own game comes from: a file that the server hands out, or a package to install."""

    fingerprint: str = Field(description="The SHA-256 of its code, with Unix line ends.")
    file: str | None = Field(None, description="What to call the file, so that agents can import from it.")
    package: str | None = None
    install: str | None = Field(None, description="The command that installs the package, if the server knows one.")


class Materials(Reply):
    competition: str
    install: str | None = Field(description="The command that installs the SDK, if the server knows one.")
    game_source: GameSource | None = Field(description="Null for a built-in game.")
    starter: str | None = Field(description="Staff's own, or else the game's, if it has one.")
    own_starter: bool = Field(description="Whether the starter is staff's.")
    handout: str | None = Field(description="In Markdown.")
    rubric: Rubric | None = None


class MaterialsChange(Request):
    """Only the fields that are sent change. Null removes one."""

    handout: str | None = Field(None, max_length=MAX_CHARACTERS, description="In Markdown.")
    starter: str | None = Field(None, max_length=MAX_CHARACTERS, description="In Python. The server never runs it.")
    rubric: str | None = Field(None, max_length=MAX_CHARACTERS, description="In TOML.")
