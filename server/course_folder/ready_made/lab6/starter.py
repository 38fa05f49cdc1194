"""Two days of AdX. This agent bids on day 1 as if there were no day 2."""

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent


class MyAgent(TwoDaysTwoCampaignsAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bid_bundle(self, day):
        campaign = self.get_first_campaign() if day == 1 else self.get_second_campaign()
        # How well you serve the first campaign multiplies the budget of the second.
        bid = 0.4 * campaign.budget / campaign.reach
        limit = 0.4 * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=limit)
        return TwoDaysBidBundle(day, campaign.id, day_limit=limit, bid_entries=[entry])
