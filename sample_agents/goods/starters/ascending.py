"""An agent for `lsvm`. Try it with `arena test`, then make it better."""

from agent_sdk import AscendingAgent


class MyAgent(AscendingAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bids(self) -> dict[str, float]:
        # Neighbours are worth more together: self.get_worth("ABG") is more than the three values.
        values, held = self.get_values(), self.get_held()
        return {good: least for good, least in self.get_min_bids().items() if good not in held and least < values[good]}
