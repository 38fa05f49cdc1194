"""A review of an entrant's agent."""

from pydantic import Field

from agent_sdk.core.text import count
from agent_sdk.tournament.review import Review
from server.wire.reply import Reply


class AgentReview(Reply):
    competition: str
    version: int | None = Field(description="Null for a live agent, whose newest run is reviewed.")
    runs: list[int] = Field(description="Newest first.")
    review: Review | None = Field(description="Null while it is being worked out; ask again.")

    @property
    def title(self) -> str:
        return f"Version {self.version}" if self.version else "The live agent"

    @property
    def source(self) -> str:
        runs = f"run {self.runs[0]}" if len(self.runs) == 1 else f"{len(self.runs)} runs, up to run {self.runs[0]}"
        return f"{count(self.review.games, 'game')} of {runs}" if self.review else runs
