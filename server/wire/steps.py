"""What a staff step would do, as commands, routes and pages show it."""

import hashlib
import re
from collections.abc import Iterator

from pydantic import Field, computed_field

from agent_sdk.core.documents.story import Section
from server.wire.reply import Reply


def by_command(command: str) -> str:
    """To end a piece of advice with. Pages leave it out, since they have a button for the same step."""
    return f" (`arena {command}`)"


def without_commands(text: str) -> str:
    return re.sub(r" \(`arena [^`]*`\)", "", text)


class Effect(Reply):
    """What a step does to some people's grade, code, team or deadline."""

    logins: list[str]
    competition: str | None = Field(None, description="Null if it holds for the whole course.")
    how: str
    harms: bool = Field(False, description="Whether it takes away a grade or code, or gives someone others' code.")

    def sentence(self) -> str:
        where = f" in {self.competition}" if self.competition else ""
        return f"{', '.join(self.logins)}{where}: {self.how}."


class Preview(Reply):
    action: str = Field(description="The step as an order, such as `Withdraw ann`.")
    touched: list[Effect] = Field([])
    notes: list[str] = Field([])
    details: list[Section] = Field([], description="Lists and tables to check.")
    irreversible: bool = Field(False, description="Whether it can't be taken back.")
    affects_grades: bool = Field(False, description="Whether it changes draft grades, or makes a final due.")

    @computed_field(description="Whether staff are asked before it is done.")  # type: ignore[prop-decorator]
    @property
    def asks(self) -> bool:
        return self.irreversible or any(each.harms for each in self.touched)

    @computed_field(description="Send it as `confirmed`, to say yes to just this.")  # type: ignore[prop-decorator]
    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(dict(self)).encode()).hexdigest()

    def sentences(self) -> list[str]:
        return [*(each.sentence() for each in self.touched), *self.notes]

    def sections(self) -> Iterator[Section]:
        if self.touched:
            yield Section("Whom it touches", notes=[each.sentence() for each in self.touched])
        if self.notes:
            yield Section("", notes=self.notes)
        yield from self.details
