"""Marking one part of the rubric for the whole class, and reading write-ups. TAs come here, so it shows no grade."""

from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from agent_sdk.core.documents.files import decode
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count, show
from server.course.competitions import competition_info, get_competition
from server.course.errors import Checks, Mistakes, NotFound
from server.grades.draft import GivenMark, Student
from server.grades.facts import Facts
from server.grades.marking import EnterMarks, on_sheet, require_rubric
from server.grades.writeups import Format, graded_upload, read_writeup, writeups_in
from server.http.permissions import open_to_tas
from server.web.forms.form import Form, Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.grading import MAX_COMMENT, NewMark
from server.wire.rubric import Marked, Rubric

router = APIRouter(prefix="/staff/competitions/{name}", dependencies=STAFF_ONLY, route_class=FormRoute)

_FIELDS = ("points", "comment")
_RENDERED_BYTES = 200_000


class _Row(NamedTuple):
    """One team. Its fields are named after its first login."""

    login: str
    members: list[Student]
    version: int | None
    writeups: list[str]
    values: dict[str, Any]
    problem: str | None


def _part_named(rubric: Rubric, name: str) -> Marked:
    if found := next((part for part in rubric.marked if part.name.casefold() == name.casefold()), None):
        return found
    raise NotFound(f"the rubric has no marked part {show(name)}")


def _marks_of(facts: Facts, student: Student, part: Marked) -> dict[str, GivenMark | None]:
    return {login: facts.marks.get(login, {}).get(part.name.casefold()) for login in student.team}


def _values(marks: dict[str, GivenMark | None]) -> dict[str, Any]:
    """A team has points only if all its members have the same, which they may not after a move."""
    given = next(filter(None, marks.values()), None)
    agreed = given and all(each and each.points == given.points for each in marks.values())
    return {"points": given.points if given and agreed else None, "comment": given.comment if given else ""}


def _problem(marks: dict[str, GivenMark | None], part: Marked) -> str | None:
    points = {login: mark and mark.points for login, mark in marks.items()}
    if len(set(points.values())) > 1:
        theirs = ", ".join(f"{login} {'none' if each is None else f'{each:g}'}" for login, each in points.items())
        return f"The team has changed since it was marked: {theirs}."
    too_many = any(each and each > part.points for each in points.values())
    return f"The part is now out of {part.points:g}." if too_many else None


def _rows(session: Session, facts: Facts, part: Marked) -> list[_Row]:
    students, rows = {each.login: each for each in facts.students}, []
    for first in {frozenset(each.team): students[min(each.team)] for each in facts.students}.values():
        marks, version = _marks_of(facts, first, part), graded_upload(facts, first)
        writeups = list(writeups_in(session, version.digest)) if version else []
        members = [students[login] for login in sorted(first.team)]
        number = version.number if version else None
        rows.append(_Row(first.login, members, number, writeups, _values(marks), _problem(marks, part)))
    return rows


@router.get("/marks")
@open_to_tas
def marking_page(name: str, visitor: TheVisitor, part: str | None = None, after: str | None = None) -> Response:
    """`after` is the team that was saved last, so the keyboard goes on from the next."""
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        info, facts = competition_info(competition), Facts.read(session, competition)
        rubric = facts.rubric
        shown = _part_named(rubric, part or rubric.marked[0].name) if rubric and rubric.marked else None
        rows = _rows(session, facts, shown) if shown else []
    logins = [row.login for row in rows]
    return page(
        visitor,
        "staff/marking",
        competition=info,
        part=shown,
        rows=rows,
        values={f"{row.login}.{field}": row.values[field] for row in rows for field in _FIELDS},
        focus=logins[min(logins.index(after) + 1, len(logins) - 1)] if after in logins else None,
        longest_comment=MAX_COMMENT,
    )


def _edits(form: Form) -> dict[str, dict[str, str]]:
    """By login. A row that has left the page since it was first shown isn't sent, which is no edit."""
    sent, edits = form.sent(), dict[str, dict[str, str]]()
    for name, value in form.edited().items():
        login, _, field = name.rpartition(".")
        if name in sent and field in _FIELDS:
            edits.setdefault(login, {})[field] = value
    return edits


def _new_mark(login: str, part: Marked, stored: dict[str, Any], edited: dict[str, str]) -> NewMark:
    given = stored | edited | {"login": login, "part": part.name}
    mark = Form.read(NewMark, given | ({"points": None} if given["points"] == "" else {}), login)
    if mark.points is None and edited.get("comment"):
        raise Mistakes({f"{login}.points": "give points too, or the comment can't be kept"})
    if mark.points is not None and mark.points > part.points:
        raise Mistakes({f"{login}.points": f"this must be {part.points:g} or less"})
    return mark


@router.post("/marks")
@open_to_tas
def enter_marks(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    checks, marks = Checks(), []
    with visitor.arena.database.read() as session:
        facts = Facts.read(session, get_competition(session, name))
        part = _part_named(require_rubric(facts, name), form["part"])
        for login, edited in _edits(form).items():
            with checks.field():
                stored = _values(_marks_of(facts, on_sheet(session, facts, login), part))
                marks.append(_new_mark(login, part, stored, edited))
    checks.finish()
    if not marks:
        return form.done("Nothing was edited, so nothing has changed.")
    saved = form.carry_out(caller, EnterMarks(name, marks)).notes
    at = f"staff/competitions/{name}/marks?{urlencode({'part': part.name, 'after': marks[-1].login})}"
    return form.done(f"Saved {saved[0]}" if len(saved) == 1 else f"Saved {count(len(saved), 'mark')}.", at=at)


@router.get("/writeups/{login}")
@open_to_tas
def writeup_page(
    name: str, login: str, visitor: TheVisitor, format: Format | None = None, download: bool = False
) -> Response:
    with visitor.arena.database.read() as session:
        competition = competition_info(get_competition(session, name))
        writeup = read_writeup(session, name, login, format)
    if download or writeup.format != "md":
        return Response(writeup.content, media_type=writeup.media_type, headers=writeup.download_headers)
    text, notes = None, list[str]()
    with suppress(UsageError):  # the page then offers the download
        text = decode(writeup.content, "writeup.md", notes.append) if len(writeup.content) <= _RENDERED_BYTES else None
    return page(visitor, "staff/writeup", competition=competition, writeup=writeup, text=text, notes=notes)
