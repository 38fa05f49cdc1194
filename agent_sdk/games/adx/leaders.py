"""Each user type's day among all the bidders: who led, at what price, and until when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from agent_sdk.core.documents.story import Account, Cell, Section
from agent_sdk.core.text import one_line
from agent_sdk.games.adx.engine.segments import USER_TYPES
from agent_sdk.games.adx.standing_bids import Orders, SeatBids, bids_by_user_type, spells

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Stretch:
    """Times are fractions of the day."""

    day: int
    user_type: str
    start: float
    end: float
    leaders: tuple[int, ...]
    """Seats; several in a tie."""
    bid: float
    price: float
    own_bid: float | None
    """That of the seat whose side is told, while it stands."""


def _stretches(day: int, kind: str, bids: SeatBids, reserve: float, own: int) -> Iterator[Stretch]:
    for start, end, standing, sold in spells(bids):
        if sold:
            top = max(standing.values())
            leaders = tuple(seat for seat, bid in standing.items() if bid == top)
            price = max([reserve, *(bid for seat, bid in standing.items() if seat != leaders[0])])
            yield Stretch(day, kind, start, end, leaders, top, price, standing.get(own))


def stretches(days: Iterable[Orders], reserve: float, own: int) -> list[Stretch]:
    found: list[Stretch] = []
    for day, orders in enumerate(days, 1):
        for kind, bids in bids_by_user_type(orders).items():
            for new in _stretches(day, kind, bids, reserve, own):
                if found and replace(found[-1], start=new.start, end=new.end) == new:
                    found[-1] = replace(found[-1], end=new.end)
                else:
                    found.append(new)
    return found


def _who(stretch: Stretch, names: Sequence[str], own: int) -> str:
    return ", ".join("you" if seat == own else f"{one_line(names[seat], 24)} (seat {seat})" for seat in stretch.leaders)


def tell_market(found: Sequence[Stretch], names: Sequence[str], own: int) -> Account:
    def row(each: Stretch) -> list[Cell]:
        short = each.bid - each.own_bid if each.own_bid is not None and own not in each.leaders else None
        times = [f"{each.start:.0%}", f"{each.end:.0%}"]
        return [each.user_type, *times, _who(each, names, own), each.bid, each.price, each.own_bid, short]

    columns = ["User type", "From", "Until", "Leader", "Bid", "Price", "Your bid", "Short by"]
    sections = [
        Section(f"The market on day {day}", columns, [row(each) for each in found if each.day == day])
        for day in dict.fromkeys(each.day for each in found)
    ]
    note = "A leader stops when a limit withdraws its bid. Where no row covers a time, nobody bought those users."
    return Account([*sections, Section("", notes=[note])], {"market": list(map(asdict, found))})


def _draw_user_type(axes: "Axes", found: Sequence[Stretch], days: int, names: Sequence[str], own: int) -> None:
    for each in found:
        start, end = each.day - 1 + each.start, each.day - 1 + each.end
        colour = "C1" if own in each.leaders else "C0"
        axes.fill_between([start, end], each.price, color=colour, alpha=0.3, linewidth=0)
        axes.hlines(each.bid, start, end, color=colour, linewidth=2)
        if each.own_bid is not None and own not in each.leaders:
            axes.hlines(each.own_bid, start, end, color="C1", linestyle=":", linewidth=2)
    spans: list[Stretch] = []
    for each in found:
        if spans and (spans[-1].day, spans[-1].leaders) == (each.day, each.leaders):
            spans[-1] = replace(spans[-1], end=each.end)
        else:
            spans.append(each)
    for each in spans:
        label = (
            "tie" if len(each.leaders) > 1 else "you" if own in each.leaders else one_line(names[each.leaders[0]], 16)
        )
        if (each.end - each.start) / days > 0.008 * len(label):
            middle = each.day - 1 + (each.start + each.end) / 2
            axes.annotate(label, (middle, each.bid), (0, 2), textcoords="offset points", ha="center", fontsize=8)
    axes.set(xlim=(0, days), ylim=(0, 1.35 * max([each.bid for each in found], default=0) or 1), ylabel="$")


def draw_market(found: Sequence[Stretch], days: int, names: Sequence[str], own: int, figure: "Figure") -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    figure.set_size_inches(10, 12)
    for axes, kind in zip(figure.subplots(len(USER_TYPES), sharex=True), USER_TYPES, strict=True):
        _draw_user_type(axes, [each for each in found if each.user_type == kind.name], days, names, own)
        axes.set_title(kind.name.replace("_", " ").lower())
    axes.set_xlabel("days played")
    keys = {
        "the leading bid": Line2D([], [], color="C0", linewidth=2),
        "the price": Patch(color="C0", alpha=0.3),
        "you lead": Line2D([], [], color="C1", linewidth=2),
        "your bid, outbid": Line2D([], [], color="C1", linewidth=2, linestyle=":"),
    }
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=4)
