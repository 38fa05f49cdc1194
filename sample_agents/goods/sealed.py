"""Agents for `sealed-bid` and `gsvm`, from the least to the most thoughtful."""

from itertools import combinations
from statistics import fmean

from agent_sdk import SealedBidAgent

MOST_GOODS = 9  # of which every set is tried: 512 sets
ROUNDS_RECALLED = 30
MAX_BID = 1_000_000


class SealedRandom(SealedBidAgent):
    """Bids a random share of each value."""

    name = "random"

    def get_bids(self) -> dict[str, float]:
        return {good: self.rng.random() * value for good, value in self.get_values().items()}


class SealedTruthful(SealedBidAgent):
    """Bids its values. For a single good at the second price, nothing does better."""

    name = "truthful"

    def get_bids(self) -> dict[str, float]:
        return self.get_values()


class SealedEquilibrium(SealedBidAgent):
    """Bids (n - 1) / n of each value: the equilibrium of n bidders for a single good at the first price."""

    name = "equilibrium"
    boldness = 1.0
    """Sweep it, to see that no other multiple does better."""

    def get_bids(self) -> dict[str, float]:
        bidders = self.get_settings().players
        return {good: self.boldness * value * (bidders - 1) / bidders for good, value in self.get_values().items()}


class MarginalValue(SealedBidAgent):
    """Bids what each good adds to the best set that it could buy, at the prices that it expects.

    That is the most that the good is worth paying for. Where a winner pays its own bid, it bids only for that set, and
    no more than it expects to need.
    """

    name = "marginal-value"

    def predict(self, good: str) -> float:
        """What it took to win the good in recent rounds. With no round to go by, a guess."""
        needed = [
            seen.prices[good] if not seen.opponent_bids else max(bids.get(good, 0) for bids in seen.opponent_bids)
            for seen in self.get_history()[-ROUNDS_RECALLED:]
        ]
        return fmean(needed) if needed else self.get_values()[good]

    def get_bids(self) -> dict[str, float]:
        values, settings = self.get_values(), self.get_settings()
        prices = {good: self.predict(good) for good in values}
        goods = sorted(values, key=lambda good: prices[good] - values[good])[:MOST_GOODS]
        sets = (chosen for size in range(len(goods) + 1) for chosen in combinations(goods, size))
        utilities = {chosen: self.get_worth(chosen) - sum(prices[good] for good in chosen) for chosen in sets}
        bids = {}
        for good in goods:
            with_it_free = max(utility for chosen, utility in utilities.items() if good in chosen) + prices[good]
            without_it = max(utility for chosen, utility in utilities.items() if good not in chosen)
            bids[good] = max(0.0, with_it_free - without_it)
        best = max(utilities, key=utilities.__getitem__)
        if settings.price == "second":
            return {good: min(bid, MAX_BID) for good, bid in bids.items()}
        return {good: min(bids[good], prices[good], MAX_BID) for good in best}
