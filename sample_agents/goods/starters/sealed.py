"""An agent for `sealed-bid` and `gsvm`. Try it with `arena test`, then make it better."""

from agent_sdk import SealedBidAgent


class MyAgent(SealedBidAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bids(self) -> dict[str, float]:
        # self.get_worth("AB") is what a set is worth, and self.get_history() has the earlier rounds.
        share = 0.8 if self.get_settings().price == "first" else 1.0
        return {good: share * value for good, value in self.get_values().items()}
