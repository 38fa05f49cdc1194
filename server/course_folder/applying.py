"""The staff step that makes the server's labs what a course's folder says. It is made of the usual steps."""

import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import unified_diff
from hashlib import sha256
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import tomlkit
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import ArenaError, UsageError, field_of
from agent_sdk.core.game import Game
from agent_sdk.core.text import count, one_line
from server.course.auth.tokens import Caller
from server.course.competition_steps import ChangeCompetition, CreateCompetition, read_game
from server.course.competitions import default_limits, game_of, get_competition, list_competitions
from server.course.materials.attaching import AttachMaterials
from server.course.materials.handing_out import attached_files
from server.course.steps import Step
from server.course.uploads.baselines import AddBaseline, RemoveBaseline, added_baselines, replaceable
from server.course_folder.reading import CourseFolder, Lab
from server.course_folder.stored import all_settings, code_of, has_game_file
from server.sandbox.archive import unpack
from server.store.database import Database
from server.store.models import Competition
from server.wire.competitions import CHANGEABLE, CompetitionChange, CompetitionSaved, Limits, NewCompetition
from server.wire.course_folder import CourseApplied
from server.wire.materials import MaterialsChange, in_base64
from server.wire.rubric import Rubric, read_rubric
from server.wire.steps import Preview, by_command
from server.wire.times import time_in

_LINES_SHOWN = 12
_SIZE = {"games", "minutes", "opponents"}
_DATES = {name for name, option in CHANGEABLE.items() if option.time}


class _Change(NamedTuple):
    step: Step[Any]
    differences: list[str]


def _alike(one: Any, other: Any) -> bool:
    """Equal but for rounding, since a game's chances are scaled again at each reading."""
    if one == other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_alike, one, other))
    return isinstance(one, float) and isinstance(other, float) and math.isclose(one, other, rel_tol=1e-14)


def _require_same_game(stored: Competition, request: NewCompetition, game: Game) -> None:
    advice = f"give the lab a new name, or delete the old one first{by_command('admin competition delete NAME')}"
    if request.entry != stored.entry:
        raise UsageError(f"its entry is {stored.entry} on the server, and can't become {request.entry}; {advice}")
    if request.game_file is None and not has_game_file(stored):
        same = stored.terms["id"] == game.id
    else:  # a file's name doesn't matter, and nor does its title, which may come from that name
        old, new = (
            each | {"title": ""} if isinstance(each, dict) else each
            for each in (stored.definition, game.spec.definition)
        )
        same = _alike(old, new)
    if not same or stored.terms["kind"] != game.kind:
        raise UsageError(f"its game differs from the server's, {stored.terms['id']}, and a game can't change; {advice}")


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {key: (old[key], value) for key, value in new.items() if old[key] != value}


def _shown(value: Any) -> str:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return one_line(value if isinstance(value, str) else "none" if value is None else json.dumps(value), 200)


