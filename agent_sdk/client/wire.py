"""The JSON of live play."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from agent_sdk.agents.faults import Fault, FaultKind
from agent_sdk.core.protocol.binding import Terms

MAX_WAIT = 30.0
API_HEADER, API_VERSION = "Arena-Api", 3
"""Add 1 whenever an older command would misread the server. The server then tells its user to upgrade."""


class Request(BaseModel):
    """A misspelt field is an error in a request."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Join(Request):
    name: str = Field(min_length=1, max_length=200, description="What the standings call the agent.")


class Connection(BaseModel):
    connection: str = Field(description="Send it with each exchange. A newer connection replaces this one.")
    game: Terms
    turn_seconds: float


class ReportedFault(Request):
    """A failure on the agent's side. `invalid` loses the turn; any other kind ends the seat."""

    kind: FaultKind
    message: str
    where: str | None = Field(None, description="A file and line.")
    traceback: str | None = None

    @classmethod
    def of(cls, fault: Fault) -> "ReportedFault":
        return cls(kind=fault.kind, message=fault.message, where=fault.where, traceback=fault.traceback)

    def to_fault(self) -> Fault:
        return Fault(self.kind, self.message, self.where, self.traceback)


class Answer(Request):
    turn: str = Field(max_length=100, description="The turn's id.")
    action: Any = Field(None, description="One that breaks the rules is scored as a fault, not refused.")
    fault: ReportedFault | None = None


class Exchange(Request):
    connection: str = Field(max_length=100)
    answers: list[Answer] = Field([], max_length=1000)
    wait: float = Field(20, ge=0, le=MAX_WAIT, description="Seconds to hold the request while there is no news.")


class Turn(BaseModel):
    """An action that the agent owes. It comes with every exchange until it is answered or its time is up."""

    id: str
    run: int
    table: str = Field(description="The same for all the turns of one game. Use a new agent for each table.")
    number: int = Field(description="The game's turn, from 1. A seat needn't move in each.")
    seconds: float = Field(description="Until the deadline, which allows for the turns ahead in the list.")
    turn_seconds: float = Field(description="What this run allows for each turn.")
    agent_seed: str | None = Field(
        None, description="128 bits in hex for the agent's own randomness; in its first turn."
    )
    settings: dict[str, Any] | None = Field(None, description="The game's, in this run; in its first turn.")
    observation: Any


class Ending(BaseModel):
    """A game that is over. It is sent once."""

    table: str
    score: float
    observation: Any = Field(description="What the seat knows after the last turn; null if a fault ended it.")
    faults: list[Fault] = Field(description="The seat's first few.")


class Ignored(BaseModel):
    turn: str
    message: str


class News(BaseModel):
    turns: list[Turn]
    ended: list[Ending]
    ignored: list[Ignored] = Field(description="Answers that changed nothing.")
