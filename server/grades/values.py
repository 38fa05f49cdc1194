"""What goes into a gradebook's column: the released points, or a value of a run, as a rubric of one part."""

import math
from dataclasses import dataclass, field
from typing import Literal, cast, get_args

from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about, suggestion
from agent_sdk.core.text import count, show
from server.course.errors import Refusal
from server.grades.draft import draft
from server.grades.facts import Facts
from server.grades.lms import by_flag
from server.grades.releases import change_from, released_grades
from server.results.baselines import against
from server.results.leaderboard import chosen_run, standings_of
from server.store.models import Competition, Run
from server.store.queries import graded_run
from server.wire.grades import FillRequest
from server.wire.rubric import Earned, Played, Result, Rubric, Scale, Value
from server.wire.steps import by_command


@dataclass(frozen=True)
class Values:
    run: int | None
    points: dict[str, float | None]
    """By login, of those who played or have a released grade. None is too close to call."""
    notes: list[str] = field(default_factory=list)


class _Figure(Played):
    value: Value

    @property
    def terms(self) -> str:
        return f"The {self.value} itself."

    def judge(self, result: Result) -> Earned:
        return Earned(round(getattr(result, self.value), 2), self.terms)


class _Verdict(Played):
    baseline: str
    too_close: Literal["pass", "fail"] | None

    @property
    def terms(self) -> str:
        return f"The verdict against {self.baseline}."

    def judge(self, result: Result) -> Earned:
        verdict = against(self.baseline, *result.gaps[self.baseline]).verdict
        undecided = {"pass": self.points, "fail": 0.0, None: None}[self.too_close]
        return Earned({"beats": self.points, "loses": 0.0}.get(verdict, undecided), verdict)


def _baseline(session: Session, run: Run, value: str) -> str | None:
    """The one that `beats:NAME` names."""
    kind, _, name = (part.strip() for part in value.partition(":"))
    if kind in get_args(Value) and not name:
        return None
    if kind != "beats" or not name:
        raise UsageError(f"the value must be mean, lead, rank or beats:BASELINE, not {show(value)}")
    baselines = sorted(row.name for row in standings_of(session, run) if row.baseline)
    found = [each for each in baselines if each.casefold() == name.casefold()]
    if not found:
        known = f"; its baselines are {', '.join(baselines)}" if baselines else ", or any other"
        raise UsageError(f"run {run.id} has no baseline {show(name)}{suggestion(name, baselines) or known}")
    return name if name in found else found[0]


def _span(scale: str) -> tuple[float, float]:
    try:
        low, high = map(float, scale.split(":"))
    except ValueError:
        low = high = 0
    if low == high or not math.isfinite(high - low):
        raise UsageError(f"the scale must be two different numbers, LOW:HIGH, such as 0:450.5, not {show(scale)}")
    return low, high


def _only_part(request: FillRequest, value: str, baseline: str | None, points: float | None) -> Played:
    if request.too_close and not baseline:
        with about("too_close"):
            raise UsageError(f"only beats:BASELINE can be too close to call; leave that out{by_flag('--too-close')}")
    figure = cast(Value, value.strip(" :"))
    if not baseline and request.scale is None:
        if figure == "rank" and request.late_penalty:
            with about("late_penalty"):
                raise UsageError(f"a penalty would make a rank better; scale it to points{by_flag('--scale LOW:HIGH')}")
        return _Figure.model_construct(name=figure, points=points or 0, value=figure)
    with about("points"):
        if points is None:
            raise UsageError(f"the file doesn't say what the column is out of; give the points{by_flag('--points N')}")
        if points == 0:
            raise UsageError("the column is out of 0, so all would get 0; change it in the gradebook and export again")
    with about("scale"):
        if request.scale is None:
            assert baseline  # a figure with no scale was dealt with above
            return _Verdict.model_construct(name=value, points=points, baseline=baseline, too_close=request.too_close)
        if baseline:
            raise UsageError(f"only mean, lead and rank can be scaled; leave out the scale{by_flag('--scale')}")
        low, high = _span(request.scale)
    return Scale.model_construct(name=figure, points=points, rule="scale", value=figure, low=low, high=high)


def _notes_on_lateness(late: dict[str, int], percent: float | None) -> list[str]:
    who = ", ".join(f"{login} ({count(days, 'day')})" for login, days in late.items())
    if not late:
        return []
    if percent is None:
        return [f"Late, and given no penalty: {who}. You can set one for each day{by_flag('--late-penalty PERCENT')}."]
    return [f"Late, so {percent:g}% of their grade is taken for each day begun: {who}."]


def run_values(
    session: Session, competition: Competition, run_id: int | None, request: FillRequest, points: float | None
) -> Values:
    """`points` is what the column is out of, if that is known."""
    name, value = competition.name, request.value or ""
    run = graded_run(session, competition.id) if run_id is None else chosen_run(session, competition, run_id)
    if run is None:
        raise Refusal(
            f"{name} has no graded run, so any grade could still change; "
            f"play its final{by_command(f'admin final {name}')}, freeze it at a run, or name a run{by_flag('--run ID')}"
        )
    with about("value"):
        baseline = _baseline(session, run, value)
    part, facts = _only_part(request, value, baseline, points), Facts.read(session, competition, run)
    rubric = Rubric.model_construct(parts=[part], late_percent_a_day=request.late_penalty or 0)  # type: ignore[list-item]
    grades = {login: each for login, each in draft(facts.run, rubric, facts.students, {}).grades.items() if each.played}
    late = {login: each.assessment.late_days for login, each in grades.items() if each.assessment.late_days}
    values = {login: each.assessment.points for login, each in grades.items()}
    if isinstance(part, _Figure) and part.value == "rank":  # written without decimals
        values = {login: int(rank or 0) for login, rank in values.items()}
    notes = _notes_on_lateness(late, request.late_penalty)
    if unplayed := [login for login, each in grades.items() if each.unplayed_version]:
        notes.append(f"Run {run.id} didn't play the graded version of: {', '.join(unplayed)}.")
    return Values(run.id, values, notes)


def released_values(
    session: Session, competition: Competition, run_id: int | None, request: FillRequest, points: float | None
) -> Values:
    name, released = competition.name, released_grades(session, competition.id)
    chosen = {
        "scale": request.scale,
        "too_close": request.too_close,
        "late_penalty": request.late_penalty,
        "run": run_id,
    }
    for option in (each for each in chosen if chosen[each] is not None):
        with about(option):
            flag = by_flag(f"--{option.replace('_', '-')}")
            raise UsageError(f"released points are written as they are; leave that out{flag}, or give a value too")
    if not released:
        raise Refusal(
            f"{name} has no released grades; release them{by_command(f'admin grades release {name}')}, "
            f"or give a value to fill in{by_flag('--value')}"
        )
    for out_of in {each.out_of for each in released.values()} - {points}:
        if points is not None:
            with about("points"):
                raise UsageError(
                    f"the column is out of {points:g}, but released grades are out of {out_of:g}; change the column "
                    "in the gradebook, and export it again"
                )
    grades = Facts.read(session, competition).draft().grades
    differ = [login for login, each in released.items() if login in grades and change_from(each, grades[login])]
    notes = [f"The draft has changed since their release: {', '.join(differ)}."] if differ else []
    return Values(None, {login: each.points for login, each in released.items()}, notes)
