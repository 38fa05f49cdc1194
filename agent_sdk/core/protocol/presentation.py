"""How a finished game is shown."""

import inspect
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from agent_sdk.core.documents.declared import tell_types
from agent_sdk.core.documents.seat_history import SeatHistory, is_shown, rows_shown, tell_shown
from agent_sdk.core.documents.story import Account, Cell, Digest, MarkdownSection, MarketRows, Section, Story
from agent_sdk.core.errors import UsageError
from agent_sdk.core.plain import Plain, adapter
from agent_sdk.core.protocol.rules import Rules
from agent_sdk.core.protocol.transcript import FullTranscript, Transcript

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Presentation(Rules):
    """The defaults show what each seat was shown and what it did.

    A method that takes a view needs no instance, because a student who holds a view can't set the game up.
    """

    turn_word: ClassVar[str] = "turn"
    score_word: ClassVar[str] = "score a game"
    head_to_head: ClassVar[bool] = False
    """Whether an agent's score against each single opponent is worth showing."""
    reveals: ClassVar[Collection[str]] = ()
    """Keys of a view, or fields of an observation, that give away another seat's secret on purpose."""
    transcript: ClassVar[type[Transcript]] = FullTranscript
    draw: ClassVar[Any] = None
    """The static method `draw(view, figure)`, if the game has a chart."""
    market_rows: ClassVar[Any] = None
    """The method `market_rows(games)`, if the game has a market. It sums up the games' outcomes as `MarketRows`.

    The whole class sees them, so they must hold no part of the definition, and nothing of one seat's alone.
    """
    draw_market_rows: ClassVar[Any] = None
    """The static method `draw_market_rows(rows, figure)`, if the market has a chart."""
    replay_for_market: ClassVar[Any] = None
    """The method `replay_for_market(game)`: a `PastGame`'s outcomes, with what a replay adds for `market_rows`."""
    hindsight: ClassVar[Any] = None
    """The method `hindsight(games)`, if the game has a review. It makes `Hindsight`s from `PastGame`s."""
    why_no_hindsight: ClassVar[str] = (
        "it offers no way to play your games again with only your moves changed. That would mislead wherever rivals "
        "react from round to round: in a prisoner's dilemma, hindsight would advise always defecting"
    )

    def view(self, outcomes: Plain, seat: int) -> Plain:
        """One seat's part of a record's outcomes."""
        shown = outcomes.get("shown") if isinstance(outcomes, dict) else None
        if not isinstance(shown, list) or len(shown) != self.players:
            raise UsageError(
                "the outcomes don't hold what each seat was shown; a game with its own `outcomes` must write `view`"
            )
        return shown[seat]

    @classmethod
    def recall(cls, view: Plain) -> Iterator[Any]:
        """For each turn, the observation that the seat acted on, or None if it wasn't to move."""
        try:
            shown = adapter(SeatHistory).validate_python(view, strict=True)
            observations = [*shown["observations"], shown["last"]]
            *turns, _ = (None if seen is None else cls.load_observation(seen) for seen in observations)
        except ValueError:
            raise UsageError("a seat's view doesn't hold observations of this game") from None
        if len(turns) != len(shown["actions"]):
            raise UsageError("a seat's view doesn't hold an action for each turn")
        return iter(turns)

    @classmethod
    def tell(cls, view: Plain) -> Story:
        return tell_shown(view, cls.turn_word)

    @classmethod
    def tell_with_actions(cls, view: Plain, actions: Sequence[Plain], /) -> Story:
        """For a story that also tells of those parts of the seat's actions that aren't in its view."""
        return cls.tell(view)

    @classmethod
    def rows(cls, view: Plain) -> Iterable[dict[str, Any]]:
        """A seat's game as flat rows, for pandas: one for each of its moves, or none from a game's own view."""
        return rows_shown(view) if is_shown(view) else ()

    @classmethod
    def tell_market_rows(cls, rows: MarketRows) -> Sequence[Section]:
        """The market for a terminal or a page. By default, each list of rows as it is."""
        sections = []
        for name, listed in rows.items():
            keys = list(dict.fromkeys(key for row in listed for key in row))
            title, *columns = (words.replace("_", " ").capitalize() for words in (name, *keys))
            sections.append(Section(title, columns, [[row.get(key) for key in keys] for row in listed]))
        return sections

    def market_secret(self) -> str | None:
        """Why only staff may see the market, if these settings hide from players what it would show."""
        return None

    def market(self, outcomes: Plain, names: Sequence[str], seat: int) -> Account:
        """The market of one game, for `arena replay --market`. Only whole records get here, so it may name seats."""
        if self.market_rows is None:
            raise UsageError(f"{self.id} has no market to show; --seat tells the game from another seat")
        rows = self.market_rows([outcomes])
        return Account(self.tell_market_rows(rows), {"market": rows})

    def draw_market(self, outcomes: Plain, names: Sequence[str], seat: int, figure: "Figure") -> None:
        if self.draw_market_rows is None:
            raise UsageError(f"the market of {self.id} has no chart")
        self.draw_market_rows(self.market_rows([outcomes]), figure)

    def describe(self) -> Account:
        """The rules, for their page and `arena game show`. By default, the class's docstring and the two types."""
        lines = inspect.cleandoc(type(self).__doc__ or "").splitlines()
        rules = [MarkdownSection("", notes=lines)] if lines else []
        return Account([*rules, *tell_types(self.observation_type, self.action_type)])

    def columns(self, outcomes: Plain, seat: int) -> dict[str, Cell]:
        """What a seat's row in a table of games holds besides its score."""
        return {}

    def digest(self, names: Sequence[str]) -> Digest | None:
        """What sums up a tournament of this game beyond its standings, if anything does."""
        return None
