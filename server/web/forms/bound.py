"""A form as a template draws it: fresh, or as it was sent, with its mistakes."""

import json
import secrets
from collections.abc import Mapping
from typing import Any

from server.web.forms.receipts import Receipt


def _text(value: Any) -> str:
    """As a browser sends it back."""
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


class BoundForm:
    def __init__(self, receipt: Receipt | None, action: str, values: Mapping[str, Any], name: str = "") -> None:
        """`name` tells apart the forms of a page that have one action."""
        self.name = name
        self._began = {key: _text(value) for key, value in values.items()}
        self._values: Mapping[str, str] = self._began
        self._mistakes: Mapping[str, str] = {}
        self._files: Mapping[str, Mapping[str, bytes]] = {}
        self.hidden = {"once": secrets.token_hex(12), "form": name, "began": json.dumps(self._began)}
        typed = receipt.typed if receipt and receipt.action == action else None
        if receipt and typed and typed.fields.get("form", "") == name:  # kept after a mistake or a question
            self._values, self._files = typed.fields, typed.files
            self._mistakes = receipt.failed.fields if receipt.failed else {}
            self.hidden["began"] = typed.fields.get("began", "")
            self.hidden |= {"earlier": receipt.id} if typed.files else {}

    @property
    def failed(self) -> bool:
        return self._values is not self._began

    def value(self, field: str) -> str:
        return self._values.get(field, "")

    def mistake(self, field: str) -> str | None:
        return self._mistakes.get(field)

    def kept(self, field: str) -> list[str]:
        """The names of the files that were chosen last time."""
        return list(self._files.get(field, ()))
