"""The staff step that attaches a handout, a starter or a rubric."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about, suggestion
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.steps import CompetitionStep
from server.course.uploads.baselines import playing_baselines
from server.store.models import Competition
from server.wire.materials import STARTER_FILE, MaterialsChange
from server.wire.rubric import Rubric, read_rubric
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


def _stored_form(part: str, text: str | None) -> Any:
    if text is None:
        return None
    _check(part, text)
    return read_rubric(text).model_dump() if part == "rubric" else text


def _notes_on_rubric(session: Session, competition: Competition, rubric: Rubric) -> Iterator[str]:
    if rubric.baselines and competition.entry != "upload":
        raise UsageError(f"the rubric compares with a baseline, but {competition.name} is live, and can't have one")
    yield f"Every student can read the rubric. It is out of {rubric.out_of:g}."
    yield from (f"{part.name} ({part.points:g}): {part.terms}" for part in rubric.parts)
    yield from filter(None, [rubric.lateness])
    playing = {each.name.casefold(): each.name for each in playing_baselines(session, competition.id)}
    for name in rubric.baselines:
        if name.casefold() not in playing:
            yield f"There is no baseline {name} yet{suggestion(name, playing.values())}. Add it before the final."


@dataclass(frozen=True)
class AttachMaterials(CompetitionStep[None]):
    competition: str
    change: MaterialsChange

    def _parts(self) -> dict[str, str | None]:
        return self.change.model_dump(exclude_unset=True)

    def preview(self, session: Session) -> Preview:
        competition, notes = get_competition(session, self.competition), list[str]()
        if not self._parts():
            raise UsageError("give a handout, a starter or a rubric, or say which to remove")
        for part, text in self._parts().items():
            old = getattr(competition, part)
            with about(part):
                new = _stored_form(part, text)
                if new is None and old is None:
                    raise UsageError(f"{competition.name} has no {part} of staff's to remove")
                if new and part == "rubric":
                    notes += _notes_on_rubric(session, competition, Rubric.model_validate(new))
            if new is not None and old not in (None, new):
                notes.append(f"It replaces the earlier {part}.")
        if self.change.starter is not None:
            notes.append(f"Every student can read the starter. Those who have a {STARTER_FILE} keep it.")
        return Preview(action=f"Change the {' and the '.join(self._parts())} of {competition.name}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> None:
        competition = get_competition(session, self.competition)
        for part, text in self._parts().items():
            setattr(competition, part, _stored_form(part, text))
            caller.log(session, f"{'removed' if text is None else 'attached'} the {part} of {competition.name}")
