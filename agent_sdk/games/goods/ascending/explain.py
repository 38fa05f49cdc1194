"""One bidder's ascending auction, in words and pictures."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from agent_sdk.games import Section, Story
from agent_sdk.games.goods.ascending.agent import AscendingRound, Hand
from agent_sdk.games.goods.ascending.grid import COLUMNS, GOODS, NEIGHBOURS, PLACES, ROWS, groups, worth_of
from agent_sdk.games.goods.ascending.state import Step, rounds_seen
from agent_sdk.games.goods.bids import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CENT = 0.005
_COLOURS = {"yours": "C1", "another's": "C0", "unsold": "grey"}


class View(TypedDict):
    hand: dict[str, Any]
    increment: float
    rounds: list[Step]


def _read(view: View) -> tuple[Hand, list[AscendingRound]]:
    return Hand(**view["hand"]), list(rounds_seen(view["rounds"], view["increment"]))


def _whose(good: str, end: AscendingRound) -> str:
    return "unsold" if good not in end.holders else "another's" if end.holders[good] else "yours"


def _warnings(hand: Hand, rounds: Sequence[AscendingRound], held: Sequence[str]) -> Iterator[str]:
    end, wanted = rounds[-1], {good for seen in rounds for good in seen.bids}
    for group in groups(held):
        worth, paid = worth_of(group, hand.role, hand.values), sum(end.prices[good] for good in group)
        if paid > worth + _CENT:
            figures = f"it paid {paid:,.2f} for {listing(group)}, worth {worth:,.2f}"
            if missed := wanted.intersection(other for good in group for other in NEIGHBOURS[good]) - {*held}:
                yield f"It won part of a set at a loss: {figures} without {listing(missed)}, for which it also bid."
            else:
                yield f"It paid more than a set was worth: {figures}."
    if dropped := [(number, seen) for number, seen in enumerate(rounds, 1) if seen.dropped]:
        number, seen = dropped[0]
        yield (
            f"Bids under the price plus the increment were dropped in {len(dropped):,} of {len(rounds):,} rounds, "
            f"first for {listing(seen.dropped)} in round {number}. get_min_bids() gives the least that counts."
        )
    if not wanted:
        yield "It made no bid at all."


def tell(view: View) -> Story:
    hand, rounds = _read(view)
    end = rounds[-1]
    last_bids = {good: (bid, at) for at, seen in enumerate(rounds, 1) for good, bid in seen.bids.items()}
    held = [good for good in GOODS if end.holders.get(good) == 0]
    worth, paid = worth_of(held, hand.role, hand.values), sum((end.prices[good] for good in held), 0.0)
    role = f"{hand.role}, at {hand.home}" if hand.home else hand.role
    won = ", ".join(map("".join, groups(held))) or "nothing"
    overview = Section(
        "Auction",
        ["Role", "Rounds", "Groups won", "Worth", "Paid", "Utility"],
        [[role, len(rounds), won, worth, paid, worth - paid]],
    )
    rows: list[list[Any]] = [
        [good, hand.values[good], *last_bids.get(good, (None, None)), end.prices[good], _whose(good, end)]
        for good in GOODS
        if hand.values[good] or good in last_bids
    ]
    detail = Section("Goods", ["Good", "Value", "Your last bid", "In round", "Price", "At the end"], rows)
    return Story(overview, [detail], list(_warnings(hand, rounds, held)))


def _draw_grid(axes: "Axes", hand: Hand, end: AscendingRound) -> None:
    from matplotlib.patches import Rectangle

    for good, (row, column) in PLACES.items():
        colour, strength = _COLOURS[_whose(good, end)], 0.45 if hand.values[good] else 0.12
        axes.add_patch(Rectangle((column + 0.03, row + 0.03), 0.94, 0.94, color=colour, alpha=strength, linewidth=0))
        name = f"{good}*" if good == hand.home else good
        label = f"{name}\n{hand.values[good]:.1f}\n${end.prices[good]:.1f}"
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", fontsize=9)
    axes.set(xlim=(0, COLUMNS), ylim=(ROWS, 0), title="Value and price" + (" (* is home)" if hand.home else ""))
    axes.set_axis_off()


def draw(view: View, figure: "Figure") -> None:
    hand, rounds = _read(view)
    figure.set_figheight(7)
    grid, prices = figure.subplots(2, height_ratios=[2, 3])
    _draw_grid(grid, hand, rounds[-1])
    lines = {}
    for good in sorted(GOODS, key=lambda good: _whose(good, rounds[-1])):  # so that the seat's own lie on top
        whose, path = _whose(good, rounds[-1]), [0.0, *(seen.prices[good] for seen in rounds)]
        (lines[whose],) = prices.plot(path, color=_COLOURS[whose], linewidth=2 if whose == "yours" else 1, alpha=0.8)
    prices.set(title="Each good's price", xlabel="round", ylabel="$")
    prices.legend(
        lines.values(), [f"ends as {whose}" if whose != "unsold" else whose for whose in lines], loc="upper left"
    )
