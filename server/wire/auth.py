"""Getting in: mailed links, tokens for a mail merge, and the short codes that sign computers in."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from pydantic import Field

from agent_sdk.client.wire import Request
from server.wire.reply import Reply

LetterStatus = Literal["waiting", "sent", "unsure", "failed"]


class InviteRequest(Request):
    logins: list[str] = Field([], description="By default, students with an unused token and no link that still works.")
    everyone: bool = Field(False, description="Without `logins`: also those who have got in, or have a link.")
    dry_run: bool = False


class Unsent(Reply):
    login: str
    reason: str


class Invited(Reply):
    invited: list[str]
    unsent: list[Unsent]


class LetterInfo(Reply):
    login: str
    status: LetterStatus = Field(description="`unsure` if the relay never answered; the link works if it arrived.")
    reason: str | None


class Letters(Reply):
    letters: list[LetterInfo] = Field(description="Each person's latest.")
    stalled: bool = Field(description="The last few tries all failed. The server keeps trying.")

    def unsent(self) -> list[LetterInfo]:
        return [each for each in self.letters if each.status != "sent"]

    def still_to_go(self, logins: Collection[str]) -> int:
        """How many of these people's letters are worth waiting for."""
        return 0 if self.stalled else sum(each.status == "waiting" and each.login in logins for each in self.letters)

    def outcome(self, queued: Invited) -> Invited:
        """What has become of the letters to `queued.invited`."""
        latest = {each.login: each for each in self.letters}
        invited, unsent = [], list(queued.unsent)
        for login in queued.invited:
            if (letter := latest.get(login)) is None:
                unsent.append(Unsent(login=login, reason="their links were used or cancelled in the meantime"))
            elif letter.status == "sent":
                invited.append(login)
            else:
                still = "still queued, and the server keeps trying" if letter.status == "waiting" else None
                unsent.append(Unsent(login=login, reason="; ".join(filter(None, [still, letter.reason]))))
        return Invited(invited=invited, unsent=unsent)


class LinkRequest(Request):
    login: str = Field(max_length=254, description="A login or an email address.")


class LinkAsked(Reply):
    message: str = Field(description="The same, whoever was named.")


class Reissued(Reply):
    login: str
    token: str | None = Field(description="Shown only this once; null in a dry run.")
    team: str | None
    name: str
    email: str


class LoginCodeRequest(Request):
    name: str = Field("", max_length=255, description="The computer's, for its owner's list.")


class LoginCode(Reply):
    code: str = Field(description="For its owner to enter on the page `/computers`.")
    token: str = Field(description="Until then, a request with it is refused with the code `code-waiting`.")
    seconds: int = Field(description="How long the code lasts.")


class Computer(Reply):
    id: int
    name: str
    created_at: datetime
