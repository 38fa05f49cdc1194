"""An agent for the one-day AdX game. Try it with `arena test`, then make it better."""

from agent_sdk import OneDayAgent, OneDayBidBundle, SimpleBidEntry


class MyAgent(OneDayAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bid_bundle(self) -> OneDayBidBundle:
        campaign = self.get_campaign()

        # You pay the next highest bid, not your own, and you go on buying until a limit stops you.
        bid = 0.8 * campaign.budget / campaign.reach
        limit = 0.8 * campaign.budget

        entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=limit)
        return OneDayBidBundle(campaign.id, day_limit=limit, bid_entries=[entry])
