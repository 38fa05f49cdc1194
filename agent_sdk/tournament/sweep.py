"""`sweep`: one agent with every combination of some parameters, in the same hands against the same field."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_json

from agent_sdk.agents.tuning import Tuned, check_parameters
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.documents.charts import chart_format, render_chart
from agent_sdk.core.documents.story import Cell, Section, as_html
from agent_sdk.core.errors import UsageError
from agent_sdk.core.figures.intervals import margin_of
from agent_sdk.core.seeding import Seed, derive, run_seed
from agent_sdk.core.text import count, one_line, show
from agent_sdk.games.registry import GameName, open_game
from agent_sdk.referee.record import Record
from agent_sdk.tournament.bench import Bench, BenchScores
from agent_sdk.tournament.change import change_between, verdict_on
from agent_sdk.tournament.compare import give_or_take
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.field import Agents, Contender, as_contender, as_contenders
from agent_sdk.tournament.local_run import choose_seed, entrant_id
from agent_sdk.tournament.ranges import spread_of
from agent_sdk.tournament.standings import Identity, Standing, ranked, told_apart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger("agent_sdk")

MAX_COMBINATIONS = 1000
_DRAWN = 40
_ALIKE_SHOWN = 5


@dataclass(frozen=True)
class Candidate(Standing):
    params: dict[str, Any] = field(default_factory=dict, hash=False)
    behind: float = 0.0
    """The winner's mean less its own."""
    behind_margin: float | None = None
    """Half the width of that gap's 95% interval, deal by deal."""
    field_lead: float | None = None
    """Its lead in the field of it and its opponents. None only in an old pickle."""
    lead_change: float | None = None
    """That lead less the winner's."""
    lead_change_margin: float | None = None


@dataclass(frozen=True)
class Confirmation:
    """The winner on fresh deals, beside the runner-up if there is one."""

    mean: float
    margin: float | None
    ahead: float | None
    ahead_margin: float | None
    lead_change: float | None = None
    """The winner's lead in the field less the runner-up's."""
    lead_change_margin: float | None = None


@dataclass(frozen=True)
class Sweep:
    standings: list[Candidate]
    confirmation: Confirmation | None
    seed: int
    warnings: tuple[str, ...] = ()
    """Which combinations played identically in every game."""

    @property
    def best(self) -> dict[str, Any]:
        return self.standings[0].params

    def _repr_html_(self) -> str:
        return as_html(section_of(self))

    def _draw(self, figure: "Figure") -> None:
        rows, axes, (key, *others) = self.standings, figure.subplots(), self.best
        label = "mean, with the margin of its gap to the best"
        if not others and all(isinstance(row.params[key], int | float | np.number) for row in rows):
            rows = sorted(rows, key=lambda row: row.params[key])
            margins = [row.behind_margin or 0 for row in rows]
            axes.errorbar([row.params[key] for row in rows], [row.mean for row in rows], margins, fmt="o-", capsize=3)
            axes.axhline(self.standings[0].mean, color="C1", linestyle=":")
            axes.set(xlabel=key, ylabel=label)
        else:
            rows = rows[:_DRAWN]
            figure.set_size_inches(8, 1.3 + 0.28 * len(rows))
            margins = [row.behind_margin or 0 for row in rows]
            axes.errorbar([row.mean for row in rows], range(len(rows)), xerr=margins, fmt="o", capsize=3)
            axes.axvline(rows[0].mean, color="C1", linestyle=":")
            axes.set_yticks(range(len(rows)), [one_line(row.name, 50) for row in rows])
            axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
        figure.suptitle("A bar that crosses the dotted line is too close to the best to call", fontsize=11)

    def plot(self, path: str | PathLike[str]) -> None:
        """Draw the means into a .png, .svg or .pdf file."""
        Path(path).write_bytes(render_chart(self._draw, chart_format(Path(path))))


def section_of(swept: Sweep, title: str = "") -> Section:
    rows: list[list[Cell]] = [
        [
            row.rank,
            row.ranks,
            row.name,
            row.mean,
            row.behind,
            row.behind_margin,
            None if row.lead_change is None else give_or_take(row.lead_change, row.lead_change_margin, "+"),
            row.games,
            row.faults,
        ]
        for row in told_apart(swept.standings)
    ]
    notes = [
        "Behind is the gap to the first row in the same hands, give or take the margin (95%).",
        "Lead change is a row's lead over the field's median agent, less the first row's. A leaderboard goes by that.",
    ]
    if again := swept.confirmation:
        told = f"The best of many is partly luck, so {swept.standings[0].name} played again on fresh deals."
        notes.append(f"{told} Its mean there: {give_or_take(again.mean, again.margin)}.")
        if again.ahead is not None:
            found = verdict_on(again.ahead, again.ahead_margin)
            verdict = {"the second is better": "it holds", "the first is better": "it doesn't hold"}.get(found, found)
            ahead = give_or_take(again.ahead, again.ahead_margin, "+")
            notes.append(f"Its mean there less that of {swept.standings[1].name}: {ahead}; {verdict}.")
        if again.lead_change is not None:
            change = give_or_take(again.lead_change, again.lead_change_margin, "+")
            notes.append(f"Its lead there less that of {swept.standings[1].name}: {change}.")
    columns = ["Rank", "Range", "Values", "Mean", "Behind", "Margin", "Lead change", "Games", "Faults"]
    return Section(title, columns, rows, notes)


