"""Summing up a tournament of matches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Final

import numpy as np

from agent_sdk.core.documents.story import Account, Cell, Digest, Section
from agent_sdk.core.figures.meetings import Meetings
from agent_sdk.games.matrix.explain import describe_choices
from agent_sdk.games.matrix.outcomes import Outcomes
from agent_sdk.games.matrix.payoffs import Numbers, PayoffTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEANS: Final = ("mean_cost", "mean_payoff", "mean_net_gain")
_SHOWN = 12
_POINTS = 50
_LINES = 5
_COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9")  # C7 is grey, which stands for the rest


@dataclass
class _Totals:
    matches: int = 0
    rounds: int = 0
    sums: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    choices: Counter[str] = field(default_factory=Counter)


class MatchDigest(Digest):
    def __init__(self, table: PayoffTable, rounds: int, names: Sequence[str]) -> None:
        self._table = table
        self._rounds = rounds
        self._names = names
        self._matches = 0
        self._house_take = 0.0
        # Two agents are reported role by role; a larger field, agent by agent.
        self._by_role = len(names) == 2
        self._totals: defaultdict[tuple[int, int], _Totals] = defaultdict(_Totals)
        self._against = Meetings()
        self._reached: Counter[tuple[tuple[str, ...], tuple[int, ...]]] = Counter()
        self._points = min(rounds, _POINTS)
        self._point_of = np.arange(rounds) * self._points // rounds
        self._curves: defaultdict[int, defaultdict[str, Numbers]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros(self._points))
        )

    def add(self, positions: Sequence[int], outcomes: Outcomes) -> None:
        self._matches += 1
        self._house_take += outcomes["house_take"]
        reports = outcomes["players"]
        # Several times as quick as np.array on the nested lists.
        moves = np.fromiter(chain.from_iterable(outcomes["moves"]), int).reshape(-1, len(reports))
        for seat, (position, report) in enumerate(zip(positions, reports, strict=True)):
            if position >= len(self._names):
                continue
            totals = self._totals[positions[0] if self._by_role else 0, seat if self._by_role else position]
            totals.matches += 1
            totals.rounds += report["rounds"]
            for key in _MEANS:
                totals.sums[key] += report[key]
            for option, (name, times) in enumerate(zip(self._table.options[seat], report["choices"], strict=True)):
                totals.choices[name] += times
                if times:
                    chosen = self._point_of[np.flatnonzero(moves[:, seat] == option)]
                    self._curves[position][name] += np.bincount(chosen, minlength=self._points)
        if len(positions) == 2:
            self._against.add(positions, [report["mean_net_gain"] for report in reports])
        lineup = tuple(self._names[position] for position in positions) if self._by_role else ()
        self._reached[lineup, tuple(int(np.argmax(report["choices"])) for report in reports)] += 1

    def _match_report(self) -> tuple[Section, list[dict[str, object]]]:
        players: list[dict[str, object]] = []
        rows: list[list[Cell]] = []
        for (first, index), totals in sorted(self._totals.items()):
            name = self._names[(first + index) % 2 if self._by_role else index]
            means = {key: totals.sums[key] / totals.matches for key in _MEANS}
            rounds = totals.rounds
            role = index + 1 if self._by_role else None
            players.append({"name": name, "role": role, "rounds": rounds, **means, "choices": dict(totals.choices)})
            choices = describe_choices(list(totals.choices), list(totals.choices.values()))
            rows.append([f"{name} (player {role})" if role else name, rounds, *means.values(), choices])
        take = f"The house takes {self._house_take / self._matches:,.2f} a match in costs."
        columns = ["Agent", "Rounds", "Mean cost", "Mean payoff", "Mean net gain", "Choices"]
        return Section("Match report", columns, rows, [take]), players

    def _who_against_whom(self) -> list[list[float | None]]:
        field = range(len(self._names))
        pairs = [[self._against.get((own, other)) for other in field] for own in field]
        return [[pair.mean if pair else None for pair in row] for row in pairs]

    def _outcomes(self) -> tuple[Section, list[dict[str, object]]]:
        played: Counter[tuple[str, ...]] = Counter()
        for (lineup, _), matches in self._reached.items():
            played[lineup] += matches
        ranked = sorted(self._reached.most_common(), key=lambda item: item[0][0])
        outcomes: list[dict[str, object]] = [
            {
                "agents": list(lineup) or None,
                "options": [names[move] for names, move in zip(self._table.options, moves, strict=True)],
                "matches": matches,
                "share": matches / played[lineup],
            }
            for (lineup, moves), matches in ranked
        ]
        rows: list[list[Cell]] = [
            [" v ".join(lineup) or "all", self._table.label(moves), matches, 100 * matches / played[lineup]]
            for (lineup, moves), matches in ranked[: 2 * _SHOWN]
        ]
        note = "A match's outcome is each player's most frequent option."
        return Section("Outcomes", ["Agents", "Outcome", "Matches", "%"], rows, [note]), outcomes

    def account(self) -> Account:
        report, players = self._match_report()
        reached, outcomes = self._outcomes()
        sections = [report]
        data = {"players": players, "house_take": self._house_take / self._matches, "outcomes": outcomes}
        if self._against:
            data["against"] = {"agents": list(self._names), "scores": (scores := self._who_against_whom())}
            if not self._by_role:
                rows: list[list[Cell]] = [[f"{n + 1} {self._names[n]}", *row] for n, row in enumerate(scores)]
                columns = ["Agent", *(f"v {n + 1}" for n in range(len(scores)))]
                sections.append(Section("Net gain a round of each row's agent against each column's", columns, rows))
        return Account([*sections, reached] if self._matches > 2 else sections, data)

    def draw(self, figure: "Figure") -> None:
        positions = sorted(self._curves)[:_SHOWN]
        options = list(dict.fromkeys(name for own in self._table.options for name in own))
        middles = np.bincount(self._point_of, np.arange(1, self._rounds + 1)) / np.bincount(self._point_of)
        marker = "o" if self._points == 1 else ""
        figure.set_size_inches(7.5, 0.6 + 2.1 * len(positions))
        panels = figure.subplots(len(positions), sharex=True, squeeze=False)[:, 0]
        for axes, position in zip(panels, positions, strict=True):
            curves = self._curves[position]
            total = np.sum(list(curves.values()), axis=0)
            total[total == 0] = np.nan  # rounds that no match reached
            ranked = sorted(curves, key=lambda name: (-curves[name].sum(), options.index(name)))
            lines, free = [], list(_COLOURS)
            for name in sorted(ranked[:_LINES], key=options.index):
                # An option keeps its colour from panel to panel, unless that would give two lines the same one.
                usual = _COLOURS[options.index(name) % len(_COLOURS)]
                colour = usual if usual in free else free[-1]
                free.remove(colour)
                lines += axes.plot(middles, 100 * curves[name] / total, color=colour, label=name, marker=marker)
            if rest := [curves[name] for name in ranked[_LINES:]]:
                lines += axes.plot(middles, 100 * np.sum(rest, axis=0) / total, ":", color="C7", label="the rest")
            axes.set(title=self._names[position], ylabel="% of moves", ylim=(-4, 104))
            axes.legend(handles=lines, title="option", loc="center left", bbox_to_anchor=(1, 0.5))
        panels[-1].set(xlabel="round")
