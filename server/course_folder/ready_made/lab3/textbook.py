"""A baseline: bids as in the symmetric equilibrium, whatever the others do."""

from agent_sdk import SealedBidAgent


class Textbook(SealedBidAgent):
    name = "textbook"

    def get_bids(self):
        share = 1 - 1 / self.get_settings().players
        return {good: share * value for good, value in self.get_values().items()}
