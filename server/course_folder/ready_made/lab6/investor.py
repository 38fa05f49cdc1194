"""A baseline: spends freely on day 1 for the sake of its quality, and sparingly on day 2."""

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent


class Investor(TwoDaysTwoCampaignsAgent):
    name = "investor"

    def get_bid_bundle(self, day):
        campaign = self.get_first_campaign() if day == 1 else self.get_second_campaign()
        bid = (0.95 if day == 1 else 0.7) * campaign.budget / campaign.reach
        limit = (0.9 if day == 1 else 0.6) * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=limit)
        return TwoDaysBidBundle(day, campaign.id, day_limit=limit, bid_entries=[entry])
