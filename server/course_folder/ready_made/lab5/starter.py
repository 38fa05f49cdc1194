"""One day of AdX. This agent bids so little that it gets only what the others leave."""

from agent_sdk import OneDayAgent, OneDayBidBundle, SimpleBidEntry


class MyAgent(OneDayAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bid_bundle(self):
        campaign = self.get_campaign()
        # You pay the next highest bid, and you go on buying until a limit stops you.
        bid = 0.2 * campaign.budget / campaign.reach
        limit = 0.2 * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=limit)
        return OneDayBidBundle(campaign.id, day_limit=limit, bid_entries=[entry])
