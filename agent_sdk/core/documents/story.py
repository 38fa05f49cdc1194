"""How a game explains itself, in a form that a terminal and a web page can both show."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from agent_sdk.core.figures.digits import USUAL_DECIMALS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Cell = str | int | float | None

MarketRows = dict[str, list[dict[str, Cell]]]
"""What many games' players paid or chose: lists of flat rows, each under a name such as "prices"."""


@dataclass(frozen=True)
class Section:
    """A titled table, notes, or both."""

    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()


class MarkdownSection(Section):
    """Its notes are the lines of a text in Markdown."""


@dataclass(frozen=True)
class Story:
    """One seat's game: a short overview, the detail behind it, and the mistakes that it shows."""

    overview: Section
    detail: Sequence[Section] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Account:
    """The same facts twice: as sections to read and as data for `--json`."""

    sections: Sequence[Section] = ()
    data: dict[str, Any] = field(default_factory=dict)


class Digest(ABC):
    """Sums up many games as they are played, without keeping them."""

    @abstractmethod
    def add(self, positions: Sequence[int], outcomes: Any) -> None:
        """Count a game. `positions` gives each seat's place in the field."""

    @abstractmethod
    def account(self) -> Account: ...

    @abstractmethod
    def draw(self, figure: "Figure") -> None: ...


@dataclass(frozen=True)
class ScoreSection(Section):
    """A table whose figures may need more decimals than usual, to show what its verdicts tell apart."""

    decimals: int = USUAL_DECIMALS


def shown_rows(section: Section) -> list[list[str]]:
    decimals = section.decimals if isinstance(section, ScoreSection) else USUAL_DECIMALS
    return [[format_cell(cell, decimals) for cell in row] for row in section.rows]


def format_signed(value: float, decimals: int = USUAL_DECIMALS) -> str:
    return f"{value:+z,.{decimals}f}"


def format_cell(cell: Cell, decimals: int = USUAL_DECIMALS) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{cell:z,.{decimals}f}"
    return f"{cell:,}" if isinstance(cell, int) else cell


def as_html(section: Section) -> str:
    """For a notebook."""

    def line(tag: str, cells: Sequence[Cell]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(format_cell(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in shown_rows(section))
    notes = "".join(f"<p>{escape(note)}</p>" for note in section.notes)
    return f"<table><thead>{line('th', section.columns)}</thead><tbody>{body}</tbody></table>{notes}"
