"""The staff step that attaches a handout, a starter, a rubric or other files."""

import ast
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about, suggestion
from agent_sdk.core.text import show
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.materials.handing_out import attached_files
from server.course.steps import CompetitionStep
from server.course.uploads.baselines import playing_baselines
from server.markup.handouts import problems_in
from server.store.models import Attachment, Competition
from server.wire.materials import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_TOTAL_BYTES,
    STARTER_FILE,
    AttachedFile,
    MaterialsChange,
    file_name_problem,
)
from server.wire.rubric import Rubric, read_rubric
from server.wire.steps import Preview

_TEXTS = ("handout", "starter", "rubric")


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


def check_files(files: Sequence[AttachedFile]) -> None:
    """All of one competition's."""
    if len(files) > MAX_FILES or sum(each.size for each in files) > MAX_TOTAL_BYTES:
        raise UsageError(f"a competition may have {MAX_FILES} files, with {MAX_TOTAL_BYTES / 1e6:g} MB in all")
    seen: dict[str, AttachedFile] = {}
    for each in files:
        if problem := file_name_problem(each.path):
            raise UsageError(f"{show(each.path)} can't be attached: {problem}")
        if each.size > MAX_FILE_BYTES:
            raise UsageError(f"{each.path} is larger than the limit of {MAX_FILE_BYTES / 1e6:g} MB")
        first = seen.setdefault(each.path.casefold(), each)  # Windows and macOS ignore letter case
        if (first.path, first.digest) != (each.path, each.digest):
            raise UsageError(f"two different files would both be {each.path}; rename one")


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

    def _texts(self) -> dict[str, str | None]:
        return {part: getattr(self.change, part) for part in _TEXTS if part in self.change.model_fields_set}

    def _new_files(self) -> dict[bool, Mapping[str, bytes]]:
        """The sets that are replaced, by whether they are the handout's."""
        change, given = self.change, self.change.model_fields_set
        if change.handout_files and change.handout is None:
            raise UsageError("a handout's files must come with the handout")
        sets = {True: ("handout", change.handout_files), False: ("files", change.files or {})}
        return {linked: files for linked, (field, files) in sets.items() if field in given}

    def _files_afterwards(self, session: Session, competition: Competition) -> list[AttachedFile]:
        new = self._new_files()
        kept = [each for each in attached_files(session, competition.id) if each.linked not in new]
        return kept + [
            AttachedFile(path=path, size=len(content), digest=sha256(content).hexdigest(), linked=linked)
            for linked, files in new.items()
            for path, content in files.items()
        ]

    def preview(self, session: Session) -> Preview:
        competition, notes = get_competition(session, self.competition), list[str]()
        parts = [*self._texts(), *(["files"] if False in self._new_files() else [])]
        if not parts:
            raise UsageError("give a handout, a starter, a rubric or files, or say which to remove")
        with about("files"):
            check_files(files := self._files_afterwards(session, competition))
        for part, text in self._texts().items():
            old = getattr(competition, part)
            with about(part):
                new = _stored_form(part, text)
                if new is None and old is None:
                    raise UsageError(f"{competition.name} has no {part} of staff's to remove")
                if new and part == "rubric":
                    notes += _notes_on_rubric(session, competition, Rubric.model_validate(new))
                if new and part == "handout":
                    notes += [f"In the handout, {each}." for each in problems_in(new, {file.path for file in files})]
            if new is not None and old not in (None, new):
                notes.append(f"It replaces the earlier {part}.")
        if self.change.starter is not None:
            notes.append(f"Every student can read the starter. Those who have a {STARTER_FILE} keep it.")
        if self._new_files() and files:
            notes.append(f"Every student gets these files: {', '.join(sorted({each.path for each in files}))}.")
        return Preview(action=f"Change the {' and the '.join(parts)} of {competition.name}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> None:
        competition = get_competition(session, self.competition)
        for part, text in self._texts().items():
            setattr(competition, part, _stored_form(part, text))
            caller.log(session, f"{'removed' if text is None else 'attached'} the {part} of {competition.name}")
        for linked, files in self._new_files().items():
            key = {"competition_id": competition.id, "linked": linked}
            session.execute(delete(Attachment).filter_by(**key))
            session.add_all(
                Attachment(**key, path=path, digest=sha256(content).hexdigest(), content=content)
                for path, content in files.items()
            )
            if not linked:
                caller.log(session, f"{'attached' if files else 'removed'} the files of {competition.name}")
