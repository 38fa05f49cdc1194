"""What `simulate` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.documents.story import ScoreSection, as_html
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import game_code
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Fixture, Plan
from agent_sdk.tournament.local_run import entrant_id
from agent_sdk.tournament.standings import Standing, decimals_of, fault_counts, range_note, told_apart

_SHOWN = ("rank", "ranks", "name", "mean", "lead", "margin", "games", "faults")


def game_rows(game: Game, plan: Plan, fixture: Fixture, record: Record) -> Iterator[dict[str, Any]]:
    """A flat row for each ranked seat of a game."""
    for seat, (position, faults) in enumerate(zip(fixture.positions, fault_counts(record), strict=True)):
        if position < plan.field:
            where = {
                "game": fixture.number,
                "deal": plan.deal_of(fixture),
                "seat": seat,
                "id": entrant_id(position, record.agents[seat]),
            }
            result = {"agent": record.agents[seat], "score": record.scores[seat], "faults": faults}
            with game_code(type(game)):
                columns = game.columns(record.outcomes, seat)
            yield where | result | columns


@dataclass(frozen=True)
class Results:
    standings: list[Standing]
    records: list[Record] = field(repr=False)
    seed: int
    """Pass it to `simulate` to get these results again."""
    _game: Game = field(repr=False, compare=False)
    _plan: Plan = field(repr=False, compare=False)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each agent in each game, as `pandas.DataFrame` takes them."""
        if not self.records:
            raise UsageError("the rows come from the records, which weren't kept; leave keep_records=True")
        games = zip(self._plan, self.records, strict=True)
        return [row for fixture, record in games for row in game_rows(self._game, self._plan, fixture, record)]

    def to_csv(self, path: str | PathLike[str]) -> None:
        rows = self.rows()
        Path(path).write_text(to_csv(list(rows[0]), rows), encoding="utf-8")

    def _repr_html_(self) -> str:
        """The standings as a table, in a notebook."""
        rows = [[getattr(row, column) for column in _SHOWN] for row in told_apart(self.standings)]
        notes = list(filter(None, [range_note(self.standings)]))
        return as_html(ScoreSection("", _SHOWN, rows, notes, decimals_of(self.standings)))
