"""The staff step that attaches a handout or a starter."""

import ast
import warnings
from dataclasses import dataclass

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from server.course.access.tokens import Caller
from server.course.competitions import get_competition
from server.course.steps import Step
from server.wire.materials import STARTER_FILE, MaterialsChange
from server.wire.steps import Preview


def _check(part: str, text: str) -> None:
    if not text.strip():
        raise UsageError(f"the {part} is empty")
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise UsageError(f"the {part} is not plain text; save it as UTF-8")
    if part == "starter":
        try:
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                ast.parse(text)
        except SyntaxError as error:
            raise UsageError(f"the starter is not valid Python: line {error.lineno}: {error.msg}") from None
        except (RecursionError, MemoryError):
            raise UsageError("the starter is nested too deeply for Python to read") from None


@dataclass(frozen=True)
class AttachMaterials(Step[None]):
    competition: str
    change: MaterialsChange

    def _parts(self) -> dict[str, str | None]:
        return self.change.model_dump(exclude_unset=True)

    def preview(self, session: Session) -> Preview:
        competition, notes = get_competition(session, self.competition), []
        if not self._parts():
            raise UsageError("give a handout or a starter, or say which to remove")
        for part, text in self._parts().items():
            old = getattr(competition, part)
            with about(part):
                if text is not None:
                    _check(part, text)
                elif old is None:
                    raise UsageError(f"{competition.name} has no {part} of staff's to remove")
            if text is not None and old not in (None, text):
                notes.append(f"It replaces the earlier {part}.")
        if self.change.starter is not None:
            notes.append(f"Every student can read the starter. Those who have a {STARTER_FILE} keep it.")
        return Preview(action=f"Change the {' and the '.join(self._parts())} of {competition.name}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> None:
        competition = get_competition(session, self.competition)
        for part, text in self._parts().items():
            setattr(competition, part, text)
            caller.log(session, f"{'removed' if text is None else 'attached'} the {part} of {competition.name}")
