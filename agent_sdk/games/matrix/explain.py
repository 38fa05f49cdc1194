"""One player's match, in words and pictures."""

from collections.abc import Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

import numpy as np

from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.core.text import count
from agent_sdk.games.matrix.outcomes import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STRETCHES_SHOWN = 40


def describe_choices(options: Sequence[str], counts: Sequence[float], most: int = 4) -> str:
    """The shares of the most frequent options."""
    total = sum(counts)
    listed = [option for option in range(len(options)) if counts[option] or len(options) <= most]
    kept = sorted(sorted(listed, key=lambda option: -counts[option])[:most])
    return ", ".join(f"{options[option]}: {counts[option] / total:.1%}" for option in kept) + (
        ", ..." if len(listed) > most else ""
    )


def tell_match(view: View) -> Story:
    report, options, opponents = view["report"], view["game"]["options"], view["game"]["opponents"] or []
    totals = report["rounds"], report["mean_payoff"], report["mean_cost"], report["mean_net_gain"]
    columns = ["Rounds", "Mean payoff", "Mean cost", "Mean net gain", "Choices"]
    faulted, choices = set(view.get("faulted", ())), list(report["choices"])
    for number in faulted:
        choices[view["rounds"][number]["action"]] -= 1
    overview = Section("Match", columns, [[*totals, describe_choices(options, choices) if any(choices) else "none"]])
    rows: list[list[Cell]] = []
    played, gained = 0, 0.0
    own = (None if number in faulted else seen for number, seen in enumerate(view["rounds"]))
    for seen, repeats in islice(groupby(own), _STRETCHES_SHOWN):
        length, first = sum(1 for _ in repeats), view["rounds"][played]
        gain = first["payoff"] - first["cost"]
        span = f"{played + 1}" if length == 1 else f"{played + 1}-{played + length}"
        played, gained = played + length, gained + length * gain
        if seen is None:
            rows.append([span, "(fault)", None, gain, gained / played])
            continue
        moves = zip(opponents, seen["opponent_actions"] or (), strict=True)
        theirs = ", ".join(opponent["options"][move] for opponent, move in moves) or "hidden"
        rows.append([span, options[seen["action"]], theirs, gain, gained / played])
    left = report["rounds"] - played
    notes = [f"... and {left:,} more rounds."] if left else []
    detail = Section("Moves", ["Rounds", "You", "Others", "Net gain", "Mean so far"], rows, notes)
    replaced = (
        f"The agent made no move of its own in {count(len(faulted), 'round')}. In each, a random move was played "
        "for it, and it was given its worst possible net gain."
    )
    return Story(overview, [detail], [replaced] if faulted else [])


def draw_match(view: View, figure: "Figure") -> None:
    rounds, opponents = view["rounds"], view["game"]["opponents"] or []
    names = ["you", *(f"opponent {n + 1}" if len(opponents) > 1 else "opponent" for n in range(len(opponents)))]
    options = [view["game"]["options"], *(opponent["options"] for opponent in opponents)]
    gains = [[seen["payoff"] - seen["cost"] for seen in rounds], *view["opponent_net_gains"]]
    numbers = np.arange(1, len(rounds) + 1)
    sample = slice(None, None, max(1, len(rounds) // 1000))
    moves = np.array([[seen["action"], *(seen["opponent_actions"] or ())] for seen in rounds[sample]], float).T
    moves[0, np.isin(numbers[sample] - 1, view.get("faulted", ()))] = np.nan  # those weren't the agent's
    figure.set_size_inches(6.4, 2.8 + 1.5 * len(names))
    *strips, scores = figure.subplots(
        len(names) + 1, sharex=True, height_ratios=[*[1] * len(names), 2.5], gridspec_kw={"hspace": 0.1}
    )
    for player, (axes, name) in enumerate(zip(strips, names, strict=True)):
        axes.plot(numbers[sample], moves[player], "|", color=f"C{player}", markersize=9)
        axes.set(title=f"Moves: {name}", ylim=(-0.6, len(options[player]) - 0.4))
        ticks = range(0, len(options[player]), 1 + len(options[player]) // 6)
        axes.set_yticks(ticks, [options[player][tick] for tick in ticks])
        scores.plot(numbers[sample], (np.cumsum(gains[player]) / numbers)[sample], color=f"C{player}", label=name)
    scores.set(title="Mean net gain so far", xlabel="round")
    scores.legend()
