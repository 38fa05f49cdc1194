"""What the seller earns over a tournament."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from agent_sdk.games import Account, Digest, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Revenue(Digest):
    def __init__(self, prices: Callable[[Any], Iterable[float]]) -> None:
        """`prices` gives the price of each good of a game, 0 where it wasn't sold."""
        self._prices = prices
        self._means: list[float] = []
        self._seen: Counter[float] = Counter()

    def add(self, positions: Sequence[int], outcomes: Any) -> None:
        prices = list(self._prices(outcomes))
        self._means.append(fmean(prices))
        self._seen.update(float(f"{price:.3g}") for price in prices)

    def account(self) -> Account:
        mean = fmean(self._means)
        note = f"The mean price of a good was {mean:,.2f}. One that wasn't sold counts as 0."
        return Account([Section("The seller", notes=[note])], {"mean_price": mean})

    def draw(self, figure: "Figure") -> None:
        axes, mean = figure.subplots(), fmean(self._means)
        total = self._seen.total()
        axes.hist(list(self._seen), bins=25, weights=[100 * times / total for times in self._seen.values()])
        axes.axvline(mean, color="C1", label=f"mean {mean:,.2f}")
        axes.set(title="Prices paid", xlabel="price", ylabel="% of goods")
        axes.legend()