def _combinations(params: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(params, Mapping) or not params:
        raise UsageError(f"the parameters are {show(params)}; give a dict of lists, such as {{'share': [0.5, 0.7]}}")
    columns = []
    for key, given in params.items():
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not values:
            raise UsageError(f"the parameter {show(key)} has no values")
        columns.append(list({repr(value): value for value in values}.values()))
    if (total := math.prod(map(len, columns))) > MAX_COMBINATIONS:
        raise UsageError(f"that makes {total:,} combinations; the most allowed is {MAX_COMBINATIONS:,}")
    return [dict(zip(params, values, strict=True)) for values in product(*columns)]


def _shown(value: Any) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _name(values: Mapping[str, Any]) -> str:
    return one_line(", ".join(f"{key}={_shown(value)}" for key, value in values.items()), 200)


def _play_and_group(bench: Bench, tried: Sequence[Contender], seed: Seed) -> tuple[list[BenchScores], list[list[str]]]:
    """Their scores, and their names in groups that took the same actions in every game."""
    digests = [hashlib.sha256() for _ in tried]

    def watch(which: int | None, fixture: Fixture, record: Record) -> None:
        if which is not None:
            seat = fixture.positions.index(0)
            digests[which].update(to_json([turn[seat] for turn in record.actions]))
        if bench.watch:
            bench.watch(which, fixture, record)

    scores = replace(bench, watch=watch).play(tried, seed)
    groups: dict[bytes, list[str]] = {}
    for each, digest in zip(tried, digests, strict=True):
        groups.setdefault(digest.digest(), []).append(each.name)
    return scores, list(groups.values())


def _identical_play_warnings(groups: Sequence[Sequence[str]]) -> tuple[str, ...]:
    alike = [names for names in groups if len(names) > 1]
    warnings = []
    for names in alike[:_ALIKE_SHOWN]:
        listed = "; ".join(names[:_ALIKE_SHOWN])
        if len(names) > _ALIKE_SHOWN:
            listed += f"; and {len(names) - _ALIKE_SHOWN} more"
        warnings.append(
            f"These values gave identical play in every game: {listed}. "
            "Check that the agent reads the parameter as it plays, and doesn't overwrite it."
        )
    if len(alike) > _ALIKE_SHOWN:
        warnings.append(f"So did {count(len(alike) - _ALIKE_SHOWN, 'other group')} of values.")
    return tuple(warnings)


def _standings(
    names: Sequence[str], combinations: Sequence[dict[str, Any]], shown: Sequence[BenchScores]
) -> list[Candidate]:
    scores = np.array([each.by_deal for each in shown]).T
    means, ids = scores.mean(axis=0), [entrant_id(at, name) for at, name in enumerate(names)]
    rows = ranked(
        list(map(Identity, ids, names)),
        means=means.tolist(),
        spread=spread_of(scores - np.median(scores, axis=1, keepdims=True), np.ones(len(scores))),
        games=[each.games for each in shown],
        faults=[each.faults for each in shown],
    )
    places = [ids.index(row.id) for row in rows]
    changes = [change_between(shown[places[0]].field_by_deal, shown[at].field_by_deal) for at in places]
    return [
        Candidate(
            **vars(row),
            params=combinations[at],
            behind=0.0 - change.difference,  # which is never -0.0
            behind_margin=change.margin,
            field_lead=change.leads[1],
            lead_change=change.lead_change,
            lead_change_margin=change.lead_change_margin,
        )
        for row, at, change in zip(rows, places, changes, strict=True)
    ]


def play_sweep(
    bench: Bench,
    agent: AgentFactory,
    params: Mapping[str, Iterable[Any]],
    seed: int | None,
    *,
    confirm: bool = True,
    planned: Callable[[int], None] = lambda games: None,
) -> Sweep:
    """`planned` is told how many games will be played."""
    seed, combinations = choose_seed(seed), _combinations(params)
    check_parameters(agent, params)
    tried = [Contender(_name(values), Tuned(agent, values)) for values in combinations]
    fresh = derive(run_seed(seed), "fresh")
    games = bench.total_games(len(tried), run_seed(seed))
    if confirm:
        games += bench.total_games(min(2, len(tried)), fresh)
    planned(games)
    scores, groups = _play_and_group(bench, tried, run_seed(seed))
    standings = _standings([each.name for each in tried], combinations, scores)
    warnings = _identical_play_warnings(groups)
    for warning in warnings:
        logger.warning("%s", warning)
    if not confirm:
        return Sweep(standings, None, seed, warnings)
    finalists = [Contender(row.name, Tuned(agent, row.params)) for row in standings[:2]]
    winner, *second = bench.play(finalists, fresh)
    confirmation = Confirmation(winner.mean, margin_of(winner.by_deal), None, None)
    if second:
        change = change_between(second[0].field_by_deal, winner.field_by_deal)
        confirmation = replace(
            confirmation,
            ahead=change.difference,
            ahead_margin=change.margin,
            lead_change=change.lead_change,
            lead_change_margin=change.lead_change_margin,
        )
    return Sweep(standings, confirmation, seed, warnings)


def sweep(
    game: GameName,
    agent: AgentFactory,
    params: Mapping[str, Iterable[Any]],
    against: Agents,
    *,
    games: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int = 1,
    confirm: bool = True,
) -> Sweep:
    """Play an agent with every combination of `params` against a field, which must fill the rest of a table.

    A parameter is an argument of the class or function, or a class attribute. Each combination plays as many games as
    in `compare`. With `confirm`, the best two then play again on fresh deals.
    """
    rules = open_game(game, settings)
    as_contender(agent, rules)  # which refuses what is no agent of this game
    bench = Bench(rules, as_contenders(against, rules), games, workers)
    return play_sweep(bench, agent, params, seed, confirm=confirm)
