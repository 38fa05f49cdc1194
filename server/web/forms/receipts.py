"""What came of the forms that were sent lately. They stay in memory, since some hold new tokens."""

import asyncio
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import TTLCache
from markupsafe import escape

from agent_sdk.core.documents.story import Section

KEPT_MINUTES = 30
_MOST = 10_000
_MOST_BYTES = 100_000_000


@dataclass(frozen=True)
class FormContent:
    """What a form held."""

    fields: Mapping[str, str]
    files: Mapping[str, Mapping[str, bytes]]
    """By field, then by the file's name."""

    @property
    def size(self) -> int:
        return sum(map(len, self.fields.values())) + sum(len(b) for each in self.files.values() for b in each.values())


class Download(NamedTuple):
    label: str
    filename: str
    text: str


class Success(NamedTuple):
    message: str
    notes: Sequence[str]
    tables: Sequence[Section]
    download: Download | None
    good: bool
    """Whether it is shown in green, which a step whose verdict comes later is not."""


class Rejection(NamedTuple):
    status: int
    message: str
    fields: Mapping[str, str]
    lists_fields: bool
    """Whether the message lists the fields by their names in the code, which the page's labels don't show."""

    def told(self, page: str) -> str:
        """For the top of a page with this HTML. A mistake that the page doesn't mark keeps its field's name."""
        marked = [name for name in self.fields if f'name="{escape(name)}" aria-invalid' in page]
        if not (self.lists_fields and marked):
            return self.message
        which = "field" if len(marked) == 1 else f"{len(marked)} fields"
        said = "; ".join(dict.fromkeys(self.fields[name] for name in marked))
        rest = [f"{name}: {words}" if name else words for name, words in self.fields.items() if name not in marked]
        return "; ".join([*rest, f"see the {which} marked below ({said})"])


class Question(NamedTuple):
    title: str
    parts: Sequence[Section]
    button: str
    digest: str
    """Of what it lists, so that a yes doesn't cover anything else."""


@dataclass
class Receipt:
    action: str
    """Where the form was sent."""
    owners: set[str]
    """The cookies that may see it."""
    browser: str
    """The visit cookie of the browser that sent it. Several may share a token."""
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    ready: asyncio.Event = field(default_factory=asyncio.Event)
    shown_at: str | None = None
    typed: FormContent | None = None
    done: Success | None = None
    failed: Rejection | None = None
    question: Question | None = None
    token: str | None = None
    """The visitor's own new token."""
    seen: bool = False
    repeated: bool = False
    """Whether the form was sent again after its result was seen, which a double click isn't."""


class Receipts:
    """The results of recently sent forms. They need no lock, since only the event loop changes them."""

    def __init__(self) -> None:
        self._by_id: TTLCache[str, Receipt] = TTLCache(_MOST, 60 * KEPT_MINUTES)
        self._by_sending: TTLCache[str, Receipt] = TTLCache(_MOST, 60 * KEPT_MINUTES)

    def claim(self, sending: str, action: str, owner: str, browser: str) -> tuple[Receipt, bool]:
        """The receipt of a sending, and whether it is to be carried out. One that did nothing may be tried again."""
        earlier = self._by_sending.get(sending)
        if earlier and not (earlier.seen and (earlier.failed or earlier.question)):
            earlier.repeated = earlier.seen
            return earlier, False
        receipt = Receipt(action, {owner}, browser)
        self._by_id[receipt.id] = self._by_sending[sending] = receipt
        return receipt, True

    def disown(self, browser: str, session: str, new_session: str | None) -> None:
        """Hide a browser's receipts when its session ends, so that its next user can't see them."""
        for each in self._by_id.values():
            if each.browser == browser and each.owners & {browser, session} and new_session not in each.owners:
                each.owners.clear()

    def find(self, receipt_id: str, cookies: Iterable[str]) -> Receipt | None:
        receipt = self._by_id.get(receipt_id)
        return receipt if receipt and not receipt.owners.isdisjoint(cookies) else None

    def keep(self, receipt: Receipt, typed: FormContent) -> None:
        """The newest come first when room is short."""
        receipt.typed, room = typed, _MOST_BYTES
        for each in reversed(list(self._by_id.values())):
            if each.typed and (room := room - each.typed.size) < 0:
                each.typed = None
