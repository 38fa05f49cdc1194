"""A form that was sent, as its handler sees it."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response
from pydantic import BaseModel, ValidationError

from agent_sdk.core.documents.files import decode
from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import UsageError, about
from server.arena import Arena
from server.course.auth.tokens import Caller
from server.course.errors import Checks, Mistakes
from server.course.steps import Step, Unconfirmed
from server.grades.step_effects import preview_of
from server.web.forms.receipts import Download, FormContent, Question, Receipt, Success
from server.wire.steps import without_commands

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
_WORDS = {
    "missing": "fill this in",
    "int_parsing": "this must be a whole number",
    "int_from_float": "this must be a whole number",
    "int_parsing_size": "this number is too large",
    "float_parsing": "this must be a number, such as 2.5",
    "finite_number": "this must be a number, such as 2.5",
    "bool_parsing": "this must be yes or no",
    "greater_than": "this must be more than {gt:,.15g}",
    "greater_than_equal": "this must be {ge:,.15g} or more",
    "less_than": "this must be less than {lt:,.15g}",
    "less_than_equal": "this must be {le:,.15g} or less",
    "literal_error": "this must be {expected}",
    "string_too_long": "this can have {max_length:,} characters at most",
    "too_long": "give {max_length:,} at most",
    "too_short": "give at least {min_length:,}",
    "extra_forbidden": "there is no such field",
}


def plain_words(error: Mapping[str, Any]) -> str:
    """A complaint of Pydantic's, for people who have never heard of it."""
    if error["input"] in (None, "") and error["type"].endswith(("_type", "_parsing")):
        return _WORDS["missing"]
    if error["type"] in _WORDS:
        return _WORDS[error["type"]].format(**error.get("ctx", {}))
    return str(error["msg"]).removeprefix("Value error, ").replace("Input should", "this must")


class ConfirmationNeeded(Exception):
    """Stops a handler until the visitor has said yes."""


class Form:
    def __init__(self, typed: FormContent, receipt: Receipt, arena: Arena) -> None:
        self._typed, self._receipt, self._arena = typed, receipt, arena
        self._encoding_notes: list[str] = []

    def __getitem__(self, name: str) -> str:
        """Empty for a field that wasn't sent, as a box that isn't ticked."""
        return self._typed.fields.get(name, "").strip()

    def logins(self, name: str) -> list[str]:
        """From a field in which they are separated by spaces or commas."""
        return self[name].replace(",", " ").split()

    def sent(self) -> dict[str, str]:
        return {name: self[name] for name in self._typed.fields}

    def edited(self) -> dict[str, str]:
        """The fields that differ from what the page began with, so that a save undoes nobody else's change."""
        try:
            began = dict(json.loads(self["began"]))
        except (ValueError, TypeError):
            raise UsageError("the form is out of date; reload the page and try again") from None
        return {name: self[name] for name, was in began.items() if self[name] != was}

    def files(self, name: str) -> Mapping[str, bytes]:
        return self._typed.files.get(name, {})

    def text_file(self, name: str) -> tuple[str, str] | None:
        """The name and the text of a chosen file. The preview and the result name a guessed encoding."""
        for filename, data in self.files(name).items():
            with about(name):
                return filename, decode(data, filename, self.note_encoding)
        return None

    def note_encoding(self, note: str) -> None:
        self._encoding_notes.append(note)

    @staticmethod
    def read(model: type[M], values: Mapping[str, Any], prefix: str = "") -> M:
        """A mistake is marked on the field that is named by its path, as `limits.cpu_seconds` is."""
        try:
            return model.model_validate(values)
        except ValidationError as error:
            mistakes: dict[str, str] = {}
            for each in error.errors():
                field = ".".join(part for part in (prefix, *each["loc"]) if part and isinstance(part, str))
                mistakes.setdefault(field, plain_words(each))  # a list whose items are bad is then called too short
            raise Mistakes(mistakes) from None

    @staticmethod
    def read_rest(model: type[M], values: Mapping[str, Any], checks: Checks) -> M:
        """Leaves out the optional fields that have mistakes, so that the others can be checked further."""
        try:
            return Form.read(model, values)
        except Mistakes as error:
            checks.add(error)
            wrong = {name.partition(".")[0] for name in error.fields}
            if not wrong <= values.keys() or any(model.model_fields[name].is_required() for name in wrong):
                checks.finish()
            return Form.read_rest(model, {name: values[name] for name in values.keys() - wrong}, checks)

    def carry_out(self, caller: Caller, step: Step[T], *, ask: bool = False, checks: Checks | None = None) -> T:
        """A step that harms someone or affects grades shows its preview first. So does one with `ask`.

        If `checks` has found mistakes in the form, the step's own objections are shown with them.
        """
        if checks and checks.failed:
            with checks.field():
                preview_of(self._arena.database, caller, step)
            checks.finish()
        try:
            if not (confirmed := self["confirmed"]):
                preview = preview_of(self._arena.database, caller, step)
                if ask or preview.asks or preview.affects_grades:
                    raise Unconfirmed(preview)
                confirmed = preview.digest
            return self._arena.carry_out(caller, step, confirmed)
        except Unconfirmed as error:
            it = error.preview.model_copy(update={"notes": [*self._encoding_notes, *error.preview.notes]})
            self._receipt.question = Question(f"{it.action}?", list(it.sections()), it.action, error.preview.digest)
            raise ConfirmationNeeded from None

    def done(
        self,
        message: str,
        *,
        at: str | None = None,
        notes: Sequence[str] = (),
        tables: Sequence[Section] = (),
        download: Download | None = None,
        good: bool = True,
    ) -> Response:
        """What a handler returns. It is shown on the page that had the form, or on the one `at` another path."""
        self._receipt.done = Success(
            without_commands(message), [*self._encoding_notes, *map(without_commands, notes)], tables, download, good
        )
        self._receipt.shown_at = at
        return Response()

    def sign_in_with(self, token: str) -> Response:
        """What a handler returns after giving the visitor a new token of their own, which ends their session."""
        self._receipt.token, self._receipt.shown_at = token, "token"
        return Response()


async def _posted(request: Request) -> Form:
    form: Form = request.state.form
    return form


Posted = Annotated[Form, Depends(_posted)]
"""For a handler on a router whose `route_class` is `FormRoute`."""