def _text_difference(part: str, old: str | None, new: str | None) -> list[str]:
    if old is None or new is None:
        return [f"{part}: {'added' if old is None else 'removed'}"]
    lines = list(unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    changed = [f"{part}: {one_line(line[0] + ' ' + line[1:], 120)}" for line in lines if not line.startswith("@@")]
    if more := len(changed[_LINES_SHOWN:]):
        return [*changed[:_LINES_SHOWN], f"{part}: and {count(more, 'more line')}"]
    return changed or [f"{part}: its line ends change"]


def rubric_text(rubric: Rubric) -> str:
    return tomlkit.dumps(rubric.model_dump(exclude_defaults=True))


def _material_changes(session: Session, stored: Competition, lab: Lab) -> Iterator[_Change]:
    linked = lab.handout.files if lab.handout else {}
    given = {"handout": lab.handout.text if lab.handout else None, "starter": lab.starter, "rubric": lab.rubric}
    old = {"handout": stored.handout, "starter": stored.starter}
    old["rubric"] = rubric_text(Rubric.model_validate(stored.rubric)) if stored.rubric else None
    new = given | {"rubric": None if lab.rubric is None else rubric_text(read_rubric(lab.rubric))}
    texts = _differing(old, new)
    change: dict[str, Any] = {part: given[part] for part in texts}
    differences = [line for part, both in texts.items() for line in _text_difference(part, *both)]
    had = {each.path: each.digest for each in attached_files(session, stored.id)}
    has = {path: sha256(content).hexdigest() for path, content in (linked | lab.files).items()}
    for path in sorted(had.keys() | has.keys()):
        if had.get(path) != has.get(path):
            differences.append(
                f"file {path}: {'added' if path not in had else 'replaced' if path in has else 'removed'}"
            )
    if had != has or "handout" in change:
        change["files"] = in_base64(lab.files)
        if lab.handout:
            change |= {"handout": lab.handout.text, "handout_files": in_base64(linked)}
    if change:
        yield _Change(AttachMaterials(stored.name, MaterialsChange.model_validate(change)), differences)


def _baseline_changes(session: Session, stored: Competition, lab: Lab, *, new_rules: bool) -> Iterator[_Change]:
    """Code that was rejected is tried again only under new settings or limits."""
    current = {(each.name or each.entrant.key).casefold(): each for each in replaceable(session, stored.id)}
    latest = {} if new_rules else {each.name.casefold(): each for each in added_baselines(session, stored.id)}
    wanted = {one_line(name): upload for name, upload in lab.baselines.items()}
    for key, gone in current.items():
        if key not in map(str.casefold, wanted):
            removing = RemoveBaseline(stored.name, gone.entrant.key)
            yield _Change(removing, [f"baseline {gone.name or gone.entrant.key}: removed"])
    for name, upload in wanted.items():
        key, files = name.casefold(), unpack(upload.archive)
        if not any(
            each and (each.name, each.version.main) == (name, upload.main) and code_of(session, each.version) == files
            for each in (current.get(key), latest.get(key))
        ):
            how = "replaced" if key in current else "added"
            yield _Change(AddBaseline(stored.name, upload, name), [f"baseline {name}: {how}"])


def _rejections(session: Session, stored: Competition, lab: Lab) -> Iterator[str]:
    for name, each in {each.name: each for each in added_baselines(session, stored.id)}.items():
        if name in lab.baselines and each.version.verdict == "rejected":
            yield f"The baseline {name} was rejected in its trial{by_command(f'admin baseline list {stored.name}')}."


class ApplyCourse(Step[CourseApplied]):
    def __init__(
        self,
        database: Database,
        caller: Caller,
        folder: CourseFolder,
        creating: Callable[[NewCompetition], CreateCompetition],
        changing: Callable[[str, CompetitionChange], ChangeCompetition],
    ) -> None:
        """The games are read here, since a large file must not be read while others wait to write."""
        self._caller, self._labs, self._creating, self._changing = caller, folder.labs, creating, changing
        self._games = {name: read_game(lab.request) for name, lab in self._labs.items()}
        with database.read() as session:
            existing = set(session.scalars(select(Competition.name)))
        self._new = {name: creating(lab.request) for name, lab in self._labs.items() if name not in existing}

    def bears_on(self) -> Collection[str]:
        return self._labs.keys()

    def _option_changes(self, session: Session, stored: Competition, request: NewCompetition) -> Iterator[_Change]:
        game = self._games[stored.name]
        _require_same_game(stored, request, game)
        settings = _differing(all_settings(game_of(stored.terms, stored.definition)), all_settings(game))
        limits = _differing(
            Limits.model_validate(stored.limits).model_dump(),
            default_limits(game).model_dump() | request.limits.model_dump(exclude_unset=True),
        )
        tables = {"settings": settings, "limits": limits}
        rules = {table: {key: new for key, (_, new) in found.items()} for table, found in tables.items() if found}

        def changing(fields: Collection[str]) -> ChangeCompetition:
            values = {name: getattr(request, name) for name in (*CHANGEABLE, "closed") if name in fields}
            return self._changing(stored.name, CompetitionChange.model_validate(values | rules))

        options = changing(CHANGEABLE).differences(session)
        if "opens" in options and request.opens is None:  # not this very moment, or no two previews would agree
            options["opens"] = options["opens"][0], "now"
        options |= _differing({"closed": stored.closed}, {"closed": request.closed})
        fields = set(options)
        fields |= _SIZE if settings or fields & _SIZE else set()  # any of these can reset the others
        fields |= _DATES if "timezone" in fields else set()
        shown = options | {f"{table}.{key}": both for table, found in tables.items() for key, both in found.items()}
        if shown:
            lines = [f"{key}: {_shown(old)} becomes {_shown(new)}" for key, (old, new) in shown.items()]
            yield _Change(changing(fields), lines)

    def _changes(self, session: Session, name: str, lab: Lab) -> Iterator[_Change]:
        """Each must be carried out before the next is asked for."""
        if session.scalar(select(Competition.id).filter_by(name=name)) is None:
            request = lab.request
            lines = [f"a new lab of {self._games[name].id}, with {request.entry} entry"]
            if request.deadline:
                moment = request.deadline.replace(tzinfo=request.deadline.tzinfo or ZoneInfo(request.timezone))
                lines.append(f"deadline: {time_in(moment, request.timezone)}")
            chosen = request.settings | request.limits.model_dump(exclude_unset=True)
            lines += [f"{key}: {_shown(value)}" for key, value in chosen.items()]
            if request.game_file:
                lines.append("its table is secret, so students test on another game, unless you give them its file")
            yield _Change(self._new.get(name) or self._creating(request), lines)
        stored = get_competition(session, name)
        rules = stored.terms, stored.limits
        yield from self._option_changes(session, stored, lab.request)
        yield from _baseline_changes(session, stored, lab, new_rules=rules != (stored.terms, stored.limits))
        yield from _material_changes(session, stored, lab)

    def _make_lab(self, session: Session, caller: Caller, name: str, whole: Preview) -> None:
        lab, differences, notes = self._labs[name], list[str](), list[str]()
        is_new = session.scalar(select(Competition.id).filter_by(name=name)) is None
        for step, lines in self._changes(session, name, lab):
            preview = step.preview(session)
            done = step.apply(session, caller, preview)
            session.flush()
            differences += lines
            notes += [*preview.notes, *(done.notes if isinstance(done, CompetitionSaved) else ())]
            whole.touched += preview.touched
            whole.irreversible |= preview.irreversible
        # A rubric's preview doesn't count the baselines that still wait for their trial.
        coming = tuple(f"there is no baseline {each} yet".casefold() for each in lab.baselines)
        notes = [note for note in dict.fromkeys(notes) if not note.casefold().startswith(coming)]
        if is_new and not get_competition(session, name).draft:
            notes.insert(0, "It opens to students at once.")
        if differences:
            whole.details.append(Section(name, notes=differences))
        if notes:  # they follow their lab's differences, without a title
            whole.details.append(Section("", notes=[f"{name}: {note}" for note in notes]))
        whole.notes += [f"{name}: {note}" for note in _rejections(session, get_competition(session, name), lab)]

    def _make_all(self, session: Session, caller: Caller) -> Preview:
        whole, mistakes = Preview(action="Apply the course"), []
        for name in self._labs:
            try:
                self._make_lab(session, caller, name, whole)
            except ArenaError as error:
                mistakes.append(f"{'.'.join(filter(None, ['labs', name, field_of(error)]))}: {error}")
        if mistakes:
            raise UsageError("\n".join(["the course doesn't fit this server, so nothing was done:", *mistakes]))
        if others := self._others(session):
            whole.notes.append(f"These are not in the file, and stay as they are: {', '.join(others)}.")
        return whole

    def _others(self, session: Session) -> list[str]:
        return [each.name for each in list_competitions(session) if each.name not in self._labs]

    def preview(self, session: Session) -> Preview:
        """It is rehearsed, since a lab's later steps can be previewed only after its earlier ones."""
        with session.begin_nested() as rehearsal:
            preview = self._make_all(session, self._caller)
            rehearsal.rollback()
        session.expire_all()
        return preview

    def outcome(self, session: Session, preview: Preview, *, applied: bool) -> CourseApplied:
        return CourseApplied(
            applied=applied,
            changes={each.title: list(each.notes) for each in preview.details if each.title},
            not_in_file=self._others(session),
            touched=preview.touched,
            notes=[*preview.notes, *(note for each in preview.details if not each.title for note in each.notes)],
        )

    def apply(self, session: Session, caller: Caller, preview: Preview) -> CourseApplied:
        if changed := [each.title for each in self._make_all(session, caller).details if each.title]:
            caller.log(session, one_line(f"applied a course's folder to {', '.join(changed)}", 1000))
        return self.outcome(session, preview, applied=True)
