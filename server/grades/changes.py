"""How one sheet of grades differs from another, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from agent_sdk.core.text import count
from server.grades.draft import Grade, Sheet
from server.wire.grading import Assessment, points_text

_NOTHING = Grade(
    Assessment(points=None, parts=[], version=None, late_days=0, late_percent=0, override=None), None, None
)


class Change(NamedTuple):
    login: str
    how: str
    harms: bool
    """Whether it lowers or takes away a grade, or leaves a final for an ordinary run."""


def _points(grade: Grade) -> str:
    points = grade.assessment.points
    return points_text(points) + ("" if points is None else f" of {grade.out_of:g}")


def _lateness(grade: Grade) -> str:
    return f"{count(grade.assessment.late_days, 'day')} late" if grade.assessment.late_days else "in time"


def _run(grade: Grade) -> int | None:
    """The run matters only to a student who gets something from it."""
    return grade.run if grade.played or grade.assessment.points is not None else None


def _differences(old: Grade, new: Grade) -> Iterator[str]:
    was, is_now = old.assessment, new.assessment
    if _points(old) != _points(new):
        yield f"{_points(old)} becomes {_points(new)}"
    if (was.override is None) != (is_now.override is None) and _run(new):
        yield "the rubric decides it again" if is_now.override is None else "an instructor sets it"
    if _run(old) != _run(new):
        yield f"graded by run {_run(new)}" if _run(new) else f"no longer graded by run {_run(old)}"
    if was.version != is_now.version and was.version and is_now.version:
        yield f"version {was.version} becomes version {is_now.version}"
    if was.late_days != is_now.late_days and _run(new):
        yield f"{_lateness(old)} becomes {_lateness(new)}" if _run(old) else _lateness(new)
    elif was.late_percent != is_now.late_percent and _run(new):
        yield f"lateness takes {is_now.late_percent:g}% in place of {was.late_percent:g}%"
    if _points(old) == _points(new):
        before, after = ({part.name: part.points for part in each.parts} for each in (was, is_now))
        for name in before | after:
            if before.get(name) != after.get(name):
                yield f"for {name}, {points_text(before.get(name))} becomes {points_text(after.get(name))}"
    if old.unplayed_version != new.unplayed_version and _run(old) == _run(new):
        unplayed = f"version {new.unplayed_version} is to be graded, but isn't in the run"
        yield unplayed if new.unplayed_version else f"version {old.unplayed_version} is no longer to be graded"


def difference(old: Grade | None, new: Grade | None) -> str | None:
    return "; ".join(_differences(old or _NOTHING, new or _NOTHING)) or None


def _loses(old: Grade, new: Grade) -> bool:
    was, is_now = old.assessment.points, new.assessment.points
    return (was is not None and (is_now is None or is_now < was)) or (old.played and not new.played)


def changes(before: Sheet, after: Sheet) -> list[Change]:
    leaves_final = bool(before.run and before.run.final and not (after.run and after.run.final))
    pairs = (
        (login, before.grades.get(login, _NOTHING), after.grades.get(login, _NOTHING))
        for login in {**before.grades, **after.grades}
    )
    return [
        Change(login, how, leaves_final or _loses(old, new))
        for login, old, new in pairs
        if (how := difference(old, new))
    ]
