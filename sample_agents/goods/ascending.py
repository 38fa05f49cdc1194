"""Agents for `lsvm`."""

from agent_sdk import AscendingAgent


class Straightforward(AscendingAgent):
    """Bids the least on the goods that add to its utility, as if it could have all of them at today's prices.

    It gives up once they don't pay together. By then it often holds part of a group, at the prices of the whole.
    """

    name = "straightforward"

    def __init__(self) -> None:
        self.wanted = {good for good, value in self.get_values().items() if value > 0}

    def get_bids(self) -> dict[str, float]:
        held, least = set(self.get_held()), self.get_min_bids()

        def adds(good: str) -> float:
            return self.get_worth(self.wanted) - self.get_worth(self.wanted - {good}) - least[good]

        # Prices only rise, so a good that it has given up stays given up.
        while missing := sorted(self.wanted - held):
            weakest = min(missing, key=adds)
            if adds(weakest) > 0:
                break
            self.wanted.remove(weakest)
        pays = self.get_worth(self.wanted) > sum(least[good] for good in sorted(self.wanted))
        return {good: least[good] for good in missing} if pays else {}


class Cautious(AscendingAgent):
    """Minds the risk of winning half a group: it counts only on the goods that it holds, and on none that it hopes for.

    So each bid pays even if it wins nothing else. That includes goods of no value that join its groups together.
    """

    name = "cautious"

    def get_bids(self) -> dict[str, float]:
        held = self.get_held()
        worth = self.get_worth(held)
        return {
            good: least
            for good, least in self.get_min_bids().items()
            if good not in held and self.get_worth([*held, good]) - worth > least
        }
