"""The market of many matches: how often each option was played. It holds no payoff and no cost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

from agent_sdk.core.documents.margins import with_margin
from agent_sdk.core.documents.story import Cell, MarketRows, Section
from agent_sdk.core.text import one_line
from agent_sdk.games.matrix.outcomes import Outcomes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OPTIONS_SHOWN = 12
_GROUPS_DRAWN = 12


def market_rows(options: Sequence[Sequence[str]], states: Sequence[str], games: Iterable[Outcomes]) -> MarketRows:
    """`options` is by seat. A move that was played for a seat after its fault is nobody's choice, so it is left out."""
    played: list[Counter[tuple[int, int]]] = [Counter() for _ in options]
    for outcomes in games:
        for seat, moves in enumerate(zip(*outcomes["moves"], strict=True)):
            rounds = list(zip(outcomes.get("states", repeat(0)), moves, strict=False))
            played[seat].update(rounds)
            played[seat].subtract(rounds[number] for number in outcomes["faulted"][seat])
    rows: list[dict[str, Cell]] = []
    for seat, names in enumerate(options):
        for state, state_name in enumerate(states):
            counts = [played[seat][state, option] for option in range(len(names))]
            total = sum(counts)
            which: dict[str, Cell] = {"player": seat + 1, "state": state_name or None}
            for name, times in zip(names, counts, strict=True):
                share = round(times / total, 4) if total else None
                rows.append(which | {"option": name, "rounds": times, "share": share})
    return {"choices": rows}


def _groups(rows: MarketRows) -> dict[str, list[Any]]:
    """Each player's rows in each state, under a title."""
    groups: dict[str, list[Any]] = defaultdict(list)
    for row in rows["choices"]:
        groups[f"Player {row['player']}" + (f", in the state {row['state']}" if row["state"] else "")].append(row)
    return groups


def _most_played(rows: list[Any]) -> list[Any]:
    return rows if len(rows) <= _OPTIONS_SHOWN else sorted(rows, key=lambda row: -row["rounds"])[:_OPTIONS_SHOWN]


def tell_choices(rows: MarketRows) -> list[Section]:
    sections = []
    for title, own in _groups(rows).items():
        shown = _most_played(own)
        table = [[row["option"], row["rounds"], with_margin(row, "share", ".1%")] for row in shown]
        notes = [f"These are the most played of {len(own):,} options."] if len(shown) < len(own) else []
        sections.append(Section(title, ["Option", "Rounds", "Share"], table, notes))
    return sections


def draw_choices(rows: MarketRows, figure: "Figure") -> None:
    groups = {title: _most_played(own) for title, own in list(_groups(rows).items())[:_GROUPS_DRAWN]}
    heights = [len(own) for own in groups.values()]
    figure.set_figheight(0.6 + 0.45 * len(groups) + 0.3 * sum(heights))
    panels = figure.subplots(len(groups), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, own) in zip(panels, groups.items(), strict=True):
        axes.barh(range(len(own)), [100 * (row["share"] or 0) for row in own])
        axes.set_yticks(range(len(own)), [one_line(row["option"], 20) for row in own])
        axes.set(title=one_line(title, 40), xlim=(0, 100), ylim=(len(own) - 0.4, -0.6))
    panels[-1].set_xlabel("% of rounds")
