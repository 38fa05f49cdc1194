"""An ascending auction. This agent wants only its two best goods, and ignores where they lie."""

from agent_sdk import AscendingAgent


class MyAgent(AscendingAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bids(self):
        # Neighbours are worth more together: compare self.get_worth("ABGH") with the four values.
        values, least, held = self.get_values(), self.get_min_bids(), self.get_held()
        wanted = sorted(values, key=values.get, reverse=True)[:2]
        return {good: least[good] for good in wanted if good not in held and least[good] < values[good]}
