"""A baseline: pays up to nine tenths of what a good would add to those that it holds."""

from agent_sdk import AscendingAgent


class Stepwise(AscendingAgent):
    name = "stepwise"

    def get_bids(self):
        least, held = self.get_min_bids(), set(self.get_held())
        worth = self.get_worth(held)
        adds = {good: self.get_worth(held | {good}) - worth for good in least if good not in held}
        return {good: least[good] for good in adds if least[good] < 0.9 * adds[good]}
