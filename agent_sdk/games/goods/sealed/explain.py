"""One bidder's sealed-bid game, in words and pictures."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypedDict

from pydantic import TypeAdapter

from agent_sdk.games import Section, Story
from agent_sdk.games.goods.bids import listing
from agent_sdk.games.goods.sealed.agent import SealedRound, worth_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROUNDS = TypeAdapter(list[SealedRound])
_ROUNDS_SHOWN = 20
_CENT = 0.005
_WIDE = 9  # inches; from here on, panels fit side by side


class View(TypedDict):
    role: str
    price: str
    values: str
    factors: list[dict[str, float]]
    rounds: list[dict[str, Any]]


def _is_exposure(seen: SealedRound, view: View, factors: dict[str, float]) -> bool:
    """Whether it lost only because it missed the rest of what it bid for."""
    whole = worth_of(seen.bids, view["values"], seen.values, factors)
    return len(seen.won) < len(seen.bids) and whole > sum(seen.bids.values()) - _CENT


def _worst(losses: Sequence[tuple[int, SealedRound]], rounds: int, mistake: str) -> Iterator[str]:
    if losses:
        number, seen = min(losses, key=lambda each: each[1].utility)
        lost = -sum(each.utility for _, each in losses)
        yield (
            f"In {len(losses):,} of {rounds:,} rounds it {mistake}, and lost {lost:,.2f} "
            f"in all. The worst was round {number}: it bid for {listing(seen.bids)}, and paid {seen.paid:,.2f} for "
            f"{listing(seen.won)}, worth {seen.worth:,.2f}."
        )


def _warnings(view: View, rounds: Sequence[SealedRound]) -> Iterator[str]:
    losses = [(number, seen) for number, seen in enumerate(rounds, 1) if seen.utility < -_CENT]
    exposed = {number for number, seen in losses if _is_exposure(seen, view, view["factors"][number - 1])}
    yield from _worst([it for it in losses if it[0] not in exposed], len(rounds), "paid more than a set was worth")
    yield from _worst([it for it in losses if it[0] in exposed], len(rounds), "won part of a set at a loss")
    won = [(seen, good) for seen in rounds for good in seen.won]
    if view["price"] == "first" and won:
        if rounds[0].opponent_bids is not None:
            gaps = [
                it.bids[good] - max([0, *(each.get(good, 0) for each in it.opponent_bids or ())]) for it, good in won
            ]
            if sum(gaps) > _CENT:
                yield (
                    f"It left {sum(gaps):,.2f} on the table: its winning bids were {fmean(gaps):,.2f} above the next, "
                    "on average. Some of that is unavoidable, but a lower bid keeps more when it wins."
                )
        if all(abs(seen.utility) < _CENT for seen in rounds):
            yield "It paid exactly what its goods were worth. At the first price, bidding your value earns nothing."
    if not any(seen.bids for seen in rounds):
        yield "It made no bid at all."


def tell(view: View) -> Story:
    rounds = ROUNDS.validate_python(view["rounds"])
    means = [fmean(getattr(seen, fact) for seen in rounds) for fact in ("worth", "paid", "utility")]
    overview = Section(
        "Auctions",
        ["Role", "Rounds", "Goods won", "Mean worth", "Mean paid", "Mean utility"],
        [[view["role"], len(rounds), sum(len(seen.won) for seen in rounds), *means]],
    )

    def bids(seen: SealedRound) -> str:
        own = (f"{good} {bid:,.1f} ({seen.values[good]:,.1f})" for good, bid in seen.bids.items())
        return ", ".join(own) or "none"

    shown = sorted(sorted(enumerate(rounds, 1), key=lambda each: each[1].utility)[:_ROUNDS_SHOWN])
    detail = Section(
        "Rounds" if len(shown) == len(rounds) else f"The {len(shown)} worst rounds",
        ["Round", "Bids (values)", "Won", "Worth", "Paid", "Utility"],
        [[number, bids(seen), listing(seen.won), seen.worth, seen.paid, seen.utility] for number, seen in shown],
    )
    return Story(overview, [detail], list(_warnings(view, rounds)))


def draw(view: View, figure: "Figure") -> None:
    rounds, wide = ROUNDS.validate_python(view["rounds"]), figure.get_figwidth() >= _WIDE
    figure.set_figheight(4.2 if wide else 7.5)
    bids, utility = figure.subplots(1, 2) if wide else figure.subplots(2, height_ratios=[3, 2])
    step = max(1, len(rounds) // 300)
    points = [(it.values[good], it.bids.get(good, 0), good in it.won) for it in rounds[::step] for good in it.values]
    for won, label, style in ((False, "lost", "x"), (True, "won", "o")):
        own = [point for point in points if point[2] == won]
        bids.plot([x for x, *_ in own], [y for _, y, _ in own], style, label=label, markersize=4, alpha=0.7)
    bids.axline((0, 0), slope=1, color="grey", linestyle=":", label="bid = value")
    bids.set(title="Bids against values", xlabel="value of the good alone", ylabel="bid")
    bids.legend(loc="upper left")
    so_far = [total / number for number, total in enumerate(accumulate(seen.utility for seen in rounds), 1)]
    utility.plot(range(1, len(rounds) + 1), so_far, marker="o" if len(rounds) <= _ROUNDS_SHOWN else "")
    utility.set(title="Mean utility so far", xlabel="round")
