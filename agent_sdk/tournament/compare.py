"""`compare`: two agents in the same hands of the same deals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.documents.story import ScoreSection, as_html
from agent_sdk.core.figures.digits import USUAL_DECIMALS, clear_gap, decimals_apart
from agent_sdk.core.seeding import run_seed
from agent_sdk.games.registry import GameName, open_game
from agent_sdk.tournament.bench import Bench
from agent_sdk.tournament.change import change_between, verdict_on
from agent_sdk.tournament.field import Agents, Contender, as_contender, as_contenders
from agent_sdk.tournament.local_run import choose_seed


@dataclass(frozen=True)
class Comparison:
    means: tuple[float, float]
    difference: float
    """The second's mean less the first's."""
    margin: float | None
    """Half the width of the difference's 95% interval; None with only one deal."""
    games: int
    """How many each of the two played."""
    faults: tuple[int, int]
    seed: int
    leads: tuple[float, float] | None = None
    """Each one's mean less the median agent's, in the field of it and its opponents. None only in an old pickle."""
    lead_change: float | None = None
    """The second's lead less the first's."""
    lead_change_margin: float | None = None

    @property
    def verdict(self) -> str:
        return verdict_on(self.difference, self.margin)

    def _repr_html_(self) -> str:
        rows = list(zip(("first", "second"), self.means, (self.games,) * 2, self.faults, strict=True))
        decimals = comparison_decimals(self)
        notes = [f"Second less first: {give_or_take(self.difference, self.margin, '+', decimals)}; {self.verdict}."]
        if self.lead_change is not None:
            notes.append(f"Change in lead: {give_or_take(self.lead_change, self.lead_change_margin, '+', decimals)}.")
        return as_html(ScoreSection("", ["agent", "mean", "games", "faults"], rows, notes, decimals))


def comparison_decimals(result: Comparison) -> int:
    gap = clear_gap(result.difference, result.margin)
    means = [result.means] if gap else []
    return decimals_apart([*gap, *means, *clear_gap(result.lead_change, result.lead_change_margin)])


def give_or_take(value: float, margin: float | None, sign: str = "", decimals: int = USUAL_DECIMALS) -> str:
    return f"{value:{sign}z,.{decimals}f}" + ("" if margin is None else f" \N{PLUS-MINUS SIGN} {margin:,.{decimals}f}")


def play_comparison(bench: Bench, pair: Sequence[Contender], seed: int | None) -> Comparison:
    seed = choose_seed(seed)
    first, second = bench.play(pair, run_seed(seed))
    change = change_between(first.field_by_deal, second.field_by_deal)
    means, faults = (first.mean, second.mean), (first.faults, second.faults)
    return Comparison(means=means, games=first.games, faults=faults, seed=seed, **vars(change))


def compare(
    game: GameName,
    first: AgentFactory,
    second: AgentFactory,
    against: Agents,
    *,
    games: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int = 1,
) -> Comparison:
    """Play two agents with the same luck against the same field, which must fill the rest of a table.

    Each plays `games` games (200 by default), or in a two-player game as many passes (10 by default).
    """
    rules = open_game(game, settings)
    pair = [as_contender(first, rules), as_contender(second, rules)]
    return play_comparison(Bench(rules, as_contenders(against, rules), games, workers, scores_only=True), pair, seed)
