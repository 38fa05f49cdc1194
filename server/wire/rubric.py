"""A rubric: the parts of a grade, and what each one gives for a result."""

import tomllib
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from agent_sdk.core.errors import UsageError, suggestion
from agent_sdk.core.text import count, one_line, show
from agent_sdk.tournament.ranges import ROUNDING
from server.wire.reply import Reply

MAX_POINTS = 1_000_000
_MAX_PARTS = 30

Value = Literal["mean", "lead", "rank"]


class Gap(NamedTuple):
    """An entrant's mean less a baseline's, in the same deals."""

    difference: float
    margin: float | None


@dataclass(frozen=True)
class Result:
    """How one entrant did in a run, or in the overall table."""

    mean: float
    lead: float
    rank: int
    faults: int
    gaps: Mapping[str, Gap] = field(default_factory=dict)
    """By the baseline's name."""

    def gap_to(self, baseline: str) -> Gap | None:
        return next((gap for name, gap in self.gaps.items() if name.casefold() == baseline.casefold()), None)


class Earned(NamedTuple):
    points: float | None
    """None if it can't be decided."""
    reason: str


class _TomlSection(Reply):
    """A section of the file, in which a misspelt key is an error and letter case doesn't matter."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(key, cls.model_fields) or f"; the keys are {', '.join(cls.model_fields)}"
                hint = " in a part; move it above the first [[parts]]" if key in Rubric.model_fields else hint
                raise ValueError(f"there is no key {show(key)}{hint}")
        return given


class Part(_TomlSection):
    name: str
    points: float = Field(gt=0, le=MAX_POINTS)

    @field_validator("name")
    @classmethod
    def _plain(cls, name: str) -> str:
        if not (line := one_line(name, 100)):
            raise ValueError("a part needs a name")
        return line

    @property
    @abstractmethod
    def terms(self) -> str:
        """What earns the points, as students read it."""


class Marked(Part):
    rule: Literal["marked"]

    @property
    def terms(self) -> str:
        return "Marked by staff."


class Played(Part):
    """A part that the graded run decides."""

    @abstractmethod
    def judge(self, result: Result) -> Earned: ...


class NoFaults(Played):
    rule: Literal["no-faults"]

    @property
    def terms(self) -> str:
        return "Your agent has no fault in any game."

    def judge(self, result: Result) -> Earned:
        return Earned(0, count(result.faults, "fault")) if result.faults else Earned(self.points, "no faults")


class BaselinePart(Played):
    baseline: str = Field(min_length=1, max_length=200)

    PASSED: ClassVar[str]
    FAILED: ClassVar[str]

    @abstractmethod
    def _passes(self, difference: float, margin: float) -> bool: ...

    @property
    @abstractmethod
    def _bar(self) -> str:
        """The words for its threshold, if it has one."""

    @property
    def terms(self) -> str:
        return f"Your agent is {self.PASSED} {self.baseline}{self._bar}."

    def judge(self, result: Result) -> Earned:
        gap = result.gap_to(self.baseline)
        if gap is None:
            return Earned(None, f"the baseline {self.baseline} didn't play")
        if gap.margin is None:
            return Earned(None, f"too few games to compare it with {self.baseline}")
        passes = self._passes(gap.difference, gap.margin)
        verdict = f"{self.PASSED if passes else self.FAILED} {self.baseline}{self._bar}"
        difference, margin = round(gap.difference, 9), round(gap.margin, 9)  # without the noise of floating point
        return Earned(self.points if passes else 0, f"{verdict} ({difference:+z,.5g} ± {margin:,.5g})")


class KeepsUp(BaselinePart):
    rule: Literal["keeps-up"]
    within: float = Field(0, ge=0)

    PASSED, FAILED = "not clearly worse than", "clearly worse than"

    @property
    def _bar(self) -> str:
        return f" by more than {self.within:g}" if self.within else ""

    def _passes(self, difference: float, margin: float) -> bool:
        return difference + margin >= -self.within - ROUNDING


class Beats(BaselinePart):
    rule: Literal["beats"]
    by: float = Field(0, ge=0)

    PASSED, FAILED = "clearly better than", "not clearly better than"

    @property
    def _bar(self) -> str:
        return f" by more than {self.by:g}" if self.by else ""

    def _passes(self, difference: float, margin: float) -> bool:
        return difference - margin > self.by + ROUNDING


class Scale(Played):
    rule: Literal["scale"]
    value: Value
    low: float = Field(ge=-1e100, le=1e100)
    high: float = Field(ge=-1e100, le=1e100)

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        if self.low == self.high:
            raise ValueError("low and high must be different numbers")
        if (self.low < self.high) == (self.value == "rank"):
            raise ValueError(f"low must be the worse {self.value} and high the better, or the best would get 0")
        return self

    @property
    def terms(self) -> str:
        return f"A {self.value} of {self.low:g} earns nothing, {self.high:g} earns all, and a share in between."

    def judge(self, result: Result) -> Earned:
        figure = getattr(result, self.value)
        share = min(max(0.0, (figure - self.low) / (self.high - self.low)), 1.0)
        reason = f"its {self.value} is {figure:z,.6g}, on a scale from {self.low:g} to {self.high:g}"
        return Earned(min(round(share * self.points, 2), self.points), reason)


RULES = ("no-faults", "keeps-up", "beats", "scale", "marked")
AnyPart = Annotated[NoFaults | KeepsUp | Beats | Scale | Marked, Field(discriminator="rule")]


class Rubric(_TomlSection):
    late_percent_a_day: float = Field(0, ge=0, le=100, description="Of the whole grade, for each day begun.")
    parts: list[AnyPart] = Field(min_length=1, max_length=_MAX_PARTS, description="They add up.")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [part.name.casefold() for part in self.parts]
        if twice := next((part for part in self.parts if names.count(part.name.casefold()) > 1), None):
            raise ValueError(f"two parts are named {show(twice.name)}; give each its own name")
        return self

    @property
    def out_of(self) -> float:
        return round(sum(part.points for part in self.parts), 6)

    @property
    def marked(self) -> list[Marked]:
        return [part for part in self.parts if isinstance(part, Marked)]

    @property
    def baselines(self) -> list[str]:
        return list(dict.fromkeys(part.baseline for part in self.parts if isinstance(part, BaselinePart)))

    @property
    def lateness(self) -> str | None:
        percent = self.late_percent_a_day
        return f"Late work loses {percent:g}% of its grade for each day begun." if percent else None


def _in_lower_case(value: Any, key: str = "") -> Any:
    """Keys, and the words that a rule and a value are chosen by."""
    if isinstance(value, dict):
        return {name.lower(): _in_lower_case(each, name.lower()) for name, each in value.items()}
    if isinstance(value, list):
        return [_in_lower_case(each) for each in value]
    return value.strip().lower() if isinstance(value, str) and key in ("rule", "value") else value


def _mistake(error: Mapping[str, Any]) -> str:
    where = [f"part {step + 1}" if isinstance(step, int) else step for step in error["loc"] if step not in RULES]
    where = where[1:] if len(where) > 1 and where[0] == "parts" else where
    words = {
        "missing": "this is missing",
        "union_tag_not_found": f"it needs a rule, one of {', '.join(RULES)}",
        "union_tag_invalid": f"its rule must be one of {', '.join(RULES)}, not {show(error.get('ctx', {}).get('tag'))}",
    }.get(error["type"], error["msg"].removeprefix("Value error, ").replace("Input should", "this must"))
    return ": ".join([*where, words])


def read_rubric(text: str) -> Rubric:
    try:
        return Rubric.model_validate(_in_lower_case(tomllib.loads(text)), strict=True)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"the rubric is not valid TOML: {error}") from None
    except ValidationError as error:
        raise UsageError(f"the rubric can't be used: {'; '.join(map(_mistake, error.errors()[:10]))}") from None
    except (RecursionError, ValueError):
        raise UsageError("the rubric is nested too deeply, or has too long a number") from None
