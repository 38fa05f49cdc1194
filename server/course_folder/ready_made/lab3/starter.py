"""Sealed bids at the first price. This agent wins often, and keeps almost nothing."""

from agent_sdk import SealedBidAgent


class MyAgent(SealedBidAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bids(self):
        # self.get_history() holds the earlier rounds, with the others' bids.
        return {good: 0.95 * value for good, value in self.get_values().items()}
