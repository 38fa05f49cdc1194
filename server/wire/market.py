"""A run's market."""

from pydantic import Field

from agent_sdk.core.documents.story import MarketRows, Section
from agent_sdk.core.text import count
from server.wire.reply import Reply


class RunMarket(Reply):
    """What a run's whole field paid or chose. It names nobody."""

    competition: str
    run: int
    kind: str = Field(description="The kind of game, whose code can draw the rows.")
    games: int = Field(description="How many games the figures come from. Of a large run, they are a fixed sample.")
    played: int = Field(description="How many games the run had.")
    rows: MarketRows = Field(description="Lists of flat rows, by name. The game decides which.")
    sections: list[Section] = Field(description="The main figures, as tables to read.")

    @property
    def source(self) -> str:
        if self.games < self.played:
            return f"a fixed sample of {self.games:,} of its {count(self.played, 'game')}"
        return f"all of its {self.played:,} games" if self.played > 1 else "its one game"
